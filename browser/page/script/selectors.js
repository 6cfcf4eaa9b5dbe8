// Finds elements. A selector is one or more parts joined by ">>", each looking inside what the one before found.

/** @typedef {Document | Element} Scope */
/** @typedef {(text: string) => boolean} TextTest */

const CANDIDATES_SHOWN = 10;

/** @param {string} why */
function badSelector(why) {
  return new Failure(
    "usage",
    `Invalid selector: ${why}`,
    'Use a ref such as @e3, CSS, text=Save, role=button[name="Save"] or xpath=//a.',
  );
}

/** Every match, visible or not. @param {string} selector @returns {Element[]} */
function findAll(selector) {
  /** @type {Scope[]} */
  let found = [document];
  for (const [index, part] of splitChain(selector).entries()) {
    const ref = /^@[ec](\d+)$/i.exec(part);
    const nth = /^nth=(-?\d+)$/.exec(part);
    if (ref && index === 0) {
      found = [elementOf(Number(ref[1]))];
    } else if (nth && index > 0) {
      const one = found.at(Number(nth[1]));
      found = one ? [one] : [];
    } else {
      found = [...new Set(found.flatMap(compilePart(part)))];
    }
  }
  return /** @type {Element[]} */ (found);
}

/** The visible matches, or else the hidden ones. None is a failure. @param {string} selector @returns {Element[]} */
function findSome(selector) {
  // An id that the document itself has once needs no search for shadow roots.
  const byID = /^#[a-z_][\w-]*$/i.test(selector) ? document.querySelectorAll(selector) : [];
  if (byID.length === 1 && isVisible(byID[0])) return [byID[0]];

  const all = findAll(selector);
  if (all.length === 1) return all;
  if (all.length === 0)
    throw new Failure("not_found", `Element not found: ${selector}`, "Run 'snapshot -i' to see what is there.");
  const visible = all.filter((element) => isVisible(element));
  return visible.length ? visible : all;
}

/** The one match, or the one visible match among several. @param {string} selector @returns {Element} */
function findOne(selector) {
  const candidates = findSome(selector);
  if (candidates.length === 1) return candidates[0];
  throw new Failure(
    "ambiguous",
    `Selector matched multiple elements (${candidates.length}): ${selector}`,
    "Use one of these refs, or a narrower selector.",
    listSome(candidates, CANDIDATES_SHOWN, (element) => describe(element)),
  );
}

/**
 * A line for each of the first items.
 * @template T @param {T[]} items @param {number} most @param {(item: T) => string} line
 */
function listSome(items, most, line) {
  const lines = items.slice(0, most).map(line);
  if (items.length > most) lines.push(`… and ${items.length - most} more`);
  return lines.join("\n");
}

/** @param {string} selector */
function splitChain(selector) {
  const parts = [];
  let rest = selector.trim();
  for (;;) {
    // Bare text may hold a lone quote or bracket, as in text=Don't.
    const end = /^text=\s*[^"'\s]/i.test(rest)
      ? rest.indexOf(" >> ")
      : indexOutside(rest, (at) => rest.startsWith(">>", at));
    if (end < 0) return [...parts, rest];
    parts.push(rest.slice(0, end).trim());
    rest = rest.slice(rest.indexOf(">>", end) + 2).trim();
  }
}

/**
 * The first position outside quotes and brackets that passes the test, or -1.
 * @param {string} source @param {(at: number) => boolean} test
 */
function indexOutside(source, test) {
  let depth = 0;
  let quote = "";
  for (let at = 0; at < source.length; at++) {
    const char = source[at];
    if (!quote && depth === 0 && test(at)) return at;
    if (char === "\\") at += /^[\da-f]{1,6} ?/i.exec(source.slice(at + 1, at + 8))?.[0].length ?? 1;
    else if (quote) quote = char === quote ? "" : quote;
    else if (char === '"' || char === "'") quote = char;
    else if (char === "(" || char === "[") depth++;
    else if (char === ")" || char === "]") depth--;
  }
  return -1;
}

/** @param {string} part @returns {(scope: Scope) => Element[]} */
function compilePart(part) {
  const [, prefix, body = part] = /^([a-z-]+)=(.*)$/is.exec(part) ?? [];
  if (!body.trim()) throw badSelector("it is empty");
  const engine = prefix?.toLowerCase() ?? (/^\(*(\/|\.\.)/.test(part) ? "xpath" : /^["']/.test(part) ? "text" : "css");
  switch (engine) {
    case "css":
      return compileCSS(body.trim());
    case "text": {
      const test = textTest(body.trim(), true);
      return (scope) => innermostWithText(scope, test);
    }
    case "role":
      return compileRole(body.trim());
    case "xpath":
      return (scope) => findByXPath(scope, body.trim());
    case "id":
    case "data-testid":
      return compileCSS(`[${engine}="${CSS.escape(unquoted(body.trim()) ?? body.trim())}"]`);
    default:
      throw badSelector(`${engine}= is not a kind of selector here`);
  }
}

/** Text without the differences that nobody sees. @param {string} text */
function comparable(text) {
  return squeezed(text.replace(/[\u200b\u00ad]/g, "")).normalize();
}

/** What a quoted string holds, or undefined if it is not one. @param {string} source */
function unquoted(source) {
  return /^(["'])(.*)\1$/s.exec(source)?.[2].replace(/\\(.)/gs, "$1");
}

/**
 * A /pattern/, or text to find in any letter case. Quotes may ask for exactly that text.
 * @param {string} source @param {boolean} quotesAreExact @returns {TextTest}
 */
function textTest(source, quotesAreExact) {
  const pattern = /^\/(.+)\/([imsu]*)$/s.exec(source);
  if (pattern) {
    try {
      const expression = new RegExp(pattern[1], pattern[2]);
      return (text) => expression.test(comparable(text));
    } catch {
      throw badSelector("its regular expression is malformed");
    }
  }
  const inQuotes = unquoted(source);
  const wanted = comparable(inQuotes ?? source);
  if (inQuotes !== undefined && quotesAreExact)
    return (text) => text.length >= wanted.length && comparable(text) === wanted;
  return containsText(wanted);
}

/** @param {string} part @returns {TextTest} */
function containsText(part) {
  const wanted = comparable(part).toLowerCase();
  return (text) => text.length >= wanted.length && comparable(text).toLowerCase().includes(wanted);
}

/**
 * Returns the text under a node. With a test, it also collects the innermost elements that pass it.
 * @param {Node} node @param {TextTest} [test] @param {Element[]} [found] @returns {string}
 */
function gatherText(node, test, found = []) {
  const before = found.length;
  const dom = /** @type {Element} */ (unclobbered(node));
  const tag = dom.localName;
  if (tag === "br") return " ";
  if (tag === "head" || tag === "script" || tag === "style" || tag === "noscript" || tag === "textarea") return "";
  let text = dom.shadowRoot ? gatherText(dom.shadowRoot, test, found) : "";
  if (tag === "input" && node instanceof HTMLInputElement && /^(button|submit|reset)$/.test(node.type))
    text = node.value;
  for (let child = dom.firstChild; child; child = unclobbered(child).nextSibling) {
    text += child.nodeType === Node.TEXT_NODE ? child.nodeValue : gatherText(child, test, found);
  }
  if (tag && text && found.length === before && test?.(text)) found.push(/** @type {Element} */ (node));
  return text;
}

/** @param {Node} scope @param {TextTest} test */
function innermostWithText(scope, test) {
  /** @type {Element[]} */
  const found = [];
  gatherText(scope, test, found);
  return found;
}

/** @param {string} source @returns {(scope: Scope) => Element[]} */
function compileRole(source) {
  const role = /^[a-z-]+/i.exec(source)?.[0].toLowerCase();
  if (!role) throw badSelector("role= needs a role, such as button");
  /** @type {((element: Element) => boolean)[]} */
  const tests = [(element) => roleOf(element) === role];
  for (let rest = source.slice(role.length).trim(); rest; ) {
    const filter =
      /^\[\s*([a-z-]+)\s*(?:(\*?=)\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\/.+?\/[imsu]*|[^\]]*?)\s*((?<=["']\s*)[is])?)?\s*\]\s*/i.exec(
        rest,
      );
    if (!filter) throw badSelector('a role takes filters such as [name="Save"]');
    tests.push(roleFilter(filter[1].toLowerCase(), filter[2], filter[3] ?? "true", filter[4]));
    rest = rest.slice(filter[0].length);
  }
  return (scope) => queryDeep(scope, "*").filter((element) => tests.every((test) => test(element)));
}

/**
 * @param {string} key @param {string | undefined} operator @param {string} source @param {string | undefined} flag
 * @returns {(element: Element) => boolean}
 */
function roleFilter(key, operator, source, flag) {
  const value = unquoted(source) ?? source;
  switch (key) {
    case "name": {
      const lower = comparable(value).toLowerCase();
      const isWhole = operator === "=" && flag !== "s" && !source.startsWith("/");
      /** @type {TextTest} */
      const test = isWhole ? (name) => comparable(name).toLowerCase() === lower : textTest(source, flag === "s");
      return (element) => test(nameOf(element));
    }
    case "level":
      return (element) => (element.getAttribute("aria-level") ?? /^h(\d)$/.exec(element.localName)?.[1]) === value;
    case "checked":
    case "selected":
    case "disabled":
    case "pressed":
    case "expanded":
      return (element) => String(Reflect.get(element, key) ?? element.getAttribute(`aria-${key}`) ?? false) === value;
    default:
      throw badSelector(`a role has no filter [${key}]`);
  }
}

/** @param {Scope} scope @param {string} path */
function findByXPath(scope, path) {
  const relative = scope !== document && path.startsWith("/") ? `.${path}` : path;
  try {
    const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, i) => result.snapshotItem(i))
      .map((node) => (node instanceof Text ? node.parentElement : node))
      .filter((node) => node instanceof Element);
  } catch {
    throw badSelector("its XPath is malformed or names no elements");
  }
}

api.findRef = (/** @type {string} */ selector) => refOf(findOne(selector));

api.describeMatches = (/** @type {string} */ selector) =>
  listSome(
    findAll(selector).filter((element) => isVisible(element)),
    CANDIDATES_SHOWN,
    (element) => describe(element),
  );
