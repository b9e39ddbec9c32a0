// The same attacked frames, judged side by side without and with the defence.

import { act } from "../api.js";
import { el, rebuild, setText } from "../dom.js";
import { movable, onFloorClick } from "../floor/pins.js";
import { Scene, legend, swatch } from "../floor/scene.js";
import { listen } from "../stream.js";
import { View } from "../view.js";
import { count, guarantee, percent, sentence } from "../words.js";
import { headline, unhurried } from "./verdict.js";

const ask = (path, body = {}) => act("POST", `demo/${path}`, body);

/** Sends one request at a time, and of those made meanwhile only the last. */
function latestOnly(path) {
  let next = null, busy = false;
  return async (body) => {
    next = body;
    if (busy) return;
    for (busy = true; next; ) {
      const body = next;
      next = null;
      await ask(path, body);
    }
    busy = false;
  };
}

function judged({ outcome, error }, fix) {
  if (outcome === "unknown") return { kind: "unknown", title: "Can’t tell" };
  const right = outcome === "right";
  const look = right ? { kind: "good", icon: "check" } : { kind: "bad", icon: "close" };
  if (fix.state === "empty") return { ...look, title: right ? "Right: nobody is here" : "Wrong: sees nobody" };
  if (error === null) return { ...look, title: "Wrong: sees a phantom" };
  return { ...look, title: `${right ? "Right" : "Wrong"}: ${error.toFixed(1)} m off` };
}

function side(app, title, onpick, moveTo) {
  const scene = new Scene(app.room, title, onpick);
  const answer = headline(false);
  const score = el("span.tag");
  const target = movable(scene.floor, el("button.pin.target", { "aria-label": "The real person. Arrow keys move them." }), moveTo);
  let movedAt = -Infinity;
  for (const type of ["pointermove", "keydown"]) target.addEventListener(type, () => (movedAt = performance.now()));
  scene.element.classList.add("pointable");
  onFloorClick(scene.floor, moveTo);
  return {
    element: el("div.card", {}, el("div.row.spread", {}, el("h3", {}, title), score), answer.element, scene.element),
    draw(view, state, result) {
      scene.show(view);
      scene.element.classList.toggle("wrong", result?.outcome === "wrong");
      scene.nodes.forEach((pin, node) => pin.classList.toggle("held", (pin.ariaPressed = node in state.held)));
      target.hidden = !state.person;
      // While the visitor moves it, the pin is ahead of what the service last heard.
      if (state.person && performance.now() - movedAt > 500) scene.floor.put(target, state.person);
    },
    say(verdict, result) {
      answer.show(verdict);
      score.hidden = !result;
      if (!result) return;
      score.dataset.tone = result.right_share > 0.85 ? "good" : result.right_share > 0.6 ? "warn" : "bad";
      setText(score, `right in ${percent(result.right_share)} of the last 5 s`);
    },
  };
}

function naming(app, held) {
  const { suspect, dead } = app.view.fix;
  const taken = Object.keys(held).map((node) => app.room.site.nodes[node].id);
  const named = [...suspect, ...dead];
  const wrongly = named.filter((id) => !taken.includes(id)).length;
  if (!taken.length && !wrongly) return guarantee(app.view.fix);
  const caught = taken.length ? `Names ${named.length - wrongly} of the ${count(taken.length, "node")} you hold` : "You hold no node";
  return `${caught}; ${wrongly ? `${count(wrongly, "other")} marked too` : "accuses no other"}.`;
}

function controls(attacks) {
  const radios = attacks.map(({ name, summary }) =>
    el("label", { title: sentence(summary) }, el("input", { type: "radio", name: "attack", value: name, checked: name === "random-links", onchange: describe }), name),
  );
  const chosen = () => radios.map((label) => label.control).find((radio) => radio.checked).value;
  const description = el("p.hint");
  const noise = el("input", { type: "range", min: 0, max: 12, value: 0, oninput: () => ask("noise", { decibels: noise.valueAsNumber }) });
  const level = el("output");
  const person = el("div.row");

  function describe() {
    setText(description, `${sentence(attacks.find(({ name }) => name === chosen()).summary)} Click a node to take or free it; click the floor to move the person.`);
  }

  describe();
  const element = el(
    "div.card",
    {},
    el("div.attacks", { role: "radiogroup", "aria-label": "Attack" }, radios),
    el(
      "div.row.spread",
      {},
      el("div.row", {}, el("button.primary", { onclick: () => ask("take", { attack: chosen(), count: 4 }) }, "Take 4 nodes"), el("button", { onclick: () => ask("repair") }, "Free all")),
      el("label.check.slider", {}, "Noise", noise, level),
      person,
    ),
    description,
  );
  function show(state) {
    if (document.activeElement !== noise) noise.value = state.noise;
    setText(level, `${state.noise} dB`);
    rebuild(person, [state.strolling, !state.person], () => [
      el("button", { "data-key": "stroll", onclick: () => ask("stroll", { strolling: !state.strolling }) }, state.strolling ? "Stand still" : "Stroll"),
      el("button", { "data-key": "leave", onclick: () => (state.person ? ask("person", { position: null }) : ask("stroll", { strolling: true })) }, state.person ? "Leave the room" : "Come back"),
    ]);
  }
  return { element, chosen, show };
}

export function demoPage(app) {
  let state = null, plainView = null;
  const move = latestOnly("person");
  const panel = controls(app.room.demo);
  const toggle = (node) => ask("node", { node, attack: state?.held[node] === panel.chosen() ? null : panel.chosen() });
  const [plain, defended] = ["Undefended CNN", "radioshadow"].map((title) => side(app, title, toggle, (position) => move({ position })));

  const showWords = unhurried(() => {
    panel.show(state);
    if (app.view && state.defended) defended.say({ ...judged(state.defended, state.defended.fix), text: naming(app, state.held) }, state.defended);
    else defended.say(app.verdict);
    if (plainView) plain.say({ ...judged(state.undefended, plainView.fix), text: "Believes every reading and suspects no one." }, state.undefended);
    else plain.say(app.view ? { kind: "accent", icon: "events", title: "Not ready yet", text: state.training } : app.verdict);
  });

  function show() {
    if (!state) return;
    defended.draw(app.view, state, state.defended);
    showWords(app.verdict.kind === "lost");
  }

  function receive(message) {
    state = message;
    plainView = message.undefended && new View(message.undefended.view);
    plain.draw(plainView, state, state.undefended);
  }

  const close = listen("demo/stream", receive, () => state && receive({ ...state, undefended: null }));
  const key = legend(swatch("held", "Held by you"), swatch("truth", "Where the person really is"));
  const element = el("section.stack.demo", { "aria-label": "Attack it" }, panel.element, el("div.pair", {}, plain.element, defended.element), key);
  return { element, show, close };
}
