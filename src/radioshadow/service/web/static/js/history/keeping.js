// For how long the history is kept, and taking it away.

import { act, toast } from "../api.js";
import { el, field, form, numberInput } from "../dom.js";
import { TIMEZONE, count } from "../words.js";

const ALSO = "The recorded readings and the events about people go too. This cannot be undone.";

/** `shown()` gives the range on the page as `{start, end, name}`. */
export function keepingCard(shown, onchange) {
  let kept;
  const days = numberInput("", { min: 1, max: 366, step: 1 }, () => {});

  async function keep() {
    const wanted = days.valueAsNumber;
    const span = count(wanted, "day");
    if (wanted < kept && !confirm(`Delete all history older than ${span}? ${ALSO}`)) return;
    if (await act("PUT", "api/visits/retention", { days: wanted }))
      toast(`The history is kept for ${span}.`);
    onchange();
  }

  async function remove(name, range = {}) {
    if (!confirm(`Delete ${name}? ${ALSO}`)) return;
    if (await act("DELETE", `api/visits?${new URLSearchParams(range)}`)) toast("Deleted.");
    onchange();
  }

  function removeShown() {
    const { name, ...range } = shown();
    remove(`the history of ${name}`, range);
  }

  const exported = `api/visits.csv?${new URLSearchParams({ timezone: TIMEZONE })}`;
  const element = el(
    "div.card",
    {},
    el("h3", {}, "Keeping"),
    form(keep, el("div.row.ends", {}, field("Days to keep", days), el("button", {}, "Save"))),
    el(
      "div.row",
      {},
      el("a.button", { href: exported, download: true }, "Export as CSV"),
      el("button", { onclick: removeShown }, "Delete what is shown"),
      el("button", { onclick: () => remove("the whole history") }, "Delete everything"),
    ),
  );
  return { element, show: (now) => now !== kept && (days.value = kept = now) };
}
