// Text, links, styles, media, metadata and timings.

// `content-visibility: auto` keeps what is out of view from being laid out, and innerText leaves that out.
let defersLayout = false;
addEventListener("contentvisibilityautostatechange", noteDeferredLayout, { capture: true, once: true });

function noteDeferredLayout() {
  defersLayout = true;
}

/** @param {string} selector */
function scopeOf(selector) {
  return selector ? findOne(selector) : (document.body ?? document.documentElement);
}

/** The text of each match that is not inside another. @param {string} selector */
function readText(selector) {
  if (!selector) return [shownTextOf(scopeOf(""))];
  const matches = new Set(findSome(selector));
  const isOutermost = (/** @type {Element} */ match) => !lineageOf(flatParentOf(match)).some((at) => matches.has(at));
  return [...matches].filter(isOutermost).map(shownTextOf);
}

/** @param {Element | null} scope */
function shownTextOf(scope) {
  if (!scope || !isDrawn(scope)) return "";
  if (scope instanceof HTMLInputElement || scope instanceof HTMLTextAreaElement) {
    return isSecret(scope) && scope.value ? REDACTED : keptExact(scope.value);
  }
  if (defersLayout) return flatTextOf(scope, () => true);
  const around = elementsAroundShadows(scope);
  return flatTextOf(scope, (element) => around.has(element));
}

/**
 * An undrawn element's innerText is all of its text, hidden or not.
 * @param {Element} element
 * @returns {boolean}
 */
function isDrawn(element) {
  const drawnBy = lineageOf(element).find((at) => getComputedStyle(at).display !== "contents");
  return !!drawnBy && unclobbered(drawnBy).checkVisibility();
}

/**
 * The elements whose innerText would be wrong, since it does not follow shadow roots and slots.
 * @param {Element} scope
 */
function elementsAroundShadows(scope) {
  /** @type {Set<Element>} */
  const around = new Set();
  for (const root of rootsUnder(scope)) {
    const slots = root.getRootNode() === document ? [] : unclobbered(root).querySelectorAll("slot");
    const own = root instanceof ShadowRoot ? [root.host] : root instanceof HTMLSlotElement ? [root] : [];
    for (const start of [...own, ...slots]) {
      for (let /** @type {Element | null} */ at = start; at && !around.has(at); at = flatParentOf(at)) around.add(at);
    }
  }
  return around;
}

/**
 * @param {Element} scope
 * @param {(element: Element) => boolean} isOpened whether to read an element child by child
 */
function flatTextOf(scope, isOpened) {
  /** @type {string[]} */
  const parts = [];
  /** @param {string} part */
  const add = (part) => {
    const fresh = part.startsWith(" ") && parts.at(-1)?.endsWith(" ") ? part.slice(1) : part;
    if (fresh) parts.push(fresh);
  };
  /** @type {(Element | string)[]} */
  const pending = [scope];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === "string") {
      add(next);
      continue;
    }
    const dom = unclobbered(next);
    const style = getComputedStyle(next);
    if (/^(none)?$/.test(style.display) || isNeverDrawn(dom.localName) || style.contentVisibility === "hidden")
      continue;
    const isInline = /^(inline|contents)/.test(style.display) && dom.localName !== "br";
    const gap = isInline ? "" : style.display === "table-cell" ? "\t" : "\n";
    if (next instanceof HTMLElement && !isOpened(next) && style.display !== "contents") {
      add(gap + innerTextOf(next, style) + (gap === "\t" ? "" : gap));
      continue;
    }
    add(gap);
    if (drawsNoChildren(dom.localName)) continue;
    pending.push(gap === "\t" ? "" : gap);
    for (const child of flatChildrenOf(next).reverse()) {
      if (child instanceof Element) pending.push(child);
      else if (child instanceof Text && style.visibility === "visible") {
        if (keepsSpaces(style)) pending.push(keptExact(child.data));
        else pending.push(style.whiteSpaceCollapse === "collapse" ? child.data.replace(/\s+/g, " ") : child.data);
      }
    }
  }
  return parts.join("");
}

function readLinks() {
  const lines = [];
  for (const link of queryDeep(document, "a[href],area[href]")) {
    const address = addressOf(link, "href");
    if (!address) continue;
    // A link in a closed menu is a link all the same.
    const text = isDrawn(link) ? nameOf(link, "link") : squeezed(link.getAttribute("aria-label") ?? link.textContent);
    lines.push(`${clipped(text, 120) || "(no text)"} → ${squeezed(address)}`);
  }
  return lines.join("\n");
}

/**
 * @param {Element} element
 * @param {string} attribute
 */
function addressOf(element, attribute) {
  const value = unclobbered(element).getAttribute(attribute);
  return value === null ? "" : (URL.parse(value, document.baseURI)?.href ?? "");
}

/** @param {string} selector */
function linkOf(selector) {
  const element = findOne(selector);
  const link = closestMatch(element, "a[href],area[href]");
  const address =
    sourceOf(element) || (link && addressOf(link, "href")) || addressOf(element, "data") || backgroundsOf(element)[0];
  if (address) return address;
  throw new Failure(
    "not_found",
    `${selector} has no address to download`,
    "Name a link, an image or a video; or click it.",
  );
}

/**
 * What an image, a player or a frame shows, or is waiting to load.
 * @param {Element} element
 * @returns {string}
 */
function sourceOf(element) {
  const shown = element instanceof HTMLImageElement || element instanceof HTMLMediaElement ? element.currentSrc : "";
  const waiting = addressOf(element, "data-src");
  if (waiting && (!shown || shown.startsWith("data:"))) return waiting;
  const source = element instanceof HTMLMediaElement && element.querySelector("source[src]");
  return shown || addressOf(source || element, "src");
}

/** @param {Element} element */
function backgroundsOf(element) {
  return Array.from(
    getComputedStyle(element).backgroundImage.matchAll(/url\("((?:\\.|[^"\\])*)"\)/g),
    (match) => match[1],
  );
}

/**
 * @param {string} selector
 * @param {string} property
 */
function readStyle(selector, property) {
  return getComputedStyle(findOne(selector)).getPropertyValue(propertyNamed(property));
}

/**
 * Takes a property as CSS or as JavaScript spells it.
 * @param {string} property
 */
function propertyNamed(property) {
  const spellings = [property.trim(), property.trim().replace(/[A-Z]/g, "-$&")];
  const known = spellings.find((name) => CSS.supports(name, "inherit"));
  if (known) return known.startsWith("--") ? known : known.toLowerCase();
  throw new Failure("usage", `Unknown CSS property: ${property}`, "Name one such as color or font-size.");
}

/**
 * @param {string} selector
 * @param {string} css
 */
function mediaIn(selector, css) {
  const scope = scopeOf(selector);
  return scope ? [...(unclobbered(scope).matches(css) ? [scope] : []), ...queryDeep(scope, css)] : [];
}

/**
 * @param {string} selector
 * @param {string[]} kinds
 */
function readMedia(selector, kinds) {
  /** @param {string} address */
  const brief = (address) => (address.startsWith("data:") ? clipped(address, 100) : address);
  /** @param {Element} element */
  const player = (element) => {
    const { duration, videoWidth: width, videoHeight: height, poster } = /** @type {HTMLVideoElement} */ (element);
    const sources = Array.from(element.querySelectorAll("source"), ({ src, type }) => ({ src: brief(src), type }));
    return { src: brief(sourceOf(element)), poster, width, height, duration: duration || undefined, sources };
  };
  /** @type {Record<string, () => object[]>} */
  const lists = {
    images: () =>
      mediaIn(selector, "img").map((image) => {
        const { alt, naturalWidth: width, naturalHeight: height } = /** @type {HTMLImageElement} */ (image);
        return { src: brief(sourceOf(image)), alt, width, height, visible: isVisible(image) };
      }),
    videos: () => mediaIn(selector, "video").map(player),
    audio: () => mediaIn(selector, "audio").map(player),
    backgroundImages: () =>
      [...new Set(mediaIn(selector, "*").flatMap(backgroundsOf))].map((url) => ({ url: brief(url) })),
  };
  const found = Object.keys(lists).map((kind) => [kind, kinds.includes(kind) ? lists[kind]() : []]);
  const total = found.reduce((count, [, items]) => count + items.length, 0);
  return JSON.stringify({ ...Object.fromEntries(found), total }, null, 2);
}

/**
 * @param {string} selector
 * @param {"images" | "videos" | "media"} kind
 */
function mediaURLs(selector, kind) {
  const css = { images: "img", videos: "video", media: "img,video,audio" }[kind];
  return [...new Set(mediaIn(selector, css).map(sourceOf))].filter(Boolean);
}

/** @param {string[]} kinds */
function readData(kinds) {
  /** @type {[string, string][]} */
  const tags = Array.from(document.querySelectorAll("meta"), (meta) => [
    meta.getAttribute("property") || meta.name,
    meta.content,
  ]);
  /** @param {string} prefix */
  const under = (prefix) =>
    Object.fromEntries(
      tags
        .filter(([key]) => key.toLowerCase().startsWith(prefix))
        .map(([key, value]) => [key.slice(prefix.length), value]),
    );
  /** @type {Record<string, unknown>} */
  const data = {};
  if (kinds.includes("jsonld"))
    data.jsonLd = Array.from(document.querySelectorAll('script[type="application/ld+json"]'), parsedJSONLD);
  if (kinds.includes("og")) data.openGraph = under("og:");
  if (kinds.includes("twitter")) data.twitterCards = under("twitter:");
  if (kinds.includes("meta")) {
    const canonical = document.querySelector("link[rel=canonical]");
    data.meta = {
      title: document.title || undefined,
      canonical: canonical ? addressOf(canonical, "href") : undefined,
      ...Object.fromEntries(tags.filter(([key]) => key && !/^(og|twitter):/i.test(key))),
    };
  }
  return JSON.stringify(data, null, 2);
}

/** @param {Element} script */
function parsedJSONLD(script) {
  try {
    return JSON.parse(script.textContent);
  } catch {
    return { error: "not valid JSON", text: clipped(squeezed(script.textContent), 200) };
  }
}

function readTimings() {
  const [t] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (!t) return [];
  /** @param {number} from @param {number} to */
  const reached = (from, to) => (to > 0 ? to - from : null);
  return Object.entries({
    dns: t.domainLookupEnd - t.domainLookupStart,
    tcp: t.connectEnd - t.connectStart,
    ssl: t.secureConnectionStart > 0 ? t.connectEnd - t.secureConnectionStart : 0,
    ttfb: t.responseStart - t.requestStart,
    download: reached(t.responseStart, t.responseEnd),
    domParse: reached(t.responseEnd, t.domInteractive),
    domReady: reached(t.startTime, t.domContentLoadedEventEnd),
    load: reached(t.startTime, t.loadEventEnd),
    total: reached(t.startTime, t.loadEventEnd),
  }).map(([name, ms]) => ({ name, ms: ms === null ? null : Math.max(0, Math.round(ms)) }));
}

Object.assign(api, { readText, readLinks, linkOf, readStyle, readMedia, mediaURLs, readData, readTimings });
