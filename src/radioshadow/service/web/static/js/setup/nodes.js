// Step 2: put the nodes that are heard on the floor, and replace or switch off any.

import { checkbox, el, note, rebuild, select, setText } from "../dom.js";
import { along, distance, outlineOf, pointOf } from "../floor/geometry.js";
import { nodePin } from "../floor/pins.js";
import { Editor, removeButton } from "./editor.js";

const HEARD_WITHIN_SECONDS = 15;
const PLACES = 256;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function add(site, id, point) {
  const [x, y] = point.map((value) => +value.toFixed(2));
  site.nodes.push({ id, x, y, enabled: true });
}

/** Put new nodes round the outline, evenly or in its widest gaps. No placed node moves. */
function place(site, ids) {
  const outline = outlineOf(site);
  if (!site.nodes.length)
    return ids.forEach((id, index) => add(site, id, along(outline, index / ids.length)));
  const places = Array.from({ length: PLACES }, (_, index) => along(outline, index / PLACES));
  const gap = (point) => Math.min(...site.nodes.map((node) => distance(pointOf(node), point)));
  for (const id of ids)
    add(
      site,
      id,
      places.reduce((best, point) => (gap(point) > gap(best) ? point : best)),
    );
}

export function nodesStep(flow) {
  const editor = new Editor(flow, { pins, onshow });
  const [waiting, placed, boards] = [el("div.stack.tight"), el("ul.entries"), el("ul.entries")];
  const marks = new Map();

  const heard = () => flow.status.heard.filter(({ age }) => age < HEARD_WITHIN_SECONDS);
  const unplaced = () =>
    heard()
      .map(({ id }) => id)
      .filter((id) => !editor.site.nodes.some((node) => node.id === id))
      .sort(byName);

  function pins() {
    editor.site.nodes.forEach((node, index) =>
      editor.handle(
        nodePin(editor.floor, node, node.enabled ? "healthy" : "off"),
        `Move node ${node.id}`,
        pointOf(node),
        (site, [x, y]) => Object.assign(site.nodes[index], { x, y }),
      ),
    );
  }

  function waitingList(names) {
    if (!names.length)
      return (
        !editor.site.nodes.length &&
        note("warn", "No node has been heard yet. Power them on and they appear here.")
      );
    const placing = (ids) => () => editor.edit((site) => place(site, ids));
    const chips = names.map((id) =>
      el(
        "button.chip.once",
        { "aria-label": `Place ${id}`, onclick: placing([id]) },
        "+ ",
        el("span", {}, id),
      ),
    );
    return [
      el("h3", {}, `Heard, not placed · ${names.length}`),
      el("div.chips", {}, chips),
      el("button.small", { onclick: placing(names) }, "Spread all round the walls"),
    ];
  }

  function entry({ id }, index) {
    marks.set(id, el("span.tag", { "data-tone": "warn" }));
    return el(
      "li",
      {},
      el("span.who", {}, id, marks.get(id)),
      ["x", "y"].map((axis) =>
        editor.number(
          (site) => site.nodes[index][axis],
          (site, value) => (site.nodes[index][axis] = value),
          { "aria-label": `${axis} of ${id}` },
        ),
      ),
      removeButton(id, () => editor.edit((site) => site.nodes.splice(index, 1))),
    );
  }

  /** Another board takes the node's place. It has a MAC and an address of its own. */
  function replace(index, id) {
    editor.edit(({ nodes }) => {
      const { x, y } = nodes[index];
      nodes[index] = { id, x, y, enabled: true };
    });
  }

  function boardEntry({ id }, index) {
    const on = checkbox("On", true, (enabled) =>
      editor.edit((site) => (site.nodes[index].enabled = enabled)),
    );
    on.control.ariaLabel = `Node ${id} is on`;
    editor.bind(on.control, (site) => site.nodes[index].enabled, "checked");
    const spares = [
      ["", "Replace…"],
      ...(flow.room.grid ? [[id, "a new board of the same name"]] : []),
      ...unplaced().map((spare) => [spare, spare]),
    ];
    const chooser = select(
      spares,
      "",
      (spare) => {
        chooser.value = "";
        if (spare === id) flow.refit([id]);
        else replace(index, spare);
      },
      { "aria-label": `Replace ${id} with` },
    );
    return el("li", {}, el("span.who", {}, id), on, chooser);
  }

  function trouble({ id, enabled }) {
    const reporter = heard().find((other) => other.id === id);
    if (!enabled) return "off";
    return !reporter ? "not heard" : reporter.shared ? "id used twice" : "";
  }

  function onshow() {
    const { nodes, units } = editor.site;
    const ids = nodes.map(({ id }) => id);
    rebuild(placed, [ids, units], () => [
      nodes.length > 0 &&
        el(
          "li.spread",
          {},
          el("h3", {}, `Placed · ${nodes.length}`),
          el("small", {}, `x and y in ${units}`),
        ),
      ...nodes.map(entry),
    ]);
    rebuild(boards, [ids, unplaced()], () => nodes.map(boardEntry));
    rebuild(waiting, [unplaced(), !nodes.length], () => waitingList(unplaced()));
    waiting.hidden = !waiting.children.length;
    for (const node of nodes) {
      setText(marks.get(node.id), trouble(node));
      marks.get(node.id).hidden = !trouble(node);
    }
  }

  return editor.layOut(
    "Place the nodes",
    "Drag each node to where it really is, or type its distances from the bottom left corner. To tell which is which, unplug one: it is soon marked as not heard.",
    [
      waiting,
      placed,
      el("details", {}, el("summary", {}, "Replace or switch off a board"), boards),
    ],
    "zones",
  );
}
