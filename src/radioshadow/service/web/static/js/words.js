// What the numbers mean, in plain words.

export const HEALTH = { healthy: "Healthy", dead: "Dead", suspect: "Suspect", unjudged: "No data" };

export const count = (n, one, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(1)}`.replace("-", "−");
export const clock = (time) =>
  new Date(time * 1000).toLocaleTimeString([], { timeStyle: "medium" });
export const day = (time) => new Date(time * 1000).toLocaleDateString([], { dateStyle: "full" });
/** The time of day if it was today, or else the date. */
export const recently = (time) =>
  day(time) === day(Date.now() / 1000)
    ? clock(time)
    : new Date(time * 1000).toLocaleDateString([], { dateStyle: "medium" });

function whereabouts(people, units) {
  const places = people.map(({ x, y, zone }) =>
    zone === null ? `At ${x.toFixed(1)}, ${y.toFixed(1)} ${units}` : `In ${zone}`,
  );
  if (people.length === 1) places.push(`within ${people[0].radius.toFixed(1)} ${units}`);
  return places.join(" · ");
}

export const LOST = {
  kind: "lost",
  title: "Connection lost",
  text: "This page cannot reach radioshadow, so it shows nothing live. Trying again…",
};

/** The headline for a frame, or for the lack of one. */
export function verdict(view, units, { stalled, armed } = {}) {
  if (stalled)
    return {
      kind: "blind",
      title: "Locating has stopped",
      text: "The service answers but judges no frames. See its log.",
    };
  if (!view)
    return { kind: "unknown", title: "Can’t tell", text: "Waiting for the first readings." };
  const { state, people } = view.fix;
  if (state === "occupied") {
    const title = people.length === 1 ? "Someone is here" : `${people.length} people are here`;
    const text = whereabouts(people, units);
    return armed
      ? { kind: "intrusion", icon: "occupied", title: `${title} while armed`, text }
      : { kind: state, title, text };
  }
  if (state === "empty")
    return { kind: state, title: "Nobody is here", text: "The links read as an empty room." };
  if (view.blind) {
    const text =
      "No readings are arriving, so anyone could be here. Check the nodes and their network.";
    return { kind: "blind", title: "The mesh is blind", text };
  }
  return {
    kind: state,
    title: "Can’t tell",
    text: "Too few readings can be trusted. Someone may be here.",
  };
}

export function guarantee(fix) {
  if (!fix || fix.state === "unknown") return "There is no answer to vouch for.";
  if (fix.tolerates === null)
    return "With several people, no guarantee against lying nodes can be given.";
  if (fix.tolerates === 0) return "A single lying node could change this answer.";
  if (fix.tolerates === 1) return "This answer would survive any one node lying.";
  return `This answer would survive any ${fix.tolerates} nodes lying, even in league.`;
}

const REASONS = {
  silent: "Check its power and its network.",
  stuck: "Restart it; if its readings stay frozen, replace it.",
  shifted: "Check whether it or its antenna was moved, or its transmit power changed.",
  erratic: "It is faulty or has been tampered with. Inspect it and flash it again.",
  contradicts: "It may have been tampered with. Inspect it and flash it again.",
};

export const advice = (reason) => REASONS[reason] ?? "";
export const sentence = (text) =>
  text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
