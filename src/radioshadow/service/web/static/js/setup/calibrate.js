// Step 4: record the empty room, which is all that a survey-free model needs.

import { checkbox, el, field, form, numberInput, rebuild } from "../dom.js";
import { busyElsewhere, cancelButton, command, countdown, failure, resumed } from "./progress.js";

export function calibrateStep(flow) {
  const options = { lead_in: 15, seconds: 45, keep_survey: true };
  const clock = countdown();
  const body = el("div.stack.tight");
  const seconds = (label, key, min) =>
    field(
      label,
      numberInput(options[key], { min, max: 300 }, (value) => (options[key] = value)),
    );

  function start() {
    const question =
      "The new model will know nothing of the survey. The surveyed one is kept under Model, to return to. Go on?";
    if (options.keep_survey || confirm(question)) command(flow, "calibration", options);
  }

  function contents() {
    const { run, current } = flow.status;
    if (run && run.kind !== "calibration") return busyElsewhere(flow);
    if (run && run.phase !== "waiting") return [clock.element, cancelButton(flow)];
    const again = () => command(flow, "record", { lead_in: options.lead_in });
    if (run)
      return [
        resumed(run),
        el("button.primary", { onclick: again }, "Start the countdown"),
        cancelButton(flow),
      ];
    return form(
      start,
      failure(flow.status),
      el(
        "div.row",
        {},
        seconds("Seconds to leave", "lead_in", 0),
        seconds("Seconds to record", "seconds", 2),
      ),
      current?.surveyed &&
        checkbox("Keep the survey", options.keep_survey, (on) => (options.keep_survey = on)),
      el("button.primary", {}, "Start the countdown"),
    );
  }

  function show() {
    const { run, error, current } = flow.status;
    rebuild(body, [run?.kind, run?.phase === "waiting", error, current?.surveyed], contents);
    if (run?.kind === "calibration" && run.phase !== "waiting") clock.show(run);
  }

  const text =
    "Everyone, pets too, leaves the room while radioshadow learns what empty looks like. Leave doors and furniture as they usually are. After this it locates people, with no survey.";
  return {
    element: el(
      "div.card.alone",
      {},
      el("div", {}, el("h2", {}, "Calibrate the empty room"), el("p.hint", {}, text)),
      body,
    ),
    show,
  };
}
