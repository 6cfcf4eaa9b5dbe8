// Watches the input that Go sends, to learn where it lands and to stop it where it would land wrongly.

const WATCHED_EVENTS = `pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu
  beforeinput input copy cut paste dragstart dragover drop`;

/** @type {{see: (event: Event) => void, end: () => void} | null} */
let watcher = null;
/** @type {Promise<unknown>} */
let watchReport = Promise.resolve(null);

// Listeners that are added before the page's scripts run hear each event first.
listenToInput();

function listenToInput() {
  for (const type of WATCHED_EVENTS.split(/\s+/)) addEventListener(type, showToWatcher, true);
}

/** @param {Event} event */
function showToWatcher(event) {
  if (event.isTrusted) watcher?.see(event);
}

/**
 * Shows real input to see until the watch ends, and then gives Go what report returns.
 * @param {(event: Event) => void} see @param {() => unknown} report
 */
function watchInput(see, report) {
  endWatch();
  listenToInput(); // document.open() removes listeners.
  watchReport = new Promise((resolve) => {
    watcher = { see, end: () => resolve(report()) };
  });
}

function endWatch() {
  const ending = watcher;
  watcher = null;
  ending?.end();
  return watchReport;
}

/** Ends the watch once the page has handled the present event, and so before a navigation that it starts. */
function endWatchSoon() {
  const present = watcher;
  nextTask().then(() => watcher === present && endWatch());
}

/** @param {number} ms */
function endWatchAfter(ms) {
  const present = watcher;
  setTimeout(() => watcher === present && endWatch(), ms);
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** The innermost element that an event went to. @param {Event} event */
function targetOf(event) {
  return event.composedPath().find((target) => target instanceof Element) ?? null;
}

/** A document that may not run scripts calls no listener and no timer, not even ours. */
function runsCallbacks() {
  let ran = false;
  const probe = new EventTarget();
  probe.addEventListener("probe", () => {
    ran = true;
  });
  probe.dispatchEvent(new Event("probe"));
  return ran;
}

/** @returns {Promise<void>} */
async function nextTask() {
  if (runsCallbacks()) await scheduler.postTask(() => {}, { priority: "user-blocking" });
}

/** @returns {Promise<void>} */
async function nextFrame() {
  if (!runsCallbacks()) return;
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 250); // A frame that is out of sight draws nothing.
  });
}

api.nextFrame = nextFrame;
