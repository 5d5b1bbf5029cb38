// Choosing from a list, whether it is a `select` or one that the page draws.

const OPTION_ROLES = ["option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem"];

/**
 * The drawn list that the last `select` was about. What showed `before` it was opened is none of its options.
 * @type {{ list: Element, before: Set<Element>, wasOpen: boolean, isSeveral: boolean } | null}
 */
let picking = null;

/**
 * @param {HTMLSelectElement} list
 * @param {Wanted[]} wanted
 */
function optionsFor(list, wanted) {
  const usable = [...list.options].filter((option) => !option.matches(":disabled") && !option.hidden);
  return wanted.map((label) => usable.find((option) => matchWhole(option.label, label) !== null));
}

/** @param {Wanted[]} wanted */
function choose(wanted) {
  const list = /** @type {HTMLSelectElement} */ (held);
  const chosen = optionsFor(list, wanted);
  if (!list.isConnected || chosen.includes(undefined)) return false;
  list.focus({ preventScroll: true });
  for (const option of list.options)
    if (list.multiple || chosen.includes(option)) option.selected = chosen.includes(option);
  announceChange(list);
  return true;
}

/**
 * Whether a list's options show already, so that a click would close it or choose one by chance.
 * @param {Element} element
 */
function isOpenList(element) {
  const expanded = element.getAttribute("aria-expanded");
  if (expanded !== null) return expanded === "true";
  return [element, ...controlledBy(element)].some((part) => descendants(part).some(isShownOption));
}

/** @param {Element} element */
function isShownOption(element) {
  return OPTION_ROLES.includes(roleOf(element)) && viewOf(element).opacity >= FAINTEST && !!faceOf(element);
}

/** @param {Element} element */
function floats(element) {
  return ["absolute", "fixed"].includes(viewOf(element).style.position);
}

/**
 * @param {Element} element
 * @param {Element} list
 */
function inLayerApart(element, list) {
  return !!closest(element, (outer) => floats(outer) && !holds(outer, list));
}

/**
 * @param {Element} list
 * @returns {Element[]}
 */
function controlledBy(list) {
  const root = /** @type {Document | ShadowRoot} */ (list.getRootNode());
  const ids = ["aria-controls", "aria-owns"].flatMap((name) => list.getAttribute(name)?.split(/\s+/) ?? []);
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * Where the list says that its options are. One that is kept for screen readers lies in the layer that others see.
 * @param {Element} list
 */
function popupsOf(list) {
  const popups = controlledBy(list).flatMap((popup) => {
    const layer = faceOf(popup) ? popup : closest(popup, floats);
    if (!layer || !faceOf(layer) || holds(layer, list)) return [];
    // A list may also say that it controls what it filters.
    const isPopup = roleOf(layer) === "listbox" || inLayerApart(layer, list) || descendants(layer).some(isShownOption);
    return isPopup ? [layer] : [];
  });
  return outermost(roleOf(list) === "listbox" && !list.hasAttribute("aria-expanded") ? [list] : popups);
}

/**
 * By role and name, and then by words alone.
 * @param {Element} scope
 * @param {Wanted} wanted
 * @returns {Match[][]}
 */
function optionsIn(scope, wanted) {
  const options = descendants(scope).filter((element) => OPTION_ROLES.includes(roleOf(element)));
  const named = amongNamed(options, wanted, (some) => calledBy(some.filter(isShownOption), wanted));
  const worded = findText(scope, "plain" in wanted ? { equals: wanted.plain } : wanted);
  // A part of an option, such as the letters that a search has marked, does not name it.
  const isWhole = (/** @type {Match} */ { element }) => {
    const line = closest(element, (outer) => viewOf(outer).style.display !== "inline") ?? element;
    return "pattern" in wanted || matchWhole(shownText(line), wanted) !== null;
  };
  return [innermost(named), worded.filter(isWhole)];
}

/**
 * @param {Element} list
 * @param {Wanted[]} wanted
 */
function beginPicking(list, wanted) {
  const wasOpen = isOpenList(list);
  const showing = wanted.flatMap((option) => optionsIn(document.documentElement, option).flat());
  picking = { list, wasOpen, isSeveral: wanted.length > 1, before: new Set(showing.map(({ element }) => element)) };
}

/**
 * The options of that list with these words: in its popup, or else among what opening it brought up.
 * @param {Wanted} wanted
 * @returns {Match[]}
 */
function findOptions(wanted) {
  if (!picking) return [];
  const { list, before, wasOpen } = picking;
  const popups = list.isConnected ? popupsOf(list) : [];
  if (popups.length) {
    const found = popups.map((popup) => optionsIn(popup, wanted));
    const named = found.flatMap(([byName]) => byName);
    if (named.length) return named;
    // Where options have their role, any other words are a heading or a note.
    const hasRoles = popups.some((popup) => descendants(popup).some(isShownOption));
    const worded = found.flatMap(([, byWords]) => byWords);
    return worded.filter(({ element }) => !hasRoles || closest(element, isShownOption));
  }
  const [named, worded] = optionsIn(document.documentElement, wanted);
  const isNew = (/** @type {Match} */ { element }) => !before.has(element);
  if (named.some(isNew)) return named.filter(isNew);
  if (named.length && wasOpen) return named;
  return worded.filter((match) => isNew(match) && inLayerApart(match.element, list));
}

/**
 * What to do next about an option. A long list only draws what is scrolled to, so that is done here.
 * @param {Wanted} wanted
 */
async function optionState(wanted) {
  await nextFrame();
  forgetViews();
  if (!picking?.list.isConnected) return "shown";
  const { list, isSeveral } = picking;
  const popups = popupsOf(list);
  // A click would take it out again.
  const takesSeveral = isSeveral || popups.some((popup) => popup.getAttribute("aria-multiselectable") === "true");
  const choices = showsChoices(list) ? choicesIn(list).flatMap((choice) => choice.split(", ")) : [];
  if (takesSeveral && matchAny(choices, wanted) !== null) return "chosen";
  const isShut = list.getAttribute("aria-expanded") === "false";
  if (!isShut && findOptions(wanted).length) return "shown";
  if (isShut || !(popups.length || isOpenList(list))) return findOptions(wanted).length ? "fading" : "closed";
  popups.forEach(scrollOn);
  return "missing";
}

/**
 * By most of its height, and from its end back to its top.
 * @param {Element} popup
 */
function scrollOn(popup) {
  const isLong = (/** @type {Element} */ part) =>
    viewOf(part).style.overflowY !== "visible" && part.clientHeight > 40 && part.scrollHeight > part.clientHeight + 8;
  const scroller = [popup, ...descendants(popup)].find(isLong);
  if (!scroller) return;
  const { scrollTop, clientHeight, scrollHeight } = scroller;
  const isAtEnd = scrollTop + clientHeight >= scrollHeight - 2;
  scroller.scrollTo({ top: isAtEnd ? 0 : scrollTop + clientHeight * 0.9, behavior: "instant" });
}

/** Selects the text of the list's search field, if opening the list gave the focus to one. */
function beginSearch() {
  const field = focusedElement();
  if (!picking || !(field instanceof HTMLInputElement) || !isEditable(field) || field.readOnly) return false;
  const { list } = picking;
  const sharesPopup = controlledBy(field).some((popup) => controlledBy(list).includes(popup));
  if (!sharesPopup && ![list, ...popupsOf(list)].some((part) => holds(part, field))) return false;
  held = field;
  field.select();
  return true;
}

/** Says so once, if the list that `select` opened has stayed open. A person shuts it when it is in the way. */
function takeOpenList() {
  const isOpen = !!picking && !picking.wasOpen && picking.list.isConnected && isOpenList(picking.list);
  picking = null;
  return isOpen;
}
