// CSS selectors whose combinators cross open shadow roots, with :has-text(), :text(), :text-is() and :visible.

/**
 * One compound selector, and the combinator that joins it to the one before.
 * @typedef {{combinator: string, css: string, tests: ((element: Element) => boolean)[]}} CSSStep
 */

/** @param {string} source */
function hasOwnPseudo(source) {
  return /:(has-text\(|text\(|text-is\(|visible\b)/.test(source);
}

/** @param {string} source @returns {(scope: Scope) => Element[]} */
function compileCSS(source) {
  const alternatives = parseCSS(source);
  const isPlain =
    alternatives.flat().every((step) => step.tests.length === 0) &&
    alternatives.every(([first]) => first.combinator === " ");
  const subjects = alternatives.map((steps) => steps[steps.length - 1].css).join(",");
  return (scope) => {
    const roots = rootsUnder(scope);
    if (isPlain && roots.length === 1) return [...scope.querySelectorAll(source)];
    return roots
      .flatMap((root) => [...root.querySelectorAll(subjects)])
      .filter((element) => alternatives.some((steps) => matchesSteps(element, steps, steps.length - 1, scope)));
  };
}

/** @param {string} source @returns {CSSStep[][]} */
function parseCSS(source) {
  /** @type {CSSStep[][]} */
  const alternatives = [[]];
  let rest = source.trim();
  for (;;) {
    const combinator = /^[>+~]/.exec(rest)?.[0];
    if (combinator) rest = rest.slice(1).trimStart();
    const end = indexOutside(rest, (at) => /[\s>+~,]/.test(rest[at]));
    alternatives[alternatives.length - 1].push(parseCompound(end < 0 ? rest : rest.slice(0, end), combinator ?? " "));
    if (end < 0) return alternatives;
    rest = rest.slice(end).trimStart();
    if (rest.startsWith(",")) {
      alternatives.push([]);
      rest = rest.slice(1).trimStart();
    }
  }
}

/** @param {string} source @param {string} combinator @returns {CSSStep} */
function parseCompound(source, combinator) {
  /** @type {CSSStep} */
  const step = { combinator, css: "", tests: [] };
  for (let rest = source; rest; ) {
    const end = indexOutside(rest, (at) => at > 0 && ":.#[".includes(rest[at]));
    const piece = end < 0 ? rest : rest.slice(0, end);
    const test = pseudoTest(piece);
    // One ancestor is asked about once for each element inside it.
    if (test) step.tests.push(whileUnchanged(test));
    else step.css += piece;
    rest = rest.slice(piece.length);
  }
  if (step.tests.length) step.css ||= "*";
  // Unlike querySelector, this does not forgive a bracket that was left open.
  if (!CSS.supports(`selector(${step.css})`) || indexOutside(`${source} `, (at) => at === source.length) < 0) {
    throw badSelector("it is not valid CSS");
  }
  return step;
}

/**
 * The test for a pseudo-class that the browser lacks.
 * @param {string} piece @returns {((element: Element) => boolean) | null}
 */
function pseudoTest(piece) {
  if (piece === ":visible") return (element) => isVisible(element);
  const [, name, argument] = /^:([a-z-]+)\((.+)\)$/s.exec(piece) ?? [];
  if (name === "has-text") {
    const test = textTest(argument.trim(), false);
    return (element) => test(gatherText(element));
  }
  if (name === "text" || name === "text-is") {
    const test = textTest(argument.trim(), name === "text-is");
    return (element) => innermostWithText(element, test)[0] === element;
  }
  if (!argument || !hasOwnPseudo(argument)) return null;
  if (name === "has") {
    const find = compileCSS(argument);
    return (element) => find(element).length > 0;
  }
  if (name !== "is" && name !== "not") return null;
  const alternatives = parseCSS(argument);
  return (element) =>
    alternatives.some((steps) => matchesSteps(element, steps, steps.length - 1, document)) === (name === "is");
}

/** @param {Element} element @param {CSSStep[]} steps @param {number} index @param {Scope} scope @returns {boolean} */
function matchesSteps(element, steps, index, scope) {
  const { combinator, css, tests } = steps[index];
  if (!element.matches(css) || !tests.every((test) => test(element))) return false;
  if (index === 0) return combinator === " " || (combinator === ">" && parentOrHost(element) === scope);
  const isSibling = combinator === "+" || combinator === "~";
  const next = (/** @type {Element} */ at) => (isSibling ? at.previousElementSibling : parentOrHost(at));
  for (let at = next(element); at; at = next(at)) {
    if (matchesSteps(at, steps, index - 1, scope)) return true;
    if (combinator === ">" || combinator === "+") break;
  }
  return false;
}
