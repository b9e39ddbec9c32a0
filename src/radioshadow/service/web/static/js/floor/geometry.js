// Shapes on a floor. A point is [x, y] in the site's units.

export const METRES_PER_UNIT = { m: 1, ft: 0.3048 };

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const between = (a, b, share) => a.map((start, axis) => start + (b[axis] - start) * share);
export const edgesOf = (polygon) =>
  polygon.map((corner, index) => [corner, polygon[(index + 1) % polygon.length]]);
export const pointOf = ({ x, y }) => [x, y];

export function distanceToEdge(point, [a, b]) {
  const ahead = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1]);
  return distance(point, between(a, b, Math.min(Math.max(ahead / distance(a, b) ** 2 || 0, 0), 1)));
}

export function boundsOf(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  const [left, bottom] = [Math.min(...xs), Math.min(...ys)];
  return { left, bottom, right: Math.max(...xs, left + 1), top: Math.max(...ys, bottom + 1) };
}

export const cornersOf = ({ left, bottom, right, top }) => [
  [left, bottom],
  [right, bottom],
  [right, top],
  [left, top],
];

export function contains(polygon, [x, y]) {
  const crossings = edgesOf(polygon).filter(
    ([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay),
  );
  return crossings.length % 2 === 1;
}

export const areaOf = (polygon) =>
  Math.abs(edgesOf(polygon).reduce((sum, [a, b]) => sum + a[0] * b[1] - b[0] * a[1], 0)) / 2;

/** The point `share` (0..1) of the way round a polygon. */
export function along(polygon, share) {
  const edges = edgesOf(polygon);
  let way = share * edges.reduce((sum, edge) => sum + distance(...edge), 0);
  for (const edge of edges) {
    if (way < distance(...edge)) return between(...edge, way / distance(...edge));
    way -= distance(...edge);
  }
  return polygon[0];
}

export const outlineOf = (site) => site.outline ?? cornersOf(boundsOf(site.nodes.map(pointOf)));

/** The floor plan's place and size, which are kept in metres, in the site's units. */
export function planOn(site, plan) {
  const [x, y, width, height] = [plan.x, plan.y, plan.width, plan.height].map(
    (metres) => metres / METRES_PER_UNIT[site.units],
  );
  return { x, y, width, height };
}

/** The corners of what has been drawn, which new corners snap to. */
export const drawnCorners = (site) => [
  ...outlineOf(site),
  ...site.walls.flatMap((wall) => [wall.from, wall.to]),
  ...site.zones.flatMap((zone) => zone.polygon),
];

/** Every point that a drawing of the site has to hold. */
export function pointsOf(site, plan) {
  const box = plan && planOn(site, plan);
  const picture = box
    ? [
        [box.x, box.y],
        [box.x + box.width, box.y + box.height],
      ]
    : [];
  return [...drawnCorners(site), ...[...site.nodes, ...site.exits].map(pointOf), ...picture];
}
