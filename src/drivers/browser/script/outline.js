// Describes the page to someone who cannot look at it.

const OUTLINED_ROLES = ["heading", "alert", "status", "dialog", "alertdialog", "img"];
const SURROUNDINGS = "nav, aside, body > header, body > footer, [role=navigation], [role=banner], [role=contentinfo]";
const LONGEST_OUTLINE = 400;
/** Each target takes a search of the whole page, so on a large one the later controls go without. In milliseconds. */
const TIME_FOR_TARGETS = 5000;

/**
 * The page's controls and text, in order.
 * @param {boolean} hasTargets
 */
function outline(hasTargets) {
  /** @type {OutlineLine[]} */
  const lines = [];
  const targetsEnd = hasTargets ? performance.now() + TIME_FOR_TARGETS : 0;
  /** @param {Element} element */
  const isOutlined = (element) => isControl(element) || isFrame(element) || OUTLINED_ROLES.includes(roleOf(element));
  const branches = new Set();
  for (const element of descendants(document.documentElement).filter(isOutlined)) {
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
  const visit = (element) => {
    if (lines.length >= LONGEST_OUTLINE) return;
    const isListed = isOutlined(element) && faceOf(element);
    if (isListed) {
      const target =
        performance.now() < targetsEnd && (isControl(element) || isFrame(element)) ? targetFor(element) : undefined;
      lines.push({ ...lineFor(element, branches.has(element)), target, isAside: isAside(element) });
    }
    if (!viewOf(element).rendered || element instanceof HTMLSelectElement) return;
    if (!branches.has(element)) return isListed ? undefined : addText(readText(element)[0].text, element);
    for (const child of childrenOf(element)) {
      if (child instanceof Element) visit(child);
      else if (child instanceof Text && faceOf(element) && !isListed)
        addText(fold(visibleWords(child, element).text), element);
    }
  };
  visit(document.documentElement);
  return { url: location.href, title: document.title, lines: lines.slice(0, LONGEST_OUTLINE) };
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

/**
 * The plainest target that finds this element and no other, as the manifest spells it.
 * @param {Element} element
 * @returns {{ verb: string, target: Written } | undefined}
 */
function targetFor(element) {
  const [name, role] = [firstName(element), roleOf(element)];
  const verb = /** @type {const} */ (["upload", "fill", "check", "select"]).find((it) => SUITED[it][0](element));
  const purpose = verb ?? "click";
  const row = closest(parentOf(element), (outer) => outer.matches(CONTAINERS));
  const rowText = row && readText(row)[0].pieces.find((piece) => !holds(element, piece.element))?.element;
  const scope = rowText ? shownText(rowText).split("\n")[0].split(" ").slice(0, 6).join(" ") : "";
  const byRole =
    name && name.length <= 80 && [...namesOf(element)].some((it) => fold(it).trim() === name)
      ? { role, name }
      : { role };
  const testid = element.getAttribute("data-testid");
  const css = element.id ? `#${CSS.escape(element.id)}` : element.localName;
  /** @type {(Written | false | null | "")[]} */
  const candidates = [
    name && name.length <= 80 && name,
    role && "name" in byRole && byRole,
    testid && { testid },
    role && scope && { ...byRole, in: scope },
    element.id && { css },
  ];
  /** @param {Written} written */
  const matchesOf = (written) => inPlay(find(levelsOf(written), purpose).matches).map((match) => match.element);
  const plain = candidates.find((written) => {
    const found = written ? matchesOf(written) : [];
    return found.length === 1 && found[0] === element;
  });
  const loose = role ? byRole : { css };
  const nth = plain ? 0 : find(levelsOf(loose), purpose).matches.findIndex((match) => match.element === element) + 1;
  const target = plain || (nth && { ...loose, nth });
  return target ? { verb: isFrame(element) ? "in" : purpose, target } : undefined;
}

/**
 * @param {Written} written
 * @returns {Level[]}
 */
function levelsOf(written) {
  if (typeof written === "string") return [{ words: { plain: written } }];
  const { in: scope, name, ...rest } = written;
  return [...(scope ? levelsOf(scope) : []), { ...rest, name: name ? { plain: name } : undefined }];
}
