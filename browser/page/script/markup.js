// Reads that may meet a credential. Each comes with its suspects, which mask.go judges and removes.

/**
 * @typedef {object} Suspect
 * @property {string} name
 * @property {string} value
 * @property {string[]} spellings
 * @property {"secret" | "hidden"} [kind]
 * @property {string} [markup]
 * @property {string} [masked]
 */

const REDACTED = "[REDACTED]";

/**
 * @param {string} name
 * @param {string} value
 * @returns {Suspect}
 */
function suspectOf(name, value) {
  const quotable = value.replaceAll("&", "&amp;").replaceAll("\u00a0", "&nbsp;");
  const asText = quotable.replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const inAttribute = [quotable, asText].map((text) => text.replaceAll('"', "&quot;"));
  const spellings = [value, asText, ...inAttribute, JSON.stringify(value).slice(1, -1)];
  return { name, value, spellings: [...new Set([...spellings, encodeURIComponent(value.toWellFormed())])] };
}

/**
 * @param {Element} field
 * @returns {Suspect | undefined} nothing for a field whose value is there to be seen
 */
function fieldSuspectOf(field) {
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return undefined;
  const kind = isSecret(field) ? "secret" : field.type === "hidden" ? "hidden" : undefined;
  if (!kind) return undefined;
  const markup = field.outerHTML;
  const masked =
    field instanceof HTMLInputElement
      ? markup.replace(/ value="[^"]+"/, ` value="${REDACTED}"`)
      : markup.replace(/>[^<>]+<\/textarea>$/, `>${REDACTED}</textarea>`);
  const suspect = suspectOf(field.name || field.id, field.value);
  // Frameworks also mirror a value into attributes such as data-value.
  const unmirrored = masked.replace(/( \w+-[\w-]+=")([^"]+)"/g, (whole, start, value) =>
    suspect.spellings.includes(value) ? `${start}${REDACTED}"` : whole,
  );
  return { ...suspect, kind, markup, masked: unmirrored };
}

/**
 * The document's fields and meta tags, and each long word that source gives a
 * name to, as an attribute, a script's variable or in JSON.
 * @param {string} [source]
 * @returns {Suspect[]}
 */
function suspects(source = "") {
  const found = [];
  const fields = queryDeep(document, "input,textarea");
  for (const template of document.querySelectorAll("template")) {
    fields.push(...template.content.querySelectorAll("input,textarea"));
  }
  for (const field of fields) {
    const suspect = fieldSuspectOf(field);
    if (!suspect) continue;
    const { defaultValue } = /** @type {HTMLInputElement} */ (field);
    found.push(suspect, { ...suspectOf(suspect.name, defaultValue), kind: suspect.kind });
  }
  for (const meta of document.querySelectorAll("meta")) {
    if (!/^(twitter:|author$)/i.test(meta.name)) found.push(suspectOf(meta.name, meta.content));
  }
  const named = /(?<![\w-])([\w-]{2,40})(?:\\?["']|&quot;)?\s?[:=]\s?(?:\\?["']|&quot;)([\w+/=.~:%-]{16,})/g;
  for (const [, name, value] of source.matchAll(named)) {
    if (!/^(href|src|class|id|data-key|(data-)?author)$/.test(name)) found.push(suspectOf(name, value));
  }
  return found;
}

/** @param {string} selector */
function readHTML(selector) {
  let html = "";
  if (selector) {
    const element = findOne(selector);
    html = unclobbered(element).innerHTML;
    if (html && isSecret(element)) html = REDACTED;
  } else {
    const doctype = document.doctype ? `<!DOCTYPE ${document.doctype.name}>\n` : "";
    html = doctype + (document.documentElement?.outerHTML ?? "");
  }
  return { html, suspects: suspects(html) };
}

/** @param {string} selector */
function readAttributes(selector) {
  const element = findOne(selector);
  const attributes = Object.fromEntries(
    Array.from(unclobbered(element).attributes, ({ name, value }) => [name, value]),
  );
  return { attributes, own: fieldSuspectOf(element), suspects: suspects(JSON.stringify(attributes)) };
}

function readForms() {
  const forms = queryDeep(document, "form").filter((form) => form instanceof HTMLFormElement);
  return {
    forms: forms.map((element, index) => {
      const form = unclobbered(element);
      const fields = [...form.elements].filter((field) => field.matches("input,select,textarea"));
      return { index, action: form.action, method: form.method, id: form.id, fields: fields.map(describeField) };
    }),
    suspects: suspects(),
  };
}

/** @param {Element} element */
function describeField(element) {
  const {
    localName: tag,
    type,
    name,
    id,
    placeholder,
    required,
    checked,
    value,
  } = /** @type {HTMLInputElement} */ (element);
  const options =
    element instanceof HTMLSelectElement ? Array.from(element.options, ({ value, text }) => ({ value, text })) : [];
  return { tag, type, name, id, placeholder, required, checked, value, options, own: fieldSuspectOf(element) };
}

/**
 * @template T
 * @param {() => T} use
 */
function withStorage(use) {
  try {
    return use();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    throw error.name === "QuotaExceededError"
      ? new Failure("page_refused", "The site's storage is full", "Store a shorter value.")
      : new Failure("page_refused", "This page has no storage", "Go to an http or https page first.");
  }
}

function readStorage() {
  /** @param {Storage} store */
  const entriesOf = (store) =>
    Array.from({ length: store.length }, (_, i) => {
      const key = store.key(i) ?? "";
      const value = store.getItem(key) ?? "";
      const innerKeys = value.matchAll(/"([\w-]{2,40})\\*"\s*:\s*\\*"/g).map((match) => match[1]);
      return [key, value, ...new Set(innerKeys)];
    });
  const stores = withStorage(() => ({
    localStorage: entriesOf(localStorage),
    sessionStorage: entriesOf(sessionStorage),
  }));
  return { stores, suspects: suspects() };
}

/**
 * @param {string} key
 * @param {string} value
 */
function writeStorage(key, value) {
  withStorage(() => localStorage.setItem(key, value));
}

Object.assign(api, { suspects, readHTML, readAttributes, readForms, readStorage, writeStorage });
