// Holds a link back while the timers that earlier actions began have their turn. Only once its click is over is it
// known that the page will be left, and that nothing on it, such as an Undo button, is wanted any more.

/** @type {{ link: HTMLAnchorElement, url: string } | null} */
let heldLink = null;
/**
 * How many things the page had stored before the input that is being sent. Null at any other time, and if no timer is left to run.
 * @type {number | null}
 */
let storedBeforeInput = null;
let writesSinceInput = 0;
/**
 * When each of the document's finished actions began.
 * @type {number[]}
 */
const actionTimes = [];

/** @param {Work} work */
function expectLink({ hasLateTimers, hasRouter }) {
  storedBeforeInput = hasLateTimers && !hasRouter && window === top ? countStored() : null;
  writesSinceInput = 0;
}

/** For the end of an action's input. */
function holdsLink() {
  storedBeforeInput = null;
  actionTimes.push(begun.at);
  return !!heldLink;
}

function countStored() {
  try {
    return localStorage.length + sessionStorage.length;
  } catch {
    // A sandboxed page has no storage.
    return 0;
  }
}

/**
 * Whether it came with a timer that is still running, as "Undo" and "Stay here" do. Leaving is how such a link stops it.
 * @param {Element} link
 */
function isAnOffer(link) {
  return Object.values(changesTo([link])).some((moment) => {
    const since = actionTimes.findLast((time) => time <= moment);
    const until = actionTimes.find((time) => time > moment) ?? begun.at;
    return !!since && moment < until && pageWork({ ...SOON, since, until }).hasLateTimers;
  });
}

/** @param {NavigateEvent} event */
function holdLink(event) {
  // The click came before any redirect that a timer makes.
  if (heldLink) return event.preventDefault();
  const { sourceElement: link, destination, userInitiated, downloadRequest } = event;
  if (storedBeforeInput === null || !userInitiated || !(link instanceof HTMLAnchorElement)) return;
  const leaves = !destination.sameDocument && downloadRequest === null && destination.url.startsWith("http");
  // An autosave would bring back what the click has just discarded.
  const hasDiscarded = countStored() < storedBeforeInput || writesSinceInput > 0;
  if (!leaves || hasDiscarded || isAnOffer(link)) return;
  event.preventDefault();
  heldLink = { link, url: destination.url };
}

/**
 * A timer that the link's own click began is for a page that fails to leave.
 * @param {Horizon} horizon
 * @returns {Horizon}
 */
function aheadOfHeldLink(horizon) {
  return heldLink ? { ...horizon, until: begun.at } : horizon;
}

/** With a twin that is in no document, so that the page hears no second click. */
function followLink() {
  if (!heldLink) return;
  const { link, url } = heldLink;
  heldLink = null;
  Object.assign(document.createElement("a"), {
    href: url,
    rel: link.rel,
    referrerPolicy: link.referrerPolicy,
    target: "_self",
  }).click();
}

function watchLinks() {
  window.navigation?.addEventListener("navigate", holdLink);
  performance.addEventListener("verify-writes", () => (writesSinceInput += 1));
}
