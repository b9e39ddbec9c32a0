// Step 6: the model in use, how it did on frames it never saw, and the way back.

import { el, note, placeholder, rebuild } from "../dom.js";
import { count, dateAndTime, percent, sentence } from "../words.js";
import { STEP_OF, cancelButton, command, countdown, failure, resumed } from "./progress.js";

const PLACES = { fit: "good", wrong: "bad", doubtful: "warn", unchecked: "warn" };
const NO_FIGURE = {
  refit:
    "It was carried over to changed nodes with no labelled frames, so it has no held-out figure.",
  "self-survey": "It learnt from walking that nobody labelled, so it has no held-out figure.",
};

const figure = (value, label) =>
  el("div", {}, el("span.figure", {}, value), el("small", {}, label));

function heldOut({ check, kind }) {
  if (!check)
    return el(
      "p.hint",
      {},
      NO_FIGURE[kind] ?? "This model was not trained here, so there is no held-out figure for it.",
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
      `Held out: ${places}the end of the empty recording. That is ${count(check.frames, "frame")}, each judged by a trial model that had not seen it. The model itself then learnt from everything.`,
    ),
  ];
}

function titleOf({ method, surveyed, kind }) {
  const how = kind === "self-survey" ? "Self-surveyed" : surveyed ? "Surveyed" : "Survey-free";
  return method ? `${how} · ${method}` : "An earlier model";
}

function card(heading, model, ...actions) {
  return el(
    "div.card.alone",
    { role: "region", "aria-label": heading },
    el(
      "div",
      {},
      el("h3", {}, heading),
      el("h2", {}, titleOf(model)),
      model.made && el("small", {}, dateAndTime(model.made)),
    ),
    model.held_back?.map((reason) => note("bad", `Not put to use, because ${reason}.`)),
    model.places && note(PLACES[model.places.state], model.places.text),
    model.notes.map((text) => note("warn", sentence(text))),
    heldOut(model),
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
  const clock = countdown();
  const opens = (step, label, kind = "button") =>
    el(kind, { onclick: () => flow.open(step) }, label);
  const uses = (folder, label, kind = "button.once") =>
    el(kind, { "data-key": label, onclick: () => command(flow, "rollback", { folder }) }, label);

  /** A refit or a self-survey, which ask nothing of the owner. */
  function underWay(run) {
    const retry = run.tasks[run.current] ? ["record", { lead_in: 0 }] : ["finish"];
    return el(
      "div.card.alone",
      { role: "region", "aria-label": "Under way" },
      el(
        "h2",
        {},
        run.kind === "refit" ? "Fitting the changed nodes" : "Learning from the recording",
      ),
      run.phase === "waiting"
        ? [
            resumed(run),
            failure(flow.status),
            el("button.primary", { onclick: () => command(flow, ...retry) }, "Try again"),
          ]
        : clock.element,
      cancelButton(flow),
    );
  }

  function inUse(current) {
    if (!current) {
      const calibrate = opens("calibration", "Calibrate", "button.primary");
      return placeholder(
        "setup",
        "No model yet",
        "Calibrate the empty room to make one.",
        calibrate,
      );
    }
    return card(
      "In use",
      current,
      el("a.button.primary", { href: "#live" }, "See the room"),
      opens("survey", current.surveyed ? "Survey again" : "Improve it with a survey"),
      el(
        "button.once",
        { onclick: () => command(flow, "self-survey") },
        "Learn from everyday walking",
      ),
    );
  }

  function older(models) {
    const entry = (model) =>
      el(
        "li",
        {},
        el(
          "span.who",
          {},
          `${titleOf(model)}, ${model.made ? dateAndTime(model.made) : "trained elsewhere"}`,
        ),
        model.held_back?.length > 0 && el("span.tag", { "data-tone": "warn" }, "held back"),
        uses(model.folder, "Use", "button.small.once"),
      );
    return el(
      "div.card.alone",
      { role: "region", "aria-label": "Other models" },
      el("h3", {}, "Other models"),
      el("ul.entries", {}, models.map(entry)),
    );
  }

  function contents({ run, current, previous, others }) {
    if (STEP_OF[run?.kind] === "model") return underWay(run);
    const [newest] = others;
    const heldBack = newest?.held_back?.length && !(current?.made > newest.made) ? newest : null;
    const rest = others.filter((model) => model !== heldBack && model.folder !== previous?.folder);
    return [
      !run && flow.status.error && el("div.alone", {}, failure(flow.status)),
      heldBack &&
        card(
          "Held back",
          heldBack,
          opens(STEP_OF[heldBack.kind], "Try again", "button.primary"),
          uses(heldBack.folder, "Use it anyway"),
        ),
      inUse(current),
      previous && card("Previous", previous, uses(null, "Return to this model")),
      rest.length > 0 && older(rest),
    ];
  }

  function show() {
    const { run, error, current, previous, others } = flow.status;
    const facts = [run?.kind, run?.phase === "waiting", error, current, previous, others];
    rebuild(element, facts, () => contents(flow.status));
    if (clock.element.isConnected) clock.show(run);
  }

  return { element, show };
}
