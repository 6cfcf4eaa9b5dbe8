// A ref is a number that belongs to one element for life. Go owns the tab's counter and lends it to each call.

/** @type {WeakMap<Element, number>} */
const refByElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementByRef = new Map();
let lastRef = 0;
let lastRefHere = 0;
let sweepAtSize = 50_000;

/**
 * Takes the tab's counter, and forgets refs whose reply never reached Go: their numbers may be another element's by now.
 * @param {number} lastInTab @param {number} lastKnownHere
 */
function resumeRefs(lastInTab, lastKnownHere) {
  if (lastRefHere > lastKnownHere || elementByRef.size > sweepAtSize) {
    for (const [ref, weak] of elementByRef) {
      const element = weak.deref();
      if (element && ref <= lastKnownHere) continue;
      elementByRef.delete(ref);
      if (element) refByElement.delete(element);
    }
    lastRefHere = lastKnownHere;
    sweepAtSize = Math.max(sweepAtSize, 2 * elementByRef.size);
  }
  lastRef = lastInTab;
}

/** @param {Element} element @returns {number} */
function refOf(element) {
  let ref = refByElement.get(element);
  if (ref === undefined) {
    ref = lastRefHere = ++lastRef;
    refByElement.set(element, ref);
    elementByRef.set(ref, new WeakRef(element));
  }
  return ref;
}

/** The element with that ref, if it is still in this document. @param {number} ref */
function liveElement(ref) {
  const element = elementByRef.get(ref)?.deref();
  return element?.isConnected && element.ownerDocument === document ? element : null;
}

/** @param {number} ref @returns {Element} */
function elementOf(ref) {
  const element = liveElement(ref);
  if (element) return element;
  throw new Failure(
    "stale_ref",
    `Ref @e${ref} is stale: its element no longer exists`,
    "Run 'snapshot' to get fresh refs.",
  );
}
