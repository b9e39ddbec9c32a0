// The mesh as an image: a pixel for what each node hears from each other.

import { checkbox, el, select, setText } from "../dom.js";
import { swatch } from "../floor/scene.js";
import { blend, rgb } from "../theme.js";
import { signed } from "../words.js";
import { unhurried } from "./verdict.js";

const [WEAKEST, STRONGEST] = [-95, -30];
const FULL_CHANGE = 12;
const MOST_TICKS = 14;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const rawColour = ({ rss }) =>
  rss !== null && blend(["zero", "heat", "hot"], (rss - WEAKEST) / (STRONGEST - WEAKEST));
const changeColour = ({ change }) =>
  change !== null &&
  blend(change < 0 ? ["zero", "heat", "hot"] : ["zero", "rise"], Math.abs(change) / FULL_CHANGE);

/** The names along one edge: all of a small mesh's, and evenly spaced ones of a large one's. */
function ticks(ids, direction) {
  const every = Math.ceil(ids.length / MOST_TICKS);
  return el(
    `div.ticks.${direction}`,
    { "aria-hidden": "true" },
    ids.map((id, index) => el("div", {}, index % every === 0 && el("span", {}, id))),
  );
}

function matrix({ title, text, ramp, ends, ids, cursor, onmove }) {
  const size = ids.length;
  const canvas = el("canvas", {
    width: size,
    height: size,
    tabindex: 0,
    role: "img",
    "aria-label": `${title}. Arrow keys read single links.`,
  });
  const cell = el("div.cell", { hidden: true });
  const within = (index) => Math.min(Math.max(Math.floor(index), 0), size - 1);
  const point = (event) =>
    onmove([event.offsetY, event.offsetX].map((px) => within((px / canvas.clientWidth) * size)));
  canvas.addEventListener("pointermove", point);
  canvas.addEventListener("pointerdown", point);
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    onmove((cursor() ?? [0, 0]).map((index, axis) => within(index + MOVES[event.key][axis])));
  });
  const element = el(
    "div.card",
    {},
    el("div", {}, el("h2", {}, title), el("p.hint", {}, text)),
    el(
      "div.matrix",
      {},
      el("small", {}, "Transmitter"),
      el("small.down", {}, "Receiver"),
      ticks(ids, "across"),
      ticks(ids, "down"),
      el("div.picture", {}, canvas, cell),
    ),
    el(
      "div.legend",
      {},
      el("span", {}, ends[0], el(`i.ramp.${ramp}`), ends[1]),
      swatch("missing", "No reading"),
    ),
  );
  function show(view, colourOf) {
    const image = new ImageData(size, size);
    for (let at = 0; at < size * size; at++) {
      const colour = view && colourOf(view.link(Math.floor(at / size), at % size));
      image.data.set([...(colour || rgb("missing")), 255], at * 4);
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
    cell.hidden = !cursor();
    const share = (cells) => `${(100 * cells) / size}%`;
    if (cursor())
      Object.assign(cell.style, {
        top: share(cursor()[0]),
        left: share(cursor()[1]),
        width: share(1),
        height: share(1),
      });
  }
  return { element, show };
}

function reading(ids, view, [rx, tx]) {
  if (rx === tx) return `Node ${ids[rx]} does not hear itself.`;
  const { rss, change, ignored } = view.link(rx, tx);
  if (rss === null) return `Node ${ids[rx]} has no reading of node ${ids[tx]}.`;
  const compared = change === null ? "" : `, ${signed(change)} dB from the empty room`;
  return `Node ${ids[rx]} hears node ${ids[tx]} at ${rss} dBm${compared}.${ignored ? " The guard ignores this reading." : ""}`;
}

export function linksPage(app) {
  const ids = app.room.site.nodes.map(({ id }) => id);
  let cursor = null,
    markIgnored = false;
  const shared = {
    ids,
    cursor: () => cursor,
    onmove: (cell) => {
      cursor = cell;
      show();
    },
  };
  const raw = matrix({
    ...shared,
    title: "Raw signal strength",
    text: "Mostly distance and walls: a person barely shows.",
    ramp: "raw",
    ends: ["−95", "−30 dBm"],
  });
  const change = matrix({
    ...shared,
    title: "Background eliminated",
    text: "The empty room subtracted: the image that the networks read.",
    ramp: "change",
    ends: ["−12", "+12 dB"],
  });
  const readout = el("p.readout");
  const channels = [
    ["", "Mean of all channels"],
    ...app.room.channels.map((name, index) => [`${index}`, `Channel ${name}`]),
  ];
  const chooser =
    channels.length > 2 &&
    select(channels, "", (value) => app.listenTo(value || null), { "aria-label": "Channel" });
  const marker = checkbox([el("i.swatch.ignored"), "Mark what the guard ignores"], false, (on) => {
    markIgnored = on;
    show();
  });
  const showWords = unhurried(() =>
    setText(
      readout,
      app.view && cursor ? reading(ids, app.view, cursor) : "Point at a pixel to read that link.",
    ),
  );

  function show() {
    raw.show(app.view, rawColour);
    change.show(app.view, (link) =>
      markIgnored && link.ignored ? rgb("bad") : changeColour(link),
    );
    showWords(`${cursor}`);
  }

  const bar = el(
    "div.card",
    {},
    el("div.row.spread", {}, readout, el("div.row", {}, marker, chooser)),
  );
  const element = el(
    "section.stack.links",
    { "aria-label": "Links" },
    bar,
    el("div.pair", {}, raw.element, change.element),
  );
  return { element, show, close: () => app.channel !== null && app.listenTo(null) };
}
