// Live pictures. Only those on screen, in a visible page, are sent frames.

import { link } from "./session.js";

const HEADER_BYTES = 12;

/** @typedef {{width: number, height: number, jpeg: Blob}} Frame */

/** @type {Map<HTMLCanvasElement, boolean>} whether each canvas is on screen */
const canvases = new Map();
/** @type {Map<number, Frame>} the newest frame of each watched source */
const newest = new Map();
let watched = "";
/** Frames are drawn in the order in which they came. @type {Map<number, Promise<void>>} */
const drawing = new Map();

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const canvas = /** @type {HTMLCanvasElement} */ (target);
    if (!canvases.has(canvas)) continue;
    canvases.set(canvas, isIntersecting);
    if (isIntersecting) drawInTurn(sourceOf(canvas));
  }
  watch();
});

/** @param {HTMLCanvasElement} canvas */
const sourceOf = (canvas) => Number(canvas.dataset.source);

const onScreen = () => [...canvases].filter(([, seen]) => seen && !document.hidden).map(([canvas]) => canvas);

/** Follows the canvases that the page has now. */
export function findPictures() {
  for (const canvas of canvases.keys()) {
    if (canvas.isConnected) continue;
    observer.unobserve(canvas);
    canvases.delete(canvas);
  }
  for (const canvas of document.querySelectorAll("canvas")) {
    if (canvases.has(canvas)) continue;
    canvases.set(canvas, false);
    observer.observe(canvas);
  }
  watch();
}

function watch() {
  const sources = [...new Set(onScreen().map(sourceOf))].sort();
  if (sources.join() === watched) return;
  watched = sources.join();
  link.send({ type: "watch", sources });
  for (const source of newest.keys()) {
    if (sources.includes(source)) continue;
    newest.delete(source);
    drawing.delete(source);
  }
}

/** @param {number} source */
function drawInTurn(source) {
  const turn = Promise.resolve(drawing.get(source)).then(() => draw(source));
  drawing.set(source, turn);
  return turn;
}

/** @param {number} source */
async function draw(source) {
  const frame = newest.get(source);
  const bitmap = frame && (await createImageBitmap(frame.jpeg).catch(() => undefined));
  if (!frame || !bitmap) return;
  for (const canvas of onScreen().filter((each) => sourceOf(each) === source)) {
    // A canvas of the size that it is shown at costs less, and is sharper, than one that CSS shrinks.
    const width = Math.min(bitmap.width, Math.round(canvas.clientWidth * devicePixelRatio));
    const height = Math.round((width * bitmap.height) / bitmap.width);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    context.imageSmoothingQuality = "medium";
    context.drawImage(bitmap, 0, 0, width, height);
    canvas.toggleAttribute("data-drawn", true);
    const marks = canvas.nextElementSibling;
    const viewBox = `0 0 ${frame.width} ${frame.height}`;
    if (marks?.getAttribute("viewBox") !== viewBox) marks?.setAttribute("viewBox", viewBox);
  }
  bitmap.close();
}

link.on("frame", async (/** @type {ArrayBuffer} */ data) => {
  const header = new DataView(data);
  const source = header.getInt32(0);
  const jpeg = new Blob([new Uint8Array(data, HEADER_BYTES)], { type: "image/jpeg" });
  newest.set(source, { width: header.getInt32(4), height: header.getInt32(8), jpeg });
  await drawInTurn(source);
  link.send({ type: "shown", source });
});

link.on("open", () => {
  watched = "";
  watch();
});
document.addEventListener("visibilitychange", watch);
addEventListener("resize", () => {
  for (const source of newest.keys()) drawInTurn(source);
});
