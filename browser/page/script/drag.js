// Follows a drag from the press to the drop.

/** The middle of an element, whatever covers it: in a drag, that is the thing being dragged. */
api.middleOf = (/** @type {number} */ ref) => {
  const element = elementOf(ref);
  revealElement(element);
  const [box] = boxesInView(element);
  if (!box) throw notReady(element, "is not visible");
  return { point: { x: box.x + box.width / 2, y: box.y + box.height / 2 }, target: asTarget(element) };
};

/** Reports whether the press that is held has begun a drag that the browser runs. */
api.watchDragStart = () => {
  /** @type {Event | undefined} */
  let start;
  watchInput(
    (event) => {
      if (event.type === "dragstart") start = event;
    },
    () => !!start && !start.defaultPrevented,
  );
};

/** Reports whether the page offers to take what is dragged over it. */
api.watchDragOver = () => {
  /** @type {Event | undefined} */
  let over;
  watchInput(
    (event) => {
      if (event.type === "dragover") over = event;
    },
    () => !!over?.defaultPrevented,
  );
};

/** Reports whether something was dropped on the element. */
api.watchDrop = (/** @type {number} */ ref) => {
  const element = elementOf(ref);
  let dropped = false;
  watchInput(
    (event) => {
      if (event.type !== "drop") return;
      // A sortable list has put the dragged item where the element was.
      dropped = isWithin(targetOf(event), parentOrHost(element) ?? element);
      endWatchSoon();
    },
    () => dropped,
  );
  // Chromium confirms a drop before the page has heard of it.
  endWatchAfter(2000);
};
