// Listens to the page: its changes, its new tabs, code that did not load, and texts that must never show.

/** Marks the console messages that are meant for Rust. */
const SIGNAL = "\u2063verify ";

/** @type {Set<() => void>} */
const changeListeners = new Set();

const observer = new MutationObserver(noteChanges);

/** @param {MutationRecord[]} records */
function noteChanges(records) {
  if (!records.length) return;
  noteMutations(records);
  noteChangedElements(records);
  for (const listener of changeListeners) listener();
}

/** @param {Node} root */
function observe(root) {
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}

/**
 * Resolves once the tasks that are already queued have run, such as a framework's render.
 * @returns {Promise<unknown>}
 */
function idle() {
  const { scheduler } = /** @type {{ scheduler?: { postTask(task: () => void, options: object): Promise<void> } }} */ (
    globalThis
  );
  return new Promise((resolve) => {
    // A page that is never idle must not hold this up.
    setTimeout(resolve, scheduler ? 50 : 0);
    void scheduler?.postTask(() => resolve(null), { priority: "background" });
  });
}

/**
 * Resolves when the DOM changes, or after `limit` milliseconds.
 * @param {number} limit
 * @returns {Promise<void>}
 */
function nextChange(limit) {
  return new Promise((resolve) => {
    const finish = () => {
      changeListeners.delete(finish);
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(finish, limit);
    changeListeners.add(finish);
  });
}

/** Until a stylesheet is in, the page is not drawn, and what it hides would count as shown. */
function awaitsStyles() {
  if (document.readyState === "complete") return false;
  const links = /** @type {NodeListOf<HTMLLinkElement>} */ (
    document.querySelectorAll("link[rel=stylesheet][href]:not([disabled])")
  );
  return !document.documentElement || [...links].some((link) => !link.sheet && link.href.startsWith(location.origin));
}

/** @param {object} message */
function signal(message) {
  console.debug(SIGNAL + JSON.stringify(message));
}

function checkNever() {
  if (!NEVER.length || !document.documentElement || innerWidth < 2 || innerHeight < 2 || awaitsStyles()) return;
  forgetViews();
  const never = NEVER.findIndex((wanted) => matchText(document.documentElement, wanted) !== null);
  if (never >= 0) signal({ never });
}

/** Looks before each frame that follows a change, and now and then for what styles alone reveal. */
function watchNever() {
  let [isDue, cost] = [false, 0];
  const schedule = () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      const start = performance.now();
      isDue = false;
      checkNever();
      cost = performance.now() - start;
    });
  };
  const patrol = () => {
    schedule();
    setTimeout(patrol, Math.max(50, cost * 10));
  };
  changeListeners.add(schedule);
  patrol();
}

/** @param {Event} event */
function noteNewTab(event) {
  const kind = event.type === "submit" ? "form" : "a[href]:not([download])";
  const source = event.composedPath().find((node) => node instanceof Element && node.matches(kind));
  if (!(source instanceof Element) || event.defaultPrevented) return;
  const name =
    (event instanceof SubmitEvent && event.submitter?.getAttribute("formtarget")) ||
    (source.getAttribute("target") ?? document.querySelector("base[target]")?.getAttribute("target"));
  if (!name || ["_self", "_parent", "_top", window.name].includes(name)) return;
  begun.opensTab ||= ![...document.getElementsByName(name)].some(isFrame);
}

/**
 * Catches what the network does not show: a script that the browser fetched and then refused.
 * @param {Event} event
 */
function noteFailedLoad({ target }) {
  if (target instanceof HTMLScriptElement && target.src) signal({ unloaded: target.src });
  if (target instanceof HTMLLinkElement && target.relList.contains("stylesheet")) signal({ unloaded: target.href });
}

function watchPage() {
  observe(document);
  onShadowRoot = observe;
  addEventListener("beforeunload", () => (begun.leaves = true));
  addEventListener("error", noteFailedLoad, true);
  for (const type of ["click", "submit"]) addEventListener(type, noteNewTab);
  for (const type of ["beforeinput", "input"]) {
    addEventListener(
      type,
      (event) => {
        const target = event.composedPath()[0];
        if (target instanceof HTMLElement && target.isContentEditable) edited.add(target);
      },
      true,
    );
  }
  performance.addEventListener("verify-unloaded", (event) =>
    signal({ unloaded: /** @type {CustomEvent} */ (event).detail }),
  );
  performance.addEventListener("verify-writes", (event) =>
    signal({ writes: JSON.parse(/** @type {CustomEvent} */ (event).detail) }),
  );
  watchStanding();
  watchDepartures();
  watchForms();
  watchClipboard();
  if (NEVER.length) watchNever();
}
