// The things that stand on a floor, and moving them by pointer or by arrow keys.

import { el, icon } from "../dom.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const BIG_STEP = 5;

export const stepFor = (units) => (units === "ft" ? 0.5 : 0.1);

export function nodePin(floor, node, health, tag = "button") {
  const point = [node.x, node.y];
  const attributes = { "data-tone": health, "data-side": floor.sideOf(point), title: node.id };
  const pin = el(`${tag}.pin.node`, attributes, icon(health), el("span.name", {}, node.id));
  floor.put(pin, point);
  return pin;
}

/** Give a pin or chip the shape and colour of a state of health. */
export function showHealth(element, health) {
  element.dataset.tone = health;
  element.querySelector("use").setAttribute("href", `#i-${health}`);
}

/** Let a pin be dragged, or moved with the arrow keys (further with Shift). */
export function movable(floor, pin, onmove) {
  const step = () => stepFor(floor.site.units);
  function moveTo(point) {
    floor.put(pin, floor.snap(point, step()));
    onmove(floor.pins.get(pin));
  }
  pin.classList.add("movable");
  pin.addEventListener("pointerdown", (event) => pin.setPointerCapture(event.pointerId));
  pin.addEventListener(
    "pointermove",
    (event) => pin.hasPointerCapture(event.pointerId) && moveTo(floor.pointAt(event)),
  );
  pin.addEventListener("keydown", (event) => {
    if (!(event.key in DIRECTIONS)) return;
    event.preventDefault();
    const length = step() * (event.shiftKey ? BIG_STEP : 1);
    moveTo(floor.pins.get(pin).map((value, axis) => value + DIRECTIONS[event.key][axis] * length));
  });
  return pin;
}

/** Call `onpoint` with the point of each click that lands on bare floor. */
export function onFloorClick(floor, onpoint) {
  floor.overlay.addEventListener("click", (event) => {
    if (event.target === floor.overlay)
      onpoint(floor.snap(floor.pointAt(event), stepFor(floor.site.units)));
  });
}
