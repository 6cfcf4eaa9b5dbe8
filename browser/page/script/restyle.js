// Changes to how a page looks: style, cleanup, and the marks on a picture.

/** @typedef {{selector: string, property: string, from: string, to: string, undo: () => void}} StyleChange */

/** @type {StyleChange[]} */
const styleChanges = [];

/** What puts the page back after a picture. @type {(() => void)[]} */
const afterPicture = [];

/**
 * Sets an inline style that outweighs the page's own rules.
 * @param {Element} element
 * @param {string} property
 * @param {string} value
 * @returns {() => void} undoes it
 */
function forceStyle(element, property, value) {
  const { style } = /** @type {HTMLElement} */ (unclobbered(element));
  const [before, priority] = [style.getPropertyValue(property), style.getPropertyPriority(property)];
  style.setProperty(property, value, "important");
  return () => style.setProperty(property, before, priority);
}

/**
 * @param {string} selector
 * @param {string} name
 * @param {string} value
 */
function changeStyle(selector, name, value) {
  const element = findOne(selector);
  const property = propertyNamed(name);
  const to = value.replace(/\s*(!important)?\s*;?\s*$/i, "");
  if (!CSS.supports(property, to)) {
    throw new Failure("usage", `That is not a value for ${property}`, "Check its spelling and its unit.");
  }
  const from = getComputedStyle(element).getPropertyValue(property);
  styleChanges.push({ selector, property, from, to, undo: forceStyle(element, property, to) });
  return `${selector} { ${property}: ${to} }`;
}

/** @param {number | null} index counting from 0; null for the last */
function undoStyle(index) {
  const [change] = styleChanges.splice(index ?? -1, 1);
  if (!change)
    throw new Failure("not_found", "There is no such style change to undo", "Run 'inspect --history' to list them.");
  change.undo();
  return `${change.property} on ${change.selector}`;
}

function styleHistory() {
  return styleChanges
    .map(
      ({ selector, property, from, to }, i) =>
        `[${i}] ${selector} { ${property}: ${to} } (was ${squeezed(from) || "unset"})`,
    )
    .join("\n");
}

// Words in a class or an id that give clutter away.
/** @type {Record<string, RegExp>} */
const CLUTTER_WORDS = {
  ads: / (ads?|adverts?|advertis(ement|ing)|adsbygoogle|adslot|sponsored|taboola|outbrain) /,
  cookies:
    / ((cookies?|consent|gdpr) (banner|bar|notice|popup|modal|dialog|consent|law|wall)|onetrust|cookiebot|didomi) /,
  social: / ((social|share|sharing) (buttons?|bar|icons?|links?|share|tools|widget)|addthis|sharethis) /,
  overlays: / (paywall|interstitial|(newsletter|subscribe|signup) (modal|popup|overlay)) /,
  clutter:
    / (newsletter|(chat|feedback) (widget|bubble|launcher)|app banner|back to top|related (posts|articles)|promo) /,
};

/**
 * @param {Element} element
 * @param {string[]} kinds
 * @returns {string | undefined} the kind of clutter that it is
 */
function clutterKindOf(element, kinds) {
  const dom = unclobbered(element);
  const names = `${dom.getAttribute("id") ?? ""} ${dom.getAttribute("class") ?? ""}`;
  const words = ` ${names
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase()} `;
  const named = kinds.find((kind) => CLUTTER_WORDS[kind]?.test(words));
  if (named) return named;
  const { position } = getComputedStyle(element);
  if (position !== "fixed" && position !== "sticky") return undefined;
  const text = /** @type {HTMLElement} */ (dom).innerText ?? "";
  if (kinds.includes("cookies") && text.length < 2000 && /\bcookies?\b/i.test(text)) return "cookies";
  const box = dom.getBoundingClientRect();
  const covers = position === "fixed" && box.width * box.height >= 0.8 * innerWidth * innerHeight;
  // An application is often one fixed box that holds all of the page's text.
  if (covers && text.length >= 0.9 * document.body.innerText.length) return undefined;
  return kinds.find((kind) => kind === (covers ? "overlays" : "sticky"));
}

/**
 * @param {string[]} kinds
 * @returns {Record<string, number>} how many elements of each kind were hidden
 */
function hideClutter(kinds) {
  const content = new Set(queryDeep(document, "body,main,[role=main]").flatMap(lineageOf));
  /** @type {Map<Element, string>} */
  const clutter = new Map();
  for (const element of document.body ? queryDeep(document.body, "*") : []) {
    const kind = !content.has(element) && clutterKindOf(element, kinds);
    if (kind && isVisible(element) && !lineageOf(element).some((at) => clutter.has(at))) clutter.set(element, kind);
  }
  /** @type {Record<string, number>} */
  const counts = {};
  for (const [element, kind] of clutter) {
    // A modal dialog that is only hidden keeps the page inert.
    if (element instanceof HTMLDialogElement) element.close();
    forceStyle(element, "display", "none");
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  if (counts.overlays || counts.cookies) {
    for (const root of [document.documentElement, document.body]) {
      if (getComputedStyle(root).overflowY === "hidden") forceStyle(root, "overflow-y", "visible");
    }
  }
  return counts;
}

/** @param {string} selector */
function hideForPicture(selector) {
  const matches = findAll(selector);
  for (const element of matches.length > 0 ? matches : [findOne(selector)]) {
    afterPicture.push(forceStyle(element, "display", "none"));
  }
}

/** @param {string} target a selector, or else text */
function centreOn(target) {
  /** @type {Element[]} */
  let matches = [];
  try {
    matches = findAll(target);
  } catch (error) {
    if (!(error instanceof Failure) || error.wire.code !== "usage") throw error;
  }
  const element =
    matches.find((match) => isVisible(match)) ?? findAll(`text=${target}`).find((match) => isVisible(match));
  if (!element)
    throw new Failure("not_found", `Nothing to scroll to: ${target}`, "Give a selector, or text that is on the page.");
  unclobbered(element).scrollIntoView({ block: "center", behavior: "instant" });
}

/**
 * Draws a labelled box on each element, above everything else and out of the page's reach.
 * @param {{ref: number, label: string, colour: string}[]} marks
 */
function drawMarks(marks) {
  const layer = document.createElement("div");
  const boxes = layer.attachShadow({ mode: "closed" });
  for (const { ref, label, colour } of marks) {
    if (!CSS.supports("color", colour)) {
      throw new Failure("usage", `The heatmap's colour for ${label} is not a colour`, "Use one such as red or #f80.");
    }
    const element = liveElement(ref);
    if (!element || !isVisible(element)) continue;
    const { x, y, width, height } = unclobbered(element).getBoundingClientRect();
    if (width === 0) continue;
    const box = boxes.appendChild(document.createElement("div"));
    box.style.cssText = `position:absolute; left:${x + scrollX}px; top:${y + scrollY}px; width:${width}px; height:${height}px;
      outline:2px solid; background:color-mix(in srgb, currentcolor 15%, transparent)`;
    const tag = box.appendChild(document.createElement("div"));
    tag.style.cssText = `position:absolute; left:-2px; top:${y + scrollY < 14 ? 0 : -14}px; padding:0 2px; color:white;
      font:bold 11px/14px sans-serif`;
    box.style.color = tag.style.backgroundColor = colour;
    tag.textContent = label;
  }
  layer.style.cssText = ["all:initial", "display:block", "position:absolute", "left:0", "top:0", "pointer-events:none"]
    .map((declaration) => `${declaration} !important;`)
    .join("");
  layer.popover = "manual";
  document.documentElement.append(layer);
  afterPicture.push(() => layer.remove());
  layer.showPopover();
}

function endPicture() {
  for (const undo of afterPicture.splice(0).reverse()) undo();
}

/** The sizes that a picture is planned by, in CSS pixels. */
function pageGeometry() {
  const root = document.scrollingElement ?? document.documentElement;
  return {
    view: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
    width: Math.max(root?.scrollWidth ?? 0, innerWidth),
    height: Math.max(root?.scrollHeight ?? 0, innerHeight),
    pixelRatio: devicePixelRatio,
    fillsScreen: screen.width === innerWidth && screen.height === innerHeight,
  };
}

/**
 * Brings an element into view for its picture, and returns its box there.
 * @param {string} selector
 */
function revealForPicture(selector) {
  const element = findOne(selector);
  if (!isVisible(element)) {
    throw new Failure(
      "not_ready",
      `${selector} is not visible, so it has no picture`,
      "Reveal it first, or name another element.",
    );
  }
  unclobbered(element).scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const contents = document.createRange();
  contents.selectNodeContents(element);
  const own = unclobbered(element).getBoundingClientRect();
  return (own.width > 0 && own.height > 0 ? own : contents.getBoundingClientRect()).toJSON();
}

Object.assign(api, {
  changeStyle,
  undoStyle,
  styleHistory,
  hideClutter,
  hideForPicture,
  centreOn,
  drawMarks,
  endPicture,
  pageGeometry,
  revealForPicture,
});
