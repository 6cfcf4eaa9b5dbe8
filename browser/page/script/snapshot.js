// Prints an outline. Each line starts with two characters for Go to read: its
// kind and its depth. lines.go names the kinds.

/**
 * @typedef {object} SnapshotOptions
 * @property {string} [selector]
 * @property {boolean} [full]
 * @property {boolean} [compact]
 * @property {boolean} [yaml]
 */

const MAX_VALUE_LENGTH = 500;
const DEPTH_ZERO = 48;

// These say something by being there, even with no name or text.
const countsWhenEmpty = oneOfWords("cell gridcell columnheader rowheader img separator progressbar meter video audio");

/**
 * @param {SnapshotOptions} options
 * @returns {string}
 */
function snapshot(options) {
  const scope = options.selector ? findOne(options.selector) : document.documentElement;
  if (!scope) return "";
  const { root, announcers } = outlineOf(scope, !!options.full);
  /** @type {string[]} */
  const lines = [];
  printChildren(root, 0, 0, options, lines);
  for (const element of announcers) {
    const text = squeezed(contentNameOf(element, { ...namingOf(element), referenced: true }));
    if (text) lines.push(`a0@e${refOf(element)} [${roleOf(element) || "status"}]: ${valueText(text)}`);
  }
  return lines.join("\n");
}

/**
 * @param {Item} parent
 * @param {number} first
 * @param {number} depth
 * @param {SnapshotOptions} options
 * @param {string[]} lines
 */
function printChildren(parent, first, depth, options, lines) {
  const level = String.fromCharCode(DEPTH_ZERO + depth);
  const children = parent.children;
  for (let i = first; i < children.length; i++) {
    const child = children[i];
    if (typeof child !== "string") printItem(child, depth, level, options, lines);
    else if (options.yaml) lines.push(`t${level}- text: ${yamlText(child)}`);
    else if (options.full) lines.push(`t${level}[text]: ${withoutRefs(child)}`);
  }
}

/**
 * @param {Item} item
 * @param {number} depth
 * @param {string} level
 * @param {SnapshotOptions} options
 * @param {string[]} lines
 */
function printItem(item, depth, level, options, lines) {
  const wrapped = item.clickable ? wrappedDropdownOf(item) : null;
  if (wrapped) {
    printItem(wrapped, depth, level, options, lines);
    return;
  }
  const { role, children } = item;
  const isControl = isInteractiveRole(role);
  let { name, value } = item;
  let first = 0;
  if (item.clickable && !options.full) {
    name ||= clipped(children.filter((child) => typeof child === "string").join(" "), 100);
  } else if (!isControl && typeof children[0] === "string" && (children.length === 1 || !options.yaml)) {
    // The text that an element starts with shares its line.
    if (!name && (item.clickable || isNamedByContent(role))) name = children[first++].toString();
    else if (!value) value = children[first++] === name ? "" : children[0];
  }
  if (!isControl && !name && !value && !earnsBareLine(item, options)) {
    printChildren(item, first, depth, options, lines);
    return;
  }
  const wantsHint = !name && (isControl || (item.clickable !== "" && children.length === 0));
  const label =
    (name && ` ${quotedName(name, Number.POSITIVE_INFINITY)}`) + statesOf(item) + (wantsHint ? hintFor(item) : "");
  if (isControl) value = clipped(value, MAX_VALUE_LENGTH);
  const kind = kindOf(item, isControl);
  if (options.yaml) {
    lines.push(yamlLine(item, kind + level, label, value, children.length > first));
  } else {
    const tags = !item.clickable ? role : role && options.full ? `${role}] [${item.clickable}` : item.clickable;
    const ref = (item.clickable ? "@c" : "@e") + refOf(item.element);
    lines.push(`${kind}${level}${ref} [${tags}]${label}${value && `: ${withoutRefs(value)}`}`);
  }
  if (children.length > first) {
    printChildren(item, first, item.clickable && !options.full ? depth : depth + 1, options, lines);
  }
}

/**
 * A clickable box around a combobox and the text that stands in it is one dropdown.
 * @param {Item} box
 * @returns {Item | null} the combobox, with that text as its value
 */
function wrappedDropdownOf({ role, name, children }) {
  const items = children.filter((child) => typeof child !== "string").filter((child) => child.role !== "img");
  if (role || name || items.length !== 1 || items[0].role !== "combobox") return null;
  const [field] = items;
  const shown = children.filter((child) => typeof child === "string").join(" ");
  if (field.element instanceof HTMLSelectElement || (field.value && field.value !== shown)) return null;
  return { ...field, value: shown === field.name ? "" : shown };
}

/**
 * Whether an item with no name and no text of its own is printed.
 * @param {Item} item
 * @param {SnapshotOptions} options
 */
function earnsBareLine(item, options) {
  if (item.role === "iframe") return true;
  // A clickable wrapper around a control and nothing else adds nothing to it.
  if (item.clickable && item.children.every(isControlItem)) {
    if (item.children.length === 0) return isVisible(item.element);
    if (!item.role || !options.full) return false;
  } else if (item.clickable) {
    return true;
  }
  // Nor does a list item.
  if (item.role === "listitem" && item.children.length === 1 && !options.yaml)
    return !isControlItem(item.children[0]) && !options.compact;
  return !options.compact && (item.children.length > 0 || countsWhenEmpty(item.role));
}

/** @param {Item | string} child */
function isControlItem(child) {
  return typeof child !== "string" && isInteractiveRole(child.role);
}

/**
 * @param {Item} item
 * @param {boolean} isControl
 */
function kindOf({ role, clickable, element }, isControl) {
  if (isControl) return role === "option" && element instanceof HTMLOptionElement ? "o" : "e";
  if (clickable) return "c";
  if (role === "iframe") return "f";
  return role === "row" || role === "listitem" || role === "article" ? "r" : "t";
}

/** @param {string} text */
function valueText(text) {
  return withoutRefs(clipped(text, MAX_VALUE_LENGTH));
}

/**
 * A frame's line starts with its ref, which Go needs and then removes.
 * @param {Item} item
 * @param {string} prefix
 * @param {string} label
 * @param {string} value
 * @param {boolean} hasChildren
 */
function yamlLine(item, prefix, label, value, hasChildren) {
  let key = (item.role || "generic") + label;
  if (/: | #/.test(key)) key = `'${key.replaceAll("'", "''")}'`;
  if (item.role === "iframe") return `${prefix}@e${refOf(item.element)} - ${key}:`;
  return `${prefix}- ${key}${hasChildren ? ":" : value && `: ${yamlText(value)}`}`;
}

/** @param {string} text */
function yamlText(text) {
  const isPlain = /^\p{L}/u.test(text) && !/: | #|:$|^(true|false|null|yes|no|on|off|y|n)$/i.test(text);
  return isPlain ? withoutRefs(text) : quotedName(text, Number.POSITIVE_INFINITY);
}

api.snapshot = snapshot;
