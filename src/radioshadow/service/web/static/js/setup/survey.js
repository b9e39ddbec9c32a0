// Step 4: stand and walk where asked, so that the model learns this room.

import { checkbox, el, field, icon, numberInput, rebuild, select } from "../dom.js";
import { Floor } from "../floor/floor.js";
import { movable, nodePin } from "../floor/pins.js";
import { busyElsewhere, cancelButton, command, countdown, failure } from "./progress.js";

const LEAD_IN = { empty: 15, stand: 2, walk: 3 };
const BEGIN = { empty: "Start the countdown", stand: "I’m here", walk: "Ready to walk" };

function instruction({ kind, position, destination }, units) {
  const place = (point) => `${point.map((value) => value.toFixed(1)).join(", ")} ${units}`;
  if (kind === "empty")
    return ["Empty the room", "The survey is compared with the room as it is today."];
  if (kind === "stand")
    return [
      `Stand at ${place(position)}`,
      "If something is in the way, drag the marker to where you can stand.",
    ];
  return [
    `Walk to ${place(destination)}`,
    `Start at ${place(position)} and follow the dotted line at the marker’s pace.`,
  ];
}

export function surveyStep(flow) {
  const { site, floorplan } = flow.room;
  const options = {
    spacing: site.units === "ft" ? 3 : 1,
    seconds: 8,
    walks: true,
    method: flow.status.methods[0],
  };
  const floor = new Floor("Floor, with the survey’s spots");
  const clock = countdown();
  const body = el("div.stack.tight");
  let marker, moved, drawn;

  function showFloor(run, task) {
    floor.clear();
    floor.draw(site, floorplan, {
      leg: task?.kind === "walk" ? [task.position, task.destination] : null,
    });
    for (const node of site.nodes) nodePin(floor, node, "unjudged", "span");
    for (const { kind, position, outcome } of run?.tasks ?? []) {
      if (kind === "stand" && outcome !== "skipped")
        floor.put(el(outcome ? "span.pin.spot.done" : "span.pin.spot"), position);
    }
    moved = null;
    if (!task?.position) return;
    const adjustable = task.kind === "stand" && run.phase === "waiting";
    marker = el(
      `${adjustable ? "button" : "span"}.pin.person`,
      { "aria-label": "Where to stand" },
      icon("occupied"),
    );
    floor.put(
      adjustable ? movable(floor, marker, (point) => (moved = point)) : marker,
      task.position,
    );
  }

  function offer() {
    const methods = flow.status.methods.map((name) => [name, name]);
    return [
      el(
        "div",
        {},
        el("h2", {}, "Survey the room"),
        el(
          "p.hint",
          {},
          "Optional. You stand on a grid of spots for a few seconds each, alone in the room. Positions get sharper, and liars are easier to catch.",
        ),
      ),
      failure(flow.status),
      el(
        "div.row",
        {},
        field(
          `Spots every (${site.units})`,
          numberInput(options.spacing, { min: 0.3 }, (value) => (options.spacing = value)),
        ),
        field(
          "Seconds each",
          numberInput(
            options.seconds,
            { min: 0.5, max: 300 },
            (value) => (options.seconds = value),
          ),
        ),
      ),
      field(
        "Method",
        select(methods, options.method, (value) => (options.method = value)),
      ),
      checkbox("Also walk across the room", options.walks, (on) => (options.walks = on)),
      el("button.primary", { onclick: () => command(flow, "survey", options) }, "Start the survey"),
    ];
  }

  function guide(run, task) {
    if (run.phase === "training") return [clock.element, cancelButton(flow)];
    const headway = [
      el("h3", {}, `Step ${Math.min(run.current + 1, run.tasks.length)} of ${run.tasks.length}`),
      el("progress", { value: run.current, max: run.tasks.length, "aria-label": "Survey" }),
    ];
    if (run.phase !== "waiting") return [...headway, clock.element, cancelButton(flow)];
    const finish =
      run.can_finish &&
      el(
        "button",
        { "data-key": "finish", onclick: () => command(flow, "finish") },
        task ? "Finish early" : "Train again",
      );
    if (!task) return [failure(flow.status), finish, cancelButton(flow)];
    const [title, text] = instruction(task, site.units);
    const record = () => command(flow, "record", { lead_in: LEAD_IN[task.kind], position: moved });
    return [
      ...headway,
      el("div", {}, el("h2", {}, title), el("p.hint", {}, text)),
      failure(flow.status),
      el("button.primary", { onclick: record }, BEGIN[task.kind]),
      el(
        "div.row",
        {},
        task.kind !== "empty" &&
          el("button", { "data-key": "skip", onclick: () => command(flow, "skip") }, "Skip"),
        finish,
        cancelButton(flow),
      ),
    ];
  }

  function show() {
    const { run, error } = flow.status;
    const mine = run?.kind === "survey" ? run : null;
    const task = mine?.phase === "training" ? null : mine?.tasks[mine.current];
    const stage = `${run?.kind} ${mine?.current} ${mine?.phase}`;
    if (drawn !== stage) showFloor(mine, task);
    drawn = stage;
    rebuild(body, [stage, error], () =>
      mine ? guide(mine, task) : run ? busyElsewhere(flow) : offer(),
    );
    if (mine && mine.phase !== "waiting") clock.show(mine);
    if (task?.kind === "walk" && mine.phase === "recording") {
      floor.put(
        marker,
        task.position.map(
          (from, axis) => from + ((task.destination[axis] - from) * mine.done) / mine.total,
        ),
      );
    }
  }

  return {
    element: el(
      "div.split.survey",
      {},
      el("div.card", {}, floor.element),
      el("div.card", {}, body),
    ),
    show,
  };
}
