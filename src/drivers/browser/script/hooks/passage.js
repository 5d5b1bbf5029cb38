// Lets time pass for a `clock` step: one timer after another, each finding the date at which it was due.

/** A loop that has cost this much rests until the time has passed, as it would on a computer that sleeps. */
const MOST_BEATS = 10_000;
const BEATS_FOR_A_REQUEST = 100;
/** For loops that vary their delay, and so cannot be told apart. */
const MOST_BEATS_IN_ALL = 50_000;

/**
 * @typedef {object} Passage
 * @property {number} left In milliseconds.
 * @property {Map<number, number>} costs Of the timers with each delay.
 * @property {number} cost Of all.
 * @property {{ delay: number, requests: number } | null} last The last beat, and how many requests were open before it.
 * @property {Map<Timer, number>} owed How far the clock has moved while each rested.
 */

/** @type {Passage | null} */
let passage = null;

hear("verify-begin-passage", ({ detail }) => {
  passage = { left: parse(detail), costs: new Map(), cost: 0, last: null, owed: new Map() };
  moveOtherDates();
});

hear("verify-ask-beat", () => {
  const answer = (/** @type {Beat} */ beat) => tell("verify-beat", stringify(beat));
  if (!passage) return answer("over");
  const { last } = passage;
  passage.last = null;
  if (last && requests.size > last.requests) {
    charge(passage, last.delay, BEATS_FOR_A_REQUEST);
    return answer("requested");
  }
  const next = nextTimerIn(passage);
  if (!next) {
    endPassage(passage);
    return answer("over");
  }
  pass(passage, Math.min(passage.left, Math.max(0, Math.ceil(next.due - ownNow()))));
  charge(passage, next.delay, 1);
  passage.last = { delay: next.delay, requests: requests.size };
  // The answer comes first, since the page's code may throw.
  answer(next.repeats ? "interval" : "timeout");
  ownClear(next.handle);
  return next.fire();
});

/**
 * @param {Passage} own
 * @param {number} delay
 * @param {number} beats
 */
function charge(own, delay, beats) {
  own.costs.set(delay, (own.costs.get(delay) ?? 0) + beats);
  own.cost += beats;
}

/**
 * @param {Passage} own
 * @param {Timer} timer
 */
function rests({ costs, cost }, { delay }) {
  return cost >= MOST_BEATS_IN_ALL || (costs.get(delay) ?? 0) >= MOST_BEATS;
}

/** @param {Passage} own */
function nextTimerIn(own) {
  const end = ownNow() + own.left;
  /** @type {Timer | null} */
  let next = null;
  for (const timer of timers.values()) {
    if (timer.due <= end && !rests(own, timer) && (!next || timer.due < next.due)) next = timer;
  }
  return next;
}

/**
 * @param {Passage} own
 * @param {number} by
 */
function pass(own, by) {
  own.left -= by;
  ahead += by;
  dateOffset += by;
  timers.forEach((timer) => {
    if (rests(own, timer)) own.owed.set(timer, (own.owed.get(timer) ?? 0) + by);
    else bringForward(timer, by);
  });
}

/** @param {Passage} own */
function endPassage(own) {
  pass(own, own.left);
  timers.forEach((timer) => bringForward(timer, own.owed.get(timer) ?? 0));
  passage = null;
}
