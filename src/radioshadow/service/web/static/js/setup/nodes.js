// Step 1: put the nodes that are heard on the floor.

import { el, field, icon, note, numberInput, rebuild, select, setText } from "../dom.js";
import { Floor } from "../floor/floor.js";
import { movable, nodePin } from "../floor/pins.js";
import { floorPlanControls } from "./plan.js";

const HEARD_WITHIN_SECONDS = 15;
const AXES = ["x", "y"];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function nodesStep(flow) {
  const { draft } = flow;
  const { site } = draft;
  const floor = new Floor("Floor. Drag a node, or focus it and use the arrow keys.");
  const [size, waiting, placed] = [el("div.row"), el("div.stack.tight"), el("ul.entries")];
  const plan = floorPlanControls(flow);
  const rows = new Map();

  const heard = () => flow.status.heard.filter(({ age }) => age < HEARD_WITHIN_SECONDS);
  const unplaced = () =>
    heard()
      .map(({ id }) => id)
      .filter((id) => !site.nodes.some((node) => node.id === id))
      .sort(byName);
  const change =
    (edit) =>
    (...values) => {
      edit(...values);
      show();
    };

  function showFloor() {
    floor.clear();
    floor.draw(site, flow.room.floorplan, { bounds: draft.boundsWith(flow.room.floorplan) });
    for (const node of site.nodes) {
      const pin = movable(floor, nodePin(floor, node, "healthy"), (point) => {
        [node.x, node.y] = point;
        pin.dataset.side = floor.sideOf(point);
        show(true);
      });
      pin.ariaLabel = `Move node ${node.id}`;
    }
  }

  function sizeFields() {
    const { bounds } = draft;
    const length = (label, from, to) =>
      field(
        label,
        numberInput(
          +(bounds[to] - bounds[from]).toFixed(2),
          { min: 1, max: 1000 },
          change((value) => (bounds[to] = bounds[from] + value)),
        ),
      );
    const units = select(
      [
        ["m", "metres"],
        ["ft", "feet"],
      ],
      site.units,
      change((value) => draft.convertTo(value)),
      { "data-key": "units" },
    );
    return [
      length("Width", "left", "right"),
      length("Depth", "bottom", "top"),
      field("Units", units),
    ];
  }

  function waitingList(names) {
    if (!names.length)
      return (
        !site.nodes.length &&
        note("warn", "No node has been heard yet. Power them on and they appear here.")
      );
    const chips = names.map((id) =>
      el(
        "button.chip",
        { "aria-label": `Place ${id}`, onclick: change(() => draft.place(id)) },
        "+ ",
        el("span", {}, id),
      ),
    );
    const all = el(
      "button.small",
      { onclick: change(() => draft.spread(names)) },
      "Spread all round the walls",
    );
    return [el("h3", {}, `Heard, not placed · ${names.length}`), el("div.chips", {}, chips), all];
  }

  function entry(node) {
    const fields = AXES.map((axis) =>
      numberInput(
        node[axis],
        { "aria-label": `${axis} of ${node.id}` },
        change((value) => (node[axis] = value)),
      ),
    );
    const remove = change(() => site.nodes.splice(site.nodes.indexOf(node), 1));
    const mark = el("span.tag", { "data-tone": "warn" });
    rows.set(node.id, { mark, fields });
    return el(
      "li",
      {},
      el("span.who", {}, node.id, mark),
      fields,
      el(
        "button.quiet.small",
        { "aria-label": `Remove ${node.id}`, onclick: remove },
        icon("close"),
      ),
    );
  }

  // Fields are changed in place: a new one would take the keyboard away from someone typing.
  function showEntry(node, moved) {
    const { mark, fields } = rows.get(node.id);
    const reporter = heard().find(({ id }) => id === node.id);
    mark.hidden = reporter && !reporter.shared;
    setText(mark, reporter ? "id used twice" : "not heard");
    if (moved) AXES.forEach((axis, index) => (fields[index].value = node[axis]));
  }

  const facts = () => JSON.stringify([site, draft.bounds, flow.room.floorplan]);
  let drawn;

  function show(dragged = false) {
    const moved = drawn !== facts();
    if (moved && !dragged) showFloor();
    drawn = facts();
    rebuild(size, site.units, sizeFields);
    rebuild(placed, [site.nodes.map(({ id }) => id), site.units], () => [
      site.nodes.length > 0 &&
        el(
          "li.spread",
          {},
          el("h3", {}, `Placed · ${site.nodes.length}`),
          el("small", {}, `x and y in ${site.units}`),
        ),
      ...site.nodes.map(entry),
    ]);
    rebuild(waiting, [unplaced(), !site.nodes.length], () => waitingList(unplaced()));
    waiting.hidden = !waiting.children.length;
    for (const node of site.nodes) showEntry(node, moved);
    plan.show();
  }

  const element = el(
    "div.split",
    {},
    el("div.card", {}, floor.element),
    el(
      "div.card",
      {},
      el(
        "div",
        {},
        el("h2", {}, "Place the nodes"),
        el(
          "p.hint",
          {},
          "Size the room, then drag each node to where it really is, or type its distances from the bottom left corner. To tell which is which, unplug one: it is soon marked as not heard.",
        ),
      ),
      size,
      waiting,
      placed,
      plan.element,
      el("button.primary", { onclick: () => flow.open("zones") }, "Save and continue"),
    ),
  );
  return { element, show };
}
