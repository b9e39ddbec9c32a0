// The timeline, beside a replay of the chosen event.

import { requestLines } from "../api.js";
import { el, placeholder } from "../dom.js";
import { replayPlayer } from "./replay.js";
import { timeline } from "./timeline.js";

const LEAD_SECONDS = 5;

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
    shown.element.scrollIntoView({ block: "nearest" });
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
    el("div.card", {}, list.element),
    shown.element,
  );
  if (app.incident) replay(app.incident);
  app.incident = null;
  return {
    element,
    close: () => {
      loading?.abort();
      list.close();
      shown.close?.();
    },
  };
}
