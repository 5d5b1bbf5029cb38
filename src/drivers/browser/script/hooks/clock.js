// The page's clock, which can be put forward. Code that checks the time when its timer fires must find it right.

const CARRIED = "\u2063verify clock";

/** How far this document's clock has been put forward. */
let ahead = 0;
/** How far the tab's earlier documents had got. The date must not go back when a page is reloaded. */
const inherited = takeCarried();

function takeCarried() {
  try {
    if (window !== top) return 0;
    const carried = Number(sessionStorage.getItem(CARRIED));
    if (carried) sessionStorage.removeItem(CARRIED);
    return carried;
  } catch {
    // A sandboxed or blank page has no storage.
    return 0;
  }
}

/** It is stored only between two documents, so that no page comes across it. */
function carryClock() {
  if (window === top && inherited + ahead > 0) sessionStorage.setItem(CARRIED, String(inherited + ahead));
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

const ownDate = Date.now;
const pageDate = () => ownDate() + inherited + ahead;
// A proxy's source has no name, and old code tells a date by that.
Object.defineProperty(Date, "toString", { value: Function.prototype.toString.bind(Date), writable: true });
Date.now = new Proxy(ownDate, { apply: pageDate });
// oxlint-disable-next-line no-extend-native -- A date's `constructor` has to be the `Date` that the page sees.
window.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (original, args, newTarget) => construct(original, args.length ? args : [pageDate()], newTarget),
});
Performance.prototype.now = new Proxy(Performance.prototype.now, {
  apply: (original, self) => apply(original, self, []) + ahead,
});
moveWithClock(Event.prototype, "timeStamp");
moveWithClock(AnimationTimeline.prototype, "currentTime");
moveWithClock(Animation.prototype, "startTime");
