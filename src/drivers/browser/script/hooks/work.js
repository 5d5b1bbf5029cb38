// Tells the other world what the page is in the middle of.

/**
 * @param {Horizon} horizon
 * @returns {Omit<Work, "requests" | "unread">}
 */
function countWork(horizon) {
  const now = ownNow();
  /** @type {Omit<Work, "requests" | "unread">} */
  const work = {
    timers: 0,
    nextTimer: null,
    hasLateTimers: false,
    isWaiting: requests.size > 0,
    awaitsFrame: false,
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
  awaitedFrames.forEach((turn) => {
    const { hops, byAction, waited } = turn.parent;
    const isEndless = hops >= MOST_HOPS || (horizon.isRestless && !byAction);
    if (isEndless && !isOwed(turn, horizon)) return;
    work.timers += 1;
    work.awaitsFrame = true;
    if (byAction && waited >= STRIDE_MS && waited < SOON_MS)
      work.nextTimer = Math.min(work.nextTimer ?? Infinity, STRIDE_MS);
    else work.isWaiting = true;
  });
  exchanges.forEach(({ asker, awaitedUntil, openUntil }, source) => {
    if (now < awaitedUntil && (asker.byAction || !horizon.isRestless)) work.timers += 1;
    if (now < openUntil) work.isWaiting = true;
    else exchanges.delete(source);
  });
  return work;
}

hear("verify-ask-work", ({ detail }) => {
  const work = stringify(countWork(parse(detail))).slice(1);
  tell("verify-work", `{"requests":${list(requests)},"unread":${list(unreadBodies())},${work}`);
});

/**
 * Old libraries give arrays a `toJSON` that would spoil a list.
 * @param {Set<unknown>} items
 */
function list(items) {
  let listed = "";
  items.forEach((item) => (listed += (listed && ",") + stringify(item)));
  return `[${listed}]`;
}
