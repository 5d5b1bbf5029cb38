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
 * The box that a person takes for this control, or null. It never holds a label or another field, since it would then
 * be a part of the form.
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
    !other.matches("[role=listbox], [aria-hidden=true]") &&
    !!faceOf(other);
  let box = parentOf(control);
  for (let depth = 0; box && box !== document.body && depth < MOST_WRAPPERS; depth += 1) {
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
 * The control that is drawn for the one that a label points to: around a hidden one, right after it, or inside a
 * wrapper that a label cannot name.
 * @param {HTMLLabelElement} label
 * @param {(element: Element) => boolean} suits
 * @returns {Element | null}
 */
function standInFor(label, suits) {
  const root = /** @type {Document | ShadowRoot} */ (label.getRootNode());
  const named = label.control ?? root.getElementById(label.htmlFor);
  /** @param {Element | null} part */
  const onlyControlIn = (part) => {
    const all = part ? [part, ...descendants(part)] : [];
    const controls = outermost(all.filter((it) => (isField(it) || suits(it)) && (faceOf(it) || drawnBoxOf(it))));
    return controls.length === 1 && suits(controls[0]) ? controls[0] : null;
  };
  if (named && !label.control) return onlyControlIn(named);
  if (named && (faceOf(named) || !(named instanceof HTMLSelectElement))) return null;
  const around = named && closest(parentOf(named), (outer) => opensList(outer) || roleOf(outer) === "listbox");
  if (around) return faceOf(around) && suits(around) ? around : null;
  const next = onlyControlIn((named ?? label).nextElementSibling);
  return next && opensList(next) && isNameless(next) ? next : null;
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
    const element = isMeant && standInFor(label, suits);
    return element ? [{ element }] : [];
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
  return matches.filter(({ element }) => !isPart(element));
}
