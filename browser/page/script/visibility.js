// The flat tree, and which parts of it a person can see.

/**
 * A form's fields shadow its properties by name, in every world. This gives a
 * view that reads the DOM's own. Pass the element itself to DOM functions.
 * @template {Node} T
 * @param {T} node
 * @returns {T}
 */
function unclobbered(node) {
  if (!(node instanceof HTMLFormElement)) return node;
  return new Proxy(node, {
    get(form, key) {
      const value = Reflect.get(HTMLFormElement.prototype, key, form);
      return typeof value === "function" ? value.bind(form) : value;
    },
  });
}

/**
 * A promise, because a document that may not run scripts calls no other kind of callback.
 * @param {() => void} callback
 */
function onceYielded(callback) {
  Promise.resolve().then(callback);
}

/**
 * Remembers what compute gives for each key until the running script yields,
 * which is as long as the page cannot change.
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function whileUnchanged(compute) {
  /** @type {Map<K, V>} */
  const known = new Map();
  return (key) => {
    if (!known.has(key)) {
      if (known.size === 0) onceYielded(() => known.clear());
      known.set(key, compute(key));
    }
    return /** @type {V} */ (known.get(key));
  };
}

/**
 * The element that a node is drawn inside, across slots and shadow roots.
 * @param {Node} node
 * @returns {Element | null}
 */
function flatParentOf(node) {
  const dom = /** @type {Element} */ (unclobbered(node));
  const parent = dom.assignedSlot ?? dom.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/**
 * The nodes that are drawn inside an element, in order.
 * @param {Element} element
 * @returns {Node[]}
 */
function flatChildrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  if (element instanceof HTMLDetailsElement && !element.open) {
    const summary = element.querySelector(":scope > summary");
    return summary ? [summary] : [];
  }
  const dom = unclobbered(element);
  const children = [];
  for (let child = (dom.shadowRoot ?? dom).firstChild; child; child = unclobbered(child).nextSibling) {
    children.push(child);
  }
  return children;
}

/**
 * Whether an element is drawn and takes up room, in the viewport or not.
 * @param {Element} element
 * @returns {boolean}
 */
function isVisible(element) {
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) {
    const list = element.closest("select");
    if (list) return isVisible(list) && getComputedStyle(element).display !== "none";
  }
  const dom = unclobbered(element);
  if (dom.checkVisibility({ visibilityProperty: true })) {
    const box = dom.getBoundingClientRect();
    if (box.width > 0 && box.height > 0) return true;
    if (getComputedStyle(element).overflow !== "visible") return false;
  } else {
    const style = getComputedStyle(element);
    if (style.display !== "contents" || style.visibility !== "visible") return false;
  }
  // An element with no box of its own, or an empty one, is seen through what it holds.
  const contents = document.createRange();
  return flatChildrenOf(element).some((child) => {
    contents.selectNode(child);
    const box = contents.getBoundingClientRect();
    if (box.width === 0 || box.height === 0) return false;
    return !(child instanceof Element) || getComputedStyle(child).visibility === "visible";
  });
}

/**
 * Whether the element or one around it is undrawn, aria-hidden or inert.
 * @param {Element} element
 */
function isWithheld(element) {
  let drawn = false;
  for (let /** @type {Element | null} */ at = element; at; at = flatParentOf(at)) {
    const dom = unclobbered(at);
    if (isAriaHidden(dom) || dom.hasAttribute("inert")) return true;
    drawn ||= dom.checkVisibility();
    if (!drawn && getComputedStyle(at).display !== "contents") return true;
  }
  return false;
}

/** @param {Element} dom */
function isAriaHidden(dom) {
  return dom.getAttribute("aria-hidden")?.toLowerCase() === "true" && dom !== document.body;
}
