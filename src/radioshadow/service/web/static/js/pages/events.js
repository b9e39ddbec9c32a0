// The timeline, beside a replay of the chosen event.

import { request } from "../api.js";
import { el, placeholder } from "../dom.js";
import { replayPlayer } from "./replay.js";
import { timeline } from "./timeline.js";

function notice(...parts) {
  const element = placeholder(...parts);
  element.classList.replace("placeholder", "replay");
  element.classList.add("notice");
  return { element };
}

export function eventsPage(app) {
  const list = timeline({ limit: 100, full: true, onpick: replay });
  let shown = { element: placeholder("play", "Replay an event", "Choose an event to watch the minute around it.") };
  let wanted;

  function showInstead(next) {
    shown.close?.();
    shown.element.replaceWith(next.element);
    shown = next;
  }

  async function replay(event) {
    wanted = event;
    list.choose(event);
    showInstead(notice("events", "Preparing the replay…", event.message));
    shown.element.scrollIntoView({ block: "nearest" });
    const answer = await request("GET", `dashboard/replay?at=${event.time}`).catch((error) => error);
    if (wanted !== event) return;
    showInstead(answer instanceof Error ? notice("unknown", "No replay", answer.message) : replayPlayer(app.room, event, answer));
  }

  const element = el("section.split.events", { "aria-label": "Events" }, el("div.card", {}, list.element), shown.element);
  if (app.incident) replay(app.incident);
  app.incident = null;
  return { element, close: () => ((wanted = null), list.close(), shown.close?.()) };
}
