// The answer in words, and its certificate.

import { guarantee } from "../answer.js";
import { badge, el, rebuild, setText } from "../dom.js";

const READABLE_MS = 400;

/** Wrap `update` so that figures hold still long enough to read, unless `urgent` has changed. */
export function unhurried(update) {
  let last = { at: -Infinity },
    timer;
  return function ask(urgent) {
    clearTimeout(timer);
    const wait = last.at + READABLE_MS - performance.now();
    if (wait > 0 && urgent === last.urgent) {
      timer = setTimeout(ask, wait, urgent);
      return;
    }
    last = { at: performance.now(), urgent };
    update();
  };
}

export function headline(live = true) {
  const mark = el("span");
  const title = el("h2", { "aria-live": live && "polite" });
  const text = el("p");
  return {
    element: el("div.verdict", {}, mark, el("div", {}, title, text)),
    show(verdict) {
      const look = [verdict.icon ?? verdict.kind, verdict.kind];
      rebuild(mark, look, () => badge(...look));
      setText(title, verdict.title);
      setText(text, verdict.text);
    },
  };
}

/** A pip for each node up to half the mesh, which is more than any answer is certified against. */
export function certificate(nodes) {
  const pips = Array.from({ length: Math.max(nodes >> 1, 1) }, () => el("span"));
  const text = el("p");
  return {
    element: el(
      "div.guarantee",
      {},
      el("h3", {}, "Resistance to lying nodes"),
      el("div.pips", { "aria-hidden": "true" }, pips),
      text,
    ),
    show(fix) {
      pips.forEach((pip, index) => {
        pip.classList.toggle("on", index < (fix?.tolerates ?? 0));
        pip.classList.toggle("partly", index < (fix?.tolerates_broadcast ?? 0));
      });
      setText(text, guarantee(fix));
    },
  };
}
