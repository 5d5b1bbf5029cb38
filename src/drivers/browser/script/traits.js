// What `see` can ask of its matches, beyond their being there.

const SELECTABLE_ROLES = ["option", "tab", "treeitem", "row"];

/**
 * @param {Element} element
 * @param {AskedTraits} asked
 */
function traitsOf(element, { attributes, styles }) {
  return {
    attributes: attributes.map((name) => attributeOf(element, name)),
    classes: element.getAttribute("class") ?? "",
    styles: styles.map(({ name, spelling }) => styleOf(element, name, spelling)),
    states: { focused: isFocused(element), editable: takesEdits(element), selected: isSelected(element) },
  };
}

/**
 * The text in a control has that control's attributes.
 * @param {Element} element
 * @param {string} name
 */
function attributeOf(element, name) {
  const owner = closest(element, (outer) => outer.hasAttribute(name) && (outer === element || isControl(outer)));
  return owner?.getAttribute(name) ?? null;
}

/**
 * The computed value, in the step's own spelling if that is the same colour.
 * @param {Element} element
 * @param {string} name
 * @param {string} [spelling]
 */
function styleOf(element, name, spelling) {
  finishTransitions(element, name);
  const value = getComputedStyle(element).getPropertyValue(name).trim();
  const colour = spelling && usualColour(spelling);
  return colour && colour === usualColour(value) ? spelling : value;
}

/**
 * A transition starts from the old value, which must not pass for the new one.
 * @param {Element} element
 * @param {string} property Its parts and its shorthands begin with the same word.
 */
function finishTransitions(element, property) {
  const family = (/** @type {string} */ name) => name.split("-")[0];
  for (let /** @type {Element | null} */ outer = element; outer; outer = parentOf(outer)) {
    for (const running of outer.getAnimations()) {
      if (running instanceof CSSTransition && family(running.transitionProperty) === family(property)) running.finish();
    }
  }
}

/**
 * Null unless it is a colour by itself, whatever element has it.
 * @param {string} text
 */
function usualColour(text) {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  // A canvas keeps its last colour when it is given something else.
  const [first, second] = ["red", "blue"].map((last) => {
    canvas.fillStyle = last;
    canvas.fillStyle = text;
    return canvas.fillStyle;
  });
  return first === second && !/currentcolor/i.test(text) ? first : null;
}

/** @param {Element} element */
function isFocused(element) {
  // A shadow host is its document's active element while the focus is inside it.
  const isActive = (/** @type {Element} */ it) =>
    /** @type {Document | ShadowRoot} */ (it.getRootNode()).activeElement === it;
  return [element, controlFor(element), ...segmentsOf(element)].some(isActive);
}

/**
 * Null for what is no field.
 * @param {Element} element
 */
function takesEdits(element) {
  const field = segmentsOf(element).length ? element : controlFor(element);
  if (field.getAttribute("contenteditable") === "false") return false;
  if (!isField(field) && !isFillable(field)) return null;
  return !isDisabled(field) && !isReadOnly(field);
}

/**
 * Null for what cannot be selected.
 * @param {Element} element
 */
function isSelected(element) {
  const item = closest(
    element,
    (outer) => outer.hasAttribute("aria-selected") || SELECTABLE_ROLES.includes(roleOf(outer)),
  );
  return item && (item instanceof HTMLOptionElement ? item.selected : item.getAttribute("aria-selected") === "true");
}

/**
 * @param {Match[]} matches
 * @param {Wanted[]} texts
 */
function firstWrongText(matches, texts) {
  if (matches.length !== texts.length) return null;
  const index = matches.findIndex(({ element }, at) => matchText(element, texts[at]) === null);
  return index < 0 ? null : { index, text: shownText(matches[index].element) };
}
