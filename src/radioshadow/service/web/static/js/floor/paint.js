// What changes with every frame: evidence, shadowed links, trails and uncertainty.

import { blend, rgba } from "../theme.js";
import { outlineOf } from "./geometry.js";

const SHADOWED_DB = 4;
const FULL_SHADOW_DB = 14;
const MOST_LINKS = 60;
const tile = document.createElement("canvas");

function line(context, from, to, colour) {
  context.strokeStyle = colour;
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

export function paintHeat(context, floor, grid, heat) {
  const palette = Array.from({ length: 256 }, (_, level) => [
    ...blend(["heat", "hot"], (level / 255) ** 2),
    (190 * level) / 255,
  ]);
  const image = new ImageData(grid.columns, grid.rows);
  heat.forEach((level, cell) => image.data.set(palette[level], cell * 4));
  Object.assign(tile, { width: grid.columns, height: grid.rows })
    .getContext("2d")
    .putImageData(image, 0, 0);
  const [left, right, bottom, top] = grid.extent;
  const { x, y, width, height } = floor.box(left, top, right - left, top - bottom);
  context.save();
  context.beginPath();
  for (const corner of outlineOf(floor.site)) context.lineTo(...floor.toPixels(corner));
  context.clip();
  context.drawImage(tile, x, y, width, height);
  context.restore();
}

/** The believed links that have changed most from the empty room. */
export function paintShadows(context, places, view) {
  const shadowed = [];
  for (let a = 0; a < view.size; a++) {
    for (let b = 0; b < a; b++) {
      const changes = [view.link(a, b), view.link(b, a)].filter(
        (link) => link.change !== null && !link.ignored,
      );
      const depth = Math.abs(changes.reduce((sum, link) => sum + link.change, 0) / changes.length);
      if (depth >= SHADOWED_DB) shadowed.push({ a, b, depth });
    }
  }
  context.lineWidth = 1;
  for (const { a, b, depth } of shadowed.sort((p, q) => q.depth - p.depth).slice(0, MOST_LINKS)) {
    line(context, places[a], places[b], rgba("link", 0.42 * Math.min(depth / FULL_SHADOW_DB, 1)));
  }
}

/** One node's links: solid where its reading is believed, dashed where it is not. */
export function paintLinksOf(context, places, view, node) {
  context.lineWidth = 1.2;
  places.forEach((place, other) => {
    const { rss, ignored } = view.link(node, other);
    if (rss === null) return;
    context.setLineDash(ignored ? [5, 4] : []);
    line(context, places[node], place, rgba(ignored ? "bad" : "link", 0.55));
  });
  context.setLineDash([]);
}

export function paintTrails(context, floor, segments) {
  Object.assign(context, { lineWidth: 3, lineCap: "butt" });
  for (const { from, to, freshness } of segments) {
    line(context, floor.toPixels(from), floor.toPixels(to), rgba("hot", 0.75 * freshness));
  }
}

export function paintUncertainty(context, floor, people) {
  Object.assign(context, {
    lineWidth: 1.5,
    strokeStyle: rgba("link", 0.85),
    fillStyle: rgba("link", 0.1),
  });
  for (const { x, y, radius } of people) {
    context.beginPath();
    context.arc(...floor.toPixels([x, y]), radius * floor.scale, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}
