// Leaves a path's last page, and checks the blank one that follows.

/** Says whether every frame has agreed to go without a sound. */
function leave() {
  /**
   * @param {Window} frame
   * @returns {boolean}
   */
  const silence = (frame) =>
    !frame.performance.dispatchEvent(new Event("verify-discard", { cancelable: true })) &&
    Array.from({ length: frame.length }, (_, index) => frame[index]).every(silence);
  const isSilent = silence(window);
  if (isSilent) location.replace("about:blank");
  return isSilent;
}

/**
 * Runs after the browser has cleared the origin's data. Clears what belongs to the tab, and says whether nothing is left.
 * @param {string} expectedOrigin
 */
async function wipe(expectedOrigin) {
  window.name = "";
  sessionStorage.clear();
  // The renderer keeps a copy, which the browser's clearing may not have reached yet.
  localStorage.clear();
  const stores = await Promise.all([indexedDB.databases(), self.caches?.keys() ?? []]);
  return location.href === "about:blank" && origin === expectedOrigin && history.length === 1 && !stores.flat().length;
}
