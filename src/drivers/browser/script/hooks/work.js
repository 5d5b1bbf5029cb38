// Tells the other world what the page is in the middle of.

/**
 * @param {Horizon} horizon
 * @returns {Omit<Work, "requests">}
 */
function countWork(horizon) {
  const now = ownNow();
  /** @type {Omit<Work, "requests">} */
  const work = {
    timers: 0,
    nextTimer: null,
    hasLateTimers: false,
    isWaiting: requests.size > 0,
    animates: awaitedFrames.size > 0,
    lastRun,
    windowsOpened,
  };
  timers.forEach((timer) => {
    work.animates ||= timer.delay < SOON_MS;
    const counts = isWork(timer, horizon);
    if (counts) work.timers += 1;
    else work.hasLateTimers ||= isWork(timer, { ...horizon, isLate: true });
    if (counts || (timer.delay >= LEAST_BEAT_MS && movesWithTheClock(timer, horizon)))
      work.nextTimer = Math.min(work.nextTimer ?? Infinity, timer.due - now);
  });
  awaitedFrames.forEach(({ hops, byAction }) => {
    if (hops >= MOST_HOPS || (horizon.isRestless && !byAction)) return;
    work.timers += 1;
    work.isWaiting = true;
  });
  exchanges.forEach(({ asker, awaitedUntil, openUntil }, source) => {
    if (now < awaitedUntil && (asker.byAction || !horizon.isRestless)) work.timers += 1;
    if (now < openUntil) work.isWaiting = true;
    else exchanges.delete(source);
  });
  return work;
}

hear("verify-ask-work", ({ detail }) => {
  // Old libraries give arrays a `toJSON` that would spoil a list.
  let listed = "";
  requests.forEach((request) => (listed += (listed && ",") + stringify(request)));
  tell("verify-work", `{"requests":[${listed}],${stringify(countWork(parse(detail))).slice(1)}`);
});
