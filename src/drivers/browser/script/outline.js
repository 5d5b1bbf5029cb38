// Describes the page to someone who cannot look at it.

const OUTLINED_ROLES = ["heading", "alert", "status", "dialog", "alertdialog", "img"];
const SURROUNDINGS = "nav, aside, body > header, body > footer, [role=navigation], [role=banner], [role=contentinfo]";
/** With a name, these are parts of the page that an `in` can choose. */
const REGION_ROLES =
  "region form search navigation complementary main group radiogroup list table grid tabpanel article";
/** Each target takes a search of the whole page, so on a large one the later controls go without. In milliseconds. */
const TIME_FOR_TARGETS = 5000;

/**
 * What each line of the last outline is about, unless it is text.
 * @type {Map<number, Element>}
 */
const outlined = new Map();

/**
 * The page's controls, named regions and text, in order.
 * @param {{ hasTargets: boolean, longest: number, endsEntrances?: boolean }} question
 */
function outline({ hasTargets, longest, endsEntrances }) {
  // A message that fades in with its page is no action's work, so settling has not waited for it.
  if (endsEntrances) for (const animation of allAnimations().filter(isEntrance)) animation.finish();
  /** @type {OutlineLine[]} */
  const lines = [];
  outlined.clear();
  const targetsEnd = hasTargets ? performance.now() + TIME_FOR_TARGETS : 0;
  /** @param {Element} element */
  const isOutlined = (element) => isControl(element) || isFrame(element) || OUTLINED_ROLES.includes(roleOf(element));
  const branches = new Set();
  for (const element of descendants(document.documentElement).filter((it) => isOutlined(it) || isNamedRegion(it))) {
    closest(parentOf(element), (outer) => branches.has(outer) || !branches.add(outer));
  }
  const main = document.querySelector("main, [role=main]");
  /** @param {Element} element */
  const isAside = (element) =>
    !closest(element, (outer) => outer.matches("dialog, [role=dialog], [role=alert], [role=status]")) &&
    (!!closest(element, (outer) => outer.matches(SURROUNDINGS)) || (!!main && !holds(main, element)));
  /**
   * @param {string} text
   * @param {Element} element
   */
  const addText = (text, element) => {
    for (const line of text.split("\n").filter((it) => /[\p{L}\p{N}]/u.test(it)))
      lines.push({ role: "", text: line.trim().slice(0, LONGEST_REPORTED_TEXT), isAside: isAside(element) });
  };
  /** @param {Element} element */
  const visit = (element, isWithinASentence = false) => {
    if (lines.length >= longest) return;
    const isListed = isOutlined(element) && faceOf(element);
    if (isListed || (isNamedRegion(element) && faceOf(element))) {
      const target = performance.now() < targetsEnd ? readyTarget(element) : undefined;
      outlined.set(lines.length, element);
      lines.push({ ...lineFor(element, branches.has(element)), target, isAside: isAside(element) });
    }
    if (!viewOf(element).rendered || element instanceof HTMLSelectElement) return;
    const hasSaidAll = isListed || isWithinASentence;
    if (!branches.has(element)) return hasSaidAll ? undefined : addText(readText(element)[0].text, element);
    const isSentence = !hasSaidAll && isASentence(element);
    if (isSentence) addText(readText(element)[0].text, element);
    for (const child of childrenOf(element)) {
      if (child instanceof Element) visit(child, isSentence || isWithinASentence);
      else if (child instanceof Text && faceOf(element) && !hasSaidAll && !isSentence)
        addText(fold(visibleWords(child, element).text), element);
    }
  };
  visit(document.documentElement);
  return { url: location.href, title: document.title, lines: lines.slice(0, longest) };
}

/**
 * Words with links among them, which are asserted as one.
 * @param {Element} element
 */
function isASentence(element) {
  const children = [...childrenOf(element)];
  const isWords = (/** @type {Node} */ child) => child instanceof Text && /[\p{L}\p{N}]/u.test(child.data);
  const isInline = (/** @type {Node} */ child) =>
    !(child instanceof Element) || getComputedStyle(child).display === "inline";
  return children.some(isWords) && children.every(isInline);
}

/** @param {Element} element */
function isNamedRegion(element) {
  const mayHaveAName = element.matches("[aria-label], [aria-labelledby], fieldset, table");
  return mayHaveAName && REGION_ROLES.split(" ").includes(roleOf(element)) && !!firstName(element);
}

/** @param {Element} element */
function firstName(element) {
  return fold([...namesOf(element), ...placeholdersOf(element)].find((name) => fold(name).trim()) ?? "").trim();
}

/**
 * @param {Element} element
 * @param {boolean} holdsOthers
 */
function lineFor(element, holdsOthers) {
  const value = isField(element) && !element.matches("[type=password]") ? valuesOf(element)[0] : undefined;
  const text = firstName(element) || (isField(element) || holdsOthers ? "" : shownText(element));
  return {
    role: isFrame(element) ? "iframe" : roleOf(element),
    text: text.slice(0, LONGEST_REPORTED_TEXT),
    value: value?.slice(0, LONGEST_REPORTED_TEXT),
    checked: isTickable(element) ? isChecked(element) : null,
    disabled: isControl(element) && isDisabled(element),
    css: tagOf(element),
  };
}
