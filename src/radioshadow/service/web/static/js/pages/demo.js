// The same attacked frames, judged side by side without and with the defence.

import { guarantee } from "../answer.js";
import { act } from "../api.js";
import { el, rebuild, select, setText } from "../dom.js";
import { movable, onFloorClick } from "../floor/pins.js";
import { Scene, legend, swatch } from "../floor/scene.js";
import { listen } from "../stream.js";
import { View } from "../view.js";
import { count, percent, sentence } from "../words.js";
import { headline, unhurried } from "./verdict.js";

const PLACES = [
  ["room", "A room of 28 nodes"],
  ["flat", "A flat of 16 nodes"],
];
const ask = (path, body = {}) => act("POST", `demo/${path}`, body);

/** Sends one request at a time, and of those made meanwhile only the last. */
function latestOnly(path) {
  let next = null,
    busy = false;
  return async (body) => {
    next = body;
    if (busy) return;
    for (busy = true; next;) {
      const body = next;
      next = null;
      await ask(path, body);
    }
    busy = false;
  };
}

function judged({ outcome, error, fix }) {
  if (outcome === "unknown") return { kind: "unknown", title: "Can’t tell" };
  const right = outcome === "right";
  const look = right ? { kind: "good", icon: "check" } : { kind: "bad", icon: "close" };
  if (fix.state === "empty")
    return { ...look, title: right ? "Right: nobody is here" : "Wrong: sees nobody" };
  if (error === null) return { ...look, title: "Wrong: sees a phantom" };
  return { ...look, title: `${right ? "Right" : "Wrong"}: ${error.toFixed(1)} m off` };
}

function side(app, title, trails, onpick, moveTo) {
  const scene = new Scene(app.room, title, onpick);
  scene.layers.trails = trails;
  const answer = headline(false);
  const score = el("span.tag");
  let movedAt = -Infinity;
  const target = movable(
    scene.floor,
    el("button.pin.target", { "aria-label": "The real person. Arrow keys move them." }),
    (point) => {
      movedAt = performance.now();
      moveTo(point);
    },
  );
  scene.frame.classList.add("pointable");
  onFloorClick(scene.floor, moveTo);
  return {
    element: el(
      "div.card",
      {},
      el("div.row.spread", {}, el("h3", {}, title), score),
      answer.element,
      scene.element,
    ),
    draw(view, state, result) {
      scene.show(view);
      scene.element.classList.toggle("wrong", result?.outcome === "wrong");
      scene.nodes.forEach((pin, node) =>
        pin.classList.toggle("held", (pin.ariaPressed = node in state.held)),
      );
      target.hidden = !state.person;
      // While the visitor moves it, the pin is ahead of what the service last heard.
      if (state.person && performance.now() - movedAt > 500) scene.floor.put(target, state.person);
    },
    say(verdict, result) {
      answer.show(verdict);
      score.hidden = !result;
      if (!result) return;
      score.dataset.tone =
        result.right_share > 0.85 ? "good" : result.right_share > 0.6 ? "warn" : "bad";
      setText(score, `right in ${percent(result.right_share)} of the last 5 s`);
    },
  };
}

function naming(site, fix, held) {
  const taken = Object.keys(held).map((node) => site.nodes[node].id);
  const named = [...fix.suspect, ...fix.dead];
  const wrongly = named.filter((id) => !taken.includes(id)).length;
  if (!taken.length && !wrongly) return guarantee(fix);
  const caught = taken.length
    ? `Names ${named.length - wrongly} of the ${count(taken.length, "node")} you hold`
    : "You hold no node";
  return `${caught}; ${wrongly ? `${count(wrongly, "other")} marked too` : "accuses no other"}.`;
}

function controls(attacks) {
  const radios = attacks.map(({ name, summary }) =>
    el(
      "label",
      { title: sentence(summary) },
      el("input", {
        type: "radio",
        name: "attack",
        value: name,
        checked: name === "random-links",
        onchange: describe,
      }),
      name,
    ),
  );
  const chosen = () => radios.map((label) => label.control).find((radio) => radio.checked).value;
  const description = el("p.hint");
  const noise = el("input", {
    type: "range",
    min: 0,
    max: 12,
    value: 0,
    oninput: () => ask("noise", { decibels: noise.valueAsNumber }),
  });
  const level = el("output");
  const person = el("div.row");
  const place = select(PLACES, "room", (name) => ask("place", { name }), { "aria-label": "Place" });

  function describe() {
    setText(
      description,
      `${sentence(attacks.find(({ name }) => name === chosen()).summary)} Click a node to take or free it; click the floor to move the person.`,
    );
  }

  describe();
  const element = el(
    "div.card",
    {},
    el("div.attacks", { role: "radiogroup", "aria-label": "Attack" }, radios),
    el(
      "div.row.spread",
      {},
      el(
        "div.row",
        {},
        el(
          "button.primary",
          { onclick: () => ask("take", { attack: chosen(), count: 4 }) },
          "Take 4 nodes",
        ),
        el("button", { onclick: () => ask("free") }, "Free all"),
        place,
      ),
      el("label.check.slider", {}, "Noise", noise, level),
      person,
    ),
    description,
  );
  function show(state) {
    if (document.activeElement !== noise) noise.value = state.noise;
    if (document.activeElement !== place) place.value = state.place;
    setText(level, `${state.noise} dB`);
    rebuild(person, [state.strolling, !state.person], () => [
      el(
        "button",
        { "data-key": "stroll", onclick: () => ask("stroll", { strolling: !state.strolling }) },
        state.strolling ? "Stand still" : "Stroll",
      ),
      el(
        "button",
        {
          "data-key": "leave",
          onclick: () =>
            state.person ? ask("person", { position: null }) : ask("stroll", { strolling: true }),
        },
        state.person ? "Leave" : "Come back",
      ),
    ]);
  }
  return { element, chosen, show };
}

export function demoPage(app) {
  let state = null,
    views = {};
  const move = latestOnly("person");
  const panel = controls(app.room.demo);
  const toggle = (node) =>
    ask("node", { node, attack: state?.held[node] === panel.chosen() ? null : panel.chosen() });
  const moveTo = (position) => move({ position });
  const plain = side(app, "Undefended CNN", false, toggle, moveTo);
  const defended = side(app, "radioshadow", true, toggle, moveTo);

  const showWords = unhurried(() => {
    panel.show(state);
    if (views.defended)
      defended.say(
        { ...judged(state.defended), text: naming(app.room.site, views.defended.fix, state.held) },
        state.defended,
      );
    else defended.say(app.verdict);
    if (views.undefended)
      plain.say(
        { ...judged(state.undefended), text: "Believes every reading and suspects no one." },
        state.undefended,
      );
    else
      plain.say(
        views.defended
          ? { kind: "accent", icon: "events", title: "Not ready yet", text: state.training }
          : app.verdict,
      );
  });

  function receive(message) {
    // A frame of the other place may come before or after the page has been drawn for it.
    if (message.view && message.view.trust.length !== app.room.site.nodes.length) return;
    state = message;
    const { view, undefended } = state;
    // The CNN sees the same links, sets none aside and has no map of evidence.
    views = {
      defended: view && new View(view),
      undefended: undefended && new View({ ...view, fix: undefended.fix, heat: "", ignored: "" }),
    };
    defended.draw(views.defended, state, state.defended);
    plain.draw(views.undefended, state, state.undefended);
    showWords(
      JSON.stringify([!views.defended, state.held, state.noise, state.strolling, !state.person]),
    );
  }

  const close = listen(
    "demo/stream",
    receive,
    () =>
      state && receive({ ...state, person: null, view: null, defended: null, undefended: null }),
  );
  const key = legend(swatch("held", "Held by you"), swatch("truth", "Where the person really is"));
  const element = el(
    "section.stack.demo",
    { "aria-label": "Attack it" },
    panel.element,
    el("div.pair", {}, plain.element, defended.element),
    key,
  );
  return { element, close };
}
