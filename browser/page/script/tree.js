// Walks that cross the borders of open shadow roots.

/** The parent element, or the host of a shadow root. @param {Node} node @returns {Element | null} */
function parentOrHost(node) {
  const parent = unclobbered(node).parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** The element and those that it is drawn inside, nearest first. @param {Element | null} element */
function lineageOf(element) {
  const lineage = [];
  for (let at = element; at; at = flatParentOf(at)) lineage.push(at);
  return lineage;
}

/** @param {Element | null} element @param {Element} container */
function isWithin(element, container) {
  return lineageOf(element).includes(container);
}

/** @param {Element | null} element @param {string} css */
function closestMatch(element, css) {
  return lineageOf(element).find((at) => unclobbered(at).matches(css)) ?? null;
}

/** The scope and every open shadow root below it. @param {Document | Element} scope */
function rootsUnder(scope) {
  /** @type {(Document | Element | ShadowRoot)[]} */
  const roots = [scope];
  if (scope instanceof Element && scope.shadowRoot instanceof ShadowRoot) roots.push(scope.shadowRoot);
  for (const root of roots) {
    // Each element that a script touches costs a wrapper, and these common ones cannot be hosts.
    const hosts = unclobbered(root).querySelectorAll(":not(a,li,code,em,td,tr,dd,dt,option,path,form)");
    for (let i = 0, count = hosts.length; i < count; i++) {
      const shadow = hosts[i].shadowRoot;
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

/**
 * querySelectorAll in the scope and in each shadow root below it.
 * @param {Document | Element} scope @param {string} css
 */
function queryDeep(scope, css) {
  return rootsUnder(scope).flatMap((root) => [...unclobbered(root).querySelectorAll(css)]);
}

/** The focused element, inside shadow roots too. */
function focusedElement() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}
