// The site while it is being edited.

import { act, toast } from "../api.js";
import { METRES_PER_UNIT, boundsOf, pointsOf } from "../floor/floor.js";

const layoutOf = ({ units, nodes }) =>
  JSON.stringify([units, nodes.map(({ id, x, y }) => [id, x, y])]);
const tidy = (value) => +value.toFixed(2);

export class Draft {
  constructor(room) {
    this.reset(room);
  }

  reset({ site, name, floorplan }) {
    this.site = structuredClone(site) ?? { name, units: "m", nodes: [], zones: [] };
    this.saved = JSON.stringify(this.site);
    this.bounds = site
      ? boundsOf(pointsOf(site, floorplan))
      : { left: 0, bottom: 0, right: 5, top: 4 };
  }

  get unsaved() {
    return JSON.stringify(this.site) !== this.saved;
  }

  /** The floor that the user has sized, grown to hold everything on it. */
  boundsWith(plan) {
    const { left, bottom, right, top } = this.bounds;
    return boundsOf([[left, bottom], [right, top], ...pointsOf(this.site, plan)]);
  }

  /** The point `share` (0..1) of the way round the walls, anticlockwise from the bottom left. */
  alongWalls(share) {
    const { left, bottom, right, top } = this.bounds;
    const corners = [
      [left, bottom],
      [right, bottom],
      [right, top],
      [left, top],
      [left, bottom],
    ];
    let way = share * 2 * (right - left + top - bottom);
    for (let wall = 0; ; wall++) {
      const [from, to] = corners.slice(wall);
      const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
      if (way <= length || wall === 3)
        return from.map((start, axis) => tidy(start + ((to[axis] - start) * way) / length));
      way -= length;
    }
  }

  /** Add a node at the place on the walls that is furthest from the others. */
  place(id) {
    const room = ([x, y]) =>
      Math.min(...this.site.nodes.map((node) => Math.hypot(node.x - x, node.y - y)));
    const places = Array.from({ length: 256 }, (_, i) => this.alongWalls(i / 256));
    const [x, y] = places.reduce((best, place) => (room(place) > room(best) ? place : best));
    this.site.nodes.push({ id, x, y });
  }

  /** Add nodes and space all of them evenly round the walls. */
  spread(ids) {
    const { nodes } = this.site;
    nodes.push(...ids.map((id) => ({ id })));
    nodes.forEach((node, index) => ([node.x, node.y] = this.alongWalls(index / nodes.length)));
  }

  /** Change units, keeping everything where it really is. */
  convertTo(units) {
    const factor = METRES_PER_UNIT[this.site.units] / METRES_PER_UNIT[units];
    const convert = (value) => tidy(value * factor);
    this.site.units = units;
    for (const node of this.site.nodes) [node.x, node.y] = [node.x, node.y].map(convert);
    for (const zone of this.site.zones)
      zone.polygon = zone.polygon.map((corner) => corner.map(convert));
    for (const side in this.bounds) this.bounds[side] = convert(this.bounds[side]);
  }

  /** Resolves to whether the service took it. */
  async save(room) {
    if (!this.site.nodes.length) {
      toast("Place the nodes first.", "bad");
      return false;
    }
    const stops = room.grid && layoutOf(room.site) !== layoutOf(this.site);
    if (
      stops &&
      !confirm(
        "With the nodes changed, nobody is located until you calibrate again. The present model is kept to return to. Go on?",
      )
    )
      return false;
    if (!(await act("PUT", "dashboard/setup/site", this.site))) return false;
    this.saved = JSON.stringify(this.site);
    return true;
  }
}
