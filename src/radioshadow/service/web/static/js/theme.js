// Light or dark: the system's choice until the user makes one.

const system = matchMedia("(prefers-color-scheme: dark)");
const colours = new Map();

function apply() {
  const theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  colours.clear();
  dispatchEvent(new Event("themechange"));
}

export function toggleTheme() {
  localStorage.setItem(
    "theme",
    document.documentElement.dataset.theme === "dark" ? "light" : "dark",
  );
  apply();
}

/** One of the theme's `--name-rgb` colours as [r, g, b], for drawing on a canvas. */
export function rgb(name) {
  if (!colours.has(name)) {
    const value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}-rgb`);
    colours.set(name, value.trim().split(" ").map(Number));
  }
  return colours.get(name);
}

export const rgba = (name, alpha) => `rgb(${rgb(name).join(" ")} / ${alpha})`;

/** The colour `share` (0..1) of the way along the named colours. */
export function blend(names, share) {
  const along = Math.min(Math.max(share, 0), 1) * (names.length - 1);
  const first = Math.min(Math.floor(along), names.length - 2);
  const to = rgb(names[first + 1]);
  return rgb(names[first]).map((from, i) => from + (to[i] - from) * (along - first));
}

system.addEventListener("change", apply);
apply();
