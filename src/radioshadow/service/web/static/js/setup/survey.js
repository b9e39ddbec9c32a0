// Step 5: stand and walk where asked, so that the model learns this room.

import { checkbox, el, field, form, icon, numberInput, rebuild, select, setText } from "../dom.js";
import { Floor } from "../floor/floor.js";
import { movable, nodePin } from "../floor/pins.js";
import { count } from "../words.js";
import { busyElsewhere, cancelButton, command, countdown, failure, resumed } from "./progress.js";

const LEAD_IN = { empty: 15, stand: 2, walk: 3 };
const BEGIN = { empty: "Start the countdown", stand: "I’m here", walk: "Ready to walk" };

function instruction({ kind, position, destination }, units) {
  const place = (point) => `${point.map((value) => value.toFixed(1)).join(", ")} ${units}`;
  if (kind === "empty")
    return ["Empty the room", "The survey is compared with the room as it is today."];
  if (kind === "stand")
    return [`Stand at ${place(position)}`, "If it is blocked, drag the marker."];
  return [
    `Walk to ${place(destination)}`,
    `Start at ${place(position)} and follow the dotted line at the marker’s pace.`,
  ];
}

export function surveyStep(flow) {
  const { site } = flow.room;
  const options = {
    spacing: site.units === "ft" ? 3 : 1,
    seconds: 8,
    walks: true,
    method: flow.status.methods[0],
  };
  const floor = new Floor("Floor, with the survey’s spots");
  const clock = countdown();
  const body = el("div.stack.tight");
  const heading = el("h2");
  let marker, moved, drawn;

  function showFloor(run, task) {
    floor.clear();
    const { site, floorplan } = flow.room;
    floor.draw(site, floorplan, {
      path: task?.kind === "walk" ? [task.position, task.destination] : [],
    });
    for (const node of site.nodes) nodePin(floor, node, node.enabled ? "unjudged" : "off", "span");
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
    const onmove = (position) => {
      moved = position;
      setText(heading, instruction({ ...task, position }, site.units)[0]);
    };
    floor.put(adjustable ? movable(floor, marker, onmove) : marker, task.position);
  }

  function offer() {
    const methods = flow.status.methods.map((name) => [name, name]);
    const { unfinished } = flow.status;
    return form(
      () => command(flow, "survey", options),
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
          numberInput(
            options.spacing,
            { min: 0.3, max: 100 },
            (value) => (options.spacing = value),
          ),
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
      el("button.primary", {}, "Start the survey"),
      unfinished &&
        el(
          "button",
          { type: "button", onclick: () => command(flow, "resume") },
          `Take up the unfinished survey (${count(unfinished, "spot")} done)`,
        ),
    );
  }

  function guide(run, task) {
    if (run.phase === "training") return [clock.element, cancelButton(flow)];
    const headway = [
      el("h3", {}, `Step ${Math.min(run.current + 1, run.tasks.length)} of ${run.tasks.length}`),
      el("progress", { value: run.current, max: run.tasks.length, "aria-label": "Survey" }),
    ];
    if (run.phase !== "waiting") return [...headway, clock.element, cancelButton(flow)];
    const action = (path, label, body) =>
      el(
        "button.small.once",
        { "data-key": path, onclick: () => command(flow, path, body) },
        label,
      );
    const step = run.current;
    const others = el(
      "div.row",
      {},
      task?.position && action("skip", "Skip", { step }),
      run.tasks[step - 1]?.outcome === "skipped" && action("back", "Back"),
      run.can_finish && action("finish", task ? "Finish early" : "Train again"),
      cancelButton(flow),
    );
    if (!task) return [failure(flow.status), others];
    const [title, text] = instruction(
      { ...task, position: moved ?? task.position },
      flow.room.site.units,
    );
    setText(heading, title);
    const record = () =>
      command(flow, "record", { lead_in: LEAD_IN[task.kind], position: moved, step });
    return [
      ...headway,
      el("div", {}, heading, el("p.hint", {}, text)),
      resumed(run),
      failure(flow.status),
      el("button.primary.once", { onclick: record }, BEGIN[task.kind]),
      others,
    ];
  }

  function show() {
    const { run, error, unfinished } = flow.status;
    const mine = run?.kind === "survey" ? run : null;
    const task = mine?.phase === "training" ? null : mine?.tasks[mine.current];
    const stage = `${run?.kind} ${mine?.current} ${mine?.phase} ${flow.room.site_version}`;
    if (mine && !element.classList.contains("under-way")) scrollTo(0, 0);
    element.classList.toggle("under-way", Boolean(mine));
    if (drawn !== stage) showFloor(mine, task);
    drawn = stage;
    rebuild(body, [stage, error, unfinished, mine?.resumed], () =>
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

  const element = el(
    "div.split.survey",
    {},
    el("div.card", {}, floor.element),
    el("div.card.guide", {}, body),
  );
  return { element, show };
}
