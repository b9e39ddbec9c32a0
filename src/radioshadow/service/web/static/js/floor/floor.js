// A floor drawn to scale, with y upwards. Positions are in the site's units.

import { el, svg } from "../dom.js";
import { bytes } from "../view.js";
import {
  boundsOf,
  contains,
  distance,
  distanceToEdge,
  edgesOf,
  outlineOf,
  planOn,
  pointOf,
  pointsOf,
} from "./geometry.js";
import { LINE_PX, placeLabels } from "./labels.js";

const MARGIN = { top: 32, bottom: 52, side: 22 };
const NAME_PX_PER_LETTER = 6.5;
const CROWDED_PX = 27;
const PIN_PX = 9;
const NAME_GAP_PX = 21;
const SIDES = { bottom: [0, -1], top: [0, 1], left: [-1, 0], right: [1, 0] };
let floors = 0;

export class Floor {
  drawing = svg("svg", { "aria-hidden": "true" });
  canvas = el("canvas", { "aria-hidden": "true" });
  overlay = el("div");
  key = el("ul.zone-key");
  clip = `floor-${floors++}`;
  pins = new Map();
  zones = [];
  onlayout = () => {};

  constructor(label) {
    this.frame = el(
      "div.floor",
      { role: "group", "aria-label": label },
      this.drawing,
      this.canvas,
      this.overlay,
    );
    this.element = el("div", {}, this.frame, this.key);
    new ResizeObserver(() => this.layout()).observe(this.frame);
  }

  /** `path` is a line through points: one to walk, or one being drawn. `coverage` shades the floor. */
  draw(site, plan, { bounds = boundsOf(pointsOf(site, plan)), path = [], coverage = null } = {}) {
    Object.assign(this, { site, plan, bounds, path, coverage });
    const aspect = (bounds.right - bounds.left) / (bounds.top - bounds.bottom);
    this.frame.style.setProperty("--aspect", Math.max(aspect, 0.6));
    this.layout();
  }

  layout() {
    const { clientWidth: width, clientHeight: height } = this.frame;
    if (!this.site || !width) return;
    const { left, right, bottom, top } = this.bounds;
    const longest = Math.max(2, ...this.site.nodes.map(({ id }) => id.length));
    const side = MARGIN.side + Math.min(longest * NAME_PX_PER_LETTER, 76, width / 11);
    this.frame.style.setProperty("--name-room", `${side - 6}px`);
    const spare = height - MARGIN.top - MARGIN.bottom;
    const scale = Math.min((width - 2 * side) / (right - left), spare / (top - bottom));
    if (scale <= 0) return; // no room yet, and a canvas refuses a negative radius
    this.scale = scale;
    this.origin = [
      (width - this.scale * (left + right)) / 2,
      MARGIN.top + (spare + this.scale * (top + bottom)) / 2,
    ];
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.zones = this.drawZones();
    this.drawing.replaceChildren(
      ...this.ground(),
      ...this.zones,
      ...this.structure(),
      svg("polyline.leg", { points: this.points(this.path) }),
    );
    this.frame.classList.toggle("crowded", this.closestNodes() < CROWDED_PX);
    for (const [pin, point] of this.pins) this.put(pin, point);
    this.onlayout();
  }

  toPixels([x, y]) {
    return [this.origin[0] + x * this.scale, this.origin[1] - y * this.scale];
  }

  /** The point under the pointer. */
  pointAt({ clientX, clientY }) {
    const box = this.frame.getBoundingClientRect();
    return [
      (clientX - box.left - this.origin[0]) / this.scale,
      (this.origin[1] - clientY + box.top) / this.scale,
    ];
  }

  /** The nearest point in view that is a whole number of `step`s. */
  snap([x, y], step) {
    const { left, right, bottom, top } = this.bounds;
    const within = (value, low, high) =>
      +Math.min(Math.max(Math.round(value / step) * step, low), high).toFixed(3);
    return [within(x, left, right), within(y, bottom, top)];
  }

  put(pin, point) {
    this.pins.set(pin, point);
    if (pin.parentNode !== this.overlay) this.overlay.append(pin);
    if (this.scale)
      pin.style.translate = this.toPixels(point)
        .map((px) => `${px.toFixed(1)}px`)
        .join(" ");
    return pin;
  }

  remove(pin) {
    this.pins.delete(pin);
    pin.remove();
  }

  clear() {
    this.pins.clear();
    this.overlay.replaceChildren();
  }

  /** Where a point's name has room: off the floor if that is near, and otherwise clear of walls. */
  sideOf([x, y]) {
    const { left, right, bottom, top } = this.bounds;
    const reach = Math.max(right - left, top - bottom) / 16;
    const outline = outlineOf(this.site);
    const walls = [...edgesOf(outline), ...this.site.walls.map(({ from, to }) => [from, to])];
    const room = (side) => {
      const point = [x + reach * SIDES[side][0], y + reach * SIDES[side][1]];
      const clear = Math.min(reach, ...walls.map((wall) => distanceToEdge(point, wall)));
      return clear * (contains(outline, point) ? 1 : 3);
    };
    return Object.keys(SIDES).reduce((best, side) =>
      room(side) > room(best) + 1e-6 ? side : best,
    );
  }

  closestNodes() {
    const places = this.site.nodes.map(pointOf);
    const gaps = places.map((a) =>
      Math.min(...places.map((b) => (a === b ? Infinity : distance(a, b)))),
    );
    return this.scale * gaps.sort((a, b) => a - b)[places.length >> 1];
  }

  points(polygon) {
    return polygon.map((point) => this.toPixels(point)).join(" ");
  }

  line(kind, from, to) {
    const [[x1, y1], [x2, y2]] = [this.toPixels(from), this.toPixels(to)];
    return svg(`line.${kind}`, { x1, y1, x2, y2 });
  }

  box(left, top, width, height) {
    const [x, y] = this.toPixels([left, top]);
    return { x, y, width: width * this.scale, height: height * this.scale };
  }

  ground() {
    const { left, right, bottom, top } = this.bounds;
    const points = this.points(outlineOf(this.site));
    const step =
      [0.5, 1, 2, 5, 10, 20, 50].find((size) => size * this.scale >= 44) ?? (right - left) / 4;
    const lines = [];
    for (let x = (Math.floor(left / step) + 1) * step; x < right; x += step)
      lines.push(this.line("gridline", [x, bottom], [x, top]));
    for (let y = (Math.floor(bottom / step) + 1) * step; y < top; y += step)
      lines.push(this.line("gridline", [left, y], [right, y]));
    const [x, y] = this.toPixels([left, bottom]);
    const picture = this.plan && planOn(this.site, this.plan);
    return [
      svg("clipPath", { id: this.clip }, svg("polygon", { points })),
      svg("polygon.ground", { points }),
      svg("g", { "clip-path": `url(#${this.clip})` }, lines, this.coverage && this.unwatched()),
      picture &&
        svg("image", {
          href: this.plan.url,
          preserveAspectRatio: "none",
          ...this.box(picture.x, picture.y + picture.height, picture.width, picture.height),
        }),
      svg("path.scale", { d: `M${x} ${y + 39}v5h${step * this.scale}v-5` }),
      svg("text", { x: x + step * this.scale + 7, y: y + 45 }, `${step} ${this.site.units}`),
    ].filter(Boolean);
  }

  unwatched() {
    const { columns, extent, unwatched } = this.coverage;
    const [x, y] = this.toPixels([extent[0], extent[3]]);
    const side = ((extent[1] - extent[0]) / columns) * this.scale;
    const square = (cell) =>
      `M${x + (cell % columns) * side} ${y + Math.floor(cell / columns) * side}h${side}v${side}h${-side}z`;
    const d = Array.from(bytes(unwatched), (shaded, cell) => (shaded ? square(cell) : "")).join("");
    return svg("path.unwatched", { d });
  }

  structure() {
    const { outline, walls, exits } = this.site;
    const exit = (door) => {
      const [x, y] = this.toPixels(pointOf(door));
      const mark = svg("use", { href: "#i-exit", x: x - 8, y: y - 8, width: 16, height: 16 });
      return svg("g.exit", {}, svg("rect", { x: x - 10, y: y - 10, width: 20, height: 20 }), mark);
    };
    return [
      ...(outline ? [svg("polygon.wall", { points: this.points(outline) })] : []),
      ...walls.map((wall) => this.line("wall", wall.from, wall.to)),
      ...exits.map(exit),
    ];
  }

  /** A name with no room in its zone becomes a letter, which the key under the floor explains. */
  drawZones() {
    const { zones, nodes, exits } = this.site;
    const boxAround = (x, y) => ({
      left: x - PIN_PX,
      right: x + PIN_PX,
      bottom: y - PIN_PX,
      top: y + PIN_PX,
    });
    const taken = [...nodes, ...exits].map((thing) => boxAround(...this.toPixels(pointOf(thing))));
    for (const node of nodes) {
      const [across, up] = SIDES[this.sideOf(pointOf(node))];
      const [x, y] = this.toPixels(pointOf(node));
      taken.push(boxAround(x + across * NAME_GAP_PX, y - up * NAME_GAP_PX));
    }
    const shapes = zones.map(({ name, polygon, ignore }) => ({
      name: ignore ? `${name} (ignored)` : name,
      polygon: polygon.map((point) => this.toPixels(point)),
    }));
    const labels = placeLabels(shapes, taken);
    this.key.replaceChildren(
      ...labels.flatMap(({ letter }, index) =>
        letter ? el("li", {}, el("b", {}, letter), ` ${shapes[index].name}`) : [],
      ),
    );
    return labels.map(({ x, y, lines }, index) =>
      svg(
        zones[index].ignore ? "g.zone.ignored" : "g.zone",
        { "data-name": zones[index].name },
        svg("polygon", { points: shapes[index].polygon.join(" ") }),
        lines.map((line, row) => svg("text", { x, y: y + row * LINE_PX }, line)),
      ),
    );
  }

  /** `toneOf(name)` is the state to show a zone in, or null. */
  showZones(toneOf) {
    for (const zone of this.zones) zone.dataset.state = toneOf(zone.dataset.name) ?? "";
  }
}
