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
  const requests = /** @type {PerformanceResourceTiming[]} */ (source ? performance.getEntriesByName(source) : []);
  return source && (requests.at(-1)?.responseStatus ?? 0) >= 400 ? { source } : null;
}
