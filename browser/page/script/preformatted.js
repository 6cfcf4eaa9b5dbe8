// Marks the text whose spaces and blank lines mean something. Go trims all other lines.

const MONACO_LINES = ".monaco-editor .view-lines";
// Asking every element for its style would cost more than reading the text.
const MAY_BE_PREFORMATTED = `pre,xmp,td>code,[contenteditable],[style*=white-space],.whitespace-pre,.whitespace-pre-wrap,
  ${MONACO_LINES}`;

/** Puts a NUL, at which trimming stops, on both ends of each line. @param {string} text */
function keptExact(text) {
  const marked = `\0${text.replaceAll("\n", "\0\n\0")}\0`;
  return text === "" || text.endsWith("\n") ? marked.slice(0, -2) : marked;
}

/** @param {CSSStyleDeclaration} style */
function keepsSpaces({ whiteSpaceCollapse }) {
  return whiteSpaceCollapse === "preserve" || whiteSpaceCollapse === "break-spaces";
}

/** @param {Element} dom @param {CSSStyleDeclaration} style */
function isPreformatted(dom, style) {
  return keepsSpaces(style) || dom.matches(MONACO_LINES);
}

/**
 * Monaco leaves its lines in the order in which they came into view, and draws spaces as no-break spaces.
 * @param {Element} dom @param {string} text its innerText
 */
function inReadingOrder(dom, text) {
  if (!dom.matches(MONACO_LINES)) return text;
  return Array.from(dom.children, (line) => ({ top: line.getBoundingClientRect().top, text: line.textContent }))
    .sort((a, b) => a.top - b.top)
    .map((line) => line.text.replaceAll("\u00a0", " "))
    .join("\n");
}

/**
 * An element's innerText, with its preformatted parts marked.
 * @param {HTMLElement} element @param {CSSStyleDeclaration} style
 */
function innerTextOf(element, style) {
  const dom = unclobbered(element);
  const text = dom.innerText;
  if (isPreformatted(dom, style)) return keptExact(inReadingOrder(dom, text));
  let marked = "";
  let done = 0;
  // Each miss searches all of the text.
  let missesLeft = 16;
  /** @type {Element | undefined} */
  let last;
  for (const block of dom.querySelectorAll(MAY_BE_PREFORMATTED)) {
    if (!(block instanceof HTMLElement) || last?.contains(block)) continue;
    if (!isPreformatted(unclobbered(block), getComputedStyle(block))) continue;
    last = unclobbered(block);
    const own = last.checkVisibility() ? unclobbered(block).innerText : "";
    const start = text.indexOf(own, done);
    if (start < 0 && --missesLeft === 0) break;
    if (start < 0) continue;
    marked += text.slice(done, start) + keptExact(own && inReadingOrder(last, own));
    done = start + own.length;
  }
  return marked + text.slice(done);
}
