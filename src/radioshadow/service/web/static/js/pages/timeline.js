// The service's events, newest first, kept up to date.

import { request } from "../api.js";
import { badge, el, rebuild } from "../dom.js";
import { clock, day } from "../words.js";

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

function entry(event, chosen, onpick) {
  const look = LOOKS[event.kind] ?? ["check", "plain"];
  const attributes = { "data-key": event.id, "aria-current": event.id === chosen && "true", onclick: () => onpick(event) };
  return el("button.event", attributes, badge(...look), el("span.what", {}, event.message), el("time", {}, clock(event.time)));
}

export function timeline({ limit, days, onpick }) {
  const element = el("ol.timeline");
  let events = [], chosen = null, timer, closed;

  function draw() {
    rebuild(element, [events.map(({ id }) => id), chosen], () => {
      if (!events.length) return el("li.hint", {}, "Nothing has happened yet.");
      return events.map((event, index) => {
        const newDay = days && (!index || day(event.time) !== day(events[index - 1].time));
        return el("li", {}, newDay && el("h3", {}, day(event.time)), entry(event, chosen, onpick));
      });
    });
  }

  async function poll() {
    events = await request("GET", `api/events?limit=${limit}`).catch(() => events);
    draw();
    if (!closed) timer = setTimeout(poll, POLL_MS);
  }

  poll();
  return {
    element,
    choose: (event) => ((chosen = event.id), draw()),
    close: () => ((closed = true), clearTimeout(timer)),
  };
}
