/** Runs in the page's own world, on what a script returned. @this {unknown} */
async function _present() {
  const result = await this;
  if (result === undefined) return { isPlain: true, text: "" };
  if (result === null || ["number", "boolean", "bigint"].includes(typeof result))
    return { isPlain: true, text: String(result) };
  if (typeof result !== "object") return { text: String(result) };

  /** The objects being written, each with what stands for it. @type {[unknown, unknown][]} */
  const holders = [];
  /** @this {unknown} @param {string} _key @param {unknown} value */
  function replace(_key, value) {
    if (typeof value === "bigint" || value instanceof Error || value instanceof RegExp) return String(value);
    if (value instanceof Element) return `<${value.localName}${value.id ? ` id="${value.id}"` : ""}>`;
    if (value instanceof Node) return value.nodeValue ?? value.nodeName;
    if (value instanceof Window) return "[Window]";
    if (typeof value !== "object" || value === null) return value;
    while (holders.length && holders.at(-1)?.[1] !== this) holders.pop();
    if (holders.some((holder) => holder[0] === value)) return "[Circular]";
    const isList = value instanceof Set || value instanceof NodeList || value instanceof HTMLCollection;
    const shown = value instanceof Map ? Object.fromEntries(value) : isList ? [...value] : value;
    holders.push([value, shown]);
    return shown;
  }
  return { text: JSON.stringify(result, replace, 2) };
}
