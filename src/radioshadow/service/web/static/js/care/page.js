// The care rules: how each stands, and setting them.

import { request, toast } from "../api.js";
import { badge, el, note, rebuild } from "../dom.js";
import { TIMEZONE, recently } from "../words.js";
import { ruleEditor } from "./editor.js";
import { settingsCards } from "./settings.js";

const POLL_MS = 2000;
const STATES = {
  ok: ["check", "good", "Watching"],
  alert: ["suspect", "bad", "Alert"],
  acknowledged: ["suspect", "warn", "Acknowledged"],
  unknown: ["unknown", "warn", "Can’t tell"],
  off: ["pause", "plain", "Off"],
};

const newId = (kind) => `${kind}_${Math.random().toString(36).slice(2, 8)}`;

export function carePage(app) {
  const [list, editor] = [el("ul.rules"), el("div")];
  const add = el("button.primary", { onclick: () => edit() }, "Add a rule");
  const settings = settingsCards(change);
  let overview,
    asked = 0,
    timer;

  /** Every request is answered with how things stand; only the newest answer is shown. */
  async function ask(...parts) {
    clearTimeout(timer);
    const sent = ++asked;
    try {
      const answer = await request(...parts);
      if (sent === asked) draw((overview = answer));
    } finally {
      if (sent === asked) timer = setTimeout(poll, POLL_MS);
    }
  }

  function poll() {
    // A rule must not go on looking well while the service cannot be asked.
    const doubt = (it) => (it.state === "ok" ? { ...it, state: "unknown" } : it);
    ask("GET", "api/care").catch(
      () => overview && draw({ ...overview, rules: overview.rules.map(doubt) }),
    );
  }

  async function change(method, path, body) {
    try {
      // A server often keeps UTC, so hours are meant in the zone of whoever first sets any.
      if (body && !overview?.settings.timezone && !overview?.rules.length && !("timezone" in body))
        await request("PATCH", "api/care/settings", { timezone: TIMEZONE });
      await ask(method, path, body);
      return true;
    } catch (error) {
      toast(error.message, "bad");
      return false;
    }
  }

  const put = (id, rule) => change("PUT", `api/care/rules/${id}`, rule);

  function edit(status) {
    let id = status?.id; // kept, so that a double tap saves one rule
    const save = async (rule) => (await put((id ??= newId(rule.kind)), rule)) && stopEditing();
    editor.replaceChildren(ruleEditor(status?.rule, app.room.site, save, stopEditing));
    add.hidden = true;
    editor.querySelector("select, input").focus({ preventScroll: true });
    editor.scrollIntoView({ block: "nearest" });
  }

  function stopEditing() {
    editor.replaceChildren();
    add.hidden = false;
  }

  function row(status) {
    const { id, title, rule, state, alert } = status;
    const [look, tone, word] = STATES[state];
    const button = (selector, label, onclick) =>
      el(selector, { onclick, "data-key": `${id} ${label}` }, label);
    const path = `api/care/rules/${id}`;
    return el(
      "li",
      { "data-state": state },
      badge(look, tone),
      el("strong", {}, title),
      el("span.tag", { "data-tone": tone }, word),
      alert && note(tone, el("time", {}, recently(alert.time)), " ", alert.message),
      el(
        "div.row",
        {},
        state === "alert" &&
          button("button.primary", "Acknowledge", () => change("POST", `${path}/acknowledge`)),
        button("button.quiet", "Edit", () => edit(status)),
        button("button.quiet", rule.enabled ? "Turn off" : "Turn on", () =>
          put(id, { ...rule, enabled: !rule.enabled }),
        ),
        rule.kind !== "unwatched" &&
          button(
            "button.quiet",
            "Remove",
            () => confirm(`Remove “${title}”?`) && change("DELETE", path),
          ),
      ),
    );
  }

  function draw(answer) {
    const rules = answer.rules.toSorted((a, b) => !!b.alert - !!a.alert);
    const none =
      "No rules yet. A rule alerts you when the day departs from the usual, armed or not.";
    rebuild(list, rules, () => (rules.length ? rules.map(row) : el("p.hint", {}, none)));
    settings.show(answer);
  }

  const limits =
    "radioshadow does not detect falls and is no medical device. It sees roughly where someone is, not who or how they are.";
  const element = el(
    "section.split.care",
    { "aria-label": "Care" },
    el(
      "div.card",
      {},
      el("h2", {}, "Care rules"),
      list,
      editor,
      el("div", {}, add),
      el("small", {}, limits),
    ),
    settings.element,
  );
  poll();
  return {
    element,
    close() {
      asked++;
      clearTimeout(timer);
    },
  };
}
