// What calibration and the survey share: commands, and the countdown while they run.

import { act } from "../api.js";
import { el, note, setText } from "../dom.js";
import { percent, sentence } from "../words.js";

export const command = (flow, path, body = {}) =>
  act("POST", `dashboard/setup/${path}`, body).then(flow.refresh);
export const failure = ({ error }) => error && note("bad", sentence(error));

/** The step that shows each kind of run. */
export const STEP_OF = {
  calibration: "calibration",
  survey: "survey",
  refit: "model",
  "self-survey": "model",
};

export const resumed = (run) =>
  run.resumed && note("warn", `The service restarted during this ${run.kind}. Carry on from here.`);

export function cancelButton(flow) {
  function cancel() {
    const { kind, current } = flow.status.run;
    const question = "Stop this survey? What it has recorded is kept, to take up again.";
    if (kind !== "survey" || !current || confirm(question)) command(flow, "cancel");
  }
  return el("button.quiet.once", { onclick: cancel }, "Cancel");
}

export function busyElsewhere(flow) {
  const { kind } = flow.status.run;
  return [
    note("warn", `A ${kind} is under way.`),
    el("button", { onclick: () => flow.open(STEP_OF[kind]) }, `Go to the ${kind}`),
  ];
}

const WORDS = {
  empty: { "lead-in": "Leave the room", recording: "Keep the room empty" },
  listen: { "lead-in": "Starting", recording: "Learning the new links" },
  stand: { "lead-in": "Get to the marked spot", recording: "Stand there, turning slowly" },
  walk: { "lead-in": "Get ready to walk", recording: "Walk, keeping level with the marker" },
};

export function countdown() {
  const [dial, title, text] = [
    el("div.dial", { role: "timer" }),
    el("strong", { "aria-live": "assertive" }),
    el("small"),
  ];
  const element = el("div.countdown", {}, dial, title, text);
  let phase;
  function show(run) {
    const training = run.phase === "training";
    element.dataset.tone = run.phase === "lead-in" ? "warn" : "accent";
    dial.style.setProperty("--share", run.done / run.total);
    setText(dial, training ? percent(run.done / run.total) : `${Math.ceil(run.total - run.done)}`);
    setText(title, training ? "Training" : (WORDS[run.tasks[run.current].kind][run.phase] ?? ""));
    setText(
      text,
      training
        ? `${run.resumed ? "Taken up again after a restart. " : ""}${run.activity}. You can leave this page.`
        : run.phase === "lead-in"
          ? "Recording starts at zero."
          : "Recording…",
    );
    if (phase && phase !== run.phase) navigator.vibrate?.(120);
    phase = run.phase;
  }
  return { element, show };
}
