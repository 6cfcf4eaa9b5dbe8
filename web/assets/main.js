// The entry point of both the dashboard and the side panel.

import "./actions.js";
import "./takeover.js";
import { showCountdowns } from "./clock.js";
import { byId, on, patch } from "./dom.js";
import { startFeed } from "./feed.js";
import { showBadge } from "./link.js";
import { findPictures } from "./pictures.js";
import { inPanel, link } from "./session.js";

link.on("update", (/** @type {{parts: string[] | null, waiting: number}} */ { parts, waiting }) => {
  const focused = document.activeElement;
  const controls = document.querySelector("[data-controls]");
  const view = document.querySelector(".agents");
  for (const html of parts ?? []) patch(html);
  if (view && !view.isConnected) document.querySelector(".agents")?.scrollIntoView();
  placeFocus(focused, controls);
  showCountdowns();
  findPictures();
  startFeed();
  showWaiting(waiting);
});

link.on("state", ({ state }) => {
  if (document.body.dataset.state === state) return;
  document.body.dataset.state = state;
  if (state !== "signed-out") return;
  byId("app").replaceChildren();
  findPictures();
  showWaiting(0);
});

let shownWaiting = -1;

/** @param {number} waiting */
function showWaiting(waiting) {
  if (waiting === shownWaiting) return;
  shownWaiting = waiting;
  document.title = waiting ? `(${waiting}) pairhub` : "pairhub";
  if (inPanel) showBadge(waiting);
}

/**
 * Gives the keyboard to a tab that was just taken over, and a new home to a
 * focus whose element has gone. It takes none from a field.
 * @param {Element | null} focused what had the focus before the update
 * @param {Element | null} earlierControls
 */
function placeFocus(focused, earlierControls) {
  const controls = document.querySelector("[data-controls]");
  const isTyping = focused?.isConnected && focused.matches("input, select");
  const target = controls !== earlierControls && !isTyping ? controls : null;
  const home = focused?.isConnected ? null : document.querySelector("[data-arrive]");
  /** @type {HTMLElement | null} */ (target ?? home)?.focus({ preventScroll: true });
  if (target) showPane("agents");
}

/** @param {string} pane which of the two a narrow page shows */
function showPane(pane) {
  document.body.dataset.pane = pane;
  for (const button of document.querySelectorAll("nav [data-pane]")) {
    button.ariaPressed = String(button.getAttribute("data-pane") === pane);
  }
}

on("click", "button[data-pane]", (button) => showPane(button.dataset.pane));
on("click", "[data-reveal]", (button) => byId(button.dataset.reveal).scrollIntoView());

if (inPanel) chrome.storage.session.onChanged.addListener(() => link.connect());
else addEventListener("hashchange", () => link.connect());
link.connect();
