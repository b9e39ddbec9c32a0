// The form for one care rule.

import { checkbox, el, field, form, numberInput, select } from "../dom.js";

const BED = "The bed’s zone";
const KINDS = {
  still: {
    name: "Still for too long",
    hint: "Alerts when someone stays within about a metre of one place.",
    zones: "Resting zones, where keeping still is fine",
    suggested: { minutes: 45 },
  },
  not_up: {
    name: "Not up by a given hour",
    hint: "Alerts at that hour unless someone was seen away from the bed, or seen to go out.",
    zones: BED,
    minutes: "Minutes out of bed that count as up",
    hours: ["Getting up counts from", "Alert at"],
    suggested: { minutes: 15, start: "05:00", end: "10:00" },
  },
  out_of_bed: {
    name: "Left the bed at night and not back",
    hint: "Alerts when someone who had settled in bed leaves it in these hours and stays away.",
    zones: BED,
    hours: ["Night from", "Night until"],
    suggested: { minutes: 30, start: "22:00", end: "05:00" },
  },
  stay: {
    name: "In one zone too long",
    hint: "Alerts when someone stays in the zone, moving or not.",
    zones: "The zone",
    suggested: { minutes: 60 },
  },
  absent: {
    name: "Nobody seen for too long",
    hint: "Alerts when nobody has been seen, whatever the reason.",
    zones: "Only in these zones (none is the whole home)",
    suggested: { minutes: 600 },
  },
  lost: {
    name: "Lost from sight away from any exit",
    hint: "Alerts when someone vanishes without passing an exit. Mark the exits in Set up.",
    zones: "Zones where vanishing is expected",
    suggested: { minutes: 15 },
  },
  unwatched: {
    name: "Not watched for too long",
    hint: "Alerts when the other rules cannot be checked.",
  },
};

function timeInput(rule, edge, required) {
  const input = el("input", { type: "time", value: rule[edge], required });
  input.addEventListener("input", () => (rule[edge] = input.value || null));
  return input;
}

function fields(rule, siteZones) {
  const kind = KINDS[rule.kind];
  const [from, until] = kind.hours ?? ["From (blank is always)", "Until"];
  const boxes = siteZones.map((zone) =>
    checkbox(zone, rule.zones.includes(zone), (on) => {
      rule.zones = siteZones.filter((it) => (it === zone ? on : rule.zones.includes(it)));
    }),
  );
  const minutes = numberInput(rule.minutes, { min: 0.01, max: 10080 }, (it) => (rule.minutes = it));
  const none = el("small", {}, "There are no zones yet. Draw them in Set up.");
  return [
    el("p.hint", {}, kind.hint),
    kind.zones && el("fieldset", {}, el("legend", {}, kind.zones), boxes.length ? boxes : none),
    field(kind.minutes ?? "Alert after, in minutes", minutes),
    el(
      "div.row.ends",
      {},
      field(from, timeInput(rule, "start", !!kind.hours)),
      field(until, timeInput(rule, "end", !!kind.hours)),
    ),
  ].filter(Boolean);
}

const suggestion = (kind) => ({ kind, zones: [], ...KINDS[kind].suggested });

/** Edits a copy of `existing`, or a new rule without it. */
export function ruleEditor(existing, site, onsave, oncancel) {
  const siteZones = site.zones.map(({ name }) => name);
  let rule = existing
    ? { ...existing, zones: existing.zones.filter((zone) => siteZones.includes(zone)) }
    : suggestion("still");
  const body = el("div.stack.tight", {}, fields(rule, siteZones));
  const offered = Object.entries(KINDS).filter(([, kind]) => kind.suggested);
  const kinds = select(
    offered.map(([value, { name }]) => [value, name]),
    rule.kind,
    (kind) => body.replaceChildren(...fields((rule = suggestion(kind)), siteZones)),
  );
  return form(
    () => onsave(rule),
    existing ? el("h2", {}, KINDS[rule.kind].name) : field("Kind of rule", kinds),
    body,
    el(
      "div.row",
      {},
      el("button.primary", {}, "Save the rule"),
      el("button.quiet", { type: "button", onclick: oncancel }, "Cancel"),
    ),
  );
}
