// Small helpers for the document, and the merging of the hub's HTML into it.

/**
 * Finds an element that the page is known to have.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Handles an event on every element that matches, now or later.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: any, event: DocumentEventMap[Type]) => void} handle
 */
export function on(type, selector, handle) {
  const listener = (/** @type {DocumentEventMap[Type]} */ event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(element, event);
  };
  document.addEventListener(type, listener, { capture: true, passive: false });
}

/** @param {string} html rendered, and so escaped, by the hub */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * Brings the element with the part's id up to date. Nodes are kept wherever they
 * can be, and with them focus, typed text, selection and scroll position.
 * @param {string} html
 */
export function patch(html) {
  const next = /** @type {Element} */ (parse(html).firstElementChild);
  const live = document.getElementById(next.id);
  if (live?.tagName === next.tagName) merge(live, next);
  else live?.replaceWith(next);
}

/**
 * @param {Node} live
 * @param {Node} next
 */
function merge(live, next) {
  if (!(live instanceof Element && next instanceof Element)) {
    if (live.nodeValue !== next.nodeValue) live.nodeValue = next.nodeValue;
    return;
  }
  if (next.hasAttribute("data-slot")) return;
  const own = ["aria-busy", ...(next.getAttribute("data-own")?.split(" ") ?? [])];
  for (const name of new Set([...live.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (own.includes(name) || live.getAttribute(name) === value) continue;
    if (value === null) live.removeAttribute(name);
    else live.setAttribute(name, value);
  }
  if (!own.includes("content")) mergeChildren(live, next);
}

/**
 * Nodes with the same identity stand for each other, in their order.
 * @param {Node} node
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return node.id || [node.tagName, node.getAttribute("data-key"), node.getAttribute("data-own")].join();
}

/**
 * @param {Element} live
 * @param {Element} next
 */
function mergeChildren(live, next) {
  const unused = Map.groupBy(live.childNodes, identity);
  const children = [...next.childNodes].map((child) => {
    const kept = unused.get(identity(child))?.shift();
    if (kept) merge(kept, child);
    return kept ?? child;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  let place = live.firstChild;
  for (const child of children) {
    if (child === place) place = child.nextSibling;
    else live.insertBefore(child, place);
  }
}
