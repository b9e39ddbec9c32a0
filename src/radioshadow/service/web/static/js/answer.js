// The service's answer in an owner's words: the headline, the banner and the certificate.

import { contains } from "./floor/geometry.js";
import { clock, count } from "./words.js";

export const LOST = {
  kind: "lost",
  title: "Connection lost",
  text: "This page cannot reach radioshadow, so it shows nothing live. Trying again…",
};
const STALLED = {
  kind: "blind",
  title: "Locating has stopped",
  text: "The service answers but judges no frames. See its log.",
};
const SOURCE_DOWN = {
  kind: "blind",
  title: "No reports are arriving",
  text: "The broker, or whatever brings the nodes’ reports, is down, so anyone could be here. Start it again; the nodes may be well.",
};
const NEW_BACKGROUND = "have everyone leave, then press “Room is empty now”.";
const DOUBTS = {
  out_of_sight: [
    "Someone may be out of sight",
    "They were not seen to leave, and may be where no link watches. If this happens often, put a node near the hatched floor, and mark every door as an exit.",
  ],
  unclear: [
    "Can’t tell",
    `The readings fit neither a person nor the empty room. If furniture was moved or the Wi-Fi channel changed, ${NEW_BACKGROUND}`,
  ],
  stale_background: [
    "The background needs renewing",
    `Someone was here while it was taken, so a person at that spot would be missed. To mend that, ${NEW_BACKGROUND}`,
  ],
};
// These alerts are told by the headline or the list of nodes, as things stand now.
const TOLD_ELSEWHERE = ["intrusion", "blind", "dead", "deaf", "unheard", "tamper"];
const MOST_NAMED = 8;

const nodeList = (ids) =>
  `${ids.length === 1 ? "node" : "nodes"} ${ids.slice(0, MOST_NAMED).join(", ")}` +
  (ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : "");

/** Whether a person in this zone is an intruder now. With no zones guarded, all are. */
export const isGuarded = (name, { armed, guarded = [] } = {}) =>
  Boolean(armed) && (!guarded.length || guarded.includes(name));

function intruded(fix, site, watch) {
  const holdsSomeone = ({ name, polygon }) =>
    fix.zones[name] === "occupied" || fix.people.some(({ x, y }) => contains(polygon, [x, y]));
  return (
    isGuarded(null, watch) ||
    site.zones.some((zone) => isGuarded(zone.name, watch) && holdsSomeone(zone))
  );
}

function whereabouts(people, units) {
  const places = people.map(({ x, y, zone }) =>
    zone === null ? `At ${x.toFixed(1)}, ${y.toFixed(1)} ${units}` : `In ${zone}`,
  );
  if (people.length === 1) places.push(`within ${people[0].radius.toFixed(1)}\u00a0${units}`);
  return places.join(" · ");
}

/** The headline for a frame, or for the lack of one. `watch` is what else the service knows. */
export function verdict(view, site, watch = {}) {
  if (watch.stalled) return STALLED;
  if (watch.connected === false) return SOURCE_DOWN;
  if (!view)
    return { kind: "unknown", title: "Can’t tell", text: "Waiting for the first readings." };
  const { state, people, reason } = view.fix;
  if (state === "occupied") {
    const title = people.length > 1 ? `${people.length} people are here` : "Someone is here";
    const text = whereabouts(people, site.units);
    return intruded(view.fix, site, watch)
      ? { kind: "intrusion", icon: "occupied", title: `${title} while armed`, text }
      : { kind: state, title, text };
  }
  if (state === "empty")
    return { kind: state, title: "Nobody is here", text: "The links read as an empty room." };
  if (reason in DOUBTS) return { kind: state, title: DOUBTS[reason][0], text: DOUBTS[reason][1] };
  const troubled = watch.troubles ? Object.keys(watch.troubles) : view.fix.dead;
  const which =
    troubled.length && !view.silent ? nodeList(troubled) : "the nodes and their network";
  const text = `Too few links work, so anyone could be here. Check ${which}.`;
  return { kind: "blind", title: "The mesh is blind", text };
}

/** What must be seen on every page, the gravest first. */
export function banners(headline, { armed, alerts = [], troubles = {} } = {}) {
  const shown = ["lost", "intrusion", "blind"].includes(headline.kind) ? [headline] : [];
  const intrusion = alerts.findLast(({ kind }) => kind === "intrusion");
  if (intrusion && headline.kind !== "intrusion") {
    const title = `Intrusion at ${clock(intrusion.time)}`;
    shown.unshift({ kind: "intrusion", icon: "occupied", title, text: intrusion.message });
  }
  for (const { kind, time, message } of alerts)
    if (!TOLD_ELSEWHERE.includes(kind))
      shown.push({
        kind: "warn",
        icon: "suspect",
        title: `Alert at ${clock(time)}`,
        text: message,
        brief: message,
      });
  const troubled = Object.keys(troubles);
  if (armed && troubled.length && headline.kind !== "blind")
    shown.push({
      kind: "warn",
      icon: "shield",
      title: `Armed, without ${nodeList(troubled)}`,
      text: "Part of the floor may be unwatched. Live says what is wrong with each.",
    });
  return shown;
}

/**
 * A certificate of k: the evidence still favours the answer with any k nodes' influence removed.
 * It does not say that k liars could not have changed the answer.
 */
export function guarantee(fix) {
  if (!fix || fix.state === "unknown") return "There is no answer to vouch for.";
  if (fix.tolerates === null)
    return "No guarantee against lying nodes can be given for this answer.";
  const links = fix.tolerates;
  const broadcast = Math.max(fix.tolerates_broadcast ?? links, links);
  if (!broadcast) return "This answer may be wrong if even one node lies.";
  const claim = `This answer is right unless the model errs or more than ${count(broadcast, "node lies", "nodes lie")}`;
  if (links === broadcast) return `${claim}.`;
  const fewer = links ? `more than ${links}` : "even one";
  return `${claim} (${fewer}, if liars can also falsify what other nodes hear from them).`;
}
