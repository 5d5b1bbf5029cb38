// Finds the elements that a target means.

/**
 * The kinds of control that suit each purpose, best first.
 * @type {Record<Purpose, ((element: Element) => boolean)[]>}
 */
const SUITED = {
  see: [],
  inspect: [(element) => isControl(element) || segmentsOf(element).length > 0],
  click: [isPressable, isField],
  hover: [isPressable, isField],
  drop: [isPressable, isField],
  check: [isTickable],
  fill: [(element) => isFillable(element) && !isSlider(element), isSlider],
  select: [(element) => ["combobox", "listbox"].includes(roleOf(element)) || opensList(element), isPressable],
  option: [],
  reopen: [],
  upload: [isFileInput, isPressable],
};

/**
 * Follows the target inwards. It stops at a level that names an iframe, which has a script of its own.
 * @param {Level[]} target
 * @param {Purpose} purpose
 * @param {(element: Element) => unknown} isVisible
 * @returns {{ matches: Match[], level: number, rivals?: Match[] }} `rivals` are rows that an `in` fits equally.
 */
function find(target, purpose, isVisible = (element) => showsFor(purpose, element)) {
  /** @type {Match[]} */
  let matches = [{ element: document.documentElement }];
  for (const [level, step] of target.entries()) {
    const isLast = level === target.length - 1;
    const scopes = outermost(matches.map(({ element }) => element));
    matches = scopes.flatMap((scope) => (isLast ? findIn(scope, step, purpose, isVisible) : findScopes(scope, step)));
    if (!isLast && !step.nth) {
      const rows = rowsMeant(matches, step);
      if (rows && rows.length > 1) return { matches: [], level, rivals: rows };
      matches = rows ?? matches;
    }
    if (!isLast || !step.words || purpose !== "see")
      matches = [...new Map(matches.map((match) => [match.element, match])).values()];
    if (step.nth) matches = [matches.at(step.nth > 0 ? step.nth - 1 : step.nth) ?? []].flat();
    if (isLast || !matches.length || matches.some(({ element }) => isFrame(element))) return { matches, level };
  }
  return { matches: [], level: 0 };
}

/**
 * @param {Purpose} purpose
 * @param {Element} element
 */
function showsFor(purpose, element) {
  const face = faceOf(element);
  if (!face || (purpose !== "see" && purpose !== "inspect")) return !!face;
  // Pointing at a transparent control works, but one in a transparent region is no proof that the region shows.
  const parent = parentOf(face);
  return !parent || viewOf(face).opacity >= FAINTEST || viewOf(parent).opacity >= FAINTEST;
}

/**
 * @param {Element} element
 * @returns {element is HTMLIFrameElement}
 */
function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}

/** @param {Element[]} elements */
function outermost(elements) {
  const all = new Set(elements);
  return [...all].filter((element) => !closest(parentOf(element), (outer) => all.has(outer)));
}

/** @param {Match[]} matches */
function innermost(matches) {
  const outer = new Set();
  for (const { element } of matches)
    closest(parentOf(element), (ancestor) => outer.has(ancestor) || !outer.add(ancestor));
  return matches.filter(({ element }) => !outer.has(element));
}

/**
 * @param {Iterable<string>} texts
 * @param {Wanted} wanted
 */
function matchAny(texts, wanted) {
  for (const text of texts) {
    const captured = text ? matchWhole(text, wanted) : null;
    if (captured !== null) return captured;
  }
  return null;
}

/**
 * @param {Element[]} elements
 * @param {Wanted} wanted
 * @returns {Match[]}
 */
function calledBy(elements, wanted) {
  return elements.flatMap((element) => {
    const captured = matchAny(wordsFor(element), wanted);
    return captured === null ? [] : [{ element, captured: "pattern" in wanted ? captured : undefined }];
  });
}

/** @param {Element} element */
function hasOwnName(element) {
  return element.matches("[aria-label], [aria-labelledby], [title], [alt], fieldset, table, figure");
}

/** @param {Level} level */
function isOnlyText({ role, name, label, placeholder, testid, css }) {
  return !(role || name || label || placeholder || testid || css);
}

/**
 * @param {Element} scope
 * @param {Level} level
 * @param {Purpose} purpose
 * @param {(element: Element) => unknown} isVisible
 * @returns {Match[]}
 */
function findIn(scope, level, purpose, isVisible) {
  if (purpose === "option") return level.name ? findOptions(level.name) : [];
  if (purpose === "reopen") return picking ? [{ element: picking.list }] : [];
  if (!["inspect", "check", "fill", "select"].includes(purpose)) return findShown(scope, level, purpose, isVisible);
  return findWidgets(scope, level, purpose, isVisible);
}

/**
 * @param {Element} scope
 * @param {Level} level
 * @param {Purpose} purpose
 * @param {(element: Element) => unknown} isVisible
 * @returns {Match[]}
 */
function findShown(scope, level, purpose, isVisible) {
  const { words, text } = level;
  if (!words && text && isOnlyText(level)) return findText(scope, text);
  if (!words) {
    const matches = findByQuery(scope, level, isVisible);
    // A cell takes its name from the link in it, and they are not two things.
    return level.role || level.css || level.testid ? matches : innermost(matches);
  }
  if (purpose === "see") return findText(scope, words);
  const elements = descendants(scope);
  for (const suits of SUITED[purpose]) {
    const controls = amongNamed(elements.filter(suits), words, (some) => calledBy(some.filter(isVisible), words));
    if (controls.length) return innermost(controls);
  }
  if (purpose === "inspect") return findText(scope, words);
  if (purpose !== "click" && purpose !== "hover" && purpose !== "drop") return [];
  const texts = findText(scope, "plain" in words ? { equals: words.plain } : words);
  return texts.length
    ? texts
    : innermost(
        calledBy(
          elements.filter((element) => hasOwnName(element) && isVisible(element)),
          words,
        ),
      );
}

/**
 * @param {Element} scope
 * @param {Level} level
 * @param {(element: Element) => unknown} isVisible
 * @returns {Match[]}
 */
function findByQuery(scope, { role, name, label, placeholder, text, testid, css }, isVisible) {
  const candidates = [...(scope === document.documentElement ? [scope] : []), ...descendants(scope)].filter(
    (element) =>
      (!css || element.matches(css)) &&
      (!testid || element.getAttribute("data-testid") === testid) &&
      (!role || roleOf(element) === usualRoleName(role)) &&
      (!placeholder || placeholdersOf(element).length) &&
      (!label || labelsOf(element).length || element.hasAttribute("aria-label")),
  );
  /** @param {Element} element */
  const match = (element) => {
    /** @type {[Wanted | undefined, (wanted: Wanted) => string | null][]} */
    const tests = [
      [placeholder, (wanted) => matchAny(placeholdersOf(element), wanted)],
      [label, (wanted) => matchAny(labelTextsOf(element), wanted)],
      [name, (wanted) => matchAny(namesOf(element), wanted)],
      [text, (wanted) => matchText(element, wanted)],
    ];
    let captured;
    for (const [wanted, test] of tests) {
      const result = wanted && test(wanted);
      if (result === null) return [];
      if (wanted && "pattern" in wanted) captured = result;
    }
    return isVisible(element) ? [{ element, captured }] : [];
  };
  return amongNamed(candidates, name ?? label, (some) => some.flatMap(match));
}

/**
 * Of several matches, those that an open dialog has not put out of play.
 * @param {Match[]} matches
 */
function inPlay(matches) {
  if (matches.length < 2) return matches;
  const modals = descendants(document.documentElement).filter(
    (it) => it.matches(":modal, [aria-modal=true]") && faceOf(it),
  );
  const active = matches.filter(({ element }) =>
    modals.length
      ? modals.some((modal) => holds(modal, element))
      : !closest(element, (outer) => outer.matches("[inert], [aria-hidden=true]")),
  );
  return active.length ? active : matches;
}
