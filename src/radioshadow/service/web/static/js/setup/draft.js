// The site while it is being edited. It outlives a reload, and follows what other devices save.

import { request } from "../api.js";
import { METRES_PER_UNIT, cornersOf, distance, pointOf } from "../floor/geometry.js";
import { merge, same } from "./merge.js";

const STORED = `draft ${location.pathname}`;
const MOST_UNDOS = 100;
const SAME_PLACE = 0.01; // metres

const blank = (name) => ({
  name,
  units: "m",
  nodes: [],
  zones: [],
  outline: cornersOf({ left: 0, bottom: 0, right: 5, top: 4 }),
  walls: [],
  exits: [],
  pets: false,
});

/** Whether a model of one site serves the other. */
export function sameMesh(one, other) {
  const metres = (site, node) => pointOf(node).map((value) => value * METRES_PER_UNIT[site.units]);
  const stays = (node, twin) =>
    node.id === twin.id && distance(metres(one, node), metres(other, twin)) <= SAME_PLACE;
  return (
    one.nodes.length === other.nodes.length &&
    one.nodes.every((node, index) => stays(node, other.nodes[index]))
  );
}

export class Draft {
  earlier = []; // to undo to, oldest first
  clashes = [];
  gesture = null;

  constructor(room) {
    this.base = room.site ?? blank(room.name);
    this.site = structuredClone(this.base);
    this.version = room.site_version;
    const stored = JSON.parse(localStorage.getItem(STORED));
    if (stored?.site.name === room.name) Object.assign(this, stored);
    this.follow(room);
  }

  get unsaved() {
    return !same(this.site, this.base);
  }

  /**
   * `change(site)` alters a copy of the site, or returns another. Edits with the same `gesture`, such
   * as the moves of one drag, each start from the site before it and are undone together.
   */
  edit(change, gesture = null) {
    if (gesture === null || gesture !== this.gesture)
      this.earlier = [...this.earlier, this.site].slice(-MOST_UNDOS);
    this.gesture = gesture;
    const site = structuredClone(this.earlier.at(-1));
    const other = change(site);
    this.site = other?.nodes ? other : site;
    this.store();
  }

  endGesture() {
    this.gesture = null;
  }

  undo() {
    this.site = this.earlier.pop() ?? this.site;
    this.endGesture();
    this.store();
  }

  /** Take in the site as the service now has it. */
  follow({ site, site_version: version }) {
    if (version === this.version) return;
    this.version = version;
    if (!site) return;
    const { unsaved } = this;
    const merged = merge(this.base, this.site, site);
    this.earlier = this.earlier.map((old) => merge(this.base, old, site).site);
    this.clashes = [...new Set([...this.clashes, ...merged.clashes])];
    Object.assign(this, { site: merged.site, base: site });
    if (unsaved) this.store();
  }

  store() {
    const { site, base, version, clashes } = this;
    if (this.unsaved)
      return localStorage.setItem(STORED, JSON.stringify({ site, base, version, clashes }));
    this.clashes = [];
    localStorage.removeItem(STORED);
  }

  /** Throws if the service refuses, as it does when it has a newer site than this follows. */
  async save() {
    const { site, version } = this;
    await request("PUT", `dashboard/setup/site?${new URLSearchParams({ version })}`, site);
    if (this.version === version) this.base = site;
    this.clashes = [];
    this.store();
  }
}
