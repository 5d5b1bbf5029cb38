// The page's side of the steps that set its clock and its storage.

/** Time passes in slices, so that a page with much to do does not seem frozen. */
const PASSAGE_SLICE_MS = 1000;

/** What follows a change is an action's doing, though no input began it. */
function beginChange() {
  beginAction();
  announceInput();
}

/** @param {{ offset: number, isNewDocument: boolean }} date */
function setDate(date) {
  tellHooks("set-date", date);
}

/** @param {number} span */
function beginPassage(span) {
  tellHooks("begin-passage", span);
}

/** Runs the timers that are due in the passage. Says whether it stopped early, for the page to settle. */
async function passTime() {
  const end = performance.now() + PASSAGE_SLICE_MS;
  begun.leaves = false;
  while (performance.now() < end && !begun.leaves) {
    /** @type {Beat} */
    const beat = askHooks("beat") ?? "over";
    if (beat === "over" || beat === "requested") return beat === "requested";
    // The next timeout may be set only once a framework has rendered. An interval's next turn is known.
    await (beat === "timeout" ? idle() : null);
  }
  return true;
}

/** @param {StorageEntry[]} entries */
function store(entries) {
  try {
    for (const { name, value, isOfTheSession } of entries) {
      const storage = isOfTheSession ? sessionStorage : localStorage;
      if (value === null) storage.removeItem(name);
      else storage.setItem(name, value);
    }
    return { Ok: null };
  } catch (error) {
    return { Err: String(error) };
  }
}

function stored() {
  const all = (/** @type {Storage} */ storage) => {
    const names = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
    return Object.fromEntries(names.map((name) => [name, storage.getItem(name)]));
  };
  return { local: all(localStorage), session: all(sessionStorage) };
}

/**
 * Only for the document that was opened. One that it goes on to must find what it left.
 * @param {{ entries: StorageEntry[], url: string }} asked
 */
function storeFirst({ entries, url }) {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isFirst = window === top && !document.referrer && arrival?.type !== "reload";
  if (isFirst && location.origin === new URL(url).origin) signal({ stored: store(entries) });
}
