// Scrolls, and measures what moved.

/** @typedef {"x" | "y"} Axis */

/** @param {Element} element @param {Axis} axis */
function roomToScroll(element, axis) {
  const dom = unclobbered(element);
  return axis === "y" ? dom.scrollHeight - dom.clientHeight : dom.scrollWidth - dom.clientWidth;
}

/** Whether a person could scroll the element. @param {Element} element @param {Axis} axis */
function scrolls(element, axis) {
  if (roomToScroll(element, axis) < 1) return false;
  const overflow = (/** @type {Element} */ of) => getComputedStyle(of).getPropertyValue(`overflow-${axis}`);
  const root = document.documentElement;
  // The viewport takes the root's overflow, or else the body's.
  const viewports = overflow(root) === "visible" ? (document.body ?? root) : root;
  if (element === document.scrollingElement) return !/hidden|clip/.test(overflow(viewports));
  return element !== viewports && /auto|scroll/.test(overflow(element));
}

/** @param {Element} element @param {Axis} axis */
function scrollerAround(element, axis) {
  return lineageOf(element).find((at) => scrolls(at, axis));
}

/** The largest pane that scrolls, and of those the ones that nothing covers. @param {Scope} scope @param {Axis} axis */
function scrollerInside(scope, axis) {
  const panes = queryDeep(scope, "*").filter((element) => scrolls(element, axis) && isVisible(element));
  const open = panes.filter((pane) => openPointOn(pane, [0.5]));
  const area = (/** @type {Element} */ pane) => unclobbered(pane).clientWidth * unclobbered(pane).clientHeight;
  return (open.length ? open : panes).sort((a, b) => area(b) - area(a)).at(0);
}

/** @param {Element | null} element @param {Axis} axis */
function scrollerFor(element, axis) {
  const page = document.scrollingElement;
  if (element && scrolls(element, axis)) return element;
  if (element) return scrollerInside(element, axis) ?? scrollerAround(element, axis);
  return page && scrolls(page, axis) ? page : scrollerInside(document, axis);
}

const FARTHEST_WHEEL = 10_000_000;

/**
 * Offers the wheel to a pane that moves its content by script, as editors, grids and maps do.
 * @param {Element | null} pane @param {Axis} axis @param {number} sign @param {number} amount
 */
function takesWheel(pane, axis, sign, amount) {
  const point = pane ? centreOf(pane) : { x: innerWidth / 2, y: innerHeight / 2 };
  const hit = elementAt(point);
  const target = !pane || isWithin(hit, pane) ? hit : pane;
  const { width, height } = pane
    ? unclobbered(pane).getBoundingClientRect()
    : { width: innerWidth, height: innerHeight };
  const delta = sign * (amount || (axis === "y" ? height : width));
  const wheel = new WheelEvent("wheel", {
    [axis === "y" ? "deltaY" : "deltaX"]: delta,
    // Older code reads this measure, which runs the other way.
    [axis === "y" ? "wheelDeltaY" : "wheelDeltaX"]: -delta,
    clientX: point.x,
    clientY: point.y,
    bubbles: true,
    cancelable: true,
    composed: true,
  });
  return !!target && !unclobbered(target).dispatchEvent(wheel);
}

/** With no amount it goes one screen. @param {string} selector @param {string} direction @param {number} amount */
api.scrollBy = async (selector, direction, amount) => {
  const element = selector ? findOne(selector) : null;
  if (element && isFrameElement(element)) return { frameRef: refOf(element) };
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  const scroller = scrollerFor(element, axis);
  const sign = ["up", "left", "top"].includes(direction) ? -1 : 1;
  const isToEnd = direction === "top" || direction === "bottom";
  const isNative = scroller && (!element || isWithin(scroller, element));
  if (!isNative && takesWheel(element, axis, sign, isToEnd ? FARTHEST_WHEEL : amount)) {
    await nextFrame();
    return { wheeled: true };
  }
  if (!scroller) return {};
  const dom = unclobbered(scroller);
  const position = () => (axis === "y" ? dom.scrollTop : dom.scrollLeft);
  const screen = axis === "y" ? dom.clientHeight : dom.clientWidth;
  const distance = isToEnd ? dom.scrollHeight : amount || screen;
  const before = position();
  dom.scrollBy({ [axis === "y" ? "top" : "left"]: sign * distance, behavior: "instant" });
  const moved = Math.round(Math.abs(position() - before));
  if (moved) await nextFrame(); // The page hears of scrolling when it next draws.
  return {
    moved,
    position: Math.round(Math.abs(position())),
    room: roomToScroll(scroller, axis),
    paneRef: scroller === document.scrollingElement ? 0 : refOf(scroller),
  };
};

api.scrollTo = async (/** @type {string} */ selector) => {
  const element = findOne(selector);
  if (!isVisible(element)) throw notReady(element, "is not visible");
  bringIntoView(element, "center");
  await nextFrame();
  if (boxesInView(element).length === 0) throw obstructed(element, null);
  return { target: asTarget(element) };
};
