// Replaces the text of fields and editors, and reads it back.

// These editors draw only the lines in sight, and keep the text elsewhere.
const CODE_EDITORS = ".monaco-editor,.cm-editor,.CodeMirror,.ace_editor";
const CODE_INPUTS =
  ".native-edit-context,textarea.inputarea,.cm-content,.CodeMirror-code[contenteditable],.CodeMirror textarea,.ace_text-input";
const FIELDS = "input,textarea,[contenteditable]:not([contenteditable=false])";
// Chromium's time to type lines into a field grows with their square.
const MOST_TYPED_LINES = 100;

/** How values are written for the inputs that take no typing. @type {Record<string, string>} */
const PICKER_FORMATS = {
  date: "a date such as 2030-12-31",
  time: "a time such as 23:59",
  "datetime-local": "a date and time such as 2030-12-31T23:59",
  month: "a month such as 2030-12",
  week: "a week such as 2030-W52",
  color: "a colour such as #ff8800",
  range: "a number within its range and on one of its steps",
};

/** The field that an element is, labels or wraps. @param {Element} element @returns {HTMLElement | null} */
function fieldOf(element) {
  const control = controlOf(element);
  const editor = closestMatch(control, CODE_EDITORS);
  // An editor's search box is a field of its own.
  if (
    editor &&
    !(isTextControl(control) && !control.matches(CODE_INPUTS) && control.closest(".find-widget,.cm-panel"))
  ) {
    return editor.querySelector(CODE_INPUTS);
  }
  // An editor often stands beside the hidden textarea that it replaces.
  const standIn =
    control instanceof HTMLTextAreaElement && !isVisible(control) && control.parentElement?.querySelector(CODE_EDITORS);
  if (standIn) return fieldOf(standIn);
  if (isTextControl(control) || takesText(control)) return /** @type {HTMLElement} */ (control);

  const inside = queryDeep(control, `${FIELDS},${CODE_EDITORS}`).filter(
    (field) =>
      isVisible(field) &&
      (field.matches(CODE_EDITORS) || takesText(field)) &&
      !parentOrHost(field)?.closest(`${CODE_EDITORS},${FIELDS},.ql-tooltip`),
  );
  if (inside.length <= 1) return inside.length ? fieldOf(inside[0]) : null;
  const candidates = listSome(inside, CANDIDATES_SHOWN, (field) => describe(field));
  throw new Failure(
    "ambiguous",
    `Element @e${refOf(element)} holds ${inside.length} fields`,
    "Name one of them.",
    candidates,
  );
}

/** @param {Element} element */
function notAField(element) {
  const control = unclobbered(controlOf(element));
  if (
    closestMatch(control, "[contenteditable=false]") ||
    control.querySelector("[contenteditable=false],:disabled,[readonly]")
  ) {
    return notReady(element, "is read-only");
  }
  const other = [
    [TOGGLES, "check or uncheck"],
    ["select,[role=combobox],[role=listbox]", "select"],
    ["input[type=file]", "upload"],
  ].find(([css]) => control.matches(css));
  return wrongKind(
    element,
    "is not a text field or editor",
    other ? `Use ${other[1]}.` : "Run 'snapshot -i' to find the field.",
  );
}

/**
 * What an input would hold for a value. It refuses one that it cannot hold.
 * @param {HTMLInputElement} input @param {string} value
 */
function valueForInput(input, value) {
  const refusal = (/** @type {string} */ what) =>
    new Failure("mismatch", `Field @e${refOf(input)} takes ${what}`, "The field is unchanged. Give it such a value.");
  const line = value.replace(/\n+$/, "");
  if (line.includes("\n")) throw refusal("one line");
  const format = input.type === "number" ? "a number such as 12.5" : PICKER_FORMATS[input.type];
  if (!format) return input.type === "email" || input.type === "url" ? line.trim() : line;

  const wanted = line.trim();
  const trial = document.createElement("input");
  for (const name of ["type", "min", "max", "step"]) trial.setAttribute(name, input.getAttribute(name) ?? "");
  trial.value = wanted;
  const fellBack =
    (input.type === "range" && (!wanted || Number(trial.value) !== Number(wanted))) ||
    (input.type === "color" && trial.value === "#000000" && !/^(#000|#000000|black)$/i.test(wanted));
  if (fellBack || (wanted && !trial.value)) throw refusal(format);
  return trial.value;
}

/** @param {HTMLElement} field @param {Element} drawnAs */
function focusField(field, drawnAs) {
  if (!isVisible(drawnAs)) throw notReady(drawnAs, "is not visible");
  if (isSwitchedOff(field)) throw notReady(field, "is disabled");
  if (!takesText(field)) throw notReady(field, "is read-only");
  revealElement(drawnAs);
  const host = lineageOf(field).findLast(
    (at) => at instanceof HTMLElement && at.isContentEditable && at !== document.documentElement,
  );
  const focusable = /** @type {HTMLElement} */ (isTextControl(field) ? field : (host ?? field));
  focusable.focus({ preventScroll: true });
  if (focusedElement() === focusable) return focusable;
  const modal = document.querySelector(":modal");
  throw modal ? obstructed(field, modal) : notReady(field, "does not keep the focus");
}

/** Pages in the main world cannot see a value being set from here, so the events tell them. @param {Element} field */
function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLElement} field @param {string} held @param {string} wanted */
function readBack(field, held, wanted) {
  if (held === wanted) return { matches: true };
  const limit = isTextControl(field) && field.maxLength >= 0 && wanted.length > field.maxLength ? field.maxLength : 0;
  if (isSecret(field)) return { matches: false, limit };
  let same = 0;
  while (held[same] === wanted[same]) same++;
  const from = Math.max(0, same - 60);
  return { matches: false, limit, held: `It holds ${from ? "…" : ""}${quotedName(held.slice(from), 160)}` };
}

/** The fill under way. @type {{field: HTMLElement, wanted: string, isCode: boolean}} */
let filling;

/** Focuses a field, and says by which method Go replaces its text. @param {string} selector @param {string} value */
api.beginFill = (selector, value) => {
  const element = findOne(selector);
  if (isFrameElement(element)) return { frameRef: refOf(element) };
  const field = fieldOf(element);
  if (!field) throw notAField(element);
  const editor = field.matches(CODE_INPUTS) ? field.closest(CODE_EDITORS) : null;
  const wanted = field instanceof HTMLInputElement ? valueForInput(field, value) : value;
  const focused = focusField(field, editor ?? field);
  const plan = {
    ref: refOf(field),
    target: asTarget(field, editor ?? field),
    isSecret: isSecret(field),
    isCode: !!editor,
    text: wanted,
  };
  filling = { field, wanted, isCode: !!editor };
  if (editor || !isTextControl(field)) {
    if (focused === field) return { ...plan, method: "editor" };
    getSelection()?.selectAllChildren(field);
    return { ...plan, method: "part" };
  }

  if (field.type in PICKER_FORMATS || hasManyLines(wanted)) return { ...plan, method: "set" };
  field.select();
  watchInput(
    (event) => {
      // If the page moves the focus, the text must not follow it.
      if (event.type === "beforeinput" && targetOf(event) !== field) swallow(event);
      if (event.type === "input") endWatchSoon();
    },
    () => readBack(field, field.value, wanted),
  );
  return { ...plan, method: "type" };
};

/** @param {string} text */
function hasManyLines(text) {
  return text.split("\n", MOST_TYPED_LINES + 1).length > MOST_TYPED_LINES;
}

api.setField = async () => {
  const { wanted } = filling;
  const field = /** @type {HTMLInputElement | HTMLTextAreaElement} */ (filling.field);
  field.value =
    field instanceof HTMLTextAreaElement && field.maxLength >= 0 ? wanted.slice(0, field.maxLength) : wanted;
  announceChange(field);
  await nextTask();
  return readBack(field, field.value, wanted);
};

/** Also gives the editor its turn to follow the selection, which it does by events. */
async function keepsFocus() {
  await nextTask();
  if (!isWithin(focusedElement(), filling.field)) throw notReady(filling.field, "does not keep the focus");
}

api.keepsFocus = keepsFocus;

/** Pasting is the one way in that editors neither indent nor complete. Returns whether the editor took it. */
api.pasteIntoEditor = async () => {
  await keepsFocus();
  const { field, wanted, isCode } = filling;
  if (!wanted || offerPaste(field, wanted)) return true;
  if (isCode || !hasManyLines(wanted)) return false;
  const lines = document.createElement("div");
  lines.style.whiteSpace = "pre-wrap";
  lines.textContent = wanted.endsWith("\n") ? `${wanted}\n` : wanted;
  field.replaceChildren(lines);
  field.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true, inputType: "insertFromPaste" }));
  return true;
};

/** For a code editor, all of its text has to be selected. */
api.readEditor = () => {
  const { field, wanted, isCode } = filling;
  if (isCode) return readBack(field, copiedFrom(field, "copy").replace(/\r\n/g, "\n"), wanted);
  // HTML keeps runs of spaces as no-break spaces, and cannot tell a last empty line from none.
  const plain = (/** @type {string} */ text) =>
    text.replaceAll("\u00a0", " ").replaceAll("\ufeff", "").replace(/\n+$/, "");
  return readBack(field, plain(linesOf(field)), plain(wanted));
};

/**
 * The text of rich content, with one line for each block. innerText doubles the breaks between paragraphs.
 * @param {Element} root
 */
function linesOf(root) {
  let text = "";
  let isLineOpen = false;
  const endLine = () => {
    if (isLineOpen) text += "\n";
    isLineOpen = false;
  };
  const visit = (/** @type {Node} */ node) => {
    if (node instanceof Text && node.data) {
      text += node.data;
      isLineOpen = !node.data.endsWith("\n");
    } else if (node instanceof HTMLBRElement) {
      isLineOpen = true;
      endLine();
    } else if (node instanceof HTMLElement && !node.matches("[data-slate-placeholder]")) {
      const { display } = getComputedStyle(node);
      const isBlock = !display.startsWith("inline") && display !== "contents";
      if (display === "none") return;
      if (isBlock) endLine();
      node.childNodes.forEach(visit);
      if (isBlock) endLine();
    }
  };
  root.childNodes.forEach(visit);
  return text;
}

/** The focused element, and what keys would do to it. */
api.focus = () => {
  const element = focusedElement() ?? document.documentElement;
  if (isFrameElement(element)) return { frameRef: refOf(element) };
  return {
    ref: refOf(element),
    target: asTarget(element),
    takesText: takesText(element),
    isSecret: isSecret(element),
    submitsOnEnter: submitsOnEnter(element),
    submitsOnSpace: submitsOnClick(element),
    isInForm: isInForm(element),
    hasForms: document.forms.length > 0 || isInForm(element),
  };
};

/** The file input that an element is, labels or wraps, if any. @param {string} selector */
api.beginUpload = (selector) => {
  const element = findOne(selector);
  const control = controlOf(element);
  const inputs = unclobbered(control).matches("input[type=file]") ? [control] : queryDeep(control, "input[type=file]");
  const plan = { ref: refOf(element), target: asTarget(element) };
  if (inputs.length !== 1) return plan;
  const input = /** @type {HTMLInputElement} */ (inputs[0]);
  if (isSwitchedOff(input)) throw notReady(input, "is disabled");
  if (input.webkitdirectory) throw wrongKind(input, "asks for a folder", "Only files can be uploaded.");
  return { ...plan, inputRef: refOf(input), takesMany: input.multiple };
};
