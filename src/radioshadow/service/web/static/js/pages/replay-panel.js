// The replay of a chosen moment: beside a page's list, or on a phone over it.

import { requestLines } from "../api.js";
import { el, icon, placeholder } from "../dom.js";
import { replayPlayer } from "./replay.js";

const LEAD_SECONDS = 5;
const NARROW = matchMedia("(max-width: 900px)");

function notice(...parts) {
  const element = placeholder(...parts);
  element.classList.replace("placeholder", "replay");
  element.classList.add("notice");
  return { element };
}

/** `play` takes an event, or anything with its `id`, `time` and `message`. */
export function replayPanel(app, { title, hint, back }) {
  let shown = { element: placeholder("play", title, hint) };
  let loading;
  // On a phone the replay covers the list instead of moving it, so the list keeps its place.
  const close = el("button.quiet", { onclick: () => panel.close() }, icon("close"), back);
  const panel = el("dialog.incident", { onclose: stop, "aria-label": title }, close, shown.element);

  function stop() {
    loading?.abort();
    shown.close?.();
  }

  function showInstead(next) {
    shown.close?.();
    shown.element.replaceWith(next.element);
    shown = next;
  }

  async function play(event) {
    loading?.abort();
    const { signal } = (loading = new AbortController());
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

  return { element: panel, play, close: stop };
}
