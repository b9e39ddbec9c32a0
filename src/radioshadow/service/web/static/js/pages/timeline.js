// The service's events, newest first, kept up to date.

import { request } from "../api.js";
import { badge, el, rebuild } from "../dom.js";
import { clock, day, recently } from "../words.js";

const POLL_MS = 2000;
const LOOKS = {
  intrusion: ["occupied", "bad"],
  occupied: ["occupied", "accent"],
  empty: ["empty", "good"],
  tamper: ["suspect", "bad"],
  dead: ["dead", "dead"],
  blind: ["blind", "bad"],
  recovered: ["check", "good"],
  model: ["setup", "plain"],
  background: ["empty", "plain"],
  started: ["play", "plain"],
  still: ["occupied", "warn"],
  armed: ["shield", "accent"],
  disarmed: ["shield", "plain"],
};

function entry(event, chosen, when, onpick) {
  const look = LOOKS[event.kind] ?? ["check", "plain"];
  const attributes = {
    "data-key": event.id,
    "aria-current": event.id === chosen && "true",
    onclick: () => onpick(event),
  };
  return el(
    "button.event",
    attributes,
    badge(...look),
    el("span.what", {}, event.message),
    el("time", { title: day(event.time) }, when(event.time)),
  );
}

/** The newest `limit` events. With `full` they are grouped by day, and older ones can be had. */
export function timeline({ limit, full, onpick }) {
  const element = el("ol.timeline");
  let events = null,
    kept = limit,
    chosen = null,
    timer,
    closed;
  const fetchEvents = (range) => request("GET", `api/events?limit=${limit}&${range}`);

  async function showOlder() {
    const last = events.at(-1).id;
    const older = await fetchEvents(`before=${last}`).catch(() => null);
    if (!older || events.at(-1).id !== last) return;
    events.push(...older);
    kept += limit;
    draw();
  }

  function draw() {
    rebuild(element, [events[0]?.id, events.length, kept, chosen], () => {
      if (!events.length) return el("li.hint", {}, "Nothing has happened yet.");
      const entries = events.map((event, index) => {
        const newDay = full && (!index || day(event.time) !== day(events[index - 1].time));
        return el(
          "li",
          {},
          newDay && el("h3", {}, day(event.time)),
          entry(event, chosen, full ? clock : recently, onpick),
        );
      });
      const more = el(
        "button.quiet.small",
        { "data-key": "older", onclick: showOlder },
        "Show older events",
      );
      return [...entries, full && events.length === kept && el("li", {}, more)];
    });
  }

  async function poll() {
    const newer = await fetchEvents(`after=${events?.[0]?.id ?? 0}`).catch(() => null);
    if (newer) {
      // A whole page of news may have left some out, and the list must have no gap.
      if (newer.length === limit) kept = limit;
      events = [...newer, ...(events ?? [])].slice(0, kept);
      draw();
    }
    if (!closed) timer = setTimeout(poll, POLL_MS);
  }

  poll();
  return {
    element,
    choose: (event) => {
      chosen = event.id;
      if (events) draw();
    },
    close: () => {
      closed = true;
      clearTimeout(timer);
    },
  };
}
