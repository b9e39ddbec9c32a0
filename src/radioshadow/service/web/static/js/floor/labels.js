// Finding room for each zone's name. Everything here is in pixels, with y downwards.

import { areaOf, boundsOf, contains, cornersOf } from "./geometry.js";

export const LINE_PX = 14;
const [INSET, STEP, MOST_LINES, MOST_STEPS] = [4, 6, 3, 30];
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `560 12px ${getComputedStyle(document.body).fontFamily}`;

const widthOf = (text) => ruler.measureText(text).width;
const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.bottom < b.top && b.bottom < a.top;

/** Letters, since nodes are so often numbered: A to Z, then AA, BB and so on. */
const letterFor = (index) => String.fromCharCode(65 + (index % 26)).repeat(1 + index / 26);

function wrap(text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && widthOf(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** The first free box inside the polygon, from its top left: people mostly stand in the middle. */
function findRoom(polygon, lines, taken) {
  const width = Math.max(...lines.map(widthOf)) + 2 * INSET;
  const height = lines.length * LINE_PX + INSET;
  const { left, right, bottom, top } = boundsOf(polygon);
  const [across, down] = [right - left, top - bottom].map((px) => Math.max(STEP, px / MOST_STEPS));
  for (let y = bottom + 2; y + height < top; y += down) {
    for (let x = left + 2; x + width < right; x += across) {
      const box = { left: x, right: x + width, bottom: y, top: y + height };
      const inside = cornersOf(box).every((corner) => contains(polygon, corner));
      if (inside && !taken.some((other) => overlap(box, other))) return { box, lines };
    }
  }
  return null;
}

/**
 * For each `{name, polygon}`: `{x, y, lines}`, and a `letter` that stands for a name with no room.
 * `taken` are boxes to keep clear of. A zone's name also keeps out of the zones inside it.
 */
export function placeLabels(zones, taken) {
  const labels = new Map();
  const blocked = [...taken];
  for (const zone of zones.toSorted((a, b) => areaOf(a.polygon) - areaOf(b.polygon))) {
    const { name, polygon } = zone;
    const { left, right, bottom, top } = boundsOf(polygon);
    const inner = [...labels.keys()]
      .map((other) => boundsOf(other.polygon))
      .filter((box) => contains(polygon, [(box.left + box.right) / 2, (box.bottom + box.top) / 2]));
    const room = [1, 0.7, 0.45]
      .map((share) => wrap(name, share * (right - left) - 4 * INSET))
      .filter((lines) => lines.length <= MOST_LINES)
      .reduce((found, lines) => found ?? findRoom(polygon, lines, [...blocked, ...inner]), null);
    const letter = room ? null : letterFor(zones.indexOf(zone));
    const [x, y] = [(left + right) / 2 - 2 * INSET, (bottom + top - LINE_PX) / 2];
    const middle = { left: x, right: x + 4 * INSET, bottom: y, top: y + LINE_PX };
    const lines = room?.lines ?? [letter];
    const box = (room ?? findRoom(polygon, lines, blocked))?.box ?? middle;
    blocked.push(box);
    labels.set(zone, { x: box.left + INSET, y: box.bottom + LINE_PX - 1, lines, letter });
  }
  return zones.map((zone) => labels.get(zone));
}
