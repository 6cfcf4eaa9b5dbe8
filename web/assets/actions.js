// What the person asks of the hub. A button or form names its action in
// data-action and its fixed values in data-fields.

import { byId, on, parse } from "./dom.js";
import { link, look } from "./session.js";

/** @typedef {{id: number, error?: string, hint?: string, notice?: string, html?: string, look?: string}} Result */

const TOAST_MS = 6000;
const COPIED_MS = 2000;

/** @type {Map<number, (result: Partial<Result>) => void>} */
const awaited = new Map();
let lastID = 0;
let toastTimer = 0;

/**
 * @param {string} text
 * @param {boolean} bad
 */
export function toast(text, bad) {
  const element = byId("toast");
  element.hidePopover(); // Showing it anew puts it above any dialog.
  element.showPopover();
  element.textContent = text;
  element.classList.toggle("bad", bad);
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => element.hidePopover(), TOAST_MS);
}

/** @param {Partial<Result>} result */
const explain = ({ error, hint }) => `${error?.replace(/\.$/, "")}. ${hint ?? ""}`;

/**
 * @param {string} action
 * @param {URLSearchParams} fields
 * @returns {Promise<Partial<Result>>}
 */
function request(action, fields) {
  return new Promise((resolve) => {
    if (link.send({ type: "act", id: ++lastID, action, fields: fields.toString() })) awaited.set(lastID, resolve);
    else resolve({ error: "The hub is not connected", hint: "Nothing was done." });
  });
}

link.on("result", (/** @type {Result} */ result) => {
  if (!result.id) toast(explain(result), true);
  awaited.get(result.id)?.(result);
  awaited.delete(result.id);
});

link.on("state", ({ state }) => {
  if (state === "live") return;
  for (const resolve of awaited.values())
    resolve({ error: "The hub went away", hint: "It may or may not have acted." });
  awaited.clear();
});

/**
 * @param {HTMLElement} button
 * @param {string} subject
 * @returns {Promise<boolean>}
 */
function confirmed(button, subject) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  byId("confirm-title").textContent = button.dataset.confirm ?? "";
  byId("confirm-text").textContent = `${button.dataset.consequence} ${subject}`;
  byId("confirm-yes").textContent = button.textContent;
  byId("confirm-yes").classList.toggle("danger", button.classList.contains("danger"));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/**
 * @param {HTMLElement} button
 * @param {HTMLFormElement} [form]
 */
async function perform(button, form) {
  if (button.ariaBusy) return;
  const action = button.dataset.action ?? form?.dataset.action ?? "";
  const fields = new URLSearchParams(`${form?.dataset.fields ?? ""}&${button.dataset.fields ?? ""}`);
  for (const [name, value] of new FormData(form)) fields.append(name, String(value));
  if (action === "give") {
    const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
    if (!/^https?:/.test(tab?.url ?? "")) return toast("Only a web page can be given. Switch to its tab first.", true);
    fields.set("url", tab.url ?? "");
  }
  if (button.dataset.confirm && !(await confirmed(button, fields.get("url") ?? ""))) return;

  clearProblems(button.closest("dialog") ?? form ?? button);
  button.ariaBusy = "true";
  const result = await request(action, fields);
  button.ariaBusy = null;
  const problem = form?.querySelector(".problem") ?? document.querySelector(`.problem[data-for="${form?.id}"]`);
  if (result.error) {
    if (problem?.isConnected) problem.textContent = explain(result);
    else toast(explain(result), true);
    return;
  }
  if (form?.hasAttribute("data-reset")) form.reset();
  if (result.notice) toast(result.notice, false);
  if (result.look) look(result.look);
  if (result.html) {
    byId("invitation").replaceChildren(parse(result.html));
    byId("invitation").querySelector("button")?.focus({ preventScroll: true });
  }
}

on("submit", "form[data-action]", (form, event) => {
  event.preventDefault();
  perform(event.submitter ?? form.querySelector("button"), form);
});

on("click", "button", (button, event) => {
  // After a first click, another request may have moved under the pointer.
  if (event.detail > 1 && button.closest(".need")) event.preventDefault();
  if (button.dataset.action && !button.form) perform(button);
  if (button.dataset.look) look(button.dataset.look);
  if (button.hasAttribute("data-close")) button.closest("dialog").close();
  if (button.dataset.open) {
    forgetInvitation();
    /** @type {HTMLDialogElement} */ (byId(button.dataset.open)).showModal();
  }
});

/** @param {ParentNode} root */
function clearProblems(root) {
  for (const problem of root.querySelectorAll(".problem")) problem.textContent = "";
}

function forgetInvitation() {
  clearProblems(byId("pair"));
  byId("invitation").replaceChildren();
  look({ invited: "" });
}

on("close", "#pair", forgetInvitation);

on("click", "[data-copy]", async (button) => {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.toggleAttribute("data-copied", true);
    setTimeout(() => button.toggleAttribute("data-copied", false), COPIED_MS);
  } catch {
    getSelection()?.selectAllChildren(text);
    toast("The browser refused to copy. The text is selected: copy it with the keyboard.", true);
  }
});
