// What the steps that edit the site share: the floor, drawing on it, fields, undo and saving.

import { request } from "../api.js";
import { el, icon, note, numberInput, rebuild, setText } from "../dom.js";
import { Floor } from "../floor/floor.js";
import { boundsOf, distance, drawnCorners, pointsOf } from "../floor/geometry.js";
import { movable, nodePin, onFloorClick, stepFor } from "../floor/pins.js";
import { coverageWords, count, dateAndTime } from "../words.js";

const SNAP_PX = 12;
const COVERAGE_DELAY_MS = 250;

export const removeButton = (what, onclick) =>
  el("button.quiet.small.once", { "aria-label": `Remove ${what}`, onclick }, icon("close"));

export class Editor {
  floor = new Floor("Floor. Drag a marker, or focus it and use the arrow keys.");
  tools = el("div.stack.tight");
  status = el("small", { "aria-live": "polite" });
  watched = el("p.hint.coverage");
  undo = el("button.small", { onclick: () => this.change(() => this.draft.undo()) }, "Undo");
  discard = el("button.small.once", { onclick: () => this.edit(() => this.draft.base) }, "Discard");
  cursor = el("button.pin.cursor", {
    "aria-label": "Next point. Arrow keys move it, Enter puts it down.",
  });
  fields = new Map();
  sketch = null;
  coverage = null;

  /** `pins()` puts the step's markers on the floor, and `onshow()` renews its controls. */
  constructor(flow, { pins, onshow, margin = 0 }) {
    Object.assign(this, { flow, draft: flow.draft, pins, onshow, margin });
    movable(this.floor, this.cursor, () => {}).addEventListener("click", () =>
      this.addPoint(this.floor.pins.get(this.cursor)),
    );
    onFloorClick(this.floor, (point) => this.addPoint(this.snapped(point)));
  }

  get site() {
    return this.draft.site;
  }

  /** The step: the floor, beside a card of `controls` that leads on to the step `next`. */
  layOut(title, text, controls, next) {
    this.onward = el("button.primary", { onclick: () => this.flow.saveAndOpen(next) });
    const bar = el(
      "div.row.spread.edits",
      {},
      this.status,
      el("div.row", {}, this.undo, this.discard),
    );
    const element = el(
      "div.split.editor",
      {
        onkeydown: (event) => event.key === "Escape" && this.sketch && this.endSketch(false),
        onfocusout: () => this.draft.endGesture(),
      },
      el("div.card", {}, bar, this.floor.element, this.watched, this.tools),
      el(
        "div.card",
        {},
        el("div", {}, el("h2", {}, title), el("p.hint", {}, text)),
        controls,
        this.earlierVersions(),
        this.onward,
      ),
    );
    return { element, show: () => this.show() };
  }

  change(action) {
    action();
    this.show();
  }

  edit(change, gesture) {
    this.change(() => this.draft.edit(change, gesture));
  }

  /** Keep a control's `property` equal to `read(site)`, but never under someone's typing. */
  bind(control, read, property = "value") {
    this.fields.set(control, () => {
      if (property !== "value" || control !== document.activeElement)
        control[property] = read(this.site);
    });
    return control;
  }

  number(read, write, attributes) {
    const input = numberInput(read(this.site), attributes, (value) =>
      this.edit((site) => write(site, value), input),
    );
    return this.bind(input, read);
  }

  /** Let a pin move the point that `write(site, point)` sets. */
  handle(pin, label, point, write) {
    pin.ariaLabel = pin.dataset.key = label;
    pin.addEventListener("pointerdown", () => (this.dragging = true));
    pin.addEventListener("lostpointercapture", () => {
      this.dragging = false;
      this.change(() => this.draft.endGesture());
    });
    movable(this.floor, pin, (to) => this.edit((site) => write(site, to), label));
    return this.floor.put(pin, point);
  }

  corner(label, point, write) {
    return this.handle(el("button.pin.corner"), label, point, write);
  }

  fixedNodes() {
    for (const node of this.site.nodes)
      nodePin(this.floor, node, node.enabled ? "unjudged" : "off", "span");
  }

  /** Ask for `least` to `most` points of a `what`, and pass them to `onfinish`. */
  startSketch(what, hint, [least, most], onfinish) {
    const { left, right, bottom, top } = this.floor.bounds;
    this.opener = document.activeElement;
    this.sketch = { what, hint, least, most, onfinish, points: [] };
    this.floor.put(this.cursor, [(left + right) / 2, (bottom + top) / 2].map(Math.round));
    this.show();
    this.cursor.focus({ preventScroll: true });
    this.tools.parentNode.scrollIntoView({ block: "nearest" });
  }

  snapped(point) {
    const gap = (corner) => distance(corner, point);
    const [nearest] = drawnCorners(this.site).sort((a, b) => gap(a) - gap(b));
    return gap(nearest) * this.floor.scale <= SNAP_PX ? [...nearest] : point;
  }

  addPoint(point) {
    const { sketch } = this;
    if (!sketch || sketch.points.some((other) => distance(other, point) === 0)) return;
    if (sketch.points.push(point) === sketch.most) this.endSketch(true);
    else this.show();
  }

  endSketch(keep) {
    const { points, onfinish } = this.sketch;
    this.sketch = null;
    this.show();
    this.opener.focus({ preventScroll: true });
    if (keep) onfinish(points);
  }

  sketchTools() {
    const { what, hint, least, most, points } = this.sketch;
    const finish = { disabled: points.length < least, onclick: () => this.endSketch(true) };
    return [
      el(
        "div.row",
        {},
        most > least && el("button.primary", finish, `Finish the ${what}`),
        el("button", { onclick: () => this.endSketch(false) }, "Cancel"),
      ),
      note(
        "accent",
        `${hint} Or move the cross with the arrow keys and press Enter. ${count(points.length, "point")} so far.`,
      ),
    ];
  }

  earlierVersions() {
    const list = el("ul.entries");
    const entry = ({ until, site }) =>
      el(
        "li",
        {},
        el(
          "small.who",
          {},
          `Until ${dateAndTime(until)}: ${count(site.nodes.length, "node")}, ${count(site.zones.length, "zone")}`,
        ),
        el("button.small", { onclick: () => this.edit(() => site) }, "Bring back"),
      );
    async function ontoggle() {
      const versions = await request("GET", "dashboard/setup/sites");
      list.replaceChildren(...versions.map(entry));
      if (!versions.length) list.append(el("li.hint", {}, "There are none yet."));
    }
    return el("details", { ontoggle }, el("summary", {}, "Earlier versions"), list);
  }

  /** What the nodes would watch, asked for once the edits pause. A site not yet valid has none. */
  askCoverage() {
    const { site } = this;
    const layout = JSON.stringify({ ...site, zones: [] });
    if (layout === this.asked) return;
    this.asked = layout;
    clearTimeout(this.timer);
    this.timer = setTimeout(async () => {
      const coverage = await request("POST", "dashboard/setup/coverage", JSON.parse(layout)).catch(
        () => null,
      );
      if (layout === this.asked) this.change(() => (this.coverage = coverage));
    }, COVERAGE_DELAY_MS);
  }

  /** Everything on the floor, with a margin in which to make it larger. */
  bounds() {
    const { left, right, bottom, top } = boundsOf(pointsOf(this.site, this.flow.room.floorplan));
    const step = stepFor(this.site.units);
    const more = step * Math.round((this.margin * Math.max(right - left, top - bottom)) / step);
    return { left: left - more, right: right + more, bottom: bottom - more, top: top + more };
  }

  showFloor() {
    const { floor, site, sketch, coverage, dragging } = this;
    const plan = this.flow.room.floorplan;
    const facts = JSON.stringify([site, sketch, plan, this.selected]);
    if (facts !== this.drawn || coverage !== floor.coverage) {
      const bounds = dragging ? floor.bounds : this.bounds();
      floor.draw(site, plan, { bounds, path: sketch?.points, coverage });
    }
    if (dragging || facts === this.drawn) return;
    this.drawn = facts;
    const focused = document.activeElement.dataset.key;
    for (const pin of floor.pins.keys()) if (pin !== this.cursor || !sketch) floor.remove(pin);
    floor.frame.classList.toggle("pointable", Boolean(sketch));
    if (sketch) for (const point of sketch.points) floor.put(el("span.pin.corner"), point);
    if (sketch) this.fixedNodes();
    else this.pins();
    for (const pin of floor.pins.keys())
      if (focused && pin.dataset.key === focused) pin.focus({ preventScroll: true });
  }

  show() {
    const { draft, sketch, fields } = this;
    this.showFloor();
    this.askCoverage();
    this.onshow();
    for (const [control, renew] of fields) control.isConnected ? renew() : fields.delete(control);
    rebuild(this.tools, sketch, () => sketch && this.sketchTools());
    setText(this.watched, coverageWords(this.coverage));
    setText(this.status, draft.unsaved ? "Not saved yet" : this.flow.room.site ? "Saved" : "");
    setText(this.onward, this.site.nodes.length ? "Save and continue" : "Continue");
    this.undo.disabled = !draft.earlier.length;
    this.discard.disabled = !draft.unsaved;
  }
}
