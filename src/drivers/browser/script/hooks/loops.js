// A loop that was running before an action may draw what the action's answer left in the page's variables.

/**
 * A timer or a frame that has been asked for.
 * @typedef {object} Turn
 * @property {Cause} parent
 * @property {number} delay
 * @property {number} askedAt
 * @property {boolean} [isTick] It repeats, and no action began it.
 */

/** @param {Turn} turn */
function isBeat({ parent, delay, isTick }) {
  return !!isTick || parent.period === delay;
}

/**
 * The answer that this turn is its loop's first to come after, if there is one.
 * @param {Turn} turn
 */
function undrawnAnswer(turn) {
  const isOlder = turn.parent.at < lastInput;
  return isBeat(turn) && isOlder && lastDeed.cause.isAnswer && lastDeed.at >= turn.askedAt ? lastDeed.cause : null;
}

/**
 * Whether the page has not settled before this turn. Polling that an action began gets answers for ever.
 * @param {Turn} turn
 * @param {Horizon} horizon
 */
function isOwed(turn, horizon) {
  const answer = undrawnAnswer(turn);
  const isNear = turn.delay < SOON_MS || (horizon.isLate && turn.delay === SOON_MS);
  return !!answer && answer.earlier < SOON_MS && isNear && !horizon.isRestless;
}

/**
 * Why a turn runs.
 * @param {Turn} turn
 * @param {number} waited
 * @param {number} hops
 * @returns {Cause}
 */
function causeOfTurn(turn, waited, hops) {
  const own = { ...after(turn.parent, waited, hops), period: turn.delay };
  return isBeat(turn) ? { ...own, isBeat: true, draws: undrawnAnswer(turn) } : own;
}
