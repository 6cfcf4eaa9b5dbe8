// What the tests call inside a page of the UI.

globalThis.driver = {
  visible: (selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility()),

  text: (selector) =>
    driver
      .visible(selector)
      .map((element) => element.innerText)
      .join("\n")
      .replace(/[^\S\n]+/g, " "),

  // The middle of the first match that has the label, once nothing covers it.
  aim(selector, label) {
    const named = (element) => (element.ariaLabel ?? element.innerText).replace(/\s+/g, " ").trim().startsWith(label);
    const element = driver.visible(selector).find(named);
    if (!element || element.disabled) return null;
    element.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = element.getBoundingClientRect();
    const point = { x: x + width / 2, y: y + height / 2 };
    return element.contains(document.elementFromPoint(point.x, point.y)) ? point : null;
  },

  choose(selector, value) {
    const select = document.querySelector(selector);
    select.value = value;
    select.dispatchEvent(new Event("input", { bubbles: true }));
    return select.value === value;
  },

  awaitCopy() {
    driver.copied = false;
    const observer = new MutationObserver((changes) => {
      driver.copied ||= changes.some(({ target }) => target.hasAttribute("data-copied"));
    });
    observer.observe(document.body, { subtree: true, attributeFilter: ["data-copied"] });
  },

  seqs: () => [...document.querySelectorAll("#rows > li")].map((row) => Number(row.dataset.seq)),

  // The colour in the middle of a picture, to the nearest of eight.
  colour(selector) {
    const canvas = document.querySelector(`${selector} canvas[data-drawn]`);
    const pixel = canvas?.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data;
    return pixel && [...pixel.slice(0, 3)].map((level) => (level > 127 ? "f" : "0")).join("");
  },

  drawn: () =>
    driver
      .visible("canvas")
      .filter((canvas) => canvas.getBoundingClientRect().top < innerHeight - 1)
      .filter((canvas) => canvas.getBoundingClientRect().bottom > 1)
      .every((canvas) => canvas.hasAttribute("data-drawn") || !canvas.closest(".card, .stage")),

  async violations() {
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`));
  },

  overflowing: () =>
    driver
      .visible("html, main, dialog, .body, .agents, .card, .need, #feed")
      .filter((element) => element.scrollWidth > element.clientWidth + 1)
      .map((element) => element.id || element.className || element.tagName),
};

addEventListener("paste", (event) => {
  driver.pasted = event.clipboardData.getData("text");
});

// Which pictures the page has asked for, and how many frames it has drawn of each.
driver.frames = {};
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) {
  const message = JSON.parse(text);
  if (message.type === "watch") driver.watched = message.sources.join();
  if (message.type === "shown") driver.frames[message.source] = (driver.frames[message.source] ?? 0) + 1;
  send.call(this, text);
};

// How long after its start the page first had cards and rows.
driver.opened = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!document.querySelector(".card") || !document.querySelector("#rows li")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  observer.observe(document, { childList: true, subtree: true });
});

// How long a click takes to go to the hub and change the page.
driver.timeClick = (button, result) =>
  new Promise((resolve) => {
    const began = performance.now();
    const check = () => (document.querySelector(result) ? resolve(performance.now() - began) : setTimeout(check));
    document.querySelector(button).click();
    check();
  });
