// Writes targets that are ready to paste.

/** @param {{ line: number, isToSee: boolean }[]} wanted Lines of the last outline. */
function targetsOfLines(wanted) {
  return wanted.map(({ line, isToSee }) => {
    const element = outlined.get(line);
    if (!element || !isToSee) return element && readyTarget(element);
    const target = targetFor(element, "inspect");
    return target && { verb: "see", target };
  });
}

/**
 * A target for each of the first matches of one that has several.
 * @param {Question} question
 */
function tellApart({ target, purpose }) {
  const { matches } = find(target, purpose);
  const shown = purpose === "see" || purpose === "inspect" ? matches : inPlay(matches);
  return shown.slice(0, 5).map(({ element }) => targetFor(element, purpose));
}

/**
 * How a step would use it, if it is a control or holds others.
 * @param {Element} element
 * @returns {{ verb: string, target: Written } | undefined}
 */
function readyTarget(element) {
  const isRegion = isNamedRegion(element) || roleOf(element).endsWith("dialog");
  if (!isControl(element) && !isFrame(element) && !isRegion) return undefined;
  const verb = /** @type {const} */ (["upload", "fill", "check", "select"]).find((it) => SUITED[it][0](element));
  const target = targetFor(element, isRegion ? "see" : (verb ?? "click"));
  return target ? { verb: isRegion || isFrame(element) ? "in" : (verb ?? "click"), target } : undefined;
}

/**
 * The plainest target that finds this element and no other, as the manifest spells it.
 * @param {Element} element
 * @param {Question["purpose"]} purpose
 * @returns {Written | undefined}
 */
function targetFor(element, purpose) {
  const [name, role] = [firstName(element), roleOf(element)];
  // To an assertion, plain words are text and no name.
  const isAction = purpose !== "see" && purpose !== "inspect";
  const row = closest(parentOf(element), (outer) => outer.matches(CONTAINERS));
  const rowText = row && readText(row)[0].pieces.find((piece) => !holds(element, piece.element))?.element;
  // Whole or not at all, since the start of a secret could not be masked.
  const [scope] = rowText ? shownText(rowText).split("\n") : [""];
  const byRole =
    name && name.length <= 80 && [...namesOf(element)].some((it) => fold(it).trim() === name)
      ? { role, name }
      : { role };
  const testid = element.getAttribute("data-testid");
  const css = element.id ? `#${CSS.escape(element.id)}` : element.localName;
  /** @type {(Written | false | null | "")[]} */
  const candidates = [
    isAction && name && name.length <= 80 && name,
    role && "name" in byRole && byRole,
    testid && { testid },
    role && scope && scope.length <= 120 && { ...byRole, in: scope },
    element.id && { css },
  ];
  /** @param {Written} written */
  const matchesOf = (written) => {
    const { matches } = find(levelsOf(written), purpose);
    return (isAction ? inPlay(matches) : matches).map((match) => match.element);
  };
  const plain = candidates.find((written) => {
    const found = written ? matchesOf(written) : [];
    return found.length === 1 && found[0] === element;
  });
  const loose = role ? byRole : { css };
  const nth = plain ? 0 : find(levelsOf(loose), purpose).matches.findIndex((match) => match.element === element) + 1;
  return plain || (nth ? { ...loose, nth } : undefined);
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
