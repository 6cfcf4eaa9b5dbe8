// Which fields hold what must never be shown.

const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/i;
const SECRET_NAMES = [
  "pass ?(word|wd|code|phrase)|pass|pwd?|secret|token|(api|private) ?key|pin|ssn",
  "[th]?otp|2 fa|mfa|(one ?time|security|verification|recovery|auth|authentication) ?code",
  "cv[vc]|csc|(card|cc) ?(number|num|no)",
];
// The name of a token is not a token.
const SECRET_WORDS = new RegExp(` (${SECRET_NAMES.join("|")}) (?!(name|label|type|title|hint|description) )`);
const NEVER_SECRET_TYPES = /^(button|checkbox|color|file|image|radio|range|reset|submit)$/;

/** @type {WeakSet<Node>} */
const secretFields = new WeakSet();

// A "show password" button changes the field's type, and the field stays secret.
const typeChanges = new MutationObserver(notePasswordFields);
typeChanges.observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
// The observer does not reach into shadow roots, but a field that is typed in has had the focus.
addEventListener("focusin", (event) => isSecret(/** @type {Element} */ (event.composedPath()[0])), true);

/** @param {MutationRecord[]} changes */
function notePasswordFields(changes) {
  for (const change of changes) {
    if (change.oldValue?.toLowerCase() === "password") secretFields.add(change.target);
  }
}

/**
 * Whether the element is, or ever was, a field for a password, a one-time code
 * or a card.
 * @param {Element} element
 * @returns {boolean}
 */
function isSecret(element) {
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return false;
  notePasswordFields(typeChanges.takeRecords());
  if (secretFields.has(element)) return true;
  if (NEVER_SECRET_TYPES.test(element.type)) return false;
  const secret =
    element.type === "password" ||
    SECRET_AUTOCOMPLETE.test(element.getAttribute("autocomplete") ?? "") ||
    [element.name, element.id, element.ariaLabel, element.placeholder].some(namesASecret) ||
    labelsOf(element).some((label) => namesASecret(label.textContent)) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (secret) secretFields.add(element);
  return secret;
}

/**
 * Looks at whole words, so that "passenger" is no secret. A sentence that only
 * mentions a password does not name one.
 * @param {string | null} name
 */
function namesASecret(name) {
  const words = name?.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g);
  return !!words && words.length <= 6 && SECRET_WORDS.test(` ${words.join(" ").toLowerCase()} `);
}
