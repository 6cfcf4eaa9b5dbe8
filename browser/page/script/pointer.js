// Finds the point at which the mouse reaches an element, and checks that it did.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/**
 * @typedef {object} Intent
 * @property {number} presses how many presses follow; none for a hover
 * @property {boolean} holds the button stays down, for a drag
 * @property {boolean} awaitsPaint the browser routes input between processes by what it last drew
 * @property {boolean} scrolled aiming has scrolled a frame further in
 */

// Where to try inside a box, as fractions of it: the centre first.
const SPOTS = [0.5, 0.2, 0.8, 0.04, 0.96];

/** @param {Point} point */
function elementAt({ x, y }) {
  let element = document.elementFromPoint(x, y);
  while (element?.shadowRoot) {
    const inner = element.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element;
}

/** What a person would click to use an element: itself, the control around it, or a label. @param {Element} element */
function surfacesOf(element) {
  const surfaces = [element];
  const button = closestMatch(element, "button,a[href],[role=button],[role=link],label");
  if (button && button !== element) surfaces.push(button);
  if (element instanceof HTMLInputElement) {
    surfaces.push(...(element.labels ?? []));
    const next = element.nextElementSibling;
    if (element.matches(TOGGLES) && next instanceof HTMLLabelElement && !next.control) surfaces.push(next);
  }
  return surfaces;
}

/** @param {Element | null} hit @param {Element} surface */
function reaches(hit, surface) {
  // Text in a slot is hit as its host.
  const showsHostsText = surface.getRootNode() === hit?.shadowRoot && !!unclobbered(surface).querySelector("slot");
  return showsHostsText || isWithin(hit, surface);
}

/**
 * A link inside a label, or a button inside an option, does something else.
 * @param {Element | null} hit @param {Element} surface
 */
function isOtherControl(hit, surface) {
  const control = closestMatch(hit, "a[href],button,[role=button]");
  return (
    !!control &&
    control !== surface &&
    isWithin(control, surface) &&
    unclobbered(surface).matches(`${CONTROLS},${TOGGLES},[role=combobox]`)
  );
}

/** An area of an image map has no box of its own: its image draws it. @param {Element} element */
function drawerOf(element) {
  const map = element instanceof HTMLAreaElement && element.closest("map");
  return (map && document.querySelector(`img[usemap="#${CSS.escape(map.name)}"]`)) || element;
}

/** @param {HTMLAreaElement} area */
function boundsOfArea(area) {
  const image = drawerOf(area).getBoundingClientRect();
  let corners = area.coords
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  if (corners.length < 3) return image;
  const [x, y, radius] = corners;
  if (corners.length === 3) corners = [x - radius, y - radius, x + radius, y + radius];
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}

/** The boxes of an element's lines, cut to the viewport. @param {Element} element @returns {Box[]} */
function boxesInView(element) {
  let rects = [...unclobbered(element).getClientRects()].filter((rect) => rect.width && rect.height);
  if (element instanceof HTMLAreaElement) {
    rects = [boundsOfArea(element)];
  } else if (rects.length === 0) {
    const contents = document.createRange();
    contents.selectNodeContents(element);
    rects = [...contents.getClientRects()];
  }
  return rects.slice(0, 20).flatMap((rect) => {
    const [x, y] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - x, Math.min(rect.bottom, innerHeight) - y];
    return width >= 1 && height >= 1 ? [{ x, y, width, height }] : [];
  });
}

/** @param {Element} surface @param {number[]} spots @returns {Point | undefined} */
function openPointOn(surface, spots) {
  let onOtherControl;
  for (const box of boxesInView(surface)) {
    for (const down of spots) {
      for (const across of spots) {
        const point = { x: box.x + box.width * across, y: box.y + box.height * down };
        const hit = elementAt(point);
        if (!reaches(hit, surface)) continue;
        if (!isOtherControl(hit, surface)) return point;
        onOtherControl ??= point;
      }
    }
  }
  return spots.length > 1 ? onOtherControl : undefined;
}

/** @param {Element} element @param {ScrollLogicalPosition} block */
function bringIntoView(element, block) {
  unclobbered(drawerOf(element)).scrollIntoView({
    block,
    inline: block === "center" ? block : "nearest",
    behavior: "instant",
  });
}

/**
 * Scrolls only if it must, and then tries each edge, because a sticky bar can cover any one.
 * @param {Element[]} surfaces
 */
function reachOneOf(surfaces) {
  for (const block of /** @type {const} */ ([null, "center", "end", "start"])) {
    for (const surface of surfaces) {
      if (block) bringIntoView(surface, block);
      const point = openPointOn(surface, block ? SPOTS : [0.5]);
      if (point) return { surface, point, scrolled: !!block };
    }
  }
  bringIntoView(surfaces[0], "center");
  const [box] = boxesInView(surfaces[0]);
  throw obstructed(surfaces[0], box && elementAt({ x: box.x + box.width / 2, y: box.y + box.height / 2 }));
}

/** @param {Element} element @param {Element | null | undefined} cover */
function obstructed(element, cover) {
  if (!cover) return notReady(element, "is outside the viewport and cannot be scrolled into it");
  const modal = document.querySelector(":modal");
  const blocker = modal && !isWithin(element, modal) ? modal : cover;
  if (isWithin(element, blocker)) return notReady(element, "takes no mouse input, or is cut off by what holds it");
  const named = closestMatch(blocker, "dialog,[role=dialog],[role=alertdialog]");
  const culprit = named && !isWithin(element, named) ? named : blocker;
  const { id, classList } = unclobbered(culprit);
  const handle = id ? ` #${id}` : classList[0] ? ` .${classList[0]}` : "";
  return new Failure(
    "covered",
    `Element @e${refOf(element)} is covered by @e${refOf(culprit)}`,
    "Close or dismiss what is in the way, then try again.",
    describe(culprit) + clipped(handle, 60),
  );
}

/**
 * Stops a press that misses, with all that follows from it, and reports "landed", "stopped", "unseen" or,
 * for an element that moved from under the held button, "slipped" or "dodged".
 * @param {Element[]} surfaces @param {Intent} intent
 */
function watchPresses(surfaces, intent) {
  let verdict = runsCallbacks() || surfaces.length === 0 ? "unseen" : "landed";
  let releases = 0;
  const isOnTarget = (/** @type {Event} */ event) => surfaces.some((surface) => reaches(targetOf(event), surface));
  const lies = (/** @type {Element} */ surface, /** @type {PointerEvent} */ { clientX: x, clientY: y }) =>
    boxesInView(surface).some((box) => x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height);
  watchInput(
    (event) => {
      // The middle button pastes what anyone last selected on this machine.
      if (event.type === "paste") swallow(event);
      if (!(event instanceof MouseEvent)) return;
      if (event.type === "pointerdown" && verdict === "unseen") verdict = isOnTarget(event) ? "landed" : "stopped";
      if (event instanceof PointerEvent && event.type === "pointerup") {
        const shown = surfaces.filter((surface) => surface.isConnected && isVisible(surface));
        const hasMoved = !isOnTarget(event) && shown.length > 0 && !shown.some((surface) => lies(surface, event));
        if (verdict === "landed" && releases === 0 && !intent.holds && hasMoved) {
          // A plain control acts on the click alone, so pressing it again does nothing twice.
          const isPlain = surfaces.some((surface) =>
            unclobbered(surface).matches(`:is(${CONTROLS}):not([aria-haspopup],[aria-expanded])`),
          );
          verdict = isPlain ? "slipped" : "dodged";
        }
        if (++releases === intent.presses) endWatchSoon();
      }
      if (event.type === "click" && verdict === "landed" && intent.presses === 1) endWatchAfterListeners(event);
      if (verdict === "stopped" || (verdict !== "landed" && event.type.endsWith("click"))) swallow(event);
    },
    () => verdict,
  );
  pressVerdict = () => verdict;
}

/**
 * Chromium draws a frame between a click and the next task. Where the page's listeners are all that a click
 * sets off, the watch need not wait for that: it ends in a listener that is added behind theirs.
 * @param {Event} click
 */
function endWatchAfterListeners(click) {
  const target = targetOf(click);
  if (!target || submitsOnClick(target) || closestMatch(target, "a,area,label,input")) return;
  addEventListener("click", (event) => event === click && endWatch(), { once: true });
}

let pressVerdict = () => "unseen";
api.pressVerdict = () => pressVerdict();

/** Gets an element ready for the mouse. @param {string} selector @param {Intent} intent */
api.aim = async (selector, intent) => {
  const element = findOne(selector);
  if (intent.presses && isSwitchedOff(element)) throw notReady(element, "is disabled");
  const list = element instanceof HTMLOptionElement && element.closest("select");
  if (list && intent.presses && !intent.holds) return { ref: refOf(element), isOption: true };
  const isShown = isVisible(drawerOf(element));
  const surfaces = surfacesOf(element).filter((surface) =>
    surface === element
      ? isShown
      : (isShown || !isWithin(element, surface) || element instanceof HTMLInputElement) && isVisible(surface),
  );
  if (surfaces.length === 0) throw notReady(element, "is not visible");
  await requireStill(surfaces[0]);
  if (!element.isConnected) throw notReady(element, "was replaced");
  let { surface, point, scrolled } = reachOneOf(surfaces);
  if (scrolled && intent.awaitsPaint && window === top) {
    await nextFrame();
    await nextFrame();
    ({ surface, point } = reachOneOf(surfaces));
  }
  const hit = elementAt(point) ?? surface;
  if (intent.presses) {
    if (isSwitchedOff(hit)) throw notReady(hit, "is disabled");
    watchPresses(surfaces, intent);
  }
  return { ref: refOf(element), scrolled, ...spotOn(hit, point), target: asTarget(element, surface) };
};

/**
 * What lies at a point. For a frame, inner is the same point in the frame's viewport.
 * @param {Element} hit @param {Point} point
 */
function spotOn(hit, point) {
  if (!isFrameElement(hit)) return { point, submits: submitsOnClick(hit) };
  const { x, y, scaleX, scaleY } = viewportOf(hit);
  return { point, frameRef: refOf(hit), inner: { x: (point.x - x) / scaleX, y: (point.y - y) / scaleY } };
}

api.spotAt = (/** @type {Point} */ point) => {
  const hit = elementAt(point);
  if (hit) return { ...spotOn(hit, point), target: asTarget(closestMatch(hit, CONTROLS) ?? hit) };
  throw new Failure(
    "usage",
    `That point is outside the ${innerWidth}x${innerHeight} viewport`,
    "Scroll first, or click by ref.",
  );
};

/** Scrolls only if the element is out of sight. @param {Element} element */
function revealElement(element) {
  const centre = centreOf(element);
  if (isWithin(elementAt(centre), element)) return;
  bringIntoView(element, "nearest");
}

/** Where a frame's viewport lies in this one. @param {Element} owner */
function viewportOf(owner) {
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (owner);
  const [scaleX, scaleY] = [box.width / offsetWidth || 1, box.height / offsetHeight || 1];
  const x = box.x + (owner.clientLeft + Number.parseFloat(style.paddingLeft)) * scaleX;
  const y = box.y + (owner.clientTop + Number.parseFloat(style.paddingTop)) * scaleY;
  return { x, y, scaleX, scaleY };
}

api.viewportOf = (/** @type {number} */ ref) => viewportOf(elementOf(ref));

/**
 * Clears the way to a point inside a frame, and stops any press that lands in this document.
 * @param {number} ref @param {Point} inner @param {Intent} intent
 */
api.aimThrough = async (ref, inner, intent) => {
  const owner = elementOf(ref);
  if (!isVisible(owner)) throw notReady(owner, "is a frame that is not visible");
  await requireStill(owner);
  const hitThere = () => {
    const { x, y, scaleX, scaleY } = viewportOf(owner);
    return elementAt({ x: x + inner.x * scaleX, y: y + inner.y * scaleY });
  };
  const mustScroll = hitThere() !== owner;
  if (mustScroll) {
    bringIntoView(owner, "center");
    if (hitThere() !== owner) {
      const { y, scaleY } = viewportOf(owner);
      scrollerAround(owner, "y")?.scrollBy({ top: y + inner.y * scaleY - innerHeight / 2, behavior: "instant" });
    }
  }
  // The frame's own scrolling reaches this document late, and input goes by what was last drawn.
  if (intent.awaitsPaint && (mustScroll || intent.scrolled)) {
    await nextFrame();
    await nextFrame();
  }
  if (hitThere() !== owner) throw obstructed(owner, hitThere());
  if (intent.presses) watchPresses([], intent);
  return { ...viewportOf(owner), scrolled: mustScroll };
};

/** For a click by position, which cannot miss. */
api.watchPoint = (/** @type {number} */ presses) => {
  watchPresses([document.documentElement], { presses, holds: false, awaitsPaint: false, scrolled: false });
};
