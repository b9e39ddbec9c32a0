// The bar at the top, and the banner for when the page cannot be believed.

import { act, request } from "./api.js";
import { el, icon, rebuild, setText } from "./dom.js";
import { toggleTheme } from "./theme.js";

const byId = (id) => document.getElementById(id);
const armed = byId("armed");

byId("theme").addEventListener("click", toggleTheme);
armed.addEventListener("click", () =>
  act("PUT", "api/armed", { armed: armed.ariaChecked !== "true" }),
);

const signOut = byId("sign-out");
signOut.addEventListener("click", async () => {
  if (await act("POST", "logout")) location.reload();
});

export function showRoom(room) {
  setText(byId("site-name"), room.name);
  request("GET", "api/status").then(
    (status) => (signOut.hidden = !status.signed_in),
    () => {}, // the banner tells of a lost connection
  );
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

/** The gravest in full, and the others in brief. */
export function showBanners([first, ...others]) {
  const banner = byId("alarm");
  banner.hidden = !first;
  if (first) {
    rebuild(banner, [first.icon, first.kind], () => [
      icon(first.icon ?? first.kind),
      el("p", {}, el("strong"), el("span", { "aria-live": "off" }), el("small")),
    ]);
    banner.dataset.kind = first.kind;
    const also = others.length
      ? `Also: ${others.map(({ brief, title }) => brief ?? title).join(" · ")}`
      : "";
    [first.title, first.text, also].forEach((text, index) =>
      setText(banner.lastChild.children[index], text),
    );
  }
  const name = byId("site-name").textContent;
  setText(document.querySelector("title"), first ? `⚠ ${first.title} · ${name}` : name);
}
