// Step 1: the floor's size and shape, its walls and exits, and whether pets live there.

import { request, toast } from "../api.js";
import { checkbox, el, field, rebuild, select } from "../dom.js";
import { between, boundsOf, edgesOf, outlineOf, pointOf } from "../floor/geometry.js";
import { Editor, removeButton } from "./editor.js";
import { inUnits } from "./merge.js";
import { floorPlanControls } from "./plan.js";

const AXES = ["x", "y"];
const UNITS = [
  ["m", "metres"],
  ["ft", "feet"],
];
const tidy = (value) => +value.toFixed(3);

/** A site without an outline gets its nodes' rectangle as soon as that is edited. */
const outlineIn = (site) => (site.outline ??= outlineOf(site));

function extent(site, axis) {
  const { left, right, bottom, top } = boundsOf(outlineOf(site));
  return axis ? [bottom, top - bottom] : [left, right - left];
}

function stretch(site, axis, length) {
  const [start, old] = extent(site, axis);
  for (const corner of outlineIn(site))
    corner[axis] = tidy(start + ((corner[axis] - start) * length) / old);
}

/** Opening a site file, such as `plan` writes, is an edit like any other. */
function siteFile(editor) {
  async function open({ target }) {
    const body = new Blob(target.files, { type: "application/octet-stream" });
    target.value = "";
    try {
      const site = await request("POST", "dashboard/setup/site-file", body);
      editor.edit(({ name }) => ({ ...site, name }));
    } catch (error) {
      toast(error.message, "bad");
    }
  }
  const link = el(
    "a",
    { href: "dashboard/setup/site-file", download: "site.toml" },
    "Download the saved site",
  );
  return el(
    "details",
    {},
    el("summary", {}, "Site file"),
    el(
      "div.stack.tight",
      {},
      field("Open a site file", el("input", { type: "file", accept: ".toml", onchange: open })),
      editor.flow.room.site && link,
    ),
  );
}

export function outlineStep(flow) {
  const editor = new Editor(flow, { pins, onshow, margin: 0.08 });
  const plan = floorPlanControls(flow);
  const [corners, walls, exits] = [el("ul.entries"), el("ul.entries"), el("ul.entries")];

  function pins() {
    const { site } = editor;
    editor.fixedNodes();
    outlineOf(site).forEach((corner, index) =>
      editor.corner(`Move corner ${index + 1} of the outline`, corner, (site, point) => {
        outlineIn(site)[index] = point;
      }),
    );
    site.walls.forEach((wall, index) => {
      for (const end of ["from", "to"])
        editor.corner(
          `Move the ${end === "from" ? "start" : "end"} of wall ${index + 1}`,
          wall[end],
          (site, point) => (site.walls[index][end] = point),
        );
    });
    site.exits.forEach((door, index) =>
      editor.handle(
        el("button.pin.grip"),
        `Move exit ${index + 1}`,
        pointOf(door),
        (site, [x, y]) => {
          site.exits[index] = { x, y };
        },
      ),
    );
  }

  /** Fields for the point that `find(site)` gives: a pair, or an object with the keys `AXES`. */
  const coordinates = (what, find, keys = [0, 1]) =>
    keys.map((key, axis) =>
      editor.number(
        (site) => find(site)[key],
        (site, value) => (find(site, true)[key] = value),
        { "aria-label": `${AXES[axis]} of ${what}` },
      ),
    );
  const remove = (what, list, index) =>
    removeButton(what, () => editor.edit((site) => list(site).splice(index, 1)));

  function cornerEntry(_, index, all) {
    const what = `corner ${index + 1}`;
    const split = (site) => {
      const outline = outlineIn(site);
      outline.splice(index + 1, 0, between(...edgesOf(outline)[index], 0.5).map(tidy));
    };
    return el(
      "li",
      {},
      el("span.who", {}, index + 1),
      coordinates(what, (site, writing) => (writing ? outlineIn : outlineOf)(site)[index]),
      el(
        "button.quiet.small",
        { "aria-label": `Add a corner after ${what}`, onclick: () => editor.edit(split) },
        "+",
      ),
      all.length > 3 && remove(what, outlineIn, index),
    );
  }

  const wallEntry = (_, index) =>
    el(
      "li.four",
      {},
      el("span.who", {}, index + 1),
      coordinates(`the start of wall ${index + 1}`, (site) => site.walls[index].from),
      coordinates(`the end of wall ${index + 1}`, (site) => site.walls[index].to),
      remove(`wall ${index + 1}`, (site) => site.walls, index),
    );

  const exitEntry = (_, index) =>
    el(
      "li",
      {},
      el("span.who", {}, index + 1),
      coordinates(`exit ${index + 1}`, (site) => site.exits[index], AXES),
      remove(`exit ${index + 1}`, (site) => site.exits, index),
    );

  function onshow() {
    const { site } = editor;
    rebuild(corners, outlineOf(site).length, () => outlineOf(site).map(cornerEntry));
    rebuild(walls, site.walls.length, () => site.walls.map(wallEntry));
    rebuild(exits, site.exits.length, () => site.exits.map(exitEntry));
    plan.show();
  }

  function tool(label, what, hint, points, add) {
    const finish = (drawn) => editor.edit((site) => add(site, drawn));
    return el("button", { onclick: () => editor.startSketch(what, hint, points, finish) }, label);
  }

  const length = (label, axis) =>
    field(
      label,
      editor.number(
        (site) => +extent(site, axis)[1].toFixed(2),
        (site, value) => stretch(site, axis, value),
        { min: 1, max: 330 },
      ),
    );
  const units = select(UNITS, editor.site.units, (to) => editor.edit((site) => inUnits(site, to)));
  const pets = checkbox("Pets or a robot vacuum move about here", false, (on) =>
    editor.edit((site) => (site.pets = on)),
  );
  editor.bind(units, (site) => site.units);
  editor.bind(pets.control, (site) => site.pets, "checked");
  const listed = (title, list) => el("details", {}, el("summary", {}, title), list);

  return editor.layOut(
    "Draw the floor",
    "For one room, its width and depth are enough. For a home, draw its outline, the walls between rooms with a gap for each doorway, and every door that leads out.",
    [
      el("div.row", {}, length("Width", 0), length("Depth", 1), field("Units", units)),
      el(
        "div.row",
        {},
        tool("Draw the outline", "outline", "Tap each corner in turn.", [3, 256], (site, drawn) => {
          site.outline = drawn;
        }),
        tool("Add a wall", "wall", "Tap its two ends.", [2, 2], (site, [from, to]) =>
          site.walls.push({ from, to }),
        ),
        tool("Add an exit", "exit", "Tap the door.", [1, 1], (site, [[x, y]]) =>
          site.exits.push({ x, y }),
        ),
      ),
      listed("Corners, as x and y", corners),
      listed("Walls, from x y to x y", walls),
      listed("Exits, as x and y", exits),
      el(
        "div",
        {},
        pets,
        el(
          "p.hint",
          {},
          "Something small that arrives alone is then no intruder. Nor, perhaps, is someone who crawls in.",
        ),
      ),
      plan.element,
      siteFile(editor),
    ],
    "nodes",
  );
}
