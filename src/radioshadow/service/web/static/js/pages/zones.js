// Each zone's own state, and which zones are guarded.

import { isGuarded } from "../answer.js";
import { el, icon, rebuild } from "../dom.js";
import { zoneState } from "../view.js";

const STATES = {
  occupied: "Occupied",
  intrusion: "Intruder",
  empty: "Empty",
  unknown: "Can’t tell",
};

export function zonesCard(zones) {
  const list = el("ul.zones");
  function entry([{ name, ignore }, state, guarded]) {
    const quiet = ignore && state === "empty";
    return el(
      "li",
      {},
      el("span", {}, name),
      guarded && el("small.guarded", {}, icon("shield"), "Guarded"),
      el("span.tag", { "data-tone": quiet ? "plain" : state }, quiet ? "Ignored" : STATES[state]),
    );
  }
  return {
    element: el("div.card", { hidden: !zones.length }, el("h3", {}, "Zones"), list),
    show(fix, watch) {
      const rows = zones.map((zone) => [
        zone,
        zoneState(fix, zone.name, (name) => isGuarded(name, watch)) ?? "unknown",
        watch.guarded?.includes(zone.name),
      ]);
      rebuild(list, rows, () => rows.map(entry));
    },
  };
}
