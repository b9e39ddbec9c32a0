// A floor that shows frames: node health, evidence, people and where they have been.

import { isGuarded } from "../answer.js";
import { el, icon, rove } from "../dom.js";
import { HEALTH, conditionOf } from "../health.js";
import { zoneState } from "../view.js";
import { Floor } from "./floor.js";
import { paintHeat, paintLinksOf, paintShadows, paintTrails, paintUncertainty } from "./paint.js";
import { nodePin, showHealth } from "./pins.js";

const TRAIL_SECONDS = 12;
const LONGEST_STRIDE = { m: 1.2, ft: 4 };

/** Fixes name no one, so a trail joins each person to the nearest one of the fix before. */
function trailSegments(fixes, units) {
  return fixes.slice(1).flatMap((fix, before) =>
    fix.people.flatMap(({ x, y }) => {
      const gap = (other) => Math.hypot(other.x - x, other.y - y);
      const [nearest] = fixes[before].people.toSorted((a, b) => gap(a) - gap(b));
      if (!nearest || gap(nearest) > LONGEST_STRIDE[units]) return [];
      return {
        from: [nearest.x, nearest.y],
        to: [x, y],
        freshness: 1 - (fixes.at(-1).time - fix.time) / TRAIL_SECONDS,
      };
    }),
  );
}

export const recent = (fixes, now) =>
  fixes.filter(({ time }) => time <= now && time > now - TRAIL_SECONDS);

export class Scene {
  layers = { heat: true, shadows: true, trails: true };
  selected = null;
  watch = {};
  view = null;
  fixes = [];
  people = [];

  /** `onpick(node number)` makes the nodes buttons. */
  constructor(room, label, onpick = null) {
    this.room = room;
    this.floor = new Floor(label);
    this.element = this.floor.element;
    this.frame = this.floor.frame;
    this.floor.draw(room.site, room.floorplan, { coverage: room.grid });
    this.floor.onlayout = () => this.paint();
    this.nodes = room.site.nodes.map((node) =>
      nodePin(this.floor, node, "unjudged", onpick ? "button" : "span"),
    );
    if (!onpick) return;
    this.nodes.forEach((pin, index) => pin.addEventListener("click", () => onpick(index)));
    rove(this.nodes);
  }

  /** `fixes` are the recent ones, for the trails; left out, the scene keeps its own. */
  show(view, fixes) {
    if (view && view !== this.view)
      this.fixes = fixes ?? recent([...this.fixes, view.fix], view.fix.time);
    this.view = view;
    this.frame.classList.toggle("stale", !view);
    this.room.site.nodes.forEach((node, index) => {
      const { health, label } = conditionOf(node, view, this.watch.troubles);
      const [pin, name] = [this.nodes[index], `Node ${node.id}: ${label}`];
      if (pin.ariaLabel === name) return;
      showHealth(pin, health);
      pin.ariaLabel = name;
    });
    const people = view?.fix.people ?? [];
    for (const pin of this.people.splice(people.length)) this.floor.remove(pin);
    people.forEach(({ x, y }, index) => {
      this.people[index] ??= el("span.pin.person", {}, icon("occupied"));
      this.floor.put(this.people[index], [x, y]);
    });
    this.paint();
  }

  select(node) {
    this.selected = node;
    this.nodes.forEach((pin, index) => pin.setAttribute("aria-pressed", index === node));
    this.paint();
  }

  paint() {
    const { floor, view, layers, room } = this;
    if (!floor.scale) return;
    const context = floor.canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    for (const zone of floor.zones)
      zone.classList.toggle("guarded", this.watch.guarded?.includes(zone.dataset.name) ?? false);
    floor.showZones((name) => zoneState(view?.fix, name, (zone) => isGuarded(zone, this.watch)));
    if (!view) return;
    const places = room.site.nodes.map(({ x, y }) => floor.toPixels([x, y]));
    if (layers.heat) paintHeat(context, floor, room.grid, view.heat);
    if (this.selected !== null) paintLinksOf(context, places, view, this.selected);
    else if (layers.shadows) paintShadows(context, places, view);
    if (layers.trails) paintTrails(context, floor, trailSegments(this.fixes, room.site.units));
    paintUncertainty(context, floor, view.fix.people);
  }
}

export function legend(...more) {
  const shapes = ["healthy", "suspect", "faulty", "dead"].map((health) =>
    el("span", { "data-tone": health }, icon(health), HEALTH[health]),
  );
  return el("div.legend", {}, shapes, more);
}

export const swatch = (kind, label) => el("span", {}, el(`i.swatch.${kind}`), label);
