// Holds a departure back while the timers that earlier actions began have their turn. Only once an action leads away is
// it known that the page will be left, and that nothing on it, such as an Undo button, is wanted any more.

/** A step that waits for something other than the page, such as a download, never comes to let it go. */
const LONGEST_UNATTENDED_MS = 1000;

/**
 * `resume` begins it again.
 * @type {{ resume: () => void, failsafe: number } | null}
 */
let heldDeparture = null;
/**
 * What is known of the last action, if timers were still to run when it began.
 * @type {{ storedBefore: number, hasWritten: boolean, isSending: boolean, pressed: Element | null } | null}
 */
let mayDepart = null;
/**
 * When each of the document's finished actions began.
 * @type {number[]}
 */
const actionTimes = [];

/** Its frames would be left with it. */
let framesHaveLateTimers = false;
/** The page's router has taken the navigation that is being announced. */
let isIntercepted = false;

/** @param {{ hasLateTimers: boolean }} work */
function expectDeparture({ hasLateTimers }) {
  mayDepart = null;
  sentForms.length = 0;
  if (!hasLateTimers && !framesHaveLateTimers) return;
  mayDepart = { storedBefore: countStored(), hasWritten: false, isSending: true, pressed: null };
  // After all of the page's own listeners, which may cancel or intercept it.
  window.navigation?.removeEventListener("navigate", holdNavigation);
  window.navigation?.addEventListener("navigate", holdNavigation);
  isIntercepted = false;
}

/**
 * The next action may be in a frame, with a link that leads this page away.
 * @param {boolean} hasLateTimers
 */
function noteTimersOfFrames(hasLateTimers) {
  framesHaveLateTimers = hasLateTimers;
  if (!hasLateTimers || mayDepart) return;
  expectDeparture({ hasLateTimers });
  noteEndOfInput();
}

function noteEndOfInput() {
  if (mayDepart) mayDepart.isSending = false;
  actionTimes.push(begun.at);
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
 * Whether it came with a timer that is still running, as "Undo" and "Stay here" do. Leaving is how such a control stops it.
 * @param {Element} control
 */
function isAnOffer(control) {
  return Object.values(changesTo([control])).some((moment) => {
    const since = actionTimes.findLast((time) => time <= moment);
    const until = actionTimes.find((time) => time > moment) ?? begun.at;
    return !!since && moment < until && pageWork({ ...SOON, since, until }).hasLateTimers;
  });
}

/** @param {boolean} isByInput */
function isWorthHolding(isByInput) {
  if (!mayDepart) return false;
  const { storedBefore, hasWritten, isSending, pressed } = mayDepart;
  const { now } = causes();
  const isTheActions = isByInput || isSending || (!!now?.byAction && now.at >= begun.at);
  // An autosave would bring back what the action has just discarded.
  const hasDiscarded = hasWritten || countStored() < storedBefore;
  if (!isTheActions || hasDiscarded || (pressed && isAnOffer(pressed))) return false;
  return framesHaveLateTimers || pageWork({ ...SOON, until: begun.at }).hasLateTimers;
}

/**
 * @param {Event} event Cancelling it stops the departure.
 * @param {() => () => void} record Gives what will begin it again.
 */
function holdDeparture(event, record, isByInput = false) {
  if (!heldDeparture && !isWorthHolding(isByInput)) return;
  event.preventDefault();
  // Of the action's own departures the last one counts, and it came before any redirect that a timer makes.
  if (heldDeparture && !mayDepart?.isSending) return;
  attendDeparture();
  heldDeparture = { resume: record(), failsafe: setTimeout(depart, LONGEST_UNATTENDED_MS) };
  signal({ holds_departure: null });
}

function attendDeparture() {
  clearTimeout(heldDeparture?.failsafe);
}

/**
 * A timer that the departing action itself began is for a page that fails to leave.
 * @param {Horizon} horizon
 * @returns {Horizon}
 */
function aheadOfDeparture(horizon) {
  return heldDeparture ? { ...horizon, until: begun.at } : horizon;
}

function depart() {
  const resume = heldDeparture?.resume;
  heldDeparture = null;
  mayDepart = null;
  resume?.();
}

/** @param {NavigateEvent} event */
function holdNavigation(event) {
  const { destination, downloadRequest, cancelable, defaultPrevented, userInitiated } = event;
  const stays = isIntercepted || defaultPrevented || destination.sameDocument || downloadRequest !== null;
  isIntercepted = false;
  if (!stays && cancelable && destination.url.startsWith("http"))
    holdDeparture(event, () => repeatOf(event), userInitiated);
}

function watchDepartures() {
  performance.addEventListener("verify-intercepted", () => (isIntercepted = true));
  performance.addEventListener("verify-close", (event) => holdDeparture(event, () => () => window.close()));
  // A move through the history cannot be cancelled once it has begun, so the hooks ask first.
  performance.addEventListener("verify-traverse", (event) => {
    const by = Number(/** @type {CustomEvent} */ (event).detail);
    const entry = window.navigation?.entries()[(navigation.currentEntry?.index ?? NaN) + by];
    if (entry && (!by || !entry.sameDocument)) holdDeparture(event, () => () => history.go(by));
  });
  performance.addEventListener("verify-writes", () => mayDepart && (mayDepart.hasWritten = true));
  addEventListener(
    "click",
    (event) => {
      if (mayDepart && event.isTrusted) mayDepart.pressed = event.composedPath().find(isElement) ?? null;
    },
    true,
  );
}

/**
 * @param {unknown} value
 * @returns {value is Element}
 */
function isElement(value) {
  return value instanceof Element;
}
