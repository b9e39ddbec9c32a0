// The service's events, newest first, kept up to date.

import { request } from "../api.js";
import { badge, el } from "../dom.js";
import { clock, dateAndTime, day, recently } from "../words.js";

const POLL_MS = 2000;
const LOOKS = {
  intrusion: ["occupied", "bad"],
  occupied: ["occupied", "accent"],
  still: ["occupied", "warn"],
  empty: ["empty", "good"],
  care: ["care", "bad"],
  reminder: ["care", "warn"],
  acknowledged: ["care", "plain"],
  resolved: ["care", "good"],
  paused: ["pause", "warn"],
  summary: ["history", "plain"],
  test: ["care", "plain"],
  tamper: ["suspect", "bad"],
  dead: ["dead", "dead"],
  deaf: ["faulty", "warn"],
  unheard: ["faulty", "warn"],
  blind: ["blind", "bad"],
  broker: ["setup", "bad"],
  unsure: ["unknown", "warn"],
  recovered: ["check", "good"],
  ended: ["check", "good"],
  model: ["setup", "plain"],
  background: ["empty", "plain"],
  started: ["play", "plain"],
  stopped: ["pause", "warn"],
  armed: ["shield", "accent"],
  disarmed: ["shield", "plain"],
};

const sameEvent = (a, b) => a.time === b.time && a.kind === b.kind && a.subject === b.subject;

/**
 * The newest `limit` events. With `full` they are grouped by day, and older ones can be had.
 * Rows are added and never built anew, so that the list keeps its scroll position and its focus.
 */
export function timeline({ limit, full, onpick }) {
  const list = el("ol");
  const more = el("button.quiet.small", { hidden: true, onclick: showOlder }, "Show older events");
  const nothing = el("p.hint", { hidden: true });
  const element = el("div.timeline", {}, list, nothing, more);
  let rows = [],
    filter = "",
    open = [],
    asked = 0,
    timer,
    closed;

  /** Resolves to null if it failed, or if another filter has been chosen meanwhile. */
  async function fetchEvents(range) {
    const sent = asked;
    const path = `api/events?limit=${limit}&${range}&${filter}`;
    const events = await request("GET", path).catch(() => null);
    return sent === asked ? events : null;
  }

  function row(event) {
    const heading = el("h3", {}, day(event.time));
    const gap = el("p.gap", { hidden: true });
    const tag = el("span.tag", { "data-tone": "bad" }, "not over");
    const button = el(
      "button.event",
      { onclick: () => onpick(event) },
      badge(...(LOOKS[event.kind] ?? (event.alert ? ["suspect", "warn"] : ["check", "plain"]))),
      el("span.what", {}, event.message),
      tag,
      el("time", { title: day(event.time) }, (full ? clock : recently)(event.time)),
    );
    return { event, heading, gap, tag, button, element: el("li", {}, heading, button, gap) };
  }

  function annotate() {
    rows.forEach(({ event, heading, gap, tag }, index) => {
      const [newer, older] = [rows[index - 1]?.event, rows[index + 1]?.event];
      heading.hidden = !full || (newer && day(newer.time) === day(event.time));
      tag.hidden = !open.some((alert) => sameEvent(alert, event));
      if (full && event.kind === "started" && older?.kind === "stopped")
        Object.assign(gap, {
          hidden: false,
          textContent: `Not watched from ${dateAndTime(older.time)} to ${dateAndTime(event.time)}`,
        });
    });
    nothing.hidden = rows.length > 0;
    nothing.textContent = filter ? "No event matches." : "Nothing has happened yet.";
  }

  async function showOlder() {
    const last = rows.at(-1);
    const older = await fetchEvents(`before=${last.event.id}`);
    if (!older || rows.at(-1) !== last) return;
    const added = older.map(row);
    rows.push(...added);
    list.append(...added.map(({ element }) => element));
    more.hidden = older.length < limit;
    annotate();
  }

  function addNewer(events) {
    const added = events.map(row);
    // A whole page of news may have left some out, and the list must have no gap.
    const kept = events.length === limit ? 0 : full ? Infinity : limit - events.length;
    for (const { element } of rows.splice(kept)) element.remove();
    if (!kept) more.hidden = !full;
    rows.unshift(...added);
    list.prepend(...added.map(({ element }) => element));
    annotate();
  }

  async function poll() {
    const sent = asked;
    const newer = await fetchEvents(`after=${rows[0]?.event.id ?? 0}`);
    if (newer && (newer.length || !rows.length)) addNewer(newer);
    if (!closed && sent === asked) timer = setTimeout(poll, POLL_MS);
  }

  poll();
  return {
    element,
    choose(event) {
      for (const { event: other, button } of rows)
        button.ariaCurrent = other.id === event.id ? "true" : null;
    },
    /** `query` holds parameters of `GET /api/events`. */
    filter(query) {
      clearTimeout(timer);
      [filter, rows, more.hidden] = [`${query}`, [], true];
      asked++;
      list.replaceChildren();
      poll();
    },
    markOpen(alerts = []) {
      if (JSON.stringify(alerts) === JSON.stringify(open)) return;
      open = alerts;
      if (rows.length) annotate();
    },
    close() {
      closed = true;
      clearTimeout(timer);
    },
  };
}
