// What each element that the walk meets becomes in the outline.

/**
 * Makes item the place for what is inside level.
 * @param {Item} item
 * @param {Level} level
 */
function openItem(item, level) {
  endRun(level.item);
  level.item.children.push(item);
  if (level.depth === MAX_OUTLINE_DEPTH) return;
  level.item = item;
  level.depth++;
}

/**
 * @param {Item} item
 * @param {string} tag
 * @param {Level} level
 * @param {Walk} walk
 * @returns {boolean} whether there is more to find inside
 */
function enterControl(item, tag, level, walk) {
  const { element, role } = item;
  openItem(item, level);
  const plainText = tag === "a" && !item.noted && level.transform === "none" ? plainTextOf(element, walk, 0) : null;
  item.name = plainText ? squeezed(plainText) : "";
  if (item.name) return false;
  item.name = nameOf(element, role);
  if (!isNamedByContent(role)) {
    item.value = squeezed(fieldValueOf(element, role, namingOf(element)));
  } else if (item.noted && tag !== "input") {
    const shown = squeezed(contentNameOf(element, namingOf(element)));
    if (/[\p{L}\p{N}]/u.test(shown) && !item.name.toLowerCase().includes(shown.toLowerCase())) item.value = shown;
  }
  if (element instanceof HTMLSelectElement) addOptions(element, item);
  level.pointer = true;
  level.muted = role !== "listbox";
  level.gathers = walk.full && !level.muted;
  return true;
}

/**
 * The text of the usual link, which holds only styled text; otherwise null.
 * @param {Element} element
 * @param {Walk} walk
 * @param {number} depth
 * @returns {string | null}
 */
function plainTextOf(element, walk, depth) {
  if (depth > 8 || mayHaveGeneratedText(element)) return null;
  for (let child = element.firstElementChild; child; child = child.nextElementSibling) {
    if (child instanceof HTMLFormElement || !isPlainInline(child.localName)) return null;
    if (walk.noted.has(child) || child.shadowRoot) return null;
    const style = getComputedStyle(child);
    if (style.display !== "inline" || style.visibility !== "visible") return null;
    if (walk.survey?.restyled.has(child) !== false && style.textTransform !== "none") return null;
    if (plainTextOf(child, walk, depth + 1) === null) return null;
  }
  return depth === 0 ? element.textContent : "";
}

/**
 * @param {HTMLSelectElement} select
 * @param {Item} item
 */
function addOptions(select, item) {
  for (const option of select.options) {
    if (option.closest("option[hidden],optgroup[hidden]") || getComputedStyle(option).display === "none") continue;
    item.children.push({ ...newItem(option, "option", true, false), name: nameOf(option, "option") });
  }
}

/**
 * An element that is no control: structure, something clickable, or neither.
 * @param {Element} element
 * @param {string} tag
 * @param {string} role
 * @param {boolean} pointer
 * @param {Level} level
 * @param {Walk} walk
 */
function enterOther(element, tag, role, pointer, level, walk) {
  const noted = walk.noted.has(element);
  if (tag === "dialog" && element.matches(":modal")) walk.modals.push(element);
  if ((noted || tag === "output") && isAnnouncer(element, role)) walk.announcers.push(element);
  if (level.muted && role !== "img" && keepsItsContent(role)) [level.muted, level.gathers] = [false, walk.full];

  let clickable = noted || pointer ? whyClickable(element, tag, role, pointer, level) : "";
  let names = tag === "legend" || tag === "caption" || tag === "canvas" || (noted && walk.captions.has(element));
  if (tag === "label" && element instanceof HTMLLabelElement && element.control) {
    // A styled checkbox often hides its input, and the label is all that there is to click.
    const standsIn = isWithheld(element.control) || getComputedStyle(element.control).visibility !== "visible";
    clickable = standsIn ? "label" : "";
    names ||= !standsIn && !element.control.matches("[aria-label],[aria-labelledby]");
    level.pointer = true;
  }
  level.pointer ||= pointer;
  if (clickable || role === "iframe" || (walk.full && role !== "" && !level.muted && !names)) {
    const item = newItem(element, role, noted, level.disabled);
    item.clickable = clickable;
    const named = noted || role === "img" || role === "group" || role === "table";
    if (named || (role !== "" && unclobbered(element).hasAttribute("title"))) item.name = givenOrFallbackNameOf(item);
    if (role === "progressbar" || role === "meter")
      item.value = squeezed(fieldValueOf(element, role, namingOf(element)));
    openItem(item, level);
    if (clickable) level.gathers = !level.muted;
  }
  if ((names && !clickable) || role === "img" || role === "iframe") [level.muted, level.gathers] = [true, false];
  if (tag === "img" && element instanceof HTMLImageElement && element.useMap) addAreas(element, level);
}

/**
 * What a heading or a cell holds is printed as its content, so it is no name here.
 * @param {Item} item
 */
function givenOrFallbackNameOf({ element, role }) {
  const given = givenNameOf(element, namingOf(element));
  return squeezed(given || (isNamedByContent(role) || role === "" ? "" : fallbackNameOf(unclobbered(element))));
}

/**
 * @param {HTMLImageElement} image
 * @param {Level} level
 */
function addAreas(image, level) {
  const name = CSS.escape(image.useMap.slice(1));
  const map = /** @type {Document} */ (image.getRootNode()).querySelector(`map[name="${name}"],map[id="${name}"]`);
  for (const area of map?.querySelectorAll("area[href]") ?? []) {
    level.item.children.push({ ...newItem(area, "link", false, false), name: nameOf(area, "link") });
  }
}

/**
 * @param {Element} element
 * @param {string} role
 */
function isAnnouncer(element, role) {
  const live = unclobbered(element).ariaLive;
  return role === "alert" || role === "alertdialog" || role === "status" || live === "polite" || live === "assertive";
}

/**
 * @param {Element} element
 * @param {string} tag
 * @param {string} role
 * @param {boolean} pointer
 * @param {Level} level
 */
function whyClickable(element, tag, role, pointer, level) {
  if (tag === "html" || tag === "body" || role === "iframe") return "";
  const dom = /** @type {HTMLElement} */ (unclobbered(element));
  const reasons = pointer ? ["cursor:pointer"] : [];
  if (dom.hasAttribute("onclick")) reasons.push("onclick");
  if (dom.getAttribute("draggable") === "true") reasons.push("draggable");
  // Panels and scrolling regions take the focus without being for clicks.
  const focusable = dom.hasAttribute("tabindex") && dom.tabIndex >= 0 && tag !== "pre";
  if (focusable && !level.pointer && !keepsItsContent(role) && role !== "region")
    reasons.push(`tabindex=${dom.tabIndex}`);
  return reasons.join(", ");
}
