// The set-up flow: which step is open, saving the site, and the service's progress.

import { Refusal, request, toast } from "../api.js";
import { el, icon, rebuild } from "../dom.js";
import { calibrateStep } from "./calibrate.js";
import { Draft, sameMesh } from "./draft.js";
import { modelStep } from "./model.js";
import { nodesStep } from "./nodes.js";
import { outlineStep } from "./outline.js";
import { STEP_OF, command } from "./progress.js";
import { surveyStep } from "./survey.js";
import { zonesStep } from "./zones.js";

const POLL_MS = 400;
const DOUBLE_TAP = { ms: 500, px: 30 };
const STEPS = {
  floor: { title: "Floor", make: outlineStep, edits: true, done: (room) => room.site },
  nodes: { title: "Nodes", make: nodesStep, edits: true, done: (room) => room.site },
  zones: { title: "Zones", make: zonesStep, edits: true, done: (room) => room.site?.zones.length },
  calibration: { title: "Calibrate", make: calibrateStep, done: (room) => room.grid },
  survey: { title: "Survey", make: surveyStep, done: (room, status) => status.current?.surveyed },
  model: { title: "Model", make: modelStep, done: (room) => room.grid },
};
const REFIT =
  "The changed nodes’ links are learnt anew, which takes about a minute. People may stay at home, but nobody is located meanwhile. Zones and survey are kept, and so is the present model, to return to. Go on?";

let draft = null; // outlives the page, so that Undo still works after a look at another tab

/** The second tap of a pair would land on whatever button has taken the first one's place. */
function ignoreDoubleTaps(element) {
  let last = null;
  function check(event) {
    const again =
      event.detail > 0 &&
      event.timeStamp - last?.timeStamp < DOUBLE_TAP.ms &&
      Math.hypot(event.x - last.x, event.y - last.y) < DOUBLE_TAP.px;
    if (again && event.target.closest(".once")) event.stopPropagation();
    else last = event;
  }
  element.addEventListener("click", check, { capture: true });
  return element;
}

export function setupPage(app) {
  const bar = el("nav.steps", { "aria-label": "Set-up steps" });
  const body = el("div.stack");
  let name, step, saving, timer, closed;
  let requests = 0;
  let answered = 0;
  draft ??= new Draft(app.room);

  // A step is `{element, show?}`, made from `flow`.
  const flow = {
    draft,
    status: null,
    room: app.room,
    open,
    saveAndOpen,
    refit,
    refresh: tryRefresh,
  };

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

  function agreed() {
    const { clashes, site } = draft;
    const clash = `Another device has also changed ${clashes.join(", ")}. Save yours instead? Theirs stays under Earlier versions.`;
    if (clashes.length && !confirm(clash)) return false;
    return !flow.room.grid || flow.status.run || sameMesh(site, flow.room.site) || confirm(REFIT);
  }

  /** Resolves to whether the service has the site as it is here. */
  async function send() {
    if (!draft.site.nodes.length) throw new Error("Place the nodes first.");
    if (![...body.querySelectorAll("input")].every((input) => input.reportValidity())) return false;
    await refresh();
    if (!draft.unsaved) return true;
    if (!agreed()) return false;
    await draft.save();
    await refresh();
    return true;
  }

  function save() {
    saving ??= send()
      .catch((error) => toast(error.message, "bad"))
      .finally(() => (saving = null));
    return saving;
  }

  async function saveAndOpen(next) {
    const nothingToSave = !draft.site.nodes.length && next === "nodes";
    if (nothingToSave || (await save())) enter(STEP_OF[flow.status.run?.kind] ?? next);
  }

  /** The later steps need the site saved, but edits that cannot be saved never bar a run's step. */
  async function open(next) {
    const needsSite =
      !STEPS[next].edits && (draft.unsaved || (next !== "model" && !flow.room.site));
    if (saving || needsSite) {
      const saved = await save();
      if (!saved && !STEPS[next].edits && !flow.status.run) return;
    }
    enter(next);
  }

  async function refit(replaced) {
    if (!(await save()) || flow.status.run || !confirm(REFIT)) return;
    await command(flow, "refit", { replaced });
    enter("model");
  }

  function enter(next) {
    const hadFocus = body.contains(document.activeElement);
    name = next;
    step = STEPS[name].make(flow);
    body.replaceChildren(step.element);
    step.show?.();
    showBar();
    scrollTo(0, 0);
    if (hadFocus) bar.querySelector("[aria-current]").focus();
  }

  function firstStep() {
    if (flow.status.run) return STEP_OF[flow.status.run.kind];
    if (draft.unsaved) toast("Your unsaved changes are still here.");
    if (draft.unsaved || !flow.room.site) return draft.site.nodes.length ? "nodes" : "floor";
    return flow.room.grid ? "model" : "calibration";
  }

  async function refresh() {
    const asked = ++requests;
    const status = await request("GET", "dashboard/setup");
    const room =
      status.revision === flow.room.revision ? flow.room : await request("GET", "dashboard/room");
    if (asked < answered) return; // overtaken by a newer answer
    answered = asked;
    const before = flow.status;
    Object.assign(flow, { status, room });
    draft.follow(room);
    if (!before) return enter(firstStep());
    const newest = ({ current, others }) => `${current?.made} ${others[0]?.made}`;
    const trained = !status.run && newest(status) !== newest(before);
    if (STEP_OF[before.run?.kind] === name && trained) return enter("model");
    step.show?.();
    showBar();
  }

  /** The banner tells of a lost connection. */
  function tryRefresh() {
    return refresh().catch((error) => error instanceof Refusal || reportError(error));
  }

  async function poll() {
    await tryRefresh();
    if (!closed) timer = setTimeout(poll, POLL_MS);
  }

  poll();
  return {
    element: ignoreDoubleTaps(el("section.stack.setup", { "aria-label": "Set up" }, bar, body)),
    close: () => {
      closed = true;
      clearTimeout(timer);
    },
  };
}
