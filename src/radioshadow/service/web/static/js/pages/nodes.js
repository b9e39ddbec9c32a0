// The list of nodes, and for the chosen one why it is or is not trusted.

import { el, icon, rebuild, rove, setText } from "../dom.js";
import { showHealth } from "../floor/pins.js";
import { healthOf } from "../view.js";
import { HEALTH, advice, percent, sentence, signed } from "../words.js";

function explanation(id, health, fix) {
  const findings = fix?.findings.filter(({ node }) => node === id) ?? [];
  if (findings.length)
    return findings.map(({ detail, reason }) => `${sentence(detail)} ${advice(reason)}`).join(" ");
  if (health === "healthy")
    return "Trusted: nothing that it reports has been found at odds with the other nodes.";
  return "There are no readings to judge it by.";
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
    el("div", {}, trustText, trust),
    el(
      "div.scroller",
      { tabindex: 0, role: "region", "aria-label": "Its links" },
      el("table", {}, el("thead", {}, head), rows),
    ),
    el("small", {}, "Readings in dBm; change from the empty room in dB."),
  );
  function show(node, view) {
    element.hidden = node === null;
    if (node === null) return;
    const health = healthOf(ids[node], view);
    tag.dataset.tone = trust.dataset.tone = health;
    setText(title, `Node ${ids[node]}`);
    setText(tag, HEALTH[health]);
    setText(why, explanation(ids[node], health, view?.fix));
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

export function findingList(fix) {
  return (fix?.findings ?? []).map(({ node, detail }) =>
    el("li", {}, el("b", {}, `Node ${node}: `), detail),
  );
}

export function nodesCard(ids, onpick) {
  const summary = el("small");
  const chips = ids.map((id, index) =>
    el("button.chip", { onclick: () => onpick(index) }, icon("unjudged"), el("span", {}, id)),
  );
  const findings = el("ul.findings");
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
      details.element,
    ),
    show(view, selected) {
      const healths = ids.map((id) => healthOf(id, view));
      chips.forEach((chip, index) => {
        showHealth(chip, healths[index]);
        Object.assign(chip, {
          ariaPressed: index === selected,
          ariaLabel: `${ids[index]}: ${HEALTH[healths[index]]}`,
        });
      });
      const tally = ["healthy", "suspect", "dead"].map((health) => [
        healths.filter((other) => other === health).length,
        health,
      ]);
      setText(
        summary,
        tally
          .filter(([n]) => n)
          .map((pair) => pair.join(" "))
          .join(" · "),
      );
      rebuild(
        findings,
        [selected, view?.fix.findings],
        () => selected === null && findingList(view?.fix),
      );
      if (selected === null && details.element.contains(document.activeElement))
        chips[picked].focus();
      details.show(selected, view);
      if (selected !== null && selected !== picked)
        details.element.scrollIntoView({ block: "nearest" });
      picked = selected;
    },
  };
}
