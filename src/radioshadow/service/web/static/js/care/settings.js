// What all care rules share: the morning summary, a pause, the time zone and a test alert.

import { request, toast } from "../api.js";
import { el, field, form, note, rebuild, select, setText } from "../dom.js";
import { count, dateAndTime } from "../words.js";

const DAY = 24 * 3600;
const PAUSES = [["", "Pause for…"], ...[1, 3, 7, 14, 28].map((n) => [n, count(n, "day")])];

/** `change(method, path, body)` asks the service and resolves to whether that worked. */
export function settingsCards(change) {
  const configure = (settings) => change("PATCH", "api/care/settings", settings);
  const [summaryForm, pause, timezone, delivery] = [1, 2, 3, 4].map(() => el("div.stack.tight"));
  const [preview, clockNow] = [el("ul.summary"), el("small")];
  let destinations = 0;

  async function showPreview() {
    const { text } = await request("GET", "api/care/summary").catch((error) => ({
      text: error.message,
    }));
    preview.replaceChildren(...text.split("\n").map((line) => el("li", {}, line)));
  }

  async function test() {
    if (!(await change("POST", "api/care/test"))) return;
    if (destinations) toast("Sent. If it does not arrive within a minute, see the service’s log.");
    else toast("It is in Events, but there is no address to send it to.", "bad");
  }

  function summaryControls(at) {
    const input = el("input", { type: "time", required: true, value: at ?? "09:00" });
    const save = async () =>
      (await configure({ summary_at: input.value })) && toast(`Sent each day at ${input.value}.`);
    const stop = { type: "button", onclick: () => configure({ summary_at: null }) };
    return form(
      save,
      el(
        "div.row.ends",
        {},
        field(at ? "Sent each day at" : "Not sent. Send each day at", input),
        el("button", {}, at ? "Save" : "Turn on"),
        at && el("button.quiet", stop, "Turn off"),
      ),
    );
  }

  function pauseControls(until) {
    if (until)
      return [
        note("warn", `No rule is checked until ${dateAndTime(until)}.`),
        el("button", { onclick: () => configure({ paused_until: null }) }, "Resume now"),
      ];
    const start = (days) => days && configure({ paused_until: Date.now() / 1000 + days * DAY });
    return field("Away from home", select(PAUSES, "", start));
  }

  function timezoneControl(chosen) {
    const names = new Set([chosen ?? "", ...Intl.supportedValuesOf("timeZone"), "UTC"]);
    const options = [...names].map((name) => [name, name || "The server’s own"]);
    const choose = (name) => configure({ timezone: name || null });
    return field("The home’s time zone", select(options, chosen ?? "", choose));
  }

  function show({ settings, paused, local_time: localTime, destinations: addresses }) {
    const until = paused && settings.paused_until;
    destinations = addresses;
    rebuild(summaryForm, [settings.summary_at], () => summaryControls(settings.summary_at));
    rebuild(pause, until, () => pauseControls(until));
    rebuild(timezone, [settings.timezone], () => timezoneControl(settings.timezone));
    setText(clockNow, `It is ${localTime} there now.`);
    rebuild(delivery, addresses, () =>
      addresses
        ? el("p.hint", {}, `Alerts go to ${count(addresses, "address", "addresses")}.`)
        : note(
            "warn",
            "No notification address is set, so alerts show only here and in Home Assistant. ",
            "Set RADIOSHADOW_NOTIFY where the service starts.",
          ),
    );
  }

  const card = (title, ...content) => el("div.card", {}, el("h3", {}, title), content);
  const element = el(
    "div.stack",
    {},
    card("Delivery", delivery, el("button", { onclick: test }, "Send a test alert")),
    card(
      "Morning summary",
      summaryForm,
      el("details", { ontoggle: showPreview }, el("summary", {}, "What it would say now"), preview),
    ),
    card("Time", pause, timezone, clockNow),
  );
  return { element, show };
}
