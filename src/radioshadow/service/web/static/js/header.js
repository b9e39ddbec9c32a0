// The bar at the top, and the banner for when the page cannot be believed.

import { act } from "./api.js";
import { el, icon, rebuild, setText } from "./dom.js";
import { toggleTheme } from "./theme.js";

const byId = (id) => document.getElementById(id);
const armed = byId("armed");

byId("theme").addEventListener("click", toggleTheme);
armed.addEventListener("click", () =>
  act("PUT", "api/armed", { armed: armed.ariaChecked !== "true" }),
);

export function showRoom(room) {
  setText(byId("site-name"), room.name);
  byId("simulated").hidden = !room.simulated;
  document.querySelector('nav [href="#demo"]').hidden = !room.demo;
  document.querySelector('nav [href="#setup"]').hidden = room.demo;
}

/** `state` is null while the service cannot be asked. */
export function showArmed(state) {
  armed.disabled = state === null;
  armed.ariaChecked = state === true;
  setText(byId("armed-label"), state === null ? "Unknown" : state ? "Armed" : "Disarmed");
}

export function showAlarm({ kind, title, text }) {
  const banner = byId("alarm");
  banner.hidden = kind !== "lost" && kind !== "blind";
  rebuild(
    banner,
    banner.hidden || title,
    () => !banner.hidden && [icon(kind), el("p", {}, el("strong", {}, title), text)],
  );
  const name = byId("site-name").textContent;
  setText(
    document.querySelector("title"),
    banner.hidden && kind !== "intrusion" ? name : `⚠ ${title} · ${name}`,
  );
}
