// A player for the frames around an event.

import { verdict } from "../answer.js";
import { el, icon, rebuild, setText } from "../dom.js";
import { Scene, legend, recent } from "../floor/scene.js";
import { troublesIn } from "../health.js";
import { View } from "../view.js";
import { clock } from "../words.js";
import { troubleList } from "./nodes.js";
import { headline } from "./verdict.js";

const LONGEST_PAUSE_MS = 1000;
const LOADING_PAUSE_MS = 200;

/** Frames are added while it plays, until it is told that they are complete. */
export function replayPlayer(room, event) {
  const frames = [],
    fixes = [];
  const scene = new Scene(room, "Floor during the replay");
  const answer = headline(false);
  const findings = el("ul.findings");
  const time = el("time");
  const slider = el("input", {
    type: "range",
    max: 0,
    "aria-label": "Moment",
    oninput: () => play(false),
  });
  const button = el("button.square.primary", { onclick: () => play(!timer) });
  const download = el(
    "a",
    { download: `incident-${event.id}.csv`, hidden: true },
    "Download the readings",
  );
  let timer = null,
    loading = true;

  function show() {
    const view = new View(frames[slider.valueAsNumber]);
    scene.show(view, recent(fixes, view.fix.time));
    answer.show(verdict(view, room.site));
    rebuild(findings, view.fix.findings, () => troubleList(troublesIn(view.fix)));
    setText(time, (slider.ariaValueText = clock(view.fix.time)));
  }

  function advance() {
    const at = slider.valueAsNumber;
    if (at === frames.length - 1)
      return loading ? (timer = setTimeout(advance, LOADING_PAUSE_MS)) : play(false);
    const pause = Math.min((fixes[at + 1].time - fixes[at].time) * 1000, LONGEST_PAUSE_MS);
    timer = setTimeout(() => {
      slider.stepUp();
      show();
      advance();
    }, pause);
  }

  function play(playing) {
    clearTimeout(timer);
    timer = null;
    button.ariaLabel = playing ? "Pause" : "Play";
    button.replaceChildren(icon(playing ? "pause" : "play"));
    if (playing && !loading && slider.valueAsNumber === frames.length - 1) slider.value = 0;
    show();
    if (playing) advance();
  }

  function add(frame) {
    slider.max = frames.push(frame) - 1;
    fixes.push(frame.fix);
  }

  function playFromLatest() {
    slider.value = slider.max;
    play(true);
  }

  function complete() {
    loading = download.hidden = false;
    download.href = `api/recording?${new URLSearchParams({ start: fixes[0].time, end: fixes.at(-1).time })}`;
  }

  const element = el(
    "div.card.replay",
    { role: "region", "aria-label": "Replay" },
    el(
      "div.row.spread",
      {},
      el("h3", {}, `Around ${clock(event.time)}`),
      el("span.tag", { "data-tone": "warn" }, "Replay, not live"),
    ),
    answer.element,
    scene.element,
    el("div.row.player", {}, button, slider, time),
    el(
      "div.row.spread",
      {},
      legend(),
      el("small", {}, "Judged again by the model now in use. ", download),
    ),
    findings,
  );
  return { element, add, playFromLatest, complete, close: () => clearTimeout(timer) };
}
