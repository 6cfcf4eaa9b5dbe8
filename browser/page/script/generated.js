// Text that CSS generates, which counts in a name.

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

// Asking for a pseudo-element's style costs about as much as reading this many rules.
const RULES_PER_LOOKUP = 8;

/**
 * Answers from the style sheets once asking element by element has cost as
 * much as reading them does.
 * @type {(document: Document) => {patience: number, holders?: Set<Element> | null}}
 */
const generationSurvey = whileUnchanged(() => {
  const rules = readableRuleLists()?.reduce((count, list) => count + list.length, 0) ?? Number.POSITIVE_INFINITY;
  return { patience: 16 + rules / RULES_PER_LOOKUP };
});

/**
 * False if no rule gives the element a ::before or an ::after.
 * @param {Element} element
 */
function mayHaveGeneratedText(element) {
  const survey = generationSurvey(document);
  if (survey.patience-- > 0) return true;
  if (survey.holders === undefined) survey.holders = findGeneratingElements();
  if (!survey.holders || survey.holders.has(element)) return true;
  // Shadow trees have sheets of their own, which reach their hosts and what is slotted in.
  return element.getRootNode() !== document || !!element.shadowRoot || !!element.assignedSlot;
}

/**
 * The document's rules, or null if a sheet from another origin hides its own.
 * @returns {CSSRuleList[] | null}
 */
function readableRuleLists() {
  try {
    return [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => sheet.cssRules);
  } catch {
    return null;
  }
}

/**
 * Every element that a rule may give content, or null if the rules do not tell.
 * @returns {Set<Element> | null}
 */
function findGeneratingElements() {
  const holders = new Set();
  const lists = readableRuleLists();
  if (!lists) return null;
  try {
    for (const list of lists) {
      for (let i = 0, count = list.length; i < count; i++) {
        const rule = list[i];
        if (rule instanceof CSSStyleRule) {
          if (rule.cssRules.length > 0 && /::(before|after)/.test(rule.cssText)) return null;
          if (!/::(before|after)/.test(rule.selectorText) || !rule.style.content) continue;
          const selector = rule.selectorText
            .replace(/(^|\s)::(?:before|after)/g, "$1*")
            .replace(/::(before|after)/g, "");
          for (const element of document.querySelectorAll(selector)) holders.add(element);
        } else if (rule instanceof CSSImportRule) {
          if (rule.styleSheet) lists.push(rule.styleSheet.cssRules);
        } else if (rule instanceof CSSScopeRule) {
          if (/::(before|after)/.test(rule.cssText)) return null;
        } else if (rule instanceof CSSGroupingRule) {
          lists.push(rule.cssRules);
        }
      }
    }
  } catch {
    return null;
  }
  return holders;
}
