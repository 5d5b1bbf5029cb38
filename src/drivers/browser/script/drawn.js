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
