// Step 3: record the empty room, which is all that a survey-free model needs.

import { el, field, numberInput, rebuild } from "../dom.js";
import { busyElsewhere, cancelButton, command, countdown, failure } from "./progress.js";

export function calibrateStep(flow) {
  const options = { lead_in: 15, seconds: 45 };
  const clock = countdown();
  const body = el("div.stack.tight");
  const seconds = (label, key, min) =>
    field(
      label,
      numberInput(options[key], { min, max: 300 }, (value) => (options[key] = value)),
    );

  function contents() {
    const { run } = flow.status;
    if (run)
      return run.kind === "calibration" ? [clock.element, cancelButton(flow)] : busyElsewhere(flow);
    return [
      failure(flow.status),
      el(
        "div.row",
        {},
        seconds("Seconds to leave", "lead_in", 0),
        seconds("Seconds to record", "seconds", 2),
      ),
      el(
        "button.primary",
        { onclick: () => command(flow, "calibration", options) },
        "Start the countdown",
      ),
    ];
  }

  function show() {
    const { run, error } = flow.status;
    rebuild(body, [run?.kind, error], contents);
    if (run?.kind === "calibration") clock.show(run);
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
