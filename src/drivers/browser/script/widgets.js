// Finds a drawn widget by the words that a person sees on it or beside it.

/**
 * Controls that show come first, then those that are drawn in another element's place, and then mere words.
 * @param {Element} scope
 * @param {Level} level
 * @param {Purpose} purpose
 * @param {(element: Element) => unknown} isVisible
 * @returns {Match[]}
 */
function findWidgets(scope, level, purpose, isVisible) {
  const suits = (/** @type {Element} */ element) => SUITED[purpose].some((test) => test(element));
  const shown = withoutParts(findShown(scope, level, purpose, isVisible));
  // A popup can show while its list's own field does not.
  const isSettled = shown.some(({ element }) => suits(element) && roleOf(element) !== "listbox");
  if (isSettled || (!level.words && isOnlyText(level))) return shown;
  // Only a click can tell whether the box around a hidden field is an editor.
  const isDrawn = (/** @type {Element} */ element) =>
    isVisible(element) || ((purpose === "fill" || !onlyTakesKeys(element)) && drawnBoxOf(element));
  const drawn = withoutParts(findShown(scope, level, purpose, isDrawn));
  if (drawn.some(({ element }) => suits(element))) return drawn;
  const words = level.words ?? (isOnlyText({ ...level, label: undefined }) ? level.label : undefined);
  if (!words) return shown;
  const standIns = findStandIns(descendants(scope), words, suits);
  if (standIns.length) return standIns;
  const captioned =
    purpose === "fill" && level.words ? findCaptioned(scope, words).filter(({ element }) => suits(element)) : [];
  if (captioned.length) return captioned;
  return purpose === "select" && level.words ? findListsShowing(descendants(scope), words) : shown;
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

/** @param {Element} element */
function isRichEditor(element) {
  return element instanceof HTMLElement && element.isContentEditable;
}

/**
 * The one thing to type in, if that is an editor, which has lists and buttons of its own.
 * @param {Element | null} part
 */
function onlyEditorIn(part) {
  const editables = part ? outermost(descendants(part).filter((it) => isEditable(it) && faceOf(it))) : [];
  return editables.length === 1 && isRichEditor(editables[0]) ? editables[0] : null;
}

/**
 * The nameless control that has a part of the page to itself and this label, with no other words in it.
 * @param {Element} label
 */
function controlBeside(label) {
  const part = closest(parentOf(label), (outer) =>
    descendants(outer).some((it) => isField(it) && (faceOf(it) || drawnBoxOf(it))),
  );
  const control = onlyControlIn(part) ?? onlyEditorIn(part);
  if (!part || !control || !isNameless(control)) return null;
  const box = drawnBoxOf(control) ?? control;
  const isTool = (/** @type {Element} */ element) =>
    isRichEditor(control) &&
    closest(element, (outer) => outer === part || isPressable(outer) || opensList(outer)) !== part;
  const isAlone = readText(part)[0].pieces.every(
    ({ element }) => holds(label, element) || holds(box, element) || isTool(element),
  );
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
 * The fields under or beside plain words that are no `label`.
 * @param {Element} scope
 * @param {Wanted} words
 * @returns {Match[]}
 */
function findCaptioned(scope, words) {
  const captions = findText(scope, words).filter(
    ({ element }) =>
      !closest(element, (outer) => isControl(outer) || outer instanceof HTMLLabelElement) &&
      matchAny(captionsOf([element]), words) !== null,
  );
  const fields = new Set(captions.flatMap(({ element }) => controlBeside(element) ?? []));
  return [...fields].map((element) => ({ element }));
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
