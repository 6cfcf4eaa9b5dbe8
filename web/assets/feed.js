// The activity feed: a bounded window on the log, which holds still while it is being read.

import { toast } from "./actions.js";
import { showTimes } from "./clock.js";
import { byId, on, parse } from "./dom.js";
import { link, look } from "./session.js";

const LIVE_ROWS = 100;
const MOST_ROWS = 300;
const LEAST_ROW_PIXELS = 32;
const READ_AHEAD_PIXELS = 600;
const TYPING_PAUSE_MS = 150;

/** Numbers the feeds asked for, so that rows of an earlier filter are dropped. */
let feedID = 0;
/** Whether the next full page replaces the rows even if they are being read. */
let wanted = true;
/** What came while the rows held still: a count, or Infinity where it is not known. */
let missed = 0;
let moreOlder = false;
/** The seq below which older rows have been asked for. */
let askedBelow = 0;
let typing = 0;

function filter() {
  const form = document.getElementById("filter");
  return new URLSearchParams(form instanceof HTMLFormElement ? /** @type {any} */ (new FormData(form)) : "");
}

function ask() {
  askedBelow = 0;
  link.send({ type: "feed", id: ++feedID, fields: filter().toString() });
}

function showNewest() {
  wanted = true;
  ask();
}

const isBeingRead = () => byId("feed").scrollTop > 4 || byId("rows").querySelector("[open], :focus-visible") !== null;
const oldestSeq = () => Number(byId("rows").lastElementChild?.getAttribute("data-seq"));

/** @param {{id: number, place: string, html: string, count: number, more: boolean}} rows */
function receive({ id, place, html, count, more }) {
  if (id !== feedID) return;
  const list = byId("rows");
  if (place !== "older" && !wanted && (missed > 0 || isBeingRead())) {
    missed += place === "all" ? Number.POSITIVE_INFINITY : count;
    return describe();
  }
  const fresh = parse(html);
  showTimes(fresh);
  if (place === "all") {
    list.replaceChildren(fresh);
    if (wanted) byId("feed").scrollTop = 0;
    [wanted, missed, moreOlder, askedBelow] = [false, 0, more, 0];
  } else if (place === "newer") {
    list.prepend(fresh);
    while (list.childElementCount > LIVE_ROWS) {
      list.lastElementChild?.remove();
      moreOlder = true;
    }
  } else if (askedBelow === oldestSeq()) {
    list.append(fresh);
    moreOlder = more;
    dropNewest(list);
  }
  describe();
  if (place === "all" && innerHeight > count * LEAST_ROW_PIXELS) fetchOlder();
}

/**
 * Makes room for older rows, and keeps those on screen where they are.
 * @param {HTMLElement} list
 */
function dropNewest(list) {
  const feed = byId("feed");
  const fromEnd = feed.scrollHeight - feed.scrollTop;
  while (list.childElementCount > MOST_ROWS) {
    list.firstElementChild?.remove();
    missed++;
  }
  feed.scrollTop = feed.scrollHeight - fromEnd;
}

function describe() {
  const newest = byId("newest");
  newest.hidden = missed === 0;
  newest.textContent = Number.isFinite(missed) ? `Show ${missed} newer` : "Show the newest";
  let end = moreOlder ? "Loading older events…" : "That is the start of the log.";
  if (byId("rows").childElementCount === 0) {
    const filtered = [...filter().values()].some(Boolean);
    end = filtered ? "Nothing matches." : "What agents do appears here, as it happens.";
  }
  byId("feed-end").textContent = end;
}

function catchUp() {
  if (missed > 0 && !wanted && !isBeingRead()) showNewest();
}

function fetchOlder() {
  const feed = byId("feed");
  const nearEnd = feed.scrollHeight - feed.scrollTop < feed.clientHeight + READ_AHEAD_PIXELS;
  if (nearEnd && feed.clientHeight > 0 && moreOlder && askedBelow !== oldestSeq()) {
    askedBelow = oldestSeq();
    link.send({ type: "older", before: askedBelow });
  }
}

on("scroll", "#feed", catchUp);
on("scroll", "#feed", fetchOlder);
on("toggle", "#rows", catchUp);
on("focusout", "#rows", () => setTimeout(catchUp));
on("click", "#newest", showNewest);
on("submit", "#filter", (_, event) => event.preventDefault());
on("input", "#filter", (_, { target }) => {
  look({ agent: filter().get("agent") ?? "", tab: filter().get("tab") ?? "" });
  clearTimeout(typing);
  typing = window.setTimeout(showNewest, target instanceof HTMLSelectElement ? 0 : TYPING_PAUSE_MS);
});

on("click", "[data-export]", async () => {
  try {
    const hub = await link.credentials();
    const response = await fetch(`${hub?.url}/ui/export?${filter()}`, {
      headers: { Authorization: `Bearer ${hub?.token}` },
    });
    if (!response.ok) throw new Error((await response.json()).error);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: "pairhub-events.jsonl" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(`The export failed: ${error instanceof Error ? error.message : error}`, true);
  }
});

link.on("rows", receive);

// The feed is asked for once the page has a place for it, on every new socket.
let greeted = false;
link.on("open", () => {
  greeted = false;
});

export function startFeed() {
  if (!greeted) ask();
  greeted = true;
}
