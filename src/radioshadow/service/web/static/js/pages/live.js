// The room as it is now.

import { act, toast } from "../api.js";
import { checkbox, el } from "../dom.js";
import { Scene, legend, swatch } from "../floor/scene.js";
import { nodesCard } from "./nodes.js";
import { timeline } from "./timeline.js";
import { certificate, headline, unhurried } from "./verdict.js";

const LAYERS = { heat: "Evidence", shadows: "Shadowed links", trails: "Trails" };

async function takeNewBackground() {
  if (!confirm("Is the room really empty? Whoever is in it now would not be seen from here on."))
    return;
  if (await act("POST", "api/background")) toast("Taking a new background. Keep the room empty.");
}

export function livePage(app) {
  const { site } = app.room;
  const scene = new Scene(app.room, "Floor", pick);
  const answer = headline();
  const promise = certificate(site.nodes.length);
  const nodes = nodesCard(
    site.nodes.map(({ id }) => id),
    pick,
  );
  const latest = timeline({
    limit: 4,
    onpick: (event) => {
      app.incident = event;
      location.hash = "#events";
    },
  });
  const layers = Object.entries(LAYERS).map(([layer, label]) =>
    checkbox(label, true, (on) => {
      scene.layers[layer] = on;
      scene.paint();
    }),
  );

  const showWords = unhurried(() => {
    answer.show(app.verdict);
    promise.show(app.view?.fix);
    nodes.show(app.view, scene.selected);
  });

  function show() {
    scene.show(app.view);
    showWords(`${app.verdict.title} ${scene.selected}`);
  }

  function pick(node) {
    scene.select(node === scene.selected ? null : node);
    show();
  }

  const element = el(
    "section.split.live",
    { "aria-label": "Live", onkeydown: (event) => event.key === "Escape" && pick(null) },
    el("div.card", {}, answer.element, promise.element),
    el(
      "div.card.map",
      {},
      scene.element,
      el(
        "div.row.spread",
        {},
        legend(swatch("radius", "Uncertainty")),
        el("div.legend", {}, layers),
      ),
    ),
    el(
      "div.stack",
      {},
      nodes.element,
      el(
        "div.card",
        {},
        el(
          "div.row.spread",
          {},
          el("h3", {}, "Latest events"),
          el("a.hint", { href: "#events" }, "All events"),
        ),
        latest.element,
      ),
      el(
        "button.background",
        { onclick: takeNewBackground },
        "The room is empty now: take a new background",
      ),
    ),
  );
  return { element, show, close: latest.close };
}
