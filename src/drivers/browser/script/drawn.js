// Widgets that a page draws around a control which is hidden, or is only the part that takes the keys.

/** How many wrappers lie between a control and the box that is drawn for it. */
const MOST_WRAPPERS = 5;
/** A list's box grows by a few lines of choices. Anything taller is a part of the page. */
const TALLEST_LIST = 160;
const LARGEST_KNOB = 80;

/**
 * Whether it opens a list of options.
 * @param {Element} element
 */
function opensList(element) {
  if (element instanceof HTMLSelectElement) return false;
  return roleOf(element) === "combobox" || element.getAttribute("aria-haspopup") === "listbox";
}

/** @param {Element} element */
function isSlider(element) {
  return roleOf(element) === "slider";
}

/**
 * A code editor draws its text itself, and takes the keys through an element that nobody sees.
 * @param {Element} element
 */
function onlyTakesKeys(element) {
  if ("editContext" in element && element.editContext) return true;
  if (!(element instanceof HTMLTextAreaElement)) return false;
  const { opacity, style } = viewOf(element);
  return !faceOf(element) || opacity < FAINTEST || element.offsetWidth <= 4 || Number(style.zIndex) < 0;
}

/** @param {Element} element */
function isPainted(element) {
  const { style, opacity } = viewOf(element);
  if (opacity < FAINTEST || !hasArea(element.getBoundingClientRect()) || !takesSpace(element)) return false;
  const hasFill = !/^rgba\(.*, 0\)$|\/ 0\)$/.test(style.backgroundColor) || style.backgroundImage !== "none";
  const hasEdge = parseFloat(style.borderBottomWidth) > 0 || style.boxShadow !== "none";
  return hasFill || hasEdge || element instanceof SVGSVGElement;
}

/**
 * The box that a person takes for this control, or null. It holds no other field, and no label but one that floats on
 * it, since it would then be a part of the form.
 * @param {Element} control
 * @returns {Element | null}
 */
function drawnBoxOf(control) {
  const { rendered, style } = viewOf(control);
  if (!rendered || style.visibility !== "visible") return null;
  const isKnob = isSlider(control) || isTickable(control);
  const isList = control instanceof HTMLInputElement && opensList(control);
  if (!isKnob && !isList && !onlyTakesKeys(control)) return null;
  /** @param {Element} other */
  const isForeign = (other) =>
    other !== control &&
    (other.matches("label, h1, h2, h3, h4, h5, h6, p") || (isKnob ? isControl(other) : isField(other))) &&
    !(other instanceof HTMLLabelElement && floats(other)) &&
    !other.matches("[role=listbox], [aria-hidden=true]") &&
    !!faceOf(other);
  let box = parentOf(control);
  for (let depth = 0; box && box !== document.body && depth < MOST_WRAPPERS; depth += 1) {
    if (isList && opensList(box)) return faceOf(box);
    const { width, height } = box.getBoundingClientRect();
    const isTooLarge = isKnob ? Math.max(width, height) > LARGEST_KNOB : isList && height > TALLEST_LIST;
    const inside = descendants(box);
    if (isTooLarge || inside.some(isForeign)) return null;
    if (isPainted(box) || (isKnob && inside.some(isPainted))) return box;
    box = parentOf(box);
  }
  return null;
}

/**
 * The parts of a date or a time that is typed one part at a time. Empty for any other element.
 * @param {Element} element
 * @returns {Element[]}
 */
function segmentsOf(element) {
  if (roleOf(element) !== "group" || element.localName === "fieldset") return [];
  const fields = descendants(element).filter((inner) => isField(inner) && faceOf(inner));
  const isSegment = (/** @type {Element} */ field) => roleOf(field) === "spinbutton" && field.localName !== "input";
  return fields.length > 1 && fields.every(isSegment) ? fields : [];
}

/**
 * Whether nothing but its own content names it, so that it cannot be some other field.
 * @param {Element} control
 */
function isNameless(control) {
  return !control.hasAttribute("aria-label") && labelsOf(control).every((label) => holds(control, label));
}

/**
 * The one control in a part of the page, or null.
 * @param {Element | null} part
 */
function onlyControlIn(part) {
  const all = part ? [part, ...descendants(part)] : [];
  const controls = outermost(all.filter((it) => (isField(it) || opensList(it)) && (faceOf(it) || drawnBoxOf(it))));
  return controls.length === 1 ? controls[0] : null;
}

/**
 * The nameless control that has a part of the page to itself and this label, with no other words in it.
 * @param {Element} label
 */
function controlBeside(label) {
  const part = closest(parentOf(label), (outer) =>
    descendants(outer).some((it) => isField(it) && (faceOf(it) || drawnBoxOf(it))),
  );
  const control = onlyControlIn(part);
  if (!part || !control || !isNameless(control)) return null;
  const box = drawnBoxOf(control) ?? control;
  const isAlone = readText(part)[0].pieces.every(({ element }) => holds(label, element) || holds(box, element));
  return isAlone ? control : null;
}

/**
 * The control that a person takes a label to be for, where the markup leads to none that shows.
 * @param {HTMLLabelElement} label
 * @returns {Element | null}
 */
function standInFor(label) {
  const root = /** @type {Document | ShadowRoot} */ (label.getRootNode());
  const named = label.control;
  if (!named) {
    // Only a native control can have a label.
    const wrapper = root.getElementById(label.htmlFor);
    return wrapper ? onlyControlIn(wrapper) : controlBeside(label);
  }
  if (faceOf(named)) return null;
  const around = closest(parentOf(named), showsChoices);
  if (around) return faceOf(around);
  const next = named instanceof HTMLSelectElement ? onlyControlIn(named.nextElementSibling) : null;
  const drawn = next && isNameless(next) ? next : controlBeside(label);
  return drawn && (opensList(drawn) || isSlider(drawn)) ? drawn : null;
}

/**
 * The controls that no name leads to, by the words on their label.
 * @param {Element[]} elements
 * @param {Wanted} words
 * @param {(element: Element) => boolean} suits
 * @returns {Match[]}
 */
function findStandIns(elements, words, suits) {
  return elements.flatMap((label) => {
    const isMeant = label instanceof HTMLLabelElement && faceOf(label) && matchAny(captionsOf([label]), words) !== null;
    const element = isMeant && standInFor(label);
    return element && suits(element) ? [{ element }] : [];
  });
}

/**
 * The lists that show these words, as a prompt or as their choice.
 * @param {Element[]} elements
 * @param {Wanted} words
 * @returns {Match[]}
 */
function findListsShowing(elements, words) {
  const shows = (/** @type {Element} */ list) => wordsInList(list).some(({ text }) => matchWhole(text, words) !== null);
  return elements.filter((element) => opensList(element) && shows(element)).map((element) => ({ element }));
}

/**
 * A list's popup and its arrow share its label, as the segments of a date do, and they are not several things.
 * @param {Match[]} matches
 * @returns {Match[]}
 */
function withoutParts(matches) {
  const group = matches.length > 1 && closest(matches[0].element, (outer) => segmentsOf(outer).length);
  if (group && matches.every(({ element }) => holds(group, element))) return [{ element: group }];
  const lists = matches.map(({ element }) => element).filter(opensList);
  /** @param {Element} element */
  const isPart = (element) =>
    lists.some((list) => {
      if (list === element) return false;
      const isArrow = roleOf(list) === "combobox" && roleOf(element) === "button" && opensList(element);
      return isArrow || controlledBy(list).some((popup) => holds(popup, element));
    });
  const wholes = matches.filter(({ element }) => !isPart(element));
  // A drawn checkbox keeps a hidden one, for its form.
  const drawn = wholes.filter(({ element }) => !element.matches("input[aria-hidden=true]"));
  return drawn.length ? drawn : wholes;
}
