// The list of nodes, and for the chosen one why it is or is not trusted.

import { act, toast } from "../api.js";
import { el, icon, rebuild, rove, setText } from "../dom.js";
import { showHealth } from "../floor/pins.js";
import { conditionOf } from "../health.js";
import { percent, sentence, signed } from "../words.js";

const UNTROUBLED = {
  healthy: "Trusted: nothing that it reports has been found at odds with the other nodes.",
  off: "It is neither listened to nor missed. Switch it on under Set up, Nodes.",
  unjudged: "There are no readings to judge it by.",
};

const explanation = ({ health, detail, advice }) =>
  detail ? `${sentence(detail)} ${advice}` : UNTROUBLED[health];

async function acceptShift(id) {
  const question = `Did you move, replace or restart node ${id} yourself? If not, someone may have tampered with it.`;
  if (confirm(question) && (await act("POST", `api/nodes/${encodeURIComponent(id)}/accept`)))
    toast(`Accepted the new level of node ${id}.`);
}

function linkRow(id, heard, heardBy) {
  const dbm = ({ rss }) => (rss === null ? "–" : `${rss}`.replace("-", "−"));
  const change = heard.change ?? heardBy.change;
  const ignored = heard.ignored || heardBy.ignored;
  const status = ignored
    ? "ignored"
    : heard.rss === null && heardBy.rss === null
      ? "missing"
      : "used";
  const cells = [id, dbm(heard), dbm(heardBy), change === null ? "–" : signed(change), status];
  return el(
    "tr",
    { "data-tone": ignored && "bad" },
    cells.map((cell) => el("td", {}, cell)),
  );
}

function detail(ids, onclose) {
  const title = el("h2");
  const tag = el("span.tag");
  const why = el("p.why");
  const trust = el("progress", { max: 1, "aria-label": "Trust" });
  const trustText = el("small");
  const accept = el("button", {}, "Accept this node’s new level");
  const rows = el("tbody");
  const head = el(
    "tr",
    {},
    ["Link to", "Hears", "Is heard", "Change", "Link"].map((name) =>
      el("th", { scope: "col" }, name),
    ),
  );
  const close = el(
    "button.quiet.small",
    { "aria-label": "Close the node’s details", onclick: onclose },
    icon("close"),
  );
  const element = el(
    "div.node-detail.stack.tight",
    { hidden: true },
    el("div.row.spread", {}, el("div.row", {}, title, tag), close),
    why,
    accept,
    el("div", {}, trustText, trust),
    el(
      "div.scroller",
      { tabindex: 0, role: "region", "aria-label": "Its links" },
      el("table", {}, el("thead", {}, head), rows),
    ),
    el("small", {}, "Readings in dBm; change from the empty room in dB."),
  );
  function show(node, view, condition) {
    element.hidden = node === null;
    if (node === null) return;
    const { health, label, cause } = condition;
    Object.assign(accept, { hidden: cause !== "shifted", onclick: () => acceptShift(ids[node]) });
    trust.parentNode.hidden = !["healthy", "suspect"].includes(health);
    tag.dataset.tone = trust.dataset.tone = health;
    setText(title, `Node ${ids[node]}`);
    setText(tag, label);
    setText(why, explanation(condition));
    trust.value = view?.trust[node] ?? 0;
    setText(trustText, view ? `Trust ${percent(trust.value)}` : "Trust unknown");
    rows.replaceChildren(
      ...ids.flatMap((id, other) =>
        view && other !== node ? linkRow(id, view.link(node, other), view.link(other, node)) : [],
      ),
    );
  }
  return { element, show };
}

/** Nodes with one and the same trouble share a line. */
export function troubleList(troubles) {
  const alike = Map.groupBy(Object.keys(troubles), (id) => troubles[id].detail);
  return [...alike].map(([detail, ids]) =>
    el("li", {}, el("b", {}, `${ids.length > 1 ? "Nodes" : "Node"} ${ids.join(", ")}: `), detail),
  );
}

function showUnauthenticated(note, plain, ids) {
  note.hidden = !plain.length;
  const named = ids.filter((id) => plain.includes(id));
  const which = named.length === ids.length ? "every node" : `node ${named.join(", ")}`;
  setText(
    note,
    `Not authenticated: ${which}. Any transmitter in range can imitate such a node. For ESP32 ` +
      "boards, flash the configs that “radioshadow provision” writes and give the service their keys.",
  );
}

export function nodesCard(nodes, onpick) {
  const ids = nodes.map(({ id }) => id);
  const summary = el("small");
  const chips = ids.map((id, index) =>
    el("button.chip", { onclick: () => onpick(index) }, icon("unjudged"), el("span", {}, id)),
  );
  const findings = el("ul.findings");
  const imitable = el("p.hint", { hidden: true });
  const details = detail(ids, () => onpick(null));
  let picked = null;
  rove(chips);
  return {
    element: el(
      "div.card",
      {},
      el("div.row.spread", {}, el("h3", {}, "Nodes"), summary),
      el("div.chips", {}, chips),
      findings,
      imitable,
      details.element,
    ),
    show(view, selected, { troubles = {}, unauthenticated = [] }) {
      showUnauthenticated(imitable, unauthenticated, ids);
      const conditions = nodes.map((node) => conditionOf(node, view, troubles));
      conditions.forEach(({ health, label }, index) => {
        showHealth(chips[index], health);
        Object.assign(chips[index], {
          ariaPressed: index === selected,
          ariaLabel: `${ids[index]}: ${label}`,
        });
      });
      const tally = [...Map.groupBy(conditions, ({ label }) => label.toLowerCase())];
      setText(summary, tally.map(([label, alike]) => `${alike.length} ${label}`).join(" · "));
      rebuild(findings, [selected, troubles], () => selected === null && troubleList(troubles));
      if (selected === null && details.element.contains(document.activeElement))
        chips[picked].focus();
      details.show(selected, view, conditions[selected]);
      if (selected !== null && selected !== picked)
        details.element.scrollIntoView({ block: "nearest" });
      picked = selected;
    },
  };
}
