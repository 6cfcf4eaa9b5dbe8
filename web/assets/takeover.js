// The person's mouse and keyboard, sent to a tab that they have taken over. An
// unseen text area lies over the picture, since only that gets paste and IME input.

import { on } from "./dom.js";
import { link } from "./session.js";

const CONTROLS = "[data-controls]";
const DOUBLE_ESCAPE_MS = 500;
const LINE_PIXELS = 40;

/** @type {Map<string, object>} the keys that the tab takes to be down, by code */
const held = new Map();
/** @type {HTMLElement | undefined} the controls on which a drag began */
let dragging;
let lastEscape = Number.NEGATIVE_INFINITY;

/**
 * @param {HTMLElement} controls
 * @param {object} input
 */
const send = (controls, input) => link.send({ type: "input", source: Number(controls.dataset.controls), input });

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) => +event.altKey + 2 * +event.ctrlKey + 4 * +event.metaKey + 8 * +event.shiftKey;

/**
 * Sends a mouse event at its fraction of the page. The picture keeps the page's
 * shape, so it may not fill its box; what lands beside it is dropped, unless it ends a drag.
 * @param {HTMLElement} controls
 * @param {string} kind
 * @param {MouseEvent} event
 * @param {object} more
 */
function point(controls, kind, event, more = {}) {
  const page = controls.parentElement?.querySelector("svg")?.viewBox.baseVal;
  if (!page?.width) return false;
  const box = controls.getBoundingClientRect();
  const scale = Math.min(box.width / page.width, box.height / page.height);
  const [x, y] = [
    0.5 + (event.clientX - box.left - box.width / 2) / (page.width * scale),
    0.5 + (event.clientY - box.top - box.height / 2) / (page.height * scale),
  ];
  const within = (/** @type {number} */ fraction) => Math.min(1, Math.max(0, fraction));
  if (!dragging && (x !== within(x) || y !== within(y))) return false;
  const { button, buttons, detail: clicks } = event;
  const modifiers = modifiersOf(event);
  return send(controls, { kind, x: within(x), y: within(y), button, buttons, clicks, modifiers, ...more });
}

on("mousedown", CONTROLS, (controls, event) => {
  event.preventDefault();
  controls.focus({ preventScroll: true });
  if (point(controls, "down", event)) dragging = controls;
});
on("mousemove", "*", (element, event) => {
  const controls = dragging ?? element.closest(CONTROLS);
  if (controls) point(controls, "move", event);
});
addEventListener("mouseup", (event) => {
  if (dragging) point(dragging, "up", event);
  if (event.buttons === 0) dragging = undefined;
});
on("contextmenu", CONTROLS, (_, event) => event.preventDefault());

on("keydown", CONTROLS, (controls, event) => {
  const { key, code, keyCode } = event;
  const pastes = (event.ctrlKey || event.metaKey) && key.toLowerCase() === "v";
  if (event.isComposing || keyCode === 229 || key === "Dead" || pastes || (event.shiftKey && key === "Insert")) return;
  event.preventDefault();
  if (key === "Escape" && event.timeStamp - lastEscape < DOUBLE_ESCAPE_MS) {
    return controls.closest(".stage").querySelector("[data-action=handback]").focus();
  }
  lastEscape = key === "Escape" ? event.timeStamp : Number.NEGATIVE_INFINITY;
  held.set(code, { key, code, keyCode });
  // AltGr reports itself as Control and Alt, and yet types a character.
  const modifiers = event.getModifierState("AltGraph") ? 0 : modifiersOf(event);
  send(controls, { kind: "keydown", key, code, keyCode, modifiers });
});
on("keyup", CONTROLS, (controls, event) => {
  const key = held.get(event.code);
  if (held.delete(event.code)) send(controls, { kind: "keyup", ...key, modifiers: modifiersOf(event) });
});
on("blur", CONTROLS, (controls) => {
  for (const key of held.values()) send(controls, { kind: "keyup", ...key });
  held.clear();
});

/** @param {HTMLTextAreaElement} controls */
function sendText(controls) {
  if (controls.value) send(controls, { kind: "text", text: controls.value });
  controls.value = "";
}

on("input", CONTROLS, (controls, event) => {
  if (!(/** @type {InputEvent} */ (event).isComposing)) sendText(controls);
});
on("compositionend", CONTROLS, sendText);

/** @param {WheelEvent} event */
function wheel(event) {
  const controls = /** @type {HTMLElement} */ (event.currentTarget);
  const unit = [1, LINE_PIXELS, controls.clientHeight][event.deltaMode];
  event.preventDefault();
  point(controls, "wheel", event, { deltaX: event.deltaX * unit, deltaY: event.deltaY * unit });
}

// On the document, a listener that can cancel the wheel would slow all scrolling.
on("mouseover", CONTROLS, (controls) => controls.addEventListener("wheel", wheel, { passive: false }));
