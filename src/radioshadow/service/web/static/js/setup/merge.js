// Bringing one device's unsaved edits onto a site that another device has saved meanwhile.

import { METRES_PER_UNIT } from "../floor/geometry.js";

const text = (value) => JSON.stringify(value ?? null);
const byKey = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
export const same = (a, b) => JSON.stringify(a ?? null, byKey) === JSON.stringify(b ?? null, byKey);

// What makes an item of each list the same item on both devices.
const IDENTITY = { nodes: ({ id }) => id, zones: ({ name }) => name, walls: text, exits: text };
const WORDS = { nodes: "node", zones: "zone" };

/** The same site in other units, with everything where it really is. */
export function inUnits(site, units) {
  if (site.units === units) return structuredClone(site);
  const factor = METRES_PER_UNIT[site.units] / METRES_PER_UNIT[units];
  const point = (values) => values.map((value) => +(value * factor).toFixed(3));
  const moved = (thing) => {
    const [x, y] = point([thing.x, thing.y]);
    return { ...thing, x, y };
  };
  return {
    ...site,
    units,
    outline: site.outline?.map(point),
    nodes: site.nodes.map(moved),
    exits: site.exits.map(moved),
    walls: site.walls.map((wall) => ({ from: point(wall.from), to: point(wall.to) })),
    zones: site.zones.map((zone) => ({ ...zone, polygon: zone.polygon.map(point) })),
  };
}

export function unusedName(name, zones) {
  let unused = name;
  for (let n = 2; zones.some((zone) => zone.name === unused); n++) unused = `${name} (${n})`;
  return unused;
}

/** Both sets of changes to `base`. Where they clash ours stands, and `clashes` names the place. */
export function merge(...sites) {
  const units = sites[1].units === sites[0].units ? sites[2].units : sites[1].units;
  const [base, ours, theirs] = sites.map((site) => inUnits(site, units));
  const clashes = [];
  function choose(what, was, our, their) {
    if (same(our, was)) return their;
    if (!same(their, was) && !same(their, our)) clashes.push(what);
    return our;
  }
  function mergeList(list) {
    const [was, our, their] = [base, ours, theirs].map((site) =>
      Map.groupBy(site[list], IDENTITY[list]),
    );
    return [...new Set([...their.keys(), ...our.keys()])].flatMap((key) => {
      const versions = [was, our, their].map((items) => items.get(key));
      const [before, mine, other] = versions;
      if (list === "zones" && !before && mine && other && !same(mine, other)) {
        const name = unusedName(key, [...ours.zones, ...theirs.zones]);
        return [...other, ...mine.map((zone) => ({ ...zone, name }))];
      }
      return choose(`${WORDS[list]} ${key}`, ...versions) ?? [];
    });
  }
  const site = {};
  for (const key of Object.keys({ ...theirs, ...ours }))
    site[key] =
      key in IDENTITY ? mergeList(key) : choose(`the ${key}`, base[key], ours[key], theirs[key]);
  return { site, clashes };
}
