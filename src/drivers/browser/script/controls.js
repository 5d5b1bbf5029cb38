// What an element is to a person: its kind, its names and its state.

const PRESSED_ROLES = ["button", "link", "tab", "menuitem", "option", "treeitem"];
const TICKED_ROLES = ["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"];
const FIELD_ROLES = ["textbox", "searchbox", "combobox", "listbox", "slider", "spinbutton"];
const NOT_TYPED_INTO = ["button", "submit", "reset", "image", "checkbox", "radio", "file", "hidden"];

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement}
 */
function isFileInput(element) {
  return element instanceof HTMLInputElement && element.type === "file";
}

/** @param {Element} element */
function isEditable(element) {
  if (element instanceof HTMLInputElement) return !NOT_TYPED_INTO.includes(element.type);
  if (element instanceof HTMLTextAreaElement) return true;
  return element instanceof HTMLElement && element.hasAttribute("contenteditable") && element.isContentEditable;
}

/** @param {Element} element */
function isTickable(element) {
  return TICKED_ROLES.includes(roleOf(element));
}

/** @param {Element} element */
function isPressable(element) {
  return PRESSED_ROLES.includes(roleOf(element)) || isTickable(element);
}

/** @param {Element} element */
function isField(element) {
  return FIELD_ROLES.includes(roleOf(element)) || isEditable(element);
}

/** @param {Element} element */
function isControl(element) {
  return isPressable(element) || isField(element);
}

/**
 * @param {Element} element
 * @returns {Element[]}
 */
function labelsOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const referenced = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/).map((id) => root.getElementById(id));
  return [...tiedLabels(element), ...referenced.filter((label) => label !== null)];
}

/**
 * The accessible name, in each spelling that a person might give it.
 * @param {Element} element
 */
function* namesOf(element) {
  const plain = aria.computeAccessibleName(element, { computedStyleSupportsPseudoElements: false });
  yield plain;
  const marked = aria.computeAccessibleName(element, { computedStyleSupportsPseudoElements: true });
  yield marked;
  yield* withoutIcons(plain, element);
  /** @param {string} text */
  const letters = (text) => fold(text).replaceAll(" ", "").toLowerCase();
  for (const source of [element, ...labelsOf(element)]) {
    // A whole table or region is slow to read, and is no spelling of its name.
    if (descendants(source).length > LARGE_PAGE) continue;
    for (const { text } of readText(source)) {
      if (text && (letters(text) === letters(plain) || letters(text) === letters(marked))) yield text;
    }
  }
  if (element instanceof HTMLInputElement) yield transformed(plain, viewOf(element).style);
}

/**
 * What labels say, also without the colon or asterisk that ends one. A hidden label still names its control.
 * @param {Element[]} labels
 */
function* captionsOf(labels) {
  for (const label of labels) {
    for (const text of faceOf(label) ? readText(label).map((reading) => reading.text) : [label.textContent ?? ""]) {
      yield text;
      yield text.replace(/[\s:*：]+$/, "");
    }
  }
}

/** @param {Element} element */
function* labelTextsOf(element) {
  const labels = labelsOf(element);
  yield* captionsOf(labels);
  if (labels.length || element.hasAttribute("aria-label")) yield* namesOf(element);
}

/** @param {Element} element */
function placeholdersOf(element) {
  // A rich editor keeps its own on its first paragraph.
  const inner = isEditable(element) ? element.firstElementChild?.getAttribute("data-placeholder") : null;
  const own = ["placeholder", "aria-placeholder", "data-placeholder"].map((name) => element.getAttribute(name));
  return [...own, inner].flatMap((text) => text ?? []);
}

/**
 * Everything that a plain string may call a control.
 * @param {Element} element
 */
function* wordsFor(element) {
  yield* placeholdersOf(element);
  yield* namesOf(element);
  yield* captionsOf(labelsOf(element));
}

/**
 * The element that a person sees and points at for this one, or null if there is none.
 * @param {Element} element
 * @returns {Element | null}
 */
function faceOf(element) {
  const { opacity, style, rendered } = viewOf(element);
  if (rendered && takesSpace(element)) {
    if (opacity >= FAINTEST || (isControl(element) && style.pointerEvents !== "none")) return element;
  }
  // Styled checkboxes and file pickers hide the input and dress up its label.
  const isDressed = element instanceof HTMLInputElement && ["checkbox", "radio", "file"].includes(element.type);
  return (
    (isDressed && labelsOf(element).find((label) => viewOf(label).opacity >= FAINTEST && takesSpace(label))) || null
  );
}

/** @param {Element} element */
function isDisabled(element) {
  const isOff = (/** @type {Element} */ outer) =>
    (outer.matches(":disabled") && outer.localName !== "fieldset") || outer.getAttribute("aria-disabled") === "true";
  return closest(controlFor(element), isOff) !== null;
}

/**
 * The control that a label, or the text in a control, stands for.
 * @param {Element} element
 */
function controlFor(element) {
  const found = closest(element, (outer) => isControl(outer) || outer instanceof HTMLLabelElement);
  return (found instanceof HTMLLabelElement ? found.control : found) ?? element;
}

/**
 * @param {Element} element
 * @returns {boolean | null}
 */
function isChecked(element) {
  const control = controlFor(element);
  if (control instanceof HTMLInputElement && ["checkbox", "radio"].includes(control.type)) return control.checked;
  const state =
    control.getAttribute("aria-checked") ??
    control.getAttribute("aria-pressed") ??
    control.getAttribute("aria-selected");
  return state === null ? null : state === "true";
}

/**
 * As a selector, such as `div#cookie-wall`.
 * @param {Element} element
 */
function tagOf(element) {
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  return element.localName + (element.id ? `#${element.id}` : classes.join(""));
}

/** Rust shortens these further, after it has masked secrets. */
const LONGEST_REPORTED_TEXT = 4000;

/** @param {Element} element */
function shownText(element) {
  return readText(element)[0].text.slice(0, LONGEST_REPORTED_TEXT);
}

/** @param {Element} element */
function describe(element) {
  const row = closest(parentOf(element), (outer) => outer.matches("li, tr, [role=listitem], [role=row]"));
  const name = isControl(element) ? aria.computeAccessibleName(element) : "";
  return {
    tag: tagOf(element),
    text: name.slice(0, LONGEST_REPORTED_TEXT) || shownText(element),
    row: row && shownText(row),
  };
}
