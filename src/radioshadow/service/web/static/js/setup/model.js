// Step 5: the model in use, how it did on frames it never saw, and the way back.

import { el, note, placeholder, rebuild } from "../dom.js";
import { clock, count, day, percent, sentence } from "../words.js";
import { command } from "./progress.js";

const figure = (value, label) =>
  el("div", {}, el("span.figure", {}, value), el("small", {}, label));

function heldOut(check) {
  if (!check)
    return el(
      "p.hint",
      {},
      "This model was not trained here, so there is no held-out figure for it.",
    );
  const length = (value) => (value === null ? "–" : `${value.toFixed(2)} ${check.units}`);
  const surveyed = check.places > 0;
  const places = surveyed ? `${count(check.places, "spot or walk", "spots and walks")} and ` : "";
  return [
    el(
      "div.figures",
      {},
      surveyed && [
        figure(length(check.median_error), "median error"),
        figure(length(check.error_90), "90% within"),
        figure(percent(check.located), "person found"),
      ],
      figure(percent(check.read_empty), "empty read as empty"),
    ),
    el(
      "p.hint",
      {},
      `Held out: ${places}the end of the empty recording. That is ${count(check.frames, "frame")}, each judged by a trial model that had not seen it. The model in use then learnt from everything.`,
    ),
  ];
}

function card(heading, model, ...actions) {
  const title = model.method
    ? `${model.surveyed ? "Surveyed" : "Survey-free"} · ${model.method}`
    : "An earlier model";
  return el(
    "div.card.alone",
    { role: "region", "aria-label": heading },
    el(
      "div",
      {},
      el("h3", {}, heading),
      el("h2", {}, title),
      model.made && el("small", {}, `${day(model.made)}, ${clock(model.made)}`),
    ),
    model.notes.map((text) => note("warn", sentence(text))),
    heldOut(model.check),
    model.command &&
      el(
        "details",
        {},
        el("summary", {}, "Train it again from the terminal"),
        el("code.command", {}, model.command),
      ),
    el("div.row", {}, actions),
  );
}

export function modelStep(flow) {
  const element = el("div.stack");

  async function rollBack() {
    await command(flow, "rollback");
    flow.draft.reset(flow.room);
  }

  function contents({ current, previous }) {
    const calibrate = el(
      "button.primary",
      { onclick: () => flow.open("calibration") },
      "Calibrate",
    );
    const survey = el(
      "button",
      { onclick: () => flow.open("survey") },
      current?.surveyed ? "Survey again" : "Improve it with a survey",
    );
    return [
      current
        ? card("In use", current, el("a.button.primary", { href: "#live" }, "See the room"), survey)
        : placeholder("setup", "No model yet", "Calibrate the empty room to make one.", calibrate),
      previous &&
        card(
          "Previous",
          previous,
          el("button", { "data-key": "back", onclick: rollBack }, "Return to this model"),
        ),
    ];
  }

  return {
    element,
    show: () =>
      rebuild(element, [flow.status.current, flow.status.previous], () => contents(flow.status)),
  };
}
