// Copies and pastes without the machine's clipboard, which the person and every agent would share.

/** Returns whether the page took the text. @param {Element} element @param {string} text */
function offerPaste(element, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  return !sendClipboardEvent(element, "paste", clipboardData);
}

/** @param {Element} element @param {string} type @param {DataTransfer} clipboardData */
function sendClipboardEvent(element, type, clipboardData) {
  return element.dispatchEvent(
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
}

/** What copying or cutting would put on the clipboard. @param {Element} element @param {string} type */
function copiedFrom(element, type) {
  const clipboardData = new DataTransfer();
  if (!sendClipboardEvent(element, type, clipboardData)) {
    // With nothing selected, Monaco copies the line that the cursor is on, with a line end.
    const isBareLine = clipboardData.getData("vscode-editor-data").includes('"isFromEmptySelection":true');
    const text = clipboardData.getData("text/plain");
    return isBareLine && !text.trim() ? "" : text;
  }
  const text =
    element instanceof HTMLTextAreaElement
      ? element.value.slice(element.selectionStart, element.selectionEnd)
      : String(getSelection());
  if (type === "cut") document.execCommand("delete");
  return text;
}

/** Serves the shortcut that follows from the tab's own clipboard, and reports what that then holds. */
api.watchClipboard = (/** @type {string} */ held) => {
  if (!runsCallbacks())
    throw new Failure("page_refused", "This frame allows no copying or pasting", "Use fill or text.");
  let text = held;
  let pastedNothing = false;
  watchInput(
    (event) => {
      if (!(event instanceof ClipboardEvent)) return;
      swallow(event);
      const element = focusedElement() ?? document.documentElement;
      if (event.type !== "paste") text = (isSecret(element) ? "" : copiedFrom(element, event.type)) || text;
      else if (!text) pastedNothing = true;
      else if (!offerPaste(element, text)) {
        document.execCommand(
          "insertText",
          false,
          element instanceof HTMLInputElement ? text.replace(/\r?\n/g, " ") : text,
        );
      }
    },
    () => ({ text, pastedNothing }),
  );
};
