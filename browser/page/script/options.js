// Matches options by what a caller calls them, and chooses in a select element.

const OPTIONS_SHOWN = 50;

/** @param {Element} option */
function optionLabel(option) {
  return comparable(option instanceof HTMLOptionElement ? option.label : (option.ariaLabel ?? gatherText(option)));
}

/**
 * The pieces of text that are drawn in an element, outside the skipped ones.
 * @param {Element} element @param {Element[]} skipped @returns {string[]}
 */
function textPieces(element, skipped) {
  if (skipped.includes(element) || element instanceof HTMLSelectElement || element.matches("[aria-live],label"))
    return [];
  if (!element.checkVisibility({ visibilityProperty: true }) && getComputedStyle(element).display !== "contents")
    return [];
  return flatChildrenOf(element).flatMap((child) => {
    if (child instanceof Element) return textPieces(child, skipped);
    return child instanceof Text && child.data.trim() ? [comparable(child.data)] : [];
  });
}

/** @param {string} a @param {string} b */
function readAlike(a, b) {
  return comparable(a).toLowerCase() === comparable(b).toLowerCase();
}

/**
 * The closest fit wins. Part of a label is no fit: "Large" is not "Extra large".
 * @template {Element} T @param {T[]} options @param {string} wanted
 */
function optionFor(options, wanted) {
  /** @type {((option: T) => boolean)[]} */
  const fits = [
    (option) => option instanceof HTMLOptionElement && option.value === wanted,
    (option) => optionLabel(option) === comparable(wanted),
    (option) => (option.getAttribute("data-value") ?? option.getAttribute("value")) === wanted,
    (option) => readAlike(optionLabel(option), wanted),
    (option) => option instanceof HTMLOptionElement && readAlike(option.value, wanted),
    // An option may carry a description or a count beside its label.
    (option) => !option.querySelector("mark,.highlight") && readAlike(textPieces(option, [])[0] ?? "\0", wanted),
  ];
  for (const fit of fits) {
    const found = options.filter(fit);
    if (found.length) return found.find((option) => !isSwitchedOff(option)) ?? found[0];
  }
  return undefined;
}

/** @param {Element} control @param {string[]} labels */
function noSuchOption(control, labels) {
  const message = `Dropdown @e${refOf(control)} has no such option`;
  if (labels.length === 0)
    return new Failure("not_found", `${message}: it showed none`, "Click it and take a snapshot.");
  return new Failure(
    "not_found",
    message,
    "Give one of these.",
    listSome(labels, OPTIONS_SHOWN, (label) => quotedName(label, 80)),
  );
}

/** The choice that Go has been told of. @type {{list: HTMLSelectElement, chosen: HTMLOptionElement[]}} */
let nativeChoice;

/** @param {HTMLSelectElement} list @param {HTMLOptionElement[]} chosen */
function beginNative(list, chosen) {
  const off = [list, ...chosen].find(isSwitchedOff);
  if (off) throw notReady(off, "is disabled");
  if (!isVisible(list)) throw notReady(list, "is not visible");
  if (chosen.length > 1 && !list.multiple) throw wrongKind(list, "takes one option", "Quote a label that has spaces.");
  const modal = document.querySelector("dialog:modal");
  if (modal && !isWithin(list, modal)) throw obstructed(list, modal);
  revealElement(list);
  list.focus({ preventScroll: true });
  nativeChoice = { list, chosen };
  return { ref: refOf(list), target: asTarget(list), isNative: true, isSecret: list.autocomplete.includes("cc-") };
}

api.chooseNatively = async () => {
  const { list, chosen } = nativeChoice;
  const values = () => JSON.stringify([...list.selectedOptions].map((option) => option.value));
  list.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  const wanted = values();
  announceChange(list);
  await nextTask();
  if (values() === wanted) return;
  const held = [...list.selectedOptions].map(optionLabel).join(", ");
  throw new Failure(
    "mismatch",
    `The page changed the choice in @e${refOf(list)} again`,
    "Take a snapshot to see why.",
    `It holds ${quotedName(held, 160)}`,
  );
};

api.beginOption = (/** @type {number} */ ref) => {
  const option = /** @type {HTMLOptionElement} */ (elementOf(ref));
  return beginNative(/** @type {HTMLSelectElement} */ (option.closest("select")), [option]);
};
