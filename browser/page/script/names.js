// Accessible names, by the accname rules as Chromium applies them.

/**
 * @typedef {object} Naming One name's computation.
 * @property {Set<Element>} used elements that have given their text already
 * @property {boolean} referenced inside the target of an aria-labelledby
 * @property {boolean} withHidden that target is hidden, so what it holds counts too
 * @property {number} depth
 */

const MAX_NAME_DEPTH = 200;

const isNamedByContent = oneOfWords(`button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio rowheader switch tab tooltip treeitem`);

// What such a container holds is no part of the name of an element around it.
const keepsItsContent = oneOfWords(`alert alertdialog application article audio banner blockquote combobox comment
  complementary contentinfo dialog document feed figure form grid group iframe img listbox log main marquee math menu
  menubar meter navigation note progressbar radiogroup scrollbar search searchbox separator slider spinbutton status
  tablist tabpanel textbox timer toolbar tree treegrid video`);

/**
 * The element's accessible name, on one line.
 * @param {Element} element
 * @param {string} [role]
 * @returns {string}
 */
function nameOf(element, role = roleOf(element)) {
  const naming = namingOf(element);
  return squeezed(
    givenNameOf(element, naming) ||
      (isNamedByContent(role) && unlessBlank(contentNameOf(element, naming))) ||
      fallbackNameOf(unclobbered(element)),
  );
}

/**
 * @param {Element} element
 * @returns {Naming}
 */
function namingOf(element) {
  return { used: new Set([element]), referenced: false, withHidden: false, depth: 0 };
}

/**
 * Puts text on one line. Control characters count as spaces.
 * @param {string} text
 */
function squeezed(text) {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
  return text.replace(/[\s\0-\x1f\x7f-\x9f]{2,}|[^\S ]|[\0-\x1f\x7f-\x9f]/g, " ").trim();
}

/** @param {string | null | undefined} text */
function unlessBlank(text) {
  return text?.trim() ? text : "";
}

/**
 * The name that the author or the markup gives, as opposed to the content.
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function givenNameOf(element, naming) {
  const dom = unclobbered(element);
  if (!naming.referenced && dom.hasAttribute("aria-labelledby")) {
    const parts = (dom.ariaLabelledByElements ?? []).map((target) => {
      const withHidden = isWithheld(target) || getComputedStyle(target).visibility !== "visible";
      return partNameOf(
        target,
        { used: new Set([element]), referenced: true, withHidden, depth: naming.depth },
        element,
      );
    });
    const name = unlessBlank(parts.join(" "));
    if (name) return name;
  }
  return unlessBlank(dom.getAttribute("aria-label")) || unlessBlank(markupNameOf(element, naming));
}

/**
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string | null | undefined}
 */
function markupNameOf(element, naming) {
  const dom = unclobbered(element);
  /** @param {Element | null} caption */
  const textOf = (caption) => {
    if (!caption || naming.used.has(caption) || isWithheld(caption)) return "";
    if (getComputedStyle(caption).visibility !== "visible") return "";
    naming.used.add(caption);
    return givenNameOf(caption, naming) || contentNameOf(caption, naming);
  };
  switch (dom.localName) {
    case "input":
      return unlessBlank(labelsOf(element).map(textOf).join(" ")) || inputFaceOf(/** @type {HTMLInputElement} */ (dom));
    case "button":
    case "meter":
    case "output":
    case "progress":
    case "select":
    case "textarea":
      return labelsOf(element).map(textOf).join(" ");
    case "area":
    case "img":
      return dom.getAttribute("alt");
    case "optgroup":
    case "option":
      return dom.getAttribute("label") || (element instanceof HTMLOptionElement ? element.text : "");
    case "fieldset":
      return textOf(dom.querySelector(":scope > legend"));
    case "table":
      return textOf(dom.querySelector(":scope > caption")) || dom.getAttribute("summary");
    default:
      if (element instanceof SVGElement) return element.querySelector(":scope > title")?.textContent;
      return dom.localName.includes("-") ? labelsOf(element).map(textOf).join(" ") : "";
  }
}

/**
 * The words on an input that is a button.
 * @param {HTMLInputElement} input
 */
function inputFaceOf(input) {
  const value = input.getAttribute("value");
  switch (input.type) {
    case "button":
      return value;
    case "submit":
      return value ?? "Submit";
    case "reset":
      return value ?? "Reset";
    case "image":
      return input.alt || value || input.title || "Submit";
    case "file":
      return input.title || (input.multiple ? "Choose Files" : "Choose File");
    default:
      return "";
  }
}

/** @param {Element} dom */
function fallbackNameOf(dom) {
  // A label has the last word, even one that gives no text.
  if (dom.matches("input,textarea,select") && labelsOf(dom).length > 0) return "";
  return (
    unlessBlank(dom.getAttribute("title")) ||
    (dom.matches("textarea,input:not([type^=date],[type=time],[type=month],[type=week])") &&
      unlessBlank(dom.getAttribute("placeholder"))) ||
    (dom.getAttribute("aria-placeholder") ?? "")
  );
}

// A control's own `labels` searches the whole document each time.
const labelsByControl = whileUnchanged((/** @type {Node} */ root) =>
  Map.groupBy(/** @type {ParentNode} */ (unclobbered(root)).querySelectorAll("label"), (label) => label.control),
);

/**
 * @param {Element} control
 * @returns {HTMLLabelElement[]}
 */
function labelsOf(control) {
  return labelsByControl(control.getRootNode()).get(/** @type {HTMLElement} */ (control)) ?? [];
}

/**
 * The text of what an element holds, generated content included.
 * @param {Element} element
 * @param {Naming} naming
 * @param {boolean} [textShows]
 * @returns {string}
 */
function contentNameOf(element, naming, textShows = true) {
  if (naming.depth > MAX_NAME_DEPTH) return /** @type {HTMLElement} */ (unclobbered(element)).innerText ?? "";
  naming.depth++;
  const transform = getComputedStyle(element).textTransform;
  let text = "";
  for (const child of flatChildrenOf(element)) {
    if (child instanceof Text) text += textShows ? transformed(child.data, transform) : "";
    else if (child instanceof Element && !naming.used.has(child)) text += partNameOf(child, naming);
  }
  naming.depth--;
  if (unclobbered(element).localName === "q") text = `“${text}”`;
  if (!textShows || !mayHaveGeneratedText(element)) return text;
  return generatedTextOf(element, "::before") + text + generatedTextOf(element, "::after");
}

/**
 * @param {string} text
 * @param {string} transform a value of text-transform
 */
function transformed(text, transform) {
  if (transform === "none") return text;
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize"
    ? text.replace(/(?<![\p{L}\p{N}'’_])\p{L}/gu, (first) => first.toUpperCase())
    : text;
}

/**
 * What an element adds to the name of another, with the spaces around it.
 * @param {Element} element
 * @param {Naming} naming
 * @param {Element} [named] the element whose aria-labelledby points here
 * @returns {string}
 */
function partNameOf(element, naming, named) {
  const dom = unclobbered(element);
  const tag = dom.localName;
  if (isNeverDrawn(tag) && !named) return "";
  const style = getComputedStyle(element);
  const display = style.display;
  const gap = display === "inline" && tag !== "br" && tag !== "wbr" ? "" : " ";
  if (!naming.withHidden) {
    if (display === "none" || isAriaHidden(dom) || dom.hasAttribute("inert")) return "";
    if (gap && style.contentVisibility === "hidden") return "";
    if (style.visibility !== "visible") return contentNameOf(element, naming, false);
  }
  naming.used.add(element);
  const role = roleOf(element);
  const given = (element !== named && fieldValueOf(element, role, naming)) || givenNameOf(element, naming);
  if (given) return ` ${given} `;
  const skipped = tag === "textarea" || tag === "select" || (!naming.referenced && keepsItsContent(role));
  const content = skipped ? "" : contentNameOf(element, naming);
  const fallback = (role || named) && !content.trim() && fallbackNameOf(dom);
  return fallback ? ` ${fallback} ` : gap + content + gap;
}

/**
 * What a field holds, and "" for a secret one.
 * @param {Element} element
 * @param {string} role
 * @param {Naming} naming
 * @returns {string}
 */
function fieldValueOf(element, role, naming) {
  const dom = unclobbered(element);
  if (element instanceof HTMLSelectElement) return Array.from(element.selectedOptions, (one) => one.label).join(", ");
  const isInput = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  switch (role) {
    case "combobox":
    case "searchbox":
    case "textbox":
      if (isInput) return isSecret(element) ? "" : element.value;
      if (role === "combobox" && !isEditingHost(dom)) return contentNameOf(element, naming);
      return /** @type {HTMLElement} */ (dom).innerText ?? "";
    case "meter":
    case "progressbar":
    case "scrollbar":
    case "slider":
    case "spinbutton":
      if (isSecret(element) || dom.matches("progress:indeterminate")) return "";
      return dom.ariaValueText ?? dom.ariaValueNow ?? String(/** @type {HTMLInputElement} */ (dom).value ?? "");
    default:
      return "";
  }
}

/**
 * The text that CSS puts before or after an element, or its alternative.
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 */
function generatedTextOf(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (!content.includes('"') || style.display === "none" || style.visibility !== "visible") return "";
  let text = "";
  let gap = style.display === "inline" ? "" : " ";
  for (const [token, string] of content.matchAll(/[\w-]+\((?:"(?:\\.|[^"\\])*"|[^)"])*\)|"((?:\\.|[^"\\])*)"|\//g)) {
    if (token === "/") [text, gap] = ["", " "];
    text += (string ?? "").replace(/\\([\da-f]{1,6}) ?|\\(.)/gi, (_, hex, plain) => {
      return plain ?? String.fromCodePoint(Number.parseInt(hex, 16));
    });
  }
  return text && gap + text + gap;
}

/**
 * Page text between quotes, which it cannot close, and at most limit long.
 * @param {string} text
 * @param {number} limit
 */
function quotedName(text, limit) {
  return JSON.stringify(withoutRefs(clipped(text, limit)));
}

/**
 * Breaks whatever in a page's text would read as a ref, with a zero-width
 * space. An address such as ada@e1.test stays whole.
 * @param {string} text
 */
function withoutRefs(text) {
  return text.includes("@") ? text.replace(/@(?=[ec]\d(?![\w-]*\.[a-z]))/g, "@\u200b") : text;
}

/**
 * @param {string} text
 * @param {number} limit
 */
function clipped(text, limit) {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/**
 * An element on one line, such as `@e3 [button] "Save"`.
 * @param {Element} element
 * @returns {string}
 */
function describe(element) {
  const dom = unclobbered(element);
  const role = roleOf(element);
  const isField = dom.matches("input,textarea");
  const name = nameOf(element, role) || (isField ? "" : squeezed(/** @type {HTMLElement} */ (dom).innerText ?? ""));
  const line = `@e${refOf(element)} [${role || dom.localName.replace(/[^\w-]/g, "")}]`;
  return name ? `${line} ${quotedName(name, 80)}` : line;
}
