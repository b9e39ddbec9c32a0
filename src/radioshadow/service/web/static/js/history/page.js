// A day or a week of visits, in bars and in words, with a replay of any moment.

import { request } from "../api.js";
import { el, field, form, icon, note, rebuild, select, setText } from "../dom.js";
import { replayPanel } from "../pages/replay-panel.js";
import { TIMEZONE, dateAndTime, day } from "../words.js";
import { dayChart, lanesOf, spanList, weekChart } from "./chart.js";
import { keepingCard } from "./keeping.js";

const POLL_MS = 5000;
const LENGTHS = [
  ["1", "Day"],
  ["7", "Week"],
];

/** By the calendar, since a day on which the clocks change is not 24 hours long. */
const midnight = (date, days = 0) =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);
const isoDate = (date) =>
  new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
const asSpan = ([start, end, condition, zone]) => ({ start, end, condition, zone });

export function historyPage(app) {
  let last = midnight(new Date()),
    asked = 0,
    timer;
  const length = select(LENGTHS, "1", load, { "aria-label": "Length" });
  const date = el("input", {
    type: "date",
    required: true,
    min: "2000-01-01",
    max: "2999-12-31",
    "aria-label": "Day",
    onchange: () => date.validity.valid && go(new Date(`${date.value}T12:00`)),
  });
  const moment = el("input", { type: "time", step: 1, required: true });
  const [title, chart, summary] = [el("h2"), el("div.stack.tight"), el("ul.summary")];
  const list = el("ol.scroller");
  const details = el("details", { ontoggle: load }, el("summary", {}, "Every visit"), list);
  const panel = replayPanel(app, {
    title: "Replay a moment",
    hint: "Choose a time in the timeline to watch the minute around it.",
    back: "Back to the history",
  });
  const keeping = keepingCard(shown, load);

  function midnights() {
    const days = Number(length.value);
    return Array.from({ length: days + 1 }, (_, n) => midnight(last, n + 1 - days) / 1000);
  }

  function shown() {
    const edges = midnights();
    const name = edges.length === 2 ? day(edges[0]) : `the week to ${day(last / 1000)}`;
    return { start: edges[0], end: edges.at(-1), name };
  }

  function go(to, days = length.value) {
    [last, length.value] = [midnight(to), days];
    date.value = isoDate(last);
    load();
  }

  const replay = (time) => panel.play({ time, id: Math.round(time), message: dateAndTime(time) });

  function draw(edges, answer) {
    const days = answer.days.map((spans, n) => ({
      start: edges[n],
      end: edges[n + 1],
      spans: spans.map(asSpan),
    }));
    const lanes = lanesOf(
      days.flatMap(({ spans }) => spans),
      app.room.site,
    );
    rebuild(chart, days, () =>
      days.length === 1
        ? dayChart(days[0], lanes, replay)
        : weekChart(days, lanes, replay, (chosen) => go(chosen, "1")),
    );
    rebuild(summary, answer.summary, () => answer.summary.map((line) => el("li", {}, line)));
    details.hidden = days.length > 1;
    if (details.open && !details.hidden)
      rebuild(list, days, () => spanList(days[0].spans, lanes, answer.causes, replay));
    keeping.show(answer.kept);
  }

  async function load() {
    clearTimeout(timer);
    const [sent, edges] = [++asked, midnights()];
    const query = new URLSearchParams([
      ["timezone", TIMEZONE],
      ...edges.map((it) => ["midnight", it]),
    ]);
    const answer = await request("GET", `dashboard/history?${query}`).catch((error) => error);
    if (sent !== asked) return;
    setText(title, shown().name.replace(/^the/, "The"));
    if (answer instanceof Error) {
      rebuild(chart, answer.message, () => note("bad", answer.message));
      for (const stale of [summary, list]) rebuild(stale, null, () => []);
    } else draw(edges, answer);
    if (answer instanceof Error || edges.at(-1) > Date.now() / 1000)
      timer = setTimeout(load, POLL_MS);
  }

  const step = (name, by) =>
    el(
      "button.square",
      { "aria-label": name, onclick: () => go(midnight(last, by * length.value)) },
      icon(name.toLowerCase()),
    );
  const element = el(
    "section.split.history",
    { "aria-label": "History" },
    el(
      "div.stack",
      {},
      el(
        "div.card",
        {},
        el("div.when", {}, step("Earlier", -1), date, step("Later", 1)),
        el("div.when", {}, title, length),
        chart,
        summary,
        details,
        form(
          () => replay(new Date(`${isoDate(last)}T${moment.value}`) / 1000),
          el(
            "div.row.ends",
            {},
            field("Replay at", moment),
            el("button", {}, icon("play"), "Replay"),
          ),
        ),
      ),
      keeping.element,
    ),
    panel.element,
  );
  go(last);
  return {
    element,
    close() {
      asked++;
      clearTimeout(timer);
      panel.close();
    },
  };
}
