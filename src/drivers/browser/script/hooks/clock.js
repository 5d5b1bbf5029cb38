// The page's clock, which can be put forward. Code that checks the time when its timer fires must find it right.

/** How far this document's clock has been put forward. */
let ahead = 0;

/** @param {number} by */
function putForward(by) {
  ahead += by;
  putDateForward(by);
}

/**
 * Moves a property that is a reading of the clock.
 * @param {object} owner
 * @param {string} name
 */
function moveWithClock(owner, name) {
  const { get, set } = /** @type {any} */ (Object.getOwnPropertyDescriptor(owner, name));
  /** @param {unknown} time @param {number} by */
  const moved = (time, by) => (typeof time === "number" ? time + by : time);
  Object.defineProperty(owner, name, {
    get: new Proxy(get, { apply: (_, self) => moved(apply(get, self, []), ahead) }),
    set: set && new Proxy(set, { apply: (_, self, [time]) => apply(set, self, [moved(time, -ahead)]) }),
  });
}

Performance.prototype.now = new Proxy(Performance.prototype.now, {
  apply: (original, self) => apply(original, self, []) + ahead,
});
moveWithClock(Event.prototype, "timeStamp");
moveWithClock(AnimationTimeline.prototype, "currentTime");
moveWithClock(Animation.prototype, "startTime");
