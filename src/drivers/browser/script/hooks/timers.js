// The page's timers: which of them are work that will end, and making those fire early.

/** A timer that ends this long after its input may be somebody's time to change their mind. */
const SOON_MS = 1000;
const LATE_MS = 5000;
/** A chain of timers that goes on for longer, or has more links, is an animation or a clock. */
const LONGEST_IDLE_CHAIN_MS = 2000;
const MOST_HOPS = 20;
const HOPS_IN_A_FRAME = 5;
const FRAME_MS = 16;
/** A chain of frames that has run for this long is an animation, and each further frame takes it on by as much. */
const STRIDE_MS = 60;
/** The clock stops at each beat of a slower timer, which may be what keeps the page alive. */
const LEAST_BEAT_MS = 200;

/**
 * @typedef {object} Timer
 * @property {Cause} parent
 * @property {number} delay
 * @property {number} askedAt
 * @property {boolean} repeats
 * @property {boolean} isTick It repeats, and no action began it.
 * @property {number} due By the real clock.
 * @property {number} handle The browser's number for it, which changes when it is hurried.
 * @property {() => void} fire
 */

/**
 * By the number that the page knows.
 * @type {Map<number, Timer>}
 */
const timers = new Map();
/** @type {Map<number, Turn>} */
const awaitedFrames = new Map();

/**
 * An animation that an action began gets a second's frames.
 * @param {Cause} parent
 */
function hopsOfAFrame({ byAction }) {
  return byAction ? (MOST_HOPS * FRAME_MS) / SOON_MS : HOPS_IN_A_FRAME;
}

/** @param {Timer} timer */
function isSoon({ parent, delay }) {
  return (parent.byAction ? parent.waited : 0) + delay < SOON_MS;
}

/**
 * For a timer of a second or more.
 * @param {Timer} timer
 * @param {Horizon} horizon
 */
function mayRunEarly({ parent }, { isLate, since, until }) {
  return isLate && parent.at >= (since ?? 0) && parent.at < (until ?? Infinity);
}

/**
 * @param {Timer} timer
 * @param {Horizon} horizon
 */
function isWork(timer, horizon) {
  const { parent, delay, isTick } = timer;
  if (isOwed(timer, horizon)) return true;
  if (isTick || parent.hops >= MOST_HOPS) return false;
  if (!parent.byAction) return !horizon.isRestless && isSoon(timer) && parent.waited < LONGEST_IDLE_CHAIN_MS;
  return isSoon(timer) || (mayRunEarly(timer, horizon) && delay <= LATE_MS && parent.earlier + parent.waited < LATE_MS);
}

/**
 * @param {Timer} timer
 * @param {Horizon} horizon
 */
function movesWithTheClock(timer, horizon) {
  if (mayRunEarly(timer, horizon) || isOwed(timer, horizon)) return true;
  return timer.isTick ? timer.delay < SOON_MS : isSoon(timer);
}

/** @param {Timer} timer */
function arm(timer) {
  ownClear(timer.handle);
  timer.handle = ownTimeout(timer.fire, Math.ceil(timer.due - ownNow()));
}

/**
 * @param {string} name
 * @param {boolean} repeats
 */
function watchTimers(name, repeats) {
  wrap(window, name, (call, [callback, asked, ...values]) => {
    if (typeof callback !== "function") {
      noteOtherDelay(repeats ? Infinity : asked);
      return call();
    }
    const delay = Math.max(0, asked | 0);
    function fire() {
      const hops = repeats && delay <= FRAME_MS * 2 ? hopsOfAFrame(timer.parent) : 1;
      const own = causeOfTurn(timer, delay, timer.isTick ? MOST_HOPS : hops);
      if (repeats) {
        Object.assign(timer, { parent: own, askedAt: realTime(), due: Math.max(timer.due + delay, ownNow()) });
        arm(timer);
      } else timers.delete(id);
      runFor(own);
      apply(callback, window, values);
    }
    const id = ownTimeout(fire, delay);
    // An interval that input began may be a debounce, a countdown or an animation.
    const isTick = repeats && !cause.byAction;
    /** @type {Timer} */
    const timer = {
      parent: cause,
      delay,
      askedAt: realTime(),
      repeats,
      isTick,
      due: ownNow() + delay,
      handle: id,
      fire,
    };
    timers.set(id, timer);
    return id;
  });
}

watchTimers("setTimeout", false);
watchTimers("setInterval", true);
for (const name of ["clearTimeout", "clearInterval"]) {
  wrap(window, name, (call, [asked]) => {
    const timer = timers.get(Number(asked));
    timers.delete(Number(asked));
    return timer ? ownClear(timer.handle) : call();
  });
}

wrap(window, "requestAnimationFrame", (call, args) => {
  const [callback] = args;
  if (typeof callback !== "function") return call();
  const turn = { parent: cause, delay: FRAME_MS, askedAt: realTime() };
  const aheadThen = ahead;
  args[0] = (/** @type {number} */ time) => {
    awaitedFrames.delete(id);
    runFor(causeOfTurn(turn, FRAME_MS + ahead - aheadThen, hopsOfAFrame(turn.parent)));
    callback(time + ahead);
  };
  const id = call();
  if (!document.hidden) awaitedFrames.set(id, turn);
  return id;
});
wrap(window, "cancelAnimationFrame", (call, [id]) => {
  awaitedFrames.delete(id);
  return call();
});

/**
 * Puts the clock forward. Between two actions a long timer keeps its real time, and so fires late, which any timer may.
 * @param {number} by
 * @param {Horizon} horizon
 */
function advance(by, horizon) {
  putForward(by);
  /** @type {Timer[]} */
  const hurried = [];
  timers.forEach((timer) => movesWithTheClock(timer, horizon) && hurried.push(timer));
  hurried.sort((a, b) => a.due - b.due);
  hurried.forEach((timer) => bringForward(timer, by));
}

/**
 * @param {Timer} timer
 * @param {number} by
 */
function bringForward(timer, by) {
  timer.due -= by;
  arm(timer);
}

hear("verify-advance", ({ detail }) => {
  const { by, horizon } = parse(detail);
  advance(by, horizon);
});
