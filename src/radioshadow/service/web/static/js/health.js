// How each node is doing, and what its owner can do about it.

export const HEALTH = {
  healthy: "Healthy",
  suspect: "Suspect",
  faulty: "Faulty",
  dead: "Dead",
  off: "Switched off",
  unjudged: "No data",
};

const TAMPERED = "Inspect it and flash it again.";
// A trouble's cause → [health, next step, a label other than the health's].
const CAUSES = {
  silent: ["dead", "Check its power and its network."],
  deaf: [
    "faulty",
    "Its radio works but its reports do not arrive. Restart it, and check its Wi-Fi and its login to the broker.",
    "Deaf",
  ],
  unheard: [
    "faulty",
    "Restart it, and check that it is on the same Wi-Fi channel as the others.",
    "Unheard",
  ],
  flood: [
    "faulty",
    "Its reports are ignored meanwhile. Restart it, or flash it again.",
    "Flooding",
  ],
  shared_id: [
    "faulty",
    "Their reports are ignored meanwhile. Flash each board with a configuration of its own.",
    "Id used twice",
  ],
  source_down: ["unjudged", "The node itself may be well. Check the broker first."],
  stuck: ["suspect", "Restart it; if its readings stay frozen, replace it."],
  shifted: ["suspect", "If you moved or replaced it, accept its new level. If not, inspect it."],
  erratic: ["suspect", `It is faulty or has been tampered with. ${TAMPERED}`],
  contradicts: ["suspect", `It may have been tampered with. ${TAMPERED}`],
};

/** What a Fix alone says of its nodes, in the form of the service's `troubles`. */
export const troublesIn = (fix) =>
  Object.fromEntries(
    (fix?.findings ?? []).map(({ node, reason, detail }) => [node, { cause: reason, detail }]),
  );

/** `{health, label}`, and for a node in trouble `{cause, detail, advice}` too. */
export function conditionOf({ id, enabled }, view, troubles = troublesIn(view?.fix)) {
  const plainly = (health) => ({ health, label: HEALTH[health] });
  if (!enabled) return plainly("off");
  if (!Object.hasOwn(troubles, id)) return plainly(view && !view.silent ? "healthy" : "unjudged");
  const [health, advice, label] = CAUSES[troubles[id].cause] ?? ["faulty", ""];
  return { ...troubles[id], health, advice, label: label ?? HEALTH[health] };
}
