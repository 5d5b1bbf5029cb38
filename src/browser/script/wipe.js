// Runs in the blank page that follows a path, after the browser has cleared the origin's data.

/**
 * Clears what belongs to the tab, and says whether nothing is left.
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
