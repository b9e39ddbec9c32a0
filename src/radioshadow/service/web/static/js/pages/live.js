// The room as it is now.

import { request, toast } from "../api.js";
import { checkbox, el, setText } from "../dom.js";
import { Scene, legend, swatch } from "../floor/scene.js";
import { coverageWords } from "../words.js";
import { nodesCard } from "./nodes.js";
import { timeline } from "./timeline.js";
import { certificate, headline, unhurried } from "./verdict.js";
import { zonesCard } from "./zones.js";

const LAYERS = { heat: "Evidence", shadows: "Shadowed links", trails: "Trails" };

const CONFLICT = 409;

async function takeNewBackground(force) {
  const question = force
    ? "radioshadow believes that someone is inside. Overrule it? Only do so if you have looked."
    : "Is the room really empty? Whoever is in it now would not be seen from here on.";
  if (!confirm(question)) return;
  try {
    await request("POST", `api/background?force=${force}`);
    toast("Taking a new background. Keep the room empty.");
  } catch (error) {
    if (error.status === CONFLICT && !force) takeNewBackground(true);
    else toast(error.message, "bad");
  }
}

export function livePage(app) {
  const { site } = app.room;
  const scene = new Scene(app.room, "Floor", pick);
  const answer = headline();
  const promise = certificate(site.nodes.length);
  const nodes = nodesCard(site.nodes, pick);
  const zones = zonesCard(site.zones);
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

  const watched = el("small");
  let lost;

  /** Nodes in trouble leave more floor unwatched than the model alone would. */
  async function shade(ids) {
    if (JSON.stringify(ids) === lost) return;
    const asked = (lost = JSON.stringify(ids));
    const coverage = ids.length
      ? await request("POST", "dashboard/coverage", ids).catch(() => null)
      : app.room.grid;
    if (asked !== lost || !coverage) return;
    scene.floor.draw(site, app.room.floorplan, { coverage });
    setText(watched, coverageWords(coverage));
  }

  const showWords = unhurried(() => {
    answer.show(app.verdict);
    promise.show(app.view?.fix);
    nodes.show(app.view, scene.selected, app.watch);
    shade(Object.keys(app.watch.troubles ?? {}));
    zones.show(app.view?.fix, app.watch);
    latest.markOpen(app.watch.alerts);
  });

  function show() {
    scene.watch = app.watch;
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
      watched,
      el(
        "div.row.spread",
        {},
        legend(swatch("radius", "Uncertainty"), swatch("unwatched", "Unwatched")),
        el("div.legend", {}, layers),
      ),
    ),
    el(
      "div.stack",
      {},
      zones.element,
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
        { onclick: () => takeNewBackground(false) },
        "Room is empty now: take a new background",
      ),
    ),
  );
  return { element, show, close: latest.close };
}
