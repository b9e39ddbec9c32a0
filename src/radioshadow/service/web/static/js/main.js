// Wires the live stream to whichever page is open.

import { LOST, banners, verdict } from "./answer.js";
import { request } from "./api.js";
import { carePage } from "./care/page.js";
import { el, placeholder } from "./dom.js";
import { showBanners, showArmed, showRoom } from "./header.js";
import { historyPage } from "./history/page.js";
import { demoPage } from "./pages/demo.js";
import { eventsPage } from "./pages/events.js";
import { linksPage } from "./pages/links.js";
import { livePage } from "./pages/live.js";
import { setupPage } from "./setup/page.js";
import { listen } from "./stream.js";
import { View } from "./view.js";

// A page is `{element, show?, close?}`, made from `app`; `show()` is called when `app` has changed.
const PAGES = {
  demo: demoPage,
  live: livePage,
  links: linksPage,
  events: eventsPage,
  history: historyPage,
  care: carePage,
  setup: setupPage,
};

const app = {
  room: null,
  view: null,
  verdict: null,
  watch: {},
  channel: null,
  incident: null,
  listenTo,
};
let page, pageName, stopListening, loadingRoom;

function notSetUp() {
  const start = el("a.button.primary", { href: "#setup" }, "Set up");
  const text = "Place the nodes and calibrate the empty room. It takes about two minutes.";
  return { element: placeholder("setup", "Nothing is being located yet", text, start) };
}

function openPage() {
  const { room } = app;
  if (!room) return;
  const asked = location.hash.slice(1);
  const offered = Object.hasOwn(PAGES, asked) && asked !== (room.demo ? "setup" : "demo");
  if (!offered)
    history.replaceState(null, "", room.demo ? "#demo" : room.grid ? "#live" : "#setup");
  pageName = location.hash.slice(1);
  page?.close?.();
  page = room.grid || pageName === "setup" ? PAGES[pageName](app) : notSetUp();
  document.querySelector("main").replaceChildren(page.element);
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
  page.show?.();
}

async function loadRoom() {
  loadingRoom = true;
  try {
    app.room = await request("GET", "dashboard/room");
  } catch {
    return; // the next message asks again
  } finally {
    loadingRoom = false;
  }
  show(null, verdict(null));
  showRoom(app.room);
  if (pageName !== "setup") openPage(); // set-up holds unsaved work, and follows the room itself
}

/** `watch` is what the service knows besides the frame: arming, alerts and the nodes' troubles. */
function show(view, headline, watch = {}) {
  Object.assign(app, { view, verdict: headline, watch });
  showBanners(banners(headline, watch));
  page?.show?.();
}

function receive(message) {
  showArmed(message.armed);
  if (message.revision !== app.room?.revision) return loadingRoom || loadRoom();
  const view = message.view && new View(message.view);
  show(view, verdict(view, app.room.site, message), message);
}

function lose() {
  showArmed(null);
  show(null, LOST);
  request("GET", "api/status").catch(() => {}); // unlike the stream, it notices being signed out
}

/** Follow one channel's readings, or with null the mean of them all. */
function listenTo(channel) {
  app.channel = channel;
  stopListening?.();
  stopListening = listen(
    `dashboard/stream${channel === null ? "" : `?channel=${channel}`}`,
    receive,
    lose,
  );
}

addEventListener("hashchange", openPage);
addEventListener("themechange", () => page?.show?.());
// What a hidden tab last drew is not live when it comes back.
document.addEventListener("visibilitychange", () => document.hidden && show(null, verdict(null)));
listenTo(null);
