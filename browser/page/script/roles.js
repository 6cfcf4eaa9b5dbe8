// Roles, by ARIA and HTML-AAM as Chromium applies them.

/**
 * A set that is built on first use, so that a navigation pays nothing for it.
 * @param {string} words
 * @returns {(word: string) => boolean}
 */
function oneOfWords(words) {
  /** @type {Set<string> | undefined} */
  let set;
  return (word) => {
    set ??= new Set(words.split(/\s+/));
    return set.has(word);
  };
}

const isInteractiveRole = oneOfWords(`button link textbox checkbox radio combobox listbox menuitem menuitemcheckbox
  menuitemradio option searchbox slider spinbutton switch tab treeitem`);

const isOtherAriaRole = oneOfWords(`alert alertdialog application article banner blockquote caption cell code
  columnheader comment complementary contentinfo definition deletion dialog document emphasis feed figure form generic
  grid gridcell group heading img insertion list listitem log main mark marquee math menu menubar meter navigation none
  note paragraph progressbar radiogroup region row rowgroup rowheader scrollbar search separator status strong
  subscript suggestion superscript table tablist tabpanel term time timer toolbar tooltip tree treegrid`);

const isLinkSubrole = oneOfWords("doc-backlink doc-biblioref doc-glossref doc-noteref");

/** @type {Record<string, string | undefined>} */
const ROLE_SYNONYMS = Object.setPrototypeOf({ image: "img", presentation: "none", directory: "list" }, null);

const FOCUSABLE = "a[href],area[href],button:enabled,input:enabled,select:enabled,textarea:enabled,summary,[tabindex]";
const LABELLED = "[aria-label]:not([aria-label='']),[aria-labelledby],[title]:not([title=''])";

/**
 * The element's ARIA role, or "" if it has none worth naming.
 * @param {Element} element
 * @returns {string}
 */
function roleOf(element) {
  const dom = unclobbered(element);
  const declared = declaredRoleOf(dom);
  if (declared === "none" && !dom.matches(`${FOCUSABLE},[aria-label],[aria-labelledby],[aria-describedby]`)) return "";
  if (declared === "generic") return "";
  if (declared && declared !== "none") return declared;
  return nativeRoleOf(dom, dom.localName) || (isEditingHost(dom) ? "textbox" : "");
}

/**
 * The first word of the role attribute that is a role.
 * @param {Element} dom
 */
function declaredRoleOf(dom) {
  const attribute = dom.getAttribute("role");
  if (!attribute) return "";
  for (const word of attribute.toLowerCase().split(/\s+/)) {
    const role = isLinkSubrole(word) ? "link" : (ROLE_SYNONYMS[word] ?? word);
    if (role === "region" && !dom.matches(LABELLED)) continue;
    if (isInteractiveRole(role) || isOtherAriaRole(role)) return role;
  }
  return "";
}

/** @param {Element} dom */
function isEditingHost(dom) {
  if (!(dom instanceof HTMLElement)) return false;
  if (dom.localName === "body") return dom.isContentEditable;
  return dom.hasAttribute("contenteditable") && dom.isContentEditable && !dom.parentElement?.isContentEditable;
}

/** @type {Record<string, string | undefined>} */
// biome-ignore format: a table
const ROLE_BY_TAG = Object.setPrototypeOf({
  address: "group", article: "article", audio: "audio", blockquote: "blockquote", button: "button", caption: "caption",
  dd: "definition", del: "deletion", details: "group", dialog: "dialog", dt: "term", fieldset: "group",
  figure: "figure", form: "form", frame: "iframe", h1: "heading", h2: "heading", h3: "heading", h4: "heading",
  h5: "heading", h6: "heading", hr: "separator", iframe: "iframe", li: "listitem", main: "main", math: "math",
  menu: "list", meter: "meter", nav: "navigation", ol: "list", optgroup: "group", option: "option", output: "status",
  p: "paragraph", progress: "progressbar", s: "deletion", search: "search", table: "table", textarea: "textbox",
  ul: "list", video: "video",
}, null);

/**
 * @param {Element} dom
 * @param {string} tag
 * @returns {string}
 */
function nativeRoleOf(dom, tag) {
  switch (tag) {
    case "a":
    case "area":
      if (dom.hasAttribute("href") || dom.hasAttribute("xlink:href") || dom.hasAttribute("onclick")) return "link";
      // Chromium also counts one with a click listener. No script can see those, but the cursor tells.
      return startsPointer(dom) ? "link" : "";
    case "input":
      return dom instanceof HTMLInputElement ? inputRoleOf(dom) : "";
    case "select":
      return dom instanceof HTMLSelectElement && (dom.size > 1 || (dom.multiple && dom.size !== 1))
        ? "listbox"
        : "combobox";
    case "summary":
      return dom.matches("details > summary") ? "button" : "";
    case "img":
      return dom.getAttribute("alt") === "" && !dom.matches("[aria-label],[aria-labelledby]") ? "" : "img";
    case "object":
      return dom instanceof HTMLObjectElement && dom.contentWindow ? "iframe" : "";
    case "svg":
      return dom.matches(`${LABELLED},:has(> title)`) ? "img" : "";
    case "section":
      return dom.matches(LABELLED) ? "region" : "";
    case "aside":
      return dom.matches(LABELLED) || !dom.matches(":is(article,aside,nav,section) *") ? "complementary" : "";
    case "header":
    case "footer":
      if (dom.matches(":is(article,aside,main,nav,section,[role=main],[role=article]) *")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    case "tr":
    case "td":
    case "th":
      return tablePartRoleOf(dom, tag);
    default:
      return ROLE_BY_TAG[tag] ?? "";
  }
}

/** @param {Element} element */
function startsPointer(element) {
  const parent = flatParentOf(element);
  return getComputedStyle(element).cursor === "pointer" && !(parent && getComputedStyle(parent).cursor === "pointer");
}

/** @param {HTMLInputElement} input */
function inputRoleOf(input) {
  switch (input.type) {
    case "hidden":
      return "";
    case "button":
    case "color":
    case "file":
    case "image":
    case "reset":
    case "submit":
      return "button";
    case "checkbox":
    case "radio":
      return input.type;
    case "range":
      return "slider";
    case "number":
      return input.list ? "combobox" : "spinbutton";
    case "search":
      return input.list ? "combobox" : "searchbox";
    default:
      return input.list ? "combobox" : "textbox";
  }
}

/**
 * @param {Element} dom
 * @param {string} tag
 */
function tablePartRoleOf(dom, tag) {
  const table = dom.closest("table");
  const tableRole = table ? declaredRoleOf(table) : "none";
  if (tableRole === "none") return "";
  if (tag === "tr") return "row";
  if (tag === "td") return tableRole.endsWith("grid") ? "gridcell" : "cell";
  const scope = dom.getAttribute("scope")?.toLowerCase();
  if (scope) return scope.startsWith("row") ? "rowheader" : "columnheader";
  const besideData = dom.nextElementSibling?.localName === "td" || dom.previousElementSibling?.localName === "td";
  return besideData && !dom.matches("thead *") ? "rowheader" : "columnheader";
}
