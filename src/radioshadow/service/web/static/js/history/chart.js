// Spans of time as bars: a day has a row for each zone, and a week a row for each day.

import { el, svg } from "../dom.js";
import { clock } from "../words.js";

const WIDTH = 1440;
const THINNEST = 3;
const COLOURS = 8;
const HOURS = [0, 6, 12, 18];

/** The kinds of bar that these spans need, in the order of the site's zones. */
export function lanesOf(spans, site) {
  const seen = spans.filter(({ condition }) => condition === "occupied").map(({ zone }) => zone);
  const zones = [...new Set([...site.zones.map(({ name }) => name), ...seen])];
  const lanes = zones.map((zone, index) => ({
    name: zone ?? "Outside any zone",
    colour: index % COLOURS,
    has: (span) => span.condition === "occupied" && span.zone === zone,
  }));
  return [
    ...lanes.filter((lane) => spans.some(lane.has)),
    { name: "Nobody seen", colour: "empty", has: ({ condition }) => condition === "empty" },
    {
      name: "Not watched",
      colour: "gap",
      has: ({ condition }) => condition !== "occupied" && condition !== "empty",
    },
  ];
}

const swatch = (lane) => el("span.swatch", { "data-colour": lane.colour });
const key = (lane) => el("span.key", {}, swatch(lane), el("span", {}, lane.name));
const share = ({ start, end }, time) => (time - start) / (end - start);
const hourOf = (day, hour) => new Date(day.start * 1000).setHours(hour) / 1000;

function bars(day, lanes, label, onpick) {
  const x = (time) => WIDTH * share(day, time);
  // A short trip must show, but where zones share a row a few seconds must not hide the others.
  const widening = ({ start, end }) =>
    lanes.length > 1 && end - start < 60 ? 0 : Math.max(THINNEST - (x(end) - x(start)), 0);
  const length = (lane) =>
    day.spans.filter(lane.has).reduce((sum, { start, end }) => sum + end - start, 0);
  // One path a lane keeps a busy week quick. The rarest are drawn last, so that they show.
  const paths = lanes
    .toSorted((a, b) => length(b) - length(a))
    .map((lane) => {
      const boxes = day.spans
        .filter(lane.has)
        .map(
          ({ start, end }) => `M${x(start)} 0H${x(end) + widening({ start, end })}V1H${x(start)}z`,
        );
      return svg("path", { d: boxes.join(""), "data-colour": lane.colour });
    });
  const lines = HOURS.slice(1).map((hour) => `M${x(hourOf(day, hour))} 0V1`);

  function pick(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const perPixel = (day.end - day.start) / box.width;
    const time = day.start + (event.clientX - box.left) * perPixel;
    // A pixel is minutes wide, so a tap near the start of a bar means that start.
    const [nearest] = day.spans
      .filter((span) => lanes.some((lane) => lane.has(span)))
      .map(({ start }) => start)
      .sort((a, b) => Math.abs(a - time) - Math.abs(b - time));
    onpick(Math.abs(nearest - time) < 8 * perPixel ? nearest : time);
  }

  return svg(
    "svg.bars",
    {
      viewBox: `0 0 ${WIDTH} 1`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
      onclick: pick,
    },
    svg("path.hours", { d: lines.join("") }),
    paths,
  );
}

function axis(day) {
  const marks = HOURS.map((hour) => {
    const time = hourOf(day, hour);
    const text = new Date(time * 1000).toLocaleTimeString([], { hour: "numeric" });
    return svg("text", { x: `${100 * share(day, time)}%`, y: 12 }, text);
  });
  return [el("span"), svg("svg.axis", { "aria-hidden": "true" }, marks)];
}

export function dayChart(day, lanes, onpick) {
  const rows = lanes.map((lane) => [key(lane), bars(day, [lane], lane.name, onpick)]);
  return el("div.chart", {}, axis(day), rows);
}

export function weekChart(days, lanes, onpick, onday) {
  const rows = days.map((day) => {
    const date = new Date(day.start * 1000);
    const name = date.toLocaleDateString([], { weekday: "short", day: "numeric" });
    return [
      el("button.quiet.small", { onclick: () => onday(date), "data-key": day.start }, name),
      bars(day, lanes, name, onpick),
    ];
  });
  return [el("div.chart.week", {}, axis(days.at(-1)), rows), el("div.row", {}, lanes.map(key))];
}

/** The same spans as text, for exact times and for the keyboard. */
export function spanList(spans, lanes, causes, onpick) {
  return spans.map((span) => {
    const lane = lanes.find(({ has }) => has(span));
    const what = causes[span.condition] ? `${lane.name}: ${causes[span.condition]}` : lane.name;
    return el(
      "li",
      {},
      el(
        "button.event",
        { onclick: () => onpick(span.start), "data-key": span.start },
        swatch(lane),
        el("span.what", {}, what),
        el("time", {}, `${clock(span.start)} – ${clock(span.end)}`),
      ),
    );
  });
}
