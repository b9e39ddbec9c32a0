// Building the page. Strings only ever become text nodes or attribute values, never markup.

function fill(node, classes, attributes, children) {
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** `el("button.primary", {onclick}, "Save")`. Children that are null or false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, attributes, children);
}

export function svg(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    classes,
    attributes,
    children,
  );
}

export const icon = (name) =>
  svg("svg.icon", { "aria-hidden": "true" }, svg("use", { href: `#i-${name}` }));
export const badge = (name, tone) => el("span.badge", { "data-tone": tone }, icon(name));
export const field = (label, control) => el("label.field", {}, el("span", {}, label), control);
export const note = (tone, ...children) => el("p.note", { "data-tone": tone }, ...children);

export function placeholder(iconName, title, text, ...more) {
  return el(
    "div.card.placeholder",
    {},
    badge(iconName, "accent"),
    el("h2", {}, title),
    el("p", {}, text),
    more,
  );
}

export function checkbox(label, checked, onchange) {
  const box = el("input", { type: "checkbox", checked, onchange: () => onchange(box.checked) });
  return el("label.check", {}, box, label);
}

/**
 * A number field that reports valid numbers as they are typed. Were it to wait for the focus to
 * leave, the page would change under the very tap that takes the focus away.
 */
export function numberInput(value, attributes, onchange) {
  const input = el("input", { type: "number", step: "any", required: true, value, ...attributes });
  input.addEventListener("input", () => input.validity.valid && onchange(input.valueAsNumber));
  return input;
}

/** Calls `onsubmit` only when all its fields are valid; otherwise the browser says what is wrong. */
export function form(onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return el("form.stack.tight", { onsubmit: submit }, children);
}

export function select(options, chosen, onchange, attributes = {}) {
  const choices = options.map(([value, label]) =>
    el("option", { value, selected: value === chosen }, label),
  );
  return el(
    "select",
    { ...attributes, onchange: (event) => onchange(event.target.value) },
    choices,
  );
}

/** Leaves equal text alone, so that screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const builtFrom = new WeakMap();

/** Refill `node` only when `facts` differ from last time, keeping the keyboard's place in it. */
export function rebuild(node, facts, build) {
  const key = JSON.stringify(facts);
  if (builtFrom.get(node) === key) return;
  builtFrom.set(node, key);
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...[build()].flat().filter(Boolean));
  if (!focused || focused === document.activeElement) return;
  const controls = [...node.querySelectorAll("button, a, input, select")];
  const same = controls.find(
    (control) => focused.dataset.key && control.dataset.key === focused.dataset.key,
  );
  (same ?? controls[0])?.focus({ preventScroll: true });
}

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Make many buttons one tab stop, with the arrow keys moving between them. */
export function rove(buttons) {
  buttons.forEach((button, index) => {
    button.tabIndex = index ? -1 : 0;
    button.addEventListener("focus", () =>
      buttons.forEach((other) => (other.tabIndex = other === button ? 0 : -1)),
    );
    button.addEventListener("keydown", (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      buttons.at((index + STEPS[event.key]) % buttons.length).focus();
    });
  });
}
