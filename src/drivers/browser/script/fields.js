// Gets the held field ready for what `fill` puts in it.

const SET_NOT_TYPED = ["date", "time", "datetime-local", "month", "week", "color", "range"];

/** @param {Element} element */
function isFillable(element) {
  return isEditable(element) || isSlider(element) || onlyTakesKeys(element) || segmentsOf(element).length > 0;
}

/** @param {Element} element */
function isReadOnly(element) {
  return [element, ...segmentsOf(element)].some((part) => part.matches("[readonly], [aria-readonly=true]"));
}

function focusedElement() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused;
}

/** @param {Element} element */
function announceChange(element) {
  announceInput();
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Selects the held field's content, so that typing replaces it. Pickers take no typing, and are set.
 * @param {string} text
 */
function beginFill(text) {
  const field = /** @type {HTMLElement} */ (held);
  if (!field.isConnected) return "gone";
  const segments = segmentsOf(field);
  if (segments.length) return planSegments(segments, text);
  field.focus({ preventScroll: true });
  if (field instanceof HTMLInputElement && SET_NOT_TYPED.includes(field.type)) {
    field.value = text;
    const isRounded = field.type === "range" && field.valueAsNumber !== Number(text);
    if (text && (!field.value || isRounded)) return "rejected";
    announceChange(field);
    return "set";
  }
  if (isSlider(field)) return focusedElement() === field ? "slider" : "unfocused";
  if (field instanceof HTMLInputElement && field.type === "number" && Number.isNaN(Number(text))) return "rejected";
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
  else getSelection()?.selectAllChildren(field);
  return field.matches(":focus-within") || /** @type {Document} */ (field.getRootNode()).activeElement === field
    ? "selected"
    : "gone";
}

/**
 * What to type into each segment: the text's parts in their order, or an ISO date's wherever they belong.
 * @param {Element[]} segments
 * @param {string} text
 */
function planSegments(segments, text) {
  const parts = text.match(/\p{N}+|\p{L}+/gu) ?? [];
  if (parts.length !== segments.length) return "rejected";
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) return { segments: parts };
  const [year, month, day] = parts;
  const highest = segments.map((segment) => Number(segment.getAttribute("aria-valuemax")));
  const placed = highest.map((most) => (most === 12 ? month : most >= 28 && most <= 31 ? day : year));
  return highest.includes(12) ? { segments: placed } : { segments: parts };
}

/** @param {number} index */
function focusSegment(index) {
  const segment = held && segmentsOf(held)[index];
  if (segment instanceof HTMLElement) segment.focus({ preventScroll: true });
  return !!segment && focusedElement() === segment;
}

/**
 * Whether each segment took its part. They drop what does not fit, or pass it on to the next.
 * @param {string[]} parts
 */
function segmentsShow(parts) {
  const segments = held ? segmentsOf(held) : [];
  return parts.every((part, index) => {
    const spellings = [segments[index]?.textContent, segments[index]?.getAttribute("aria-valuenow")];
    const plain = (/** @type {string} */ text) => fold(text).trim().toLowerCase().replace(/^0+\B/, "");
    return spellings.some((spelling) => spelling && plain(spelling) === plain(part));
  });
}
