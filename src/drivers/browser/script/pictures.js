// A picture shows only if it has loaded.

/**
 * The picture that the element stands for, if that has not loaded.
 * @param {Element} element
 * @returns {{ source: string } | null}
 */
function missingPicture(element) {
  if (element instanceof HTMLImageElement) {
    const source = (element.getAttribute("src") ?? "").slice(0, LONGEST_REPORTED_TEXT);
    return element.complete && element.naturalWidth > 0 ? null : { source };
  }
  if (roleOf(element) !== "img") return null;
  // Only the record of its request tells what became of a background.
  const source = /^url\("([^"]*)"\)$/.exec(viewOf(element).style.backgroundImage)?.[1];
  if (!source?.startsWith("http")) return null;
  const request = /** @type {PerformanceResourceTiming | undefined} */ (performance.getEntriesByName(source).at(-1));
  const isMissing = request ? request.responseStatus >= 400 : document.readyState !== "complete";
  return isMissing ? { source } : null;
}
