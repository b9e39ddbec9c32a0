// The timeline, beside a replay of the chosen event.

import { requestLines } from "../api.js";
import { el, field, icon, placeholder, select } from "../dom.js";
import { replayPlayer } from "./replay.js";
import { timeline } from "./timeline.js";

const LEAD_SECONDS = 5;
const NARROW = matchMedia("(max-width: 900px)");
const kinds = (...names) => names.map((name) => `kind=${name}`).join("&");
const FILTERS = [
  ["", "Everything"],
  ["alert=true", "Alerts"],
  [kinds("intrusion", "armed", "disarmed"), "Intrusions and arming"],
  [kinds("occupied", "empty", "still"), "Presence"],
  [kinds("tamper", "dead", "deaf", "unheard", "blind", "recovered"), "Nodes"],
  [kinds("started", "stopped", "storage", "model", "background"), "The service"],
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

function notice(...parts) {
  const element = placeholder(...parts);
  element.classList.replace("placeholder", "replay");
  element.classList.add("notice");
  return { element };
}

export function eventsPage(app) {
  const list = timeline({ limit: 100, full: true, onpick: replay });
  let shown = {
    element: placeholder(
      "play",
      "Replay an event",
      "Choose an event to watch the minute around it.",
    ),
  };
  let loading;
  // On a phone the replay covers the list instead of moving it, so the list keeps its place.
  const close = el(
    "button.quiet",
    { onclick: () => panel.close() },
    icon("close"),
    "Back to the events",
  );
  const panel = el(
    "dialog.incident",
    { onclose: stop, "aria-label": "Event" },
    close,
    shown.element,
  );

  function stop() {
    loading?.abort();
    shown.close?.();
  }

  function showInstead(next) {
    shown.close?.();
    shown.element.replaceWith(next.element);
    shown = next;
  }

  async function replay(event) {
    loading?.abort();
    const { signal } = (loading = new AbortController());
    list.choose(event);
    showInstead(notice("events", "Preparing the replay…", event.message));
    if (NARROW.matches && !panel.open) panel.showModal();
    const player = replayPlayer(app.room, event);
    try {
      for await (const frame of requestLines(`dashboard/replay?at=${event.time}`, signal)) {
        player.add(frame);
        if (shown !== player && frame.fix.time >= event.time - LEAD_SECONDS) start(player);
      }
      if (shown !== player) start(player);
      player.complete();
    } catch (error) {
      if (!signal.aborted) showInstead(notice("unknown", "No replay", error.message));
    }
  }

  function start(player) {
    showInstead(player);
    player.playFromLatest();
  }

  const element = el(
    "section.split.events",
    { "aria-label": "Events" },
    el("div.card", {}, filters(list.filter), list.element),
    panel,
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
      stop();
      list.close();
    },
  };
}
