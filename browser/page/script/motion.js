// Tells whether an element is moving. Measuring costs two frames, so it is done only on a sign of movement.

const MOVING_PROPERTY =
  /^(transform|translate|rotate|scale|left|right|top|bottom|inset|margin|padding|offset)|(width|height)$/i;
const RESTYLED_LATELY_MS = 250;

/** Scripts move things by rewriting their style attribute. @type {WeakMap<Node, number>} */
const restyledAt = new WeakMap();
new MutationObserver((changes) => {
  const now = performance.now();
  for (const change of changes) restyledAt.set(change.target, now);
}).observe(document, { subtree: true, attributeFilter: ["style"] });

/** @param {Element} element */
function showsSignOfMoving(element) {
  const lately = performance.now() - RESTYLED_LATELY_MS;
  return lineageOf(element).some((at) => {
    const dom = /** @type {HTMLElement} */ (unclobbered(at));
    const wasRestyled = (restyledAt.get(at) ?? Number.NEGATIVE_INFINITY) > lately;
    return (
      (wasRestyled && [...dom.style].some((name) => MOVING_PROPERTY.test(name))) ||
      dom.getAnimations().some(movesThings)
    );
  });
}

/** @param {Animation} animation */
function movesThings({ playState, effect }) {
  if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  return effect
    .getKeyframes()
    .some(({ offset, ...frame }) => Object.keys(frame).some((name) => MOVING_PROPERTY.test(name)));
}

/** @param {Element} element @returns {Point} */
function centreOf(element) {
  const { x, y, width, height } = unclobbered(element).getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** @param {Point} a @param {Point} b */
function areApart(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y) > 0.1;
}

/** Something that only pulses or spins keeps its centre, and can be hit. @param {Element} element */
async function requireStill(element) {
  if (!showsSignOfMoving(element)) return;
  const before = centreOf(element);
  await nextFrame();
  await nextFrame();
  if (areApart(before, centreOf(element))) throw notReady(element, "is still moving");
}
