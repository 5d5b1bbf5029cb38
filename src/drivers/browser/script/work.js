// What the page is in the middle of, and putting its clock forward so that nobody has to wait for that.

/** @type {Horizon} */
const SOON = { isLate: false, isRestless: false };
/** Moving the clock by less saves nothing. */
const LEAST_ADVANCE_MS = 4;

/** How things stood when the action began, and the departures and new tabs since, which the browser may announce late. */
let begun = { at: 0, leaves: false, opensTab: false, windowsOpened: 0 };

/** Milliseconds since 1970, which is what two documents can compare. */
function presentTime() {
  return performance.timeOrigin + performance.now();
}

/**
 * Asks the scripts in `hooks/`. A page that has none, such as an error page, gives no answer.
 * @param {"work" | "cause" | "rest" |  "beat"} topic
 * @param {object} [detail]
 */
function askHooks(topic, detail) {
  let reply = null;
  const receive = (/** @type {Event} */ event) => (reply = JSON.parse(/** @type {CustomEvent} */ (event).detail));
  performance.addEventListener(`verify-${topic}`, receive);
  tellHooks(`ask-${topic}`, detail);
  performance.removeEventListener(`verify-${topic}`, receive);
  return /** @type {any} */ (reply);
}

/**
 * @param {string} topic
 * @param {unknown} detail
 */
function tellHooks(topic, detail) {
  performance.dispatchEvent(new CustomEvent(`verify-${topic}`, { detail: JSON.stringify(detail) }));
}

/** @returns {Work} */
function pageWork(horizon = SOON) {
  return (
    askHooks("work", horizon) ?? {
      requests: [],
      unread: [],
      awaitsFrame: false,
      timers: 0,
      nextTimer: null,
      hasLateTimers: false,
      isWaiting: false,
      animates: true,
      lastRun: presentTime(),
      windowsOpened: 0,
    }
  );
}

/** For input that this script makes up, which the hooks could not tell from the page's own events. */
function announceInput() {
  performance.dispatchEvent(new Event("verify-input"));
}

function beginAction() {
  forgetStanding();
  changedElements.clear();
  const work = pageWork();
  begun = { at: presentTime(), leaves: false, opensTab: false, windowsOpened: work.windowsOpened };
  expectDeparture(work);
}

async function endAction() {
  // A press that the page never saw, as when a new frame takes no input yet, has done nothing.
  const missed = !!guard && (guard.missed || (!guard.decided && !isFrame(guard.on)));
  guard = null;
  await idle();
  noteEndOfInput();
  return { missed, activity: activity() };
}

/**
 * Short animations that are running after an action. A menu that is still fading out takes no new click.
 * @param {Horizon} horizon
 */
function runningAnimations(horizon) {
  if (!begun.at || horizon.isRestless) return [];
  return allAnimations().flatMap((animation) => {
    const matters = isBrief(animation) && animation.playbackRate === 1 && changedBy(animation).length > 0;
    return matters ? [{ animation, left: endOf(animation) - Number(animation.currentTime) }] : [];
  });
}

/**
 * Puts the clock forward to the next timer or the next end of an animation, and gives how far that was.
 * @param {Horizon} horizon
 */
async function hurry(horizon) {
  const { timers, nextTimer, isWaiting, awaitsFrame } = pageWork(horizon);
  const animations = runningAnimations(horizon);
  const by = Math.ceil(animations.reduce((least, { left }) => Math.min(least, left), nextTimer ?? Infinity));
  if (isWaiting || timers + animations.length === 0) return null;
  const isWorthIt = by >= LEAST_ADVANCE_MS;
  if (isWorthIt) {
    tellHooks("advance", { by, horizon });
    for (const { animation } of animations) animation.currentTime = Number(animation.currentTime) + by;
  }
  await pause(isWorthIt ? 0 : by);
  // An animation's end is announced with the next frame.
  if (awaitsFrame || animations.some(({ left }) => left <= by)) await nextFrame();
  return isWorthIt ? by : 0;
}

function activity(horizon = SOON) {
  const { requests, unread, timers, hasLateTimers, lastRun, windowsOpened } = pageWork(horizon);
  return {
    state: document.readyState,
    requests,
    unread,
    timers: timers + runningAnimations(horizon).length,
    hasLateTimers,
    lastChange: Math.max(lastRun, lastMutation.at),
    leaves: begun.leaves,
    opensTab: begun.opensTab || windowsOpened > begun.windowsOpened,
  };
}

/**
 * For how many milliseconds nothing has happened, if nothing is due to happen `within` so many more.
 * @param {number} within
 */
function timeAtRest(within) {
  const { isBusy, lastRun } = askHooks("rest", { within }) ?? { isBusy: true };
  // A sandboxed page may not even ask.
  const hasAWorker = origin !== "null" && !!navigator.serviceWorker?.controller;
  if (isBusy || hasAWorker || document.readyState !== "complete") return 0;
  const movers = "meta[http-equiv=refresh i], video, audio, object, embed, marquee, set, animate, animateTransform";
  const moves = [document, ...shadowRoots].some((root) => root.querySelector(movers));
  if (moves || allAnimations().some(({ playState }) => playState === "running")) return 0;
  return Math.floor(Math.max(0, presentTime() - Math.max(lastRun, lastMutation.at)));
}
