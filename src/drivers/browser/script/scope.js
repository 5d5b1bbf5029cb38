// Finds the part of the page that an `in` means.

const CONTAINERS =
  "li, tr, article, fieldset, form, dialog, section, [role=listitem], [role=row], [role=group], [role=dialog], [role=alertdialog], [role=region]";
const ROWS = "li, tr, article, [role=listitem], [role=row], [role=article], [role=treeitem]";

/**
 * What `in` means: a named region, or the row, card or form in which the words stand.
 * @param {Element} scope
 * @param {Level} level
 * @returns {Match[]}
 */
function findScopes(scope, level) {
  const words = level.words ?? (isOnlyText(level) ? level.text : undefined);
  if (!words) return findByQuery(scope, level, faceOf);
  const named = level.words
    ? calledBy(
        descendants(scope).filter((it) => hasOwnName(it) && !isControl(it) && faceOf(it)),
        words,
      )
    : [];
  /** @param {Match} match */
  const widen = ({ element, span }) => {
    const container = closest(element, (outer) => outer === scope || outer.matches(CONTAINERS));
    return { element: container && container !== scope ? container : element, span };
  };
  return named.length ? named : findText(scope, words).map(widen);
}

/**
 * Everything that a target's `in` could mean, which is the whole page if it has none.
 * @param {Level[]} target
 */
function scopesOf(target) {
  return target
    .slice(0, -1)
    .reduce(
      (outer, level) => outer.flatMap((scope) => findScopes(scope, level).map(({ element }) => element)),
      /** @type {Element[]} */ ([document.documentElement]),
    );
}

/**
 * The rows that an `in` with a text could mean: one, unless it is ambiguous. Null if it means all that it matched.
 * @param {Match[]} matches
 * @param {Level} level
 * @returns {Match[] | null}
 */
function rowsMeant(matches, level) {
  if (matches.length < 2) return null;
  const mentions = level.text && !isOnlyText(level) ? mentionsIn(matches, level.text) : matches;
  if (!mentions.length || mentions.some(({ span }) => !span)) return null;
  // A heading or a message that names a row is no rival to it.
  const contained = preferring(mentions, ({ element }) => element.matches(CONTAINERS));
  const whole = contained.filter(({ span }) => span && standsWhole(span));
  // Nor is a breadcrumb or a tag, which holds nothing else to look for.
  const best = whole.length ? preferring(whole, holdsMore) : contained;
  const rows = [...new Set(best.map(({ element }) => element))].map((element) => ({ element }));
  const inner = new Set(innermost(rows));
  return rows.filter((row) => inner.has(row) || row.element.matches(ROWS));
}

/**
 * Gives each mention of the text to the nearest row that matched, since the rows around that one match by it too.
 * @param {Match[]} matches
 * @param {Wanted} text
 * @returns {Match[]}
 */
function mentionsIn(matches, text) {
  const matched = new Set(matches.map(({ element }) => element));
  return outermost([...matched]).flatMap((top) =>
    findText(top, text).map(({ element, span }) => ({
      element: closest(element, (outer) => outer === top || (matched.has(outer) && outer.matches(ROWS))) ?? top,
      span,
    })),
  );
}

/**
 * Those that pass the test, or all if none does.
 * @param {Match[]} matches
 * @param {(match: Match) => boolean} test
 */
function preferring(matches, test) {
  const passing = matches.filter(test);
  return passing.length ? passing : matches;
}

/**
 * Whether the words are all of a cell, a link or the like, and not a part of a longer text.
 * @param {Span} span
 */
function standsWhole({ reading: { text, pieces }, start, end }) {
  const first = pieces.find((piece) => piece.start === start);
  const next = pieces.find((piece) => piece.start >= end);
  if (!first || text.slice(end, next?.start).trim()) return false;
  const isSetApart = !/\S/.test(text.charAt(start - 1)) || isBlock(first.element);
  return isSetApart && (!/\S/.test(text.charAt(end)) || (!!next && isControl(controlFor(next.element))));
}

/** @param {Match} match */
function holdsMore({ element, span }) {
  if (!span) return true;
  const hasMoreText = readText(element)[0].text.length > span.end - span.start;
  return hasMoreText || descendants(element).some((inner) => isControl(inner) && !readText(inner)[0].text);
}
