// What a snapshot says about an element beyond its role and name.

/**
 * @param {Item} item
 * @returns {string} each state in brackets, after a space
 */
function statesOf({ element, role, noted, disabled, clickable }) {
  if (!noted && !disabled && (role === "link" || !(clickable || role === "heading" || isInteractiveRole(role))))
    return "";
  const dom = unclobbered(element);
  const field = element instanceof HTMLLabelElement ? (element.control ?? dom) : dom;
  const states = [];
  if (role === "heading") states.push(`level=${Number.parseInt(dom.ariaLevel ?? "", 10) || headingLevelOf(dom)}`);
  if (field instanceof HTMLInputElement) {
    if (/^(date|time|month|week|color|file)/.test(field.type)) states.push(`type=${field.type}`);
    if (field.type === "checkbox" && field.indeterminate) states.push("checked=mixed");
    else if (field.checked) states.push("checked");
    if (field.type === "color") states.push(`value=${quotedName(field.value, 40)}`);
    if (field.files?.length)
      states.push(`files=${quotedName(Array.from(field.files, (file) => file.name).join(", "), 200)}`);
  }
  if (isSecret(element)) states.push(/** @type {HTMLInputElement} */ (element).value ? "filled" : "empty");
  if (!field.matches("input[type=checkbox],input[type=radio]")) states.push(tristateOf("checked", dom.ariaChecked));
  states.push(tristateOf("pressed", dom.ariaPressed));
  const expanded = dom.localName === "summary" ? String(dom.matches("[open] > *")) : dom.ariaExpanded;
  if (expanded === "true") states.push("expanded");
  if (expanded === "false") states.push("expanded=false");
  if (dom.ariaSelected === "true" || (element instanceof HTMLOptionElement && element.selected))
    states.push("selected");
  if (dom.ariaCurrent && dom.ariaCurrent !== "false") states.push("current");
  if (clickable || isInteractiveRole(role)) {
    if (disabled || field.matches(":disabled")) states.push("disabled");
    if (dom.matches("input[readonly],textarea[readonly],[aria-readonly=true]")) states.push("readonly");
    if (dom.matches(":required,[aria-required=true]")) states.push("required");
    if (dom.matches(":user-invalid,[aria-invalid=true]")) states.push("invalid");
  }
  return states.map((state) => state && ` [${state}]`).join("");
}

/** @param {Element} dom */
function headingLevelOf(dom) {
  return /^h[1-6]$/.test(dom.localName) ? dom.localName[1] : 2;
}

/**
 * @param {string} state
 * @param {string | null} value
 */
function tristateOf(state, value) {
  if (value === "mixed") return `${state}=mixed`;
  return value === "true" ? state : "";
}

const TIP_ATTRIBUTES = ["title", "alt", "data-tooltip-content", "data-tooltip", "data-bs-title", "data-original-title"];
const ICON_CLASS =
  /(?:^|\s)(?:octicon|fa|bi|mdi|icon|lucide|glyphicon|codicon|tabler-icon|ti|pi)-(?!solid|regular|fw|lg)(\S+)/;

/**
 * Something by which to know an element that has no name.
 * @param {Item} item
 * @returns {string} such as ` [icon="trash"]`, or ""
 */
function hintFor({ element, role, value }) {
  const dom = unclobbered(element);
  const isField = dom.matches("input") || (isInteractiveRole(role) && !isNamedByContent(role));
  const parts = isField ? [dom] : [dom, ...Iterator.from(dom.querySelectorAll("*")).take(8).map(unclobbered)];
  /** @param {(part: Element) => string | null | undefined} read */
  const firstOf = (read) => parts.map(read).find(Boolean);
  /** @type {[string, () => string | null | undefined][]} */
  const sources = [
    ["text", () => (isField ? "" : /** @type {HTMLElement} */ (dom).innerText)],
    ["tip", () => firstOf((part) => TIP_ATTRIBUTES.map((name) => part.getAttribute(name)).find(Boolean))],
    ["icon", () => firstOf(iconOf)],
    ["placeholder", () => dom.getAttribute("placeholder") || dom.getAttribute("data-placeholder")],
    ["near", () => (isField ? textBeside(dom) : "")],
    ["name", () => dom.getAttribute("name")],
    // A query may hold a credential.
    ["href", () => (element instanceof HTMLAnchorElement && /^https?:/.test(element.href) ? pathOf(element) : "")],
    ["id", () => dom.getAttribute("data-testid") || dom.getAttribute("id")],
    ["class", () => (value ? "" : dom.getAttribute("class"))],
  ];
  for (const [kind, read] of sources) {
    const hint = squeezed(read() ?? "");
    if (hint) return ` [${kind}=${quotedName(hint, 50)}]`;
  }
  return "";
}

/** @param {HTMLAnchorElement} link */
function pathOf(link) {
  if (/^#[\w-]*$/.test(link.getAttribute("href") ?? "")) return link.hash;
  return (link.host === location.host ? "" : link.host) + link.pathname;
}

/** @param {Element} part */
function iconOf(part) {
  if (part instanceof HTMLImageElement && /^https?:/.test(part.src))
    return URL.parse(part.src)?.pathname.split("/").pop();
  if (part instanceof SVGUseElement) return part.href.baseVal.split("#")[1];
  return part.getAttribute("data-icon") || part.getAttribute("class")?.match(ICON_CLASS)?.[1];
}

/**
 * The short visible text just before a field, or after a box to tick, which is
 * a label in all but markup.
 * @param {Element} field
 */
function textBeside(field) {
  const side = field.matches("[type=checkbox],[type=radio]") ? "nextSibling" : "previousSibling";
  let /** @type {Node | null} */ at = field;
  for (let steps = 0; at && steps < 6; steps++) {
    /** @type {Node | null} */
    const sibling = unclobbered(at)[side];
    at = sibling ?? unclobbered(at).parentNode;
    if (at instanceof HTMLFormElement || at === document.body) return "";
    if (sibling instanceof Text && sibling.data.trim()) return sibling.data;
    if (!(sibling instanceof HTMLElement) || isWithheld(sibling)) continue;
    if (sibling.matches(FOCUSABLE) || sibling.querySelector(FOCUSABLE)) return "";
    const text = sibling.innerText.trim();
    if (text) return text.length <= 50 ? text : "";
  }
  return "";
}
