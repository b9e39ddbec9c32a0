// The timeline, beside a replay of the chosen event.

import { el, field, select } from "../dom.js";
import { replayPanel } from "./replay-panel.js";
import { timeline } from "./timeline.js";

const kinds = (...names) => names.map((name) => `kind=${name}`).join("&");
const FILTERS = [
  ["", "Everything"],
  ["alert=true", "Alerts"],
  [kinds("intrusion", "armed", "disarmed"), "Intrusions and arming"],
  [kinds("occupied", "empty", "still"), "Presence"],
  [kinds("care", "reminder", "acknowledged", "resolved", "paused", "summary", "test"), "Care"],
  [kinds("tamper", "dead", "deaf", "unheard", "blind", "recovered"), "Nodes"],
  [kinds("started", "stopped", "storage", "broker", "model", "background"), "The service"],
];

function filters(onchange) {
  const kind = select(FILTERS, "", ask);
  const date = el("input", { type: "date", onchange: ask });
  function ask() {
    const query = new URLSearchParams(kind.value);
    const end = new Date(`${date.value}T24:00`) / 1000;
    if (end) query.set("end", end);
    onchange(query);
  }
  return el("div.row", {}, field("Show", kind), field("Jump to a day", date));
}

export function eventsPage(app) {
  const list = timeline({ limit: 100, full: true, onpick: replay });
  const panel = replayPanel(app, {
    title: "Replay an event",
    hint: "Choose an event to watch the minute around it.",
    back: "Back to the events",
  });

  function replay(event) {
    list.choose(event);
    panel.play(event);
  }

  const element = el(
    "section.split.events",
    { "aria-label": "Events" },
    el("div.card", {}, filters(list.filter), list.element),
    panel.element,
  );
  function show() {
    list.markOpen(app.watch.alerts);
    if (app.incident) replay(app.incident);
    app.incident = null;
  }

  return {
    element,
    show,
    close: () => {
      panel.close();
      list.close();
    },
  };
}
