// One walk over the flat tree, which gives the outline that a snapshot prints.

/**
 * @typedef {object} Item An element that gets a line.
 * @property {Element} element
 * @property {string} role
 * @property {string} name
 * @property {string} value what a control holds, or shows beside its name
 * @property {string} clickable why an element that is no control takes clicks
 * @property {boolean} noted it has one of the NOTED attributes
 * @property {boolean} disabled
 * @property {(Item | string)[]} children
 * @property {string} run text that is not yet among the children
 */

/**
 * @typedef {object} Level An element that the walk is inside.
 * @property {Level | null} outer
 * @property {Node | null} next the child to visit next
 * @property {Node[] | null} listed the children to come, last first, where they are not siblings
 * @property {Item} item where its contents go
 * @property {number} depth
 * @property {boolean} visible
 * @property {boolean} muted its text is in a name already
 * @property {boolean} gathers its text is wanted
 * @property {boolean} pointer a pointer cursor here says nothing new
 * @property {boolean} disabled
 * @property {boolean} block
 * @property {boolean} deferred it may not be laid out until it is in view
 * @property {string} transform its text-transform
 */

/**
 * @typedef {object} Walk
 * @property {boolean} full text and structure are wanted, and not only controls
 * @property {Set<Element>} noted
 * @property {Survey | null} survey
 * @property {Set<Element>} captions elements whose text names another
 * @property {Element[]} modals
 * @property {Element[]} announcers alerts and other live regions
 */

// An element with none of these attributes is described by its tag and style alone.
const NOTED = `[role],[tabindex],[onclick],[inert],[contenteditable],[draggable],[aria-hidden],[aria-label],
  [aria-labelledby],[aria-live],[aria-disabled],[aria-expanded],[aria-current]`;

// Deeper items are printed at this depth, which bounds both indentation and recursion.
const MAX_OUTLINE_DEPTH = 40;

const isPlainInline = oneOfWords("span code b i em strong small sub sup u kbd samp var tt abbr cite dfn mark font bdi");
const isNeverDrawn = oneOfWords(`script style noscript title desc metadata defs symbol clipPath mask marker pattern
  linearGradient radialGradient filter area annotation annotation-xml`);
const drawsNoChildren = oneOfWords("input textarea select img iframe frame video audio progress meter br hr");

/**
 * @param {Element} scope
 * @param {boolean} full
 * @returns {{root: Item, announcers: Element[]}}
 */
function outlineOf(scope, full) {
  let modal = topmostOf([...document.querySelectorAll("dialog:modal")]);
  for (;;) {
    /** @type {Walk} */
    const walk = { full, noted: new Set(), survey: null, captions: new Set(), modals: [], announcers: [] };
    const root = newItem(scope, "", false, false);
    const start = !modal || isWithin(scope, modal) ? scope : modal;
    if (isWithin(start, scope) && (start === modal || !isWithheld(start))) walkFrom(start, root, walk);
    // A modal dialog in a shadow tree comes to light only on the way.
    const found = topmostOf(walk.modals);
    if (!found || found === modal || found === start) return { root, announcers: walk.announcers };
    modal = found;
  }
}

/**
 * Of several modal dialogs, only the topmost can be hit.
 * @param {Element[]} modals
 */
function topmostOf(modals) {
  if (modals.length < 2) return modals.at(0);
  const hit = modals.findLast((modal) => {
    const box = modal.getBoundingClientRect();
    return /** @type {Document} */ (modal.getRootNode()).elementsFromPoint(box.x + 1, box.y + 1).includes(modal);
  });
  return hit ?? modals.at(-1);
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {boolean} noted
 * @param {boolean} disabled
 * @returns {Item}
 */
function newItem(element, role, noted, disabled) {
  return { element, role, name: "", value: "", clickable: "", noted, disabled, children: [], run: "" };
}

/**
 * Keeps its own stack, since a document can be deeper than the script's.
 * @param {Element} start
 * @param {Item} root
 * @param {Walk} walk
 */
function walkFrom(start, root, walk) {
  for (let /** @type {Node | undefined} */ at = start; at; ) {
    const tree = /** @type {ShadowRoot} */ (unclobbered(at).getRootNode());
    noteTree(tree, walk);
    at = tree === /** @type {Node} */ (document) ? undefined : tree.host;
  }
  walk.survey = surveyOf(start, walk.noted, walk.full);
  const nextNode = domGetter(Node.prototype, "nextSibling");
  const nextElement = domGetter(Element.prototype, "nextElementSibling");
  const typeOf = domGetter(Node.prototype, "nodeType");
  const dataOf = domGetter(CharacterData.prototype, "data");
  const tagOf = domGetter(Element.prototype, "localName");
  /** @type {Level | null} */
  // biome-ignore format: one record
  let level = {
    outer: null, next: null, listed: [start], item: root, depth: 0, visible: true, muted: false, gathers: walk.full,
    pointer: false, disabled: false, block: true, deferred: false, transform: "none",
  };
  while (level) {
    /** @type {Node | null | undefined} */
    const node = level.listed ? level.listed.pop() : level.next;
    if (!node) {
      if (level.block || level.item !== level.outer?.item) endRun(level.item);
      level = level.outer;
      continue;
    }
    const type = level.gathers || level.listed ? typeOf.call(node) : Node.ELEMENT_NODE;
    if (!level.listed) level.next = level.gathers ? nextNode.call(node) : nextElement.call(node);
    if (type === Node.ELEMENT_NODE) {
      level = enterElement(/** @type {Element} */ (node), tagOf.call(node), level, walk) ?? level;
    } else if (type === Node.TEXT_NODE && level.gathers) {
      level.item.run += level.visible ? transformed(dataOf.call(node), level.transform) : " ";
    }
  }
}

/**
 * The DOM's own getter, which no form can shadow, and which is quicker than a
 * property that is read from nodes of many classes.
 * @template T
 * @template {keyof T} K
 * @param {T} prototype
 * @param {K} key
 * @returns {() => T[K]}
 */
function domGetter(prototype, key) {
  return /** @type {() => T[K]} */ (Object.getOwnPropertyDescriptor(prototype, key)?.get);
}

/**
 * One query for each tree spares a dozen attribute reads for each element.
 * @param {ShadowRoot | Document} tree
 * @param {Walk} walk
 */
function noteTree(tree, walk) {
  for (const element of tree.querySelectorAll(NOTED)) {
    walk.noted.add(element);
    const dom = unclobbered(element);
    if (!walk.full || !dom.hasAttribute("aria-labelledby") || !roleOf(element)) continue;
    if (!dom.checkVisibility({ visibilityProperty: true }) || isWithheld(element)) continue;
    for (const caption of dom.ariaLabelledByElements ?? []) {
      if (roleOf(caption)) continue;
      walk.captions.add(caption);
      walk.noted.add(caption);
    }
  }
}

/** @param {Item} item */
function endRun(item) {
  if (item.run === "") return;
  const text = item.run.trim();
  if (text !== "") item.children.push(squeezed(text));
  item.run = "";
}

/**
 * Gives the element an item if it deserves one.
 * @param {Element} element
 * @param {string} tag
 * @param {Level} outer
 * @param {Walk} walk
 * @returns {Level | null} null if there is nothing to visit inside
 */
function enterElement(element, tag, outer, walk) {
  const { survey } = walk;
  const busy = survey ? survey.busy.get(element) : true;
  if (busy === undefined && !outer.gathers) return null;
  const restyled = !survey || survey.restyled.has(element);
  const dom = tag === "form" ? unclobbered(element) : element;
  const noted = walk.noted.has(element);
  const plain = !noted && isPlainInline(tag);
  if (noted && (isAriaHidden(dom) || dom.hasAttribute("inert"))) return null;
  if (!plain && isNeverDrawn(tag)) return null;
  const style = getComputedStyle(element);
  const display = style.display;
  // An element that no slot takes has no style at all.
  if (display === "none" || display === "") return null;
  const block = display !== "inline" && display !== "contents" && !display.startsWith("inline-");
  if (restyled && block && style.getPropertyValue("interactivity") === "inert") return null;
  if (block) endRun(outer.item);
  else if (outer.gathers && (tag === "br" || display.length > 8)) outer.item.run += " ";

  /** @type {Level} */
  // biome-ignore format: one record
  const level = {
    outer, next: null, listed: null, item: outer.item, depth: outer.depth, visible: style.visibility === "visible",
    muted: outer.muted, gathers: outer.gathers, pointer: outer.pointer,
    disabled: outer.disabled || (noted && dom.ariaDisabled === "true"), block, deferred: outer.deferred,
    transform: restyled ? style.textTransform : outer.transform,
  };
  if (level.visible) {
    const role =
      plain || !(noted || walk.full || mayBeInteractive(tag)) ? "" : noted ? roleOf(element) : nativeRoleOf(dom, tag);
    if (role !== "" && isInteractiveRole(role)) {
      if (!enterControl(newItem(element, role, noted, level.disabled), tag, level, walk)) return null;
    } else {
      const pointer = restyled && !outer.pointer && style.cursor === "pointer";
      const tells = noted || pointer || (walk.full ? !plain : mayBeInteractive(tag));
      if (tells) enterOther(element, tag, role, pointer, level, walk);
    }
  }
  if (restyled && display !== "inline") {
    const { contentVisibility } = style;
    if (contentVisibility === "hidden") return null;
    level.deferred ||= contentVisibility === "auto";
  }
  if ((!plain && drawsNoChildren(tag)) || (!busy && !level.gathers)) return null;
  if (!busy && !level.deferred && element instanceof HTMLElement && tag !== "details" && dom.firstElementChild) {
    level.item.run += /** @type {HTMLElement} */ (dom).innerText;
    return level;
  }

  const shadow = dom.shadowRoot;
  if (shadow) noteTree(shadow, walk);
  if (tag === "slot" || tag === "details") level.listed = flatChildrenOf(element).reverse();
  else level.next = level.gathers ? (shadow ?? dom).firstChild : (shadow ?? dom).firstElementChild;
  return level;
}
