// The parts of inspect's report that a script can read. Go adds the matched rules.

const TELLING_PROPERTIES = `display position color background-color font-family font-size font-weight line-height
  text-align opacity visibility overflow z-index cursor`;

/** @param {string} selector */
function inspectElement(selector) {
  const element = scopeOf(selector);
  const dom = /** @type {HTMLElement} */ (unclobbered(element));
  const style = getComputedStyle(element);
  const box = dom.getBoundingClientRect();
  const naming = ["id", "class"].map((name) => {
    const value = dom.getAttribute(name);
    return value ? ` ${name}=${quotedName(squeezed(value), 200)}` : "";
  });
  /** @param {string} property */
  const line = (property) => `  ${property}: ${squeezed(style.getPropertyValue(property))}`;
  /** @param {number} pixels */
  const rounded = (pixels) => Math.round(pixels * 100) / 100;
  const head = [
    `Element: <${dom.localName}${naming.join("")}>`,
    `Dimensions: ${rounded(box.width)} x ${rounded(box.height)} at ${rounded(box.x + scrollX)},${rounded(box.y + scrollY)}`,
    "",
    "Box model:",
    ...["margin", "border-width", "padding", "box-sizing"].map(line),
  ];
  const inline = squeezed(dom.style?.cssText ?? "");
  const tail = [`Inline styles: ${inline || "(none)"}`, "", "Computed:", ...TELLING_PROPERTIES.split(/\s+/).map(line)];
  return { ref: refOf(element), head: head.join("\n"), tail: tail.join("\n") };
}

api.inspectElement = inspectElement;
