// Finds the part of the page that an `in` means.

const CONTAINERS =
  "li, tr, article, fieldset, form, dialog, section, [role=listitem], [role=row], [role=group], [role=dialog], [role=alertdialog], [role=region]";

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
  const widen = ({ element }) => {
    const container = closest(element, (outer) => outer === scope || outer.matches(CONTAINERS));
    return { element: container && container !== scope ? container : element };
  };
  return named.length ? named : findText(scope, words).map(widen);
}
