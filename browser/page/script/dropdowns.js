// Chooses in a custom dropdown, by telling Go each next step.

const OPTION_ROLES = "[role=option],[role^=menuitem],[role=treeitem],[role=radio]";
const OPTION_LOOKS = ".item,.option,.dropdown-item,[data-value],li";
const POPUP_ROLES = "[role=listbox],[role=menu],[role=tree],[role=radiogroup]";
const POPUP_LOOKS = ".menu,.dropdown-menu,.ts-dropdown";
const OPENERS = "[role=combobox],[aria-haspopup],[aria-expanded]";
const WRAPPERS = ".ui.dropdown,.ts-wrapper";

/** Whether a person could see it, unlike the inputs that widgets keep out of sight. @param {Element} element */
function isPlainToSee(element) {
  const { width, height, right } = element.getBoundingClientRect();
  return (
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    width > 1 &&
    height > 4 &&
    right + scrollX > 0
  );
}

/** All that belongs to a dropdown, from any part of it. @param {Element} element */
function widgetAround(element) {
  let widget =
    closestMatch(element, WRAPPERS) ?? closestMatch(element, "[role=combobox],[aria-haspopup],button") ?? element;
  if (!(widget instanceof HTMLInputElement)) return widget;
  // The choice is drawn beside the input, in the same row.
  for (const around of lineageOf(widget).slice(1, 4)) {
    if (unclobbered(around).matches("form,body") || around.clientHeight > 120) break;
    if (around.querySelectorAll("input:not([type=hidden]),select,textarea").length > 1) break;
    widget = around;
  }
  return widget;
}

/** One custom dropdown, while options are being chosen in it. */
class Dropdown {
  /** @param {Element} element */
  constructor(element) {
    this.widget = widgetAround(element);
    /** What was in sight before it opened. @type {Set<Element> | null} */
    this.seenBefore = null;
    /** What it was last seen to open. @type {Element[]} */
    this.opened = [];
    /** The labels that it has offered. @type {Set<string>} */
    this.offered = new Set();
    /** @type {{option: Element, label: string, shown: string[]} | null} */
    this.pick = null;
  }

  /** @param {string} css */
  parts(css) {
    return [...(this.widget.matches(css) ? [this.widget] : []), ...queryDeep(this.widget, css)];
  }

  popups() {
    const named = this.parts("[aria-controls],[aria-owns]").flatMap((part) => {
      const ids = `${part.getAttribute("aria-controls")} ${part.getAttribute("aria-owns")}`.split(/\s+/);
      return ids.flatMap((id) => /** @type {Document} */ (part.getRootNode()).getElementById(id) ?? []);
    });
    const own = this.parts(`${POPUP_ROLES},${POPUP_LOOKS}`).filter((part) => !part.matches(WRAPPERS));
    const next = this.widget.nextElementSibling;
    if (named.length + own.length > 0) return [...named, ...own];
    return next?.matches(`${POPUP_ROLES},${POPUP_LOOKS}`) && this.parts(OPENERS).length > 0 ? [next] : this.opened;
  }

  /** The options in sight: those of its popups, or else whatever opening it has revealed. */
  options() {
    const popups = this.popups();
    const { seenBefore } = this;
    const pool =
      popups.length || !seenBefore
        ? popups.flatMap((popup) => queryDeep(popup, "*"))
        : queryDeep(document, "body *, :host *").filter((element) => !seenBefore.has(element));
    const shown = pool.filter((element) => unclobbered(element).checkVisibility({ visibilityProperty: true }));
    for (const css of [OPTION_ROLES, OPTION_LOOKS]) {
      const options = shown.filter((element) => unclobbered(element).matches(css) && !element.querySelector(css));
      if (options.length) return options;
    }
    // A popup with roles, and no option in it, holds only a message such as "No results".
    if (popups.some((popup) => popup.matches(`${POPUP_ROLES},${POPUP_LOOKS}`) && !popup.querySelector("a,button")))
      return [];
    return shown.filter((element) =>
      [...unclobbered(element).childNodes].some((child) => child instanceof Text && child.data.trim()),
    );
  }

  /** The text with which it shows its choice. */
  shown() {
    const skipped = [...this.popups(), ...this.options()];
    return textPieces(this.widget, skipped);
  }

  searchBox() {
    const focused = focusedElement();
    const isOwn =
      [this.widget, ...this.popups()].some((part) => isWithin(focused, part)) ||
      this.seenBefore?.has(/** @type {Element} */ (focused)) === false;
    return focused instanceof HTMLInputElement && isOwn && takesText(focused) && focused.inputMode !== "none"
      ? focused
      : null;
  }

  /** Returns what to click, or nothing if the down arrow opens it. */
  opener() {
    const inSight = queryDeep(document, "*").filter((element) =>
      unclobbered(element).checkVisibility({ visibilityProperty: true, opacityProperty: true }),
    );
    this.seenBefore = new Set(inSight);
    this.opened = [];
    const input = /** @type {HTMLElement | undefined} */ (
      this.parts("input:not([type=hidden])").find((part) => isVisible(part))
    );
    // The middle of the widget may be a chosen item's remove button.
    const handle = [input, ...this.parts(".dropdown.icon,.ts-control,[role=combobox],[aria-haspopup]")].find(
      (part) => part && isPlainToSee(part) && openPointOn(part, [0.5]),
    );
    if (handle || input?.role !== "combobox" || isPlainToSee(input)) return handle ?? this.widget;
    revealElement(this.widget);
    input.focus({ preventScroll: true });
    return focusedElement() === input ? null : this.widget;
  }

  /**
   * Remembers the popup too, because what appears after the click is the choice and no option.
   * @param {Element} option
   */
  notePick(option) {
    const popups = this.popups();
    const revealed = lineageOf(option).filter((at) => !this.seenBefore?.has(at));
    this.opened = popups.length ? popups : revealed.slice(-1);
    this.pick = { option, label: optionLabel(option), shown: this.shown() };
  }

  /** Whether the page has taken the option that was clicked. */
  hasTakenPick() {
    if (!this.pick || !this.widget.isConnected) return true;
    const { option, label, shown: before } = this.pick;
    const options = this.options();
    const now = optionFor(options, label) ?? option;
    if (now.isConnected && (isTicked(now) || now.matches("[aria-selected=true],.selected:not(.item),.item.active")))
      return true;
    const shown = this.shown();
    const isClosed = options.length === 0;
    const values = this.parts("input").map((input) => /** @type {HTMLInputElement} */ (input).value);
    if ([...shown, ...(isClosed ? values : [])].some((text) => readAlike(text, label))) return true;
    const added = shown.filter((text) => !before.includes(text));
    if (added.length) return !added.some((text) => this.offered.has(text));
    // A menu's item is a command, and leaves no mark.
    return isClosed && option.matches("[role=menuitem],a[href],button,:has(a[href],button)");
  }
}

/** Whether clicking an option would take it out of the choice. @param {Element} option */
function isTicked(option) {
  return option.matches("[aria-checked=true],.checked,:has(:checked),[aria-multiselectable=true] [aria-selected=true]");
}

/** @type {Dropdown} */
let dropdown;

/** @param {string} selector @param {string[]} values */
api.beginSelect = (selector, values) => {
  let element = controlOf(findOne(selector));
  const inside = unclobbered(element).querySelectorAll("select");
  const list = element.closest("select") ?? (inside.length === 1 && isPlainToSee(inside[0]) ? inside[0] : null);
  if (list) {
    // Widgets keep the select that they replace out of sight, inside or before them.
    const next = list.nextElementSibling;
    const isWidget = next?.matches(`${WRAPPERS},[role=combobox],:has([role=combobox],[aria-haspopup])`);
    const standIn = !isPlainToSee(list) && (list.closest(WRAPPERS) ?? (isWidget && next));
    if (!standIn) {
      const options = [...list.options];
      const chosen = values.map((value) => optionFor(options, value));
      if (chosen.every((option) => !!option)) return beginNative(list, chosen);
      throw noSuchOption(list, options.map(optionLabel));
    }
    element = standIn;
  }
  if ((submitsOnClick(element) && !element.matches(OPENERS)) || element.matches(TOGGLES)) {
    throw wrongKind(element, "is not a dropdown", "Use click or check.");
  }
  if (element instanceof HTMLInputElement && element.list) {
    throw wrongKind(element, "is a text field with suggestions", "Use fill.");
  }
  dropdown = new Dropdown(element);
  const { widget } = dropdown;
  if (!isVisible(widget)) throw notReady(widget, "is not visible");
  if (isSwitchedOff(element) || widget.matches(".disabled")) throw notReady(element, "is disabled");
  return { ref: refOf(element), target: asTarget(element, widget), isSecret: isSecret(element) };
};

/** Looks for an option, and says what stands between Go and clicking it. */
api.findOption = (/** @type {string} */ wanted) => {
  const options = dropdown.options();
  for (const option of options) dropdown.offered.add(optionLabel(option));
  const option = optionFor(options, wanted);
  const shown = dropdown.shown();
  if (option) dropdown.notePick(option);
  const isOpen = options.length > 0 || dropdown.parts("[aria-expanded=true]").length > 0;
  if (option?.matches(".disabled")) throw notReady(option, "is disabled");
  return {
    ref: option && refOf(option),
    // Dropdowns that take several options stop offering the ones that they hold.
    isChosen: option
      ? isTicked(option)
      : (isOpen || dropdown.offered.size > 0) && shown.some((text) => readAlike(text, wanted)),
    isOpen,
    canSearch: !!dropdown.searchBox(),
  };
};

api.dropdownOpener = () => {
  const opener = dropdown.opener();
  return opener ? refOf(opener) : 0;
};

/** Selects the text of the search box, and returns it. */
api.selectSearch = () => {
  const box = dropdown.searchBox();
  box?.select();
  return box?.value;
};

api.hasTakenPick = () => dropdown.hasTakenPick();

/** Whether it has a popup open. A list that is always shown has none. */
api.dropdownStaysOpen = async () => {
  const { widget } = dropdown;
  const isList = widget.matches(`:is(${POPUP_ROLES}):not(${WRAPPERS})`);
  const isOpen = () =>
    widget.isConnected &&
    !isList &&
    (dropdown.options().length > 0 || dropdown.parts("[aria-expanded=true]").length > 0);
  if (!isOpen()) return false;
  // It may be fading out, and a needless Escape would close the dialog around it.
  await nextFrame();
  const fading = dropdown.popups().flatMap((popup) => popup.getAnimations());
  await Promise.race([
    Promise.allSettled(fading.map((animation) => animation.finished)),
    new Promise((resolve) => setTimeout(resolve, 500)),
  ]);
  await nextFrame();
  return isOpen();
};

/** Keys reach a dropdown only while it has the focus, which a click on an option can take away. */
api.focusDropdown = () => {
  const isOwn = () => [dropdown.widget, ...dropdown.popups()].some((part) => isWithin(focusedElement(), part));
  for (const part of [...dropdown.parts("input"), ...dropdown.parts("button,[tabindex]")]) {
    if (!isOwn() && part instanceof HTMLElement) part.focus({ preventScroll: true });
  }
};

api.noSuchOption = () => {
  throw noSuchOption(dropdown.widget, [...dropdown.offered]);
};
