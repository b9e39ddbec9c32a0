// A floor drawn to scale, with y upwards. Positions are in the site's units.

import { el, svg } from "../dom.js";

export const METRES_PER_UNIT = { m: 1, ft: 0.3048 };
const MARGIN = { top: 32, bottom: 52, side: 22 };
const NAME_PX_PER_LETTER = 6.5;
const CROWDED_PX = 27;

export function boundsOf(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  const [left, bottom] = [Math.min(...xs), Math.min(...ys)];
  return { left, bottom, right: Math.max(...xs, left + 1), top: Math.max(...ys, bottom + 1) };
}

/** The floor plan's place and size, which are kept in metres, in the site's units. */
export function planOn(site, plan) {
  const [x, y, width, height] = [plan.x, plan.y, plan.width, plan.height].map(
    (metres) => metres / METRES_PER_UNIT[site.units],
  );
  return { x, y, width, height };
}

/** Every point that a drawing of the site has to hold. */
export function pointsOf(site, plan) {
  const box = plan && planOn(site, plan);
  const corners = box
    ? [
        [box.x, box.y],
        [box.x + box.width, box.y + box.height],
      ]
    : [];
  return [
    ...site.nodes.map(({ x, y }) => [x, y]),
    ...site.zones.flatMap((zone) => zone.polygon),
    ...corners,
  ];
}

export class Floor {
  drawing = svg("svg", { "aria-hidden": "true" });
  canvas = el("canvas", { "aria-hidden": "true" });
  overlay = el("div");
  pins = new Map();
  zones = [];
  onlayout = () => {};

  constructor(label) {
    this.element = el(
      "div.floor",
      { role: "group", "aria-label": label },
      this.drawing,
      this.canvas,
      this.overlay,
    );
    new ResizeObserver(() => this.layout()).observe(this.element);
  }

  /** `leg` is a line to walk along, as two points. */
  draw(site, plan, { bounds = boundsOf(pointsOf(site, plan)), leg = null } = {}) {
    Object.assign(this, { site, plan, bounds, leg });
    const aspect = (bounds.right - bounds.left) / (bounds.top - bounds.bottom);
    this.element.style.setProperty("--aspect", Math.max(aspect, 0.6));
    this.layout();
  }

  layout() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.site || !width) return;
    const { left, right, bottom, top } = this.bounds;
    const longest = Math.max(2, ...this.site.nodes.map(({ id }) => id.length));
    const side = MARGIN.side + Math.min(longest * NAME_PX_PER_LETTER, 76, width / 11);
    this.element.style.setProperty("--name-room", `${side - 6}px`);
    const spare = height - MARGIN.top - MARGIN.bottom;
    this.scale = Math.min((width - 2 * side) / (right - left), spare / (top - bottom));
    this.origin = [
      (width - this.scale * (left + right)) / 2,
      MARGIN.top + (spare + this.scale * (top + bottom)) / 2,
    ];
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.zones = this.site.zones.map((zone) => this.zone(zone));
    this.drawing.replaceChildren(
      ...this.ground(),
      ...this.zones,
      ...(this.leg ? [this.line("leg", ...this.leg)] : []),
    );
    this.element.classList.toggle("crowded", this.closestNodes() < CROWDED_PX);
    for (const [pin, point] of this.pins) this.put(pin, point);
    this.onlayout();
  }

  toPixels([x, y]) {
    return [this.origin[0] + x * this.scale, this.origin[1] - y * this.scale];
  }

  /** The point under the pointer. */
  pointAt({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    return [
      (clientX - box.left - this.origin[0]) / this.scale,
      (this.origin[1] - clientY + box.top) / this.scale,
    ];
  }

  /** The nearest point on the floor that is a whole number of `step`s. */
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
  }

  remove(pin) {
    this.pins.delete(pin);
    pin.remove();
  }

  clear() {
    this.pins.clear();
    this.overlay.replaceChildren();
  }

  /** The wall that a point is nearest to, which is the side where its name has room. */
  sideOf([x, y]) {
    const { left, right, bottom, top } = this.bounds;
    const gaps = { bottom: y - bottom, top: top - y, left: x - left, right: right - x };
    return Object.keys(gaps).reduce((best, side) => (gaps[side] < gaps[best] ? side : best));
  }

  closestNodes() {
    const { nodes } = this.site;
    const gaps = nodes.map((a) =>
      Math.min(...nodes.map((b) => (a === b ? Infinity : Math.hypot(a.x - b.x, a.y - b.y)))),
    );
    return this.scale * gaps.sort((a, b) => a - b)[nodes.length >> 1];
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
    const box = this.box(left, top, right - left, top - bottom);
    const step =
      [0.5, 1, 2, 5, 10, 20, 50].find((size) => size * this.scale >= 44) ?? (right - left) / 4;
    const parts = [svg("rect.ground", { ...box, rx: 3 })];
    for (let x = (Math.floor(left / step) + 1) * step; x < right; x += step)
      parts.push(this.line("gridline", [x, bottom], [x, top]));
    for (let y = (Math.floor(bottom / step) + 1) * step; y < top; y += step)
      parts.push(this.line("gridline", [left, y], [right, y]));
    if (this.plan) {
      const { x, y, width, height } = planOn(this.site, this.plan);
      parts.push(
        svg("image", {
          href: this.plan.url,
          preserveAspectRatio: "none",
          ...this.box(x, y + height, width, height),
        }),
      );
    }
    const below = box.y + box.height + 44;
    parts.push(
      svg("path.scale", { d: `M${box.x} ${below - 5}v5h${step * this.scale}v-5` }),
      svg("text", { x: box.x + step * this.scale + 7, y: below + 1 }, `${step} ${this.site.units}`),
    );
    return parts;
  }

  zone({ name, polygon }) {
    const corners = polygon.map((point) => this.toPixels(point));
    // The name goes inside the top left corner, clear of whoever stands in the middle.
    const [x, y] = corners.reduce(
      (best, corner) => (corner[0] + corner[1] < best[0] + best[1] ? corner : best),
      corners[0] ?? [0, 0],
    );
    const label = corners.length > 2 && svg("text", { x: x + 13, y: y + 23 }, name);
    return svg("g.zone", {}, svg("polygon", { points: corners.join(" ") }), label);
  }

  highlightZones(names) {
    this.zones.forEach((zone, i) =>
      zone.classList.toggle("active", names.includes(this.site.zones[i]?.name)),
    );
  }
}
