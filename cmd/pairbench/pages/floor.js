// The least that each command has to do in a page.
(() => {
  const CONTROLS = "a[href], button, input, select, textarea, summary";
  /** @type {Element[]} */
  let refs = [];

  /** @param {string} target A ref or a selector. */
  const find = (target) =>
    /** @type {HTMLInputElement} */ (
      /^e\d+$/.test(target) ? refs[Number(target.slice(1)) - 1] : document.querySelector(target)
    );

  /** @param {Element} element */
  const line = (element) =>
    `@e${refs.push(element)} [${element.localName}] "${element.getAttribute("aria-label") ?? element.textContent}"`;

  /**
   * @param {Node} parent
   * @param {string[]} lines
   */
  function walk(parent, lines) {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node instanceof Text) {
        const text = node.data.trim();
        if (text) lines.push(text);
      } else if (node instanceof Element && node.checkVisibility()) {
        if (node.matches(CONTROLS)) lines.push(line(node));
        else walk(node, lines);
      }
    }
    return lines;
  }

  /** @param {string} selector */
  const markup = (selector) =>
    Array.from(document.querySelectorAll(selector), (element) => element.outerHTML).join("\n");

  /** @type {Record<string, (...args: string[]) => unknown>} */
  const floor = {
    controls() {
      refs = [];
      const shown = Array.from(document.querySelectorAll(CONTROLS)).filter((element) => element.checkVisibility());
      return shown.map(line).join("\n");
    },
    outline() {
      refs = [];
      return walk(document.body, []).join("\n");
    },
    middle(target) {
      const box = find(target).getBoundingClientRect();
      return `${box.x + box.width / 2} ${box.y + box.height / 2}`;
    },
    focus(target) {
      find(target).focus();
      find(target).select();
    },
    choose(target, value) {
      find(target).value = value;
      find(target).dispatchEvent(new Event("change", { bubbles: true }));
    },
    markup,
    element: find,
    // biome-ignore lint/performance/useDomNodeTextContent: The job is to read the text that shows.
    text: () => document.body.innerText,
    url: () => location.href,
    title: () => document.title,
    links: () => Array.from(document.links, (link) => `${link.textContent} ${link.href}`).join("\n"),
    css: (target, property) => getComputedStyle(find(target)).getPropertyValue(property),
    style: (target, property, value) => find(target).style.setProperty(property, value),
    visible: (target) => String(find(target).checkVisibility()),
    timings: () => JSON.stringify(performance.getEntriesByType("navigation")),
    scroll: (pixels) => scrollBy(0, Number(pixels)),
    store: (key, value) => localStorage.setItem(key, value),
    fetch: async (url) => (await fetch(url)).text(),
    fetchImages: async () =>
      String(await Promise.all(Array.from(document.images, async (image) => (await fetch(image.src)).blob()))),
  };
  Object.assign(globalThis, { floor });
})();
