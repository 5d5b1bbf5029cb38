// Keeps the reading of a large page from taking too long, and from being mistaken for a frozen page.

/** With this many elements, each hit test takes milliseconds. */
const HUGE_PAGE = 3000;

function isHugePage() {
  return descendants(document.documentElement).length > HUGE_PAGE;
}

/** When this look began, or last said that it goes on. */
let lastSignOfLife = 0;

/** No call is answered while the script reads, but console messages still get out. */
function showLife() {
  const now = performance.now();
  if (now - lastSignOfLife < 1000) return;
  lastSignOfLife = now;
  signal({ reading: null });
}

/**
 * The labels that the markup ties to a control.
 * @param {Element} element
 */
function tiedLabels(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const byControl = () => Map.groupBy(root.querySelectorAll("label"), (label) => label.control);
  return remembered(root, byControl).get(/** @type {HTMLElement} */ (element)) ?? [];
}

// The browser's `labels` searches the whole document, for each element again, and every accessible name asks for it.
// These prototypes are this world's own, so the page sees no change.
for (const { prototype } of [HTMLButtonElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
  Object.defineProperty(prototype, "labels", {
    configurable: true,
    get() {
      return tiedLabels(this);
    },
  });
}
