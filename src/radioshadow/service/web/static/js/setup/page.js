// The set-up flow: which step is open, and the service's progress.

import { request } from "../api.js";
import { el, icon, rebuild } from "../dom.js";
import { calibrateStep } from "./calibrate.js";
import { Draft } from "./draft.js";
import { modelStep } from "./model.js";
import { nodesStep } from "./nodes.js";
import { surveyStep } from "./survey.js";
import { zonesStep } from "./zones.js";

const POLL_MS = 400;
const STEPS = {
  nodes: { title: "Nodes", make: nodesStep, done: (room) => room.site },
  zones: { title: "Zones", make: zonesStep, done: (room) => room.site?.zones.length },
  calibration: { title: "Calibrate", make: calibrateStep, done: (room) => room.grid },
  survey: { title: "Survey", make: surveyStep, done: (room, status) => status.current?.surveyed },
  model: { title: "Model", make: modelStep, done: (room) => room.grid },
};

let draft = null; // outlives the page, so that a look at another tab loses no work

export function setupPage(app) {
  const bar = el("nav.steps", { "aria-label": "Set-up steps" });
  const body = el("div.stack");
  let name, step, saving, timer, closed;
  let requests = 0;
  let answered = 0;
  if (!draft?.unsaved) draft = new Draft(app.room);

  // A step is `{element, show?}`, made from `flow`.
  const flow = { draft, status: null, room: app.room, open, refresh };

  function showBar() {
    const done = Object.values(STEPS).map((each) => Boolean(each.done(flow.room, flow.status)));
    rebuild(bar, [name, done], () =>
      Object.entries(STEPS).map(([key, { title }], index) => {
        const attributes = {
          "data-key": key,
          "aria-current": key === name && "step",
          onclick: () => open(key),
        };
        return el(
          done[index] ? "button.done" : "button",
          attributes,
          el("span.number", { "aria-hidden": "true" }, done[index] ? icon("check") : index + 1),
          title,
        );
      }),
    );
  }

  async function save() {
    const saved = await draft.save(flow.room);
    if (saved) await refresh();
    return saved;
  }

  /** Every step after the first needs the site saved. Of several asked for meanwhile, the last opens. */
  async function open(next) {
    if (next !== "nodes" && (draft.unsaved || (next !== "model" && !flow.room.site)))
      saving ??= save().finally(() => (saving = null));
    if (!saving || (await saving)) enter(next);
  }

  function enter(next) {
    const hadFocus = body.contains(document.activeElement);
    name = next;
    step = STEPS[name].make(flow);
    body.replaceChildren(step.element);
    step.show?.();
    showBar();
    if (hadFocus) bar.querySelector("[aria-current]").focus();
  }

  function firstStep() {
    if (draft.unsaved || !flow.room.site) return "nodes";
    return flow.room.grid ? "model" : "calibration";
  }

  async function refresh() {
    const asked = ++requests;
    const status = await request("GET", "dashboard/setup");
    if (status.revision !== flow.room.revision) flow.room = await request("GET", "dashboard/room");
    if (asked < answered) return; // overtaken by a newer answer
    answered = asked;
    const before = flow.status;
    flow.status = status;
    if (!before) return enter(status.run?.kind ?? firstStep());
    const trained = !status.run && status.current?.made !== before.current?.made;
    if (before.run?.kind === name && trained) return enter("model");
    step.show?.();
    showBar();
  }

  async function poll() {
    await refresh().catch(() => {}); // the banner tells of a lost connection
    if (!closed) timer = setTimeout(poll, POLL_MS);
  }

  poll();
  return {
    element: el("section.stack.setup", { "aria-label": "Set up" }, bar, body),
    close: () => {
      closed = true;
      clearTimeout(timer);
    },
  };
}
