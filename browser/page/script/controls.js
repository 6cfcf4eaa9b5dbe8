// What state an element is in, and what using it would do.

const CONTROLS = "a[href],button,input,select,textarea,summary,label,[role=button],[role=link]";
const TOGGLES =
  "input[type=checkbox],input[type=radio],[role=checkbox],[role=radio],[role=switch],[aria-checked],[aria-pressed]";
const NOT_FOR_TEXT = /^(button|checkbox|file|hidden|image|radio|reset|submit)$/;

/** @param {Element} element @param {string} why */
function notReady(element, why) {
  const hint = "Do what the page needs first, or allow more time with --timeout.";
  return new Failure("not_ready", `Element @e${refOf(element)} ${why}`, hint, describe(element));
}

/**
 * The failure for a command that does not fit its element.
 * @param {Element} element @param {string} why @param {string} hint
 */
function wrongKind(element, why, hint) {
  return new Failure("page_refused", `Element @e${refOf(element)} ${why}`, hint, describe(element));
}

/** A label stands for its control. @param {Element} element @returns {Element} */
function controlOf(element) {
  const label = closestMatch(element, CONTROLS);
  return (label instanceof HTMLLabelElement && label.control) || element;
}

/** @param {Element} element */
function isSwitchedOff(element) {
  const control = controlOf(element);
  return (
    !!closestMatch(control, ":disabled:not(fieldset),[aria-disabled=true]") || unclobbered(control).matches(":disabled")
  );
}

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
function isTextControl(element) {
  return (
    element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !NOT_FOR_TEXT.test(element.type))
  );
}

/** @param {Element} element */
function takesText(element) {
  if (isSwitchedOff(element) || element.ariaReadOnly === "true") return false;
  if (isTextControl(element)) return !element.readOnly;
  return element instanceof HTMLElement && (element.isContentEditable || !!Reflect.get(element, "editContext"));
}

/** The checkbox, radio or switch that an element is, labels, lies in or wraps. @param {Element} element */
function toggleOf(element) {
  const around = closestMatch(controlOf(element), TOGGLES);
  if (around) return around;
  const isLooseLabel = element instanceof HTMLLabelElement && element.previousElementSibling?.matches(TOGGLES);
  const inside = isLooseLabel ? [element.previousElementSibling] : queryDeep(element, TOGGLES);
  if (inside.length === 1 && inside[0]) return inside[0];
  throw wrongKind(element, "is not a checkbox, radio or switch", "Name one of those, or use click.");
}

/** @param {Element} toggle @returns {boolean | "mixed"} */
function toggleState(toggle) {
  if (toggle instanceof HTMLInputElement && /^(checkbox|radio)$/.test(toggle.type)) {
    return toggle.indeterminate ? "mixed" : toggle.checked;
  }
  const state = toggle.ariaChecked ?? toggle.ariaPressed;
  return state === "mixed" ? state : state === "true";
}

/** @param {Element} element */
function submitsOnClick(element) {
  return lineageOf(controlOf(element)).some((at) => {
    if (at instanceof HTMLButtonElement || at instanceof HTMLInputElement)
      return !!at.form && /^(submit|image)$/.test(at.type);
    return at.localName.includes?.("-") && at.getAttribute("type") === "submit" && !!closestMatch(at, "form");
  });
}

/** @param {Element} element */
function isInForm(element) {
  return !!(Reflect.get(element, "form") ?? closestMatch(element, "form"));
}

/** @param {Element} element */
function submitsOnEnter(element) {
  if (element instanceof HTMLInputElement) return isInForm(element) && !/^(button|reset|file)$/.test(element.type);
  return element instanceof HTMLSelectElement ? isInForm(element) : submitsOnClick(element);
}

/** @param {Element} element */
function isFrameElement(element) {
  return element instanceof HTMLIFrameElement || element.localName === "frame";
}

/** An element as the event log shows it. @param {Element} element @param {Element} [drawnAs] */
function asTarget(element, drawnAs = element) {
  const { x, y, width, height } = unclobbered(drawnAs).getBoundingClientRect();
  const role = roleOf(element);
  const isBare = !role && !isTextControl(element) && unclobbered(element).childElementCount === 0;
  const name = nameOf(element, role) || (isBare ? squeezed(element.textContent ?? "") : "");
  return { role: role || unclobbered(element).localName, name: clipped(name, 80), box: { x, y, width, height } };
}

api.is = (/** @type {string} */ selector, /** @type {string} */ state) => {
  if (state === "visible" || state === "hidden") {
    const shown = findAll(selector).some((element) => isVisible(element));
    return shown === (state === "visible");
  }
  const element = findOne(selector);
  switch (state) {
    case "checked":
      return toggleState(toggleOf(element)) === true;
    case "editable":
      return takesText(fieldOf(element) ?? element);
    case "focused":
      return [focusedElement(), document.activeElement].includes(controlOf(element));
    default:
      return isSwitchedOff(element) === (state === "disabled");
  }
};

/** Whether any match is visible and, if text is given, shows it. */
api.shows = (/** @type {string} */ selector, /** @type {string} */ text) => {
  const scopes = selector ? findAll(selector) : [document.documentElement];
  if (!text) return scopes.some((element) => isVisible(element));
  const test = containsText(text);
  const isShown = (/** @type {Element} */ element) =>
    isVisible(element) &&
    (!(element instanceof HTMLElement) ||
      element.shadowRoot ||
      element instanceof HTMLInputElement ||
      test(unclobbered(element).innerText));
  return scopes.some((scope) => scope && innermostWithText(scope, test).some(isShown));
};

api.frameElements = () =>
  queryDeep(document, "iframe,frame").map((element) => ({ ref: refOf(element), isVisible: isVisible(element) }));

api.findFrame = (/** @type {string} */ selector) => {
  const element = findOne(selector);
  if (!isFrameElement(element)) throw wrongKind(element, "is not a frame", "Name an iframe element.");
  return refOf(element);
};

api.location = () => ({ url: location.href, name: window.name });

/** @type {Element | undefined} */
let lastToggle;

/** Says whether a click is needed to bring a toggle into that state. */
api.beginToggle = (/** @type {string} */ selector, /** @type {boolean} */ on) => {
  const toggle = toggleOf(findOne(selector));
  const state = toggleState(toggle);
  if (state === true && !on && roleOf(toggle).endsWith("radio")) {
    throw wrongKind(toggle, "is a radio button, which cannot be turned off", "Check another one of its group.");
  }
  lastToggle = toggle;
  return { ref: refOf(toggle), target: asTarget(toggle), isSet: state === on, isMixed: state === "mixed" };
};

/** A page may answer the click by drawing the toggle anew, or by taking it away. */
api.toggleIs = (/** @type {string} */ selector, /** @type {boolean} */ on) => {
  if (lastToggle?.isConnected) return toggleState(lastToggle) === on;
  const successors = selector.trim().startsWith("@") ? [] : findAll(selector);
  return successors.length !== 1 || toggleState(toggleOf(successors[0])) === on;
};
