// Reading an element's style is most of what a snapshot costs. On a page with many
// more elements than CSS rules, the rules say sooner which elements need it.

/**
 * @typedef {object} Survey
 * @property {Set<Element>} restyled may set their cursor or one of the RARE_PROPERTIES
 * @property {Set<Element>} generating may have a ::before or an ::after
 * @property {Map<Element, boolean>} busy elements that may deserve a line (false) or hold one that may (true)
 */

// Reading a rule costs about as much as reading the style of this many elements.
const ELEMENTS_PER_RULE = 4;

const RARE_PROPERTIES = ["content-visibility", "interactivity", "text-transform"];

const mayBeInteractive = oneOfWords(
  "a button input select textarea summary label output dialog iframe frame object img canvas",
);

/** Holds until the running script yields. @type {Survey | null} */
let currentSurvey = null;

/** @param {Element} element */
function mayHaveGeneratedText(element) {
  return currentSurvey === null || currentSurvey.generating.has(element);
}

/**
 * @param {Element} scope
 * @param {Set<Element>} noted
 * @param {boolean} full whether structure deserves lines, or only what is interactive
 * @returns {Survey | null} null if each element has to be asked
 */
function surveyOf(scope, noted, full) {
  currentSurvey = null;
  // A shadow tree has sheets of its own, which also reach its host and what is slotted in.
  if (lineageOf(scope).some((at) => unclobbered(at).shadowRoot)) return null;
  const selectors = telltaleSelectors(unclobbered(scope).getElementsByTagName("*").length / ELEMENTS_PER_RULE);
  if (!selectors) return null;
  /** @param {string[]} list */
  const matching = (list) => new Set(document.querySelectorAll(list.join())).add(scope);
  /** @type {Survey} */
  let survey;
  try {
    survey = { restyled: matching(selectors.restyled), generating: matching(selectors.generating), busy: new Map() };
  } catch {
    return null; // A sheet can hold selectors that a query cannot, such as those with a namespace.
  }
  if (!markBusy(scope, survey, noted, full)) return null;
  onceYielded(() => {
    currentSurvey = null;
  });
  currentSurvey = survey;
  return survey;
}

/**
 * @param {Element} scope
 * @param {Survey} survey
 * @param {Set<Element>} noted
 * @param {boolean} full
 * @returns {boolean} false if there is a shadow root
 */
function markBusy(scope, { restyled, busy }, noted, full) {
  const shadowOf = domGetter(Element.prototype, "shadowRoot");
  const tagOf = domGetter(Element.prototype, "localName");
  const parentOf = domGetter(Node.prototype, "parentElement");
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
  for (let /** @type {Node | null} */ node = scope; node; node = walker.nextNode()) {
    const element = /** @type {Element} */ (node);
    if (shadowOf.call(element)) return false;
    const tag = tagOf.call(element);
    if ((full ? !isPlainInline(tag) : mayBeInteractive(tag)) || noted.has(element) || restyled.has(element)) {
      busy.set(element, false);
      for (let at = parentOf.call(element); at && !busy.get(at); at = parentOf.call(at)) busy.set(at, true);
    }
  }
  return true;
}

/**
 * @param {number} mostRules
 * @returns {{restyled: string[], generating: string[]} | null} null if the rules are too many, or do not tell
 */
function telltaleSelectors(mostRules) {
  const restyled = ["[style],[hidden],[cursor]"];
  const generating = ["q"];
  try {
    const lists = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => sheet.cssRules);
    if (lists.reduce((count, list) => count + list.length, 0) > mostRules) return null;
    let seen = 0;
    for (const list of lists) {
      const count = list.length;
      seen += count;
      if (seen > mostRules) return null;
      for (let i = 0; i < count; i++) {
        const rule = list[i];
        if (rule instanceof CSSStyleRule) {
          if (rule.cssRules.length > 0) return null;
          const { style } = rule;
          if (style.content) generating.push(withoutPseudoElements(rule.selectorText));
          if (/pointer|var\(/.test(style.cursor) || RARE_PROPERTIES.some((name) => style.getPropertyValue(name))) {
            restyled.push(withoutPseudoElements(rule.selectorText));
          }
        } else if (rule instanceof CSSImportRule) {
          if (rule.styleSheet) lists.push(rule.styleSheet.cssRules);
        } else if (rule instanceof CSSScopeRule) {
          return null;
        } else if (rule instanceof CSSGroupingRule) {
          lists.push(rule.cssRules);
        }
      }
    }
  } catch {
    return null; // A sheet from another origin does not show its rules.
  }
  return { restyled, generating };
}

/** @param {string} selector */
function withoutPseudoElements(selector) {
  return selector.replace(/(^|\s)::(?:before|after)/g, "$1*").replace(/::(before|after)/g, "");
}
