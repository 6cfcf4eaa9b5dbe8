// What the tab around a document needs to know about it.

/** @param {{title?: string, download?: boolean}} report */
function reportToTab(report) {
  Reflect.get(globalThis, "pairhubReport")?.(JSON.stringify(report));
}

function followTitle() {
  // An element named "title" hides the document's own property.
  const read = () => String(Reflect.get(Document.prototype, "title", document)).slice(0, 1000);
  let reported = "";
  const check = () => {
    if (read() === reported) return;
    reported = read();
    reportToTab({ title: reported });
  };
  check();
  const head = Reflect.get(Document.prototype, "head", document);
  if (head) new MutationObserver(check).observe(head, { childList: true, characterData: true, subtree: true });
}

if (window === top) {
  if (document.readyState === "loading")
    addEventListener("DOMContentLoaded", followTitle, { capture: true, once: true });
  else followTitle();
}

// This hears of links that are in no document too, as scripts make them for a download.
/** @type {EventTarget | undefined} */ (Reflect.get(globalThis, "navigation"))?.addEventListener(
  "navigate",
  (event) => {
    if (typeof Reflect.get(event, "downloadRequest") === "string") reportToTab({ download: true });
  },
);

api.followTitle = followTitle;

api.drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

api.readLocal = async (/** @type {string} */ address, /** @type {number} */ limit) => {
  const blob = await fetch(address).then(
    (response) => response.blob(),
    () => null,
  );
  if (!blob || blob.size > limit) return "";
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.result ?? "");
    reader.readAsDataURL(blob);
  });
};
