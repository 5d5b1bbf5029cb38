// The page's date. A server may refuse one from the future, so it runs ahead only as far as the page could tell.

const CARRIED = "\u2063verify clock";
/** Seconds or milliseconds since 1970, or ISO 8601. */
const WRITTEN_DATE = /\b\d{10}(\d{3})?(?!\d)|\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?/g;

const { now: realDate, parse: parseDate } = Date;
/** How far `clock` steps have moved the date. */
let dateOffset = 0;
/** The latest date that outlives the document, in storage or on a server. No later document's may be before it. */
let latestKept = takeCarried();
let dateAhead = Math.max(0, latestKept - ownDate());
let hasReadDate = false;

function ownDate() {
  return realDate() + dateOffset;
}

function pageDate() {
  hasReadDate = true;
  return ownDate() + dateAhead;
}

/**
 * A page that has never read the date has nothing to compare it with.
 * @param {number} by
 */
function putDateForward(by) {
  if (hasReadDate) dateAhead += by;
}

/**
 * Notes the dates in it that the page may have read.
 * @param {unknown} text
 */
function noteKept(text) {
  if (!dateAhead || typeof text !== "string") return;
  for (const written of text.match(WRITTEN_DATE) ?? []) {
    const date = written.length === 10 ? Number(written) * 1000 : Number(written) || parseDate(written);
    if (date <= ownDate() + dateAhead) latestKept = Math.max(latestKept, date);
  }
}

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
function carryDate() {
  if (window !== top || !dateAhead) return;
  [document.cookie, ...Object.values(localStorage), ...Object.values(sessionStorage)].forEach(noteKept);
  if (latestKept > ownDate()) sessionStorage.setItem(CARRIED, String(latestKept));
}

// What goes into a database is not text, and may hold any date.
for (const name of ["add", "put"]) {
  wrap(IDBObjectStore.prototype, name, (call) => {
    latestKept = ownDate() + dateAhead;
    return call();
  });
}

// A proxy's source has no name, and old code tells a date by that.
Object.defineProperty(Date, "toString", { value: Function.prototype.toString.bind(Date), writable: true });
Date.now = new Proxy(realDate, { apply: pageDate });
// oxlint-disable-next-line no-extend-native -- A date's `constructor` has to be the `Date` that the page sees.
window.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (original, args, newTarget) => construct(original, args.length ? args : [pageDate()], newTarget),
  apply: (original) => String(construct(original, [pageDate()])),
});

hear("verify-set-date", ({ detail }) => {
  const { offset, isNewDocument } = parse(detail);
  dateOffset = offset;
  if (!isNewDocument) latestKept = 0;
  dateAhead = Math.max(0, latestKept - ownDate());
  moveOtherDates();
});

let areOtherDatesMoved = false;

/** The rarer ways to read the date, which are left alone until a step moves it. */
function moveOtherDates() {
  if (areOtherDatesMoved) return;
  areOtherDatesMoved = true;
  const formats = Intl.DateTimeFormat.prototype;
  const { get } = /** @type {any} */ (Object.getOwnPropertyDescriptor(formats, "format"));
  Object.defineProperty(formats, "format", {
    get() {
      const format = apply(get, this, []);
      return (date = pageDate()) => format(date);
    },
  });
  wrap(formats, "formatToParts", (call, args) => {
    if (args[0] === undefined) args[0] = pageDate();
    return call();
  });
  const { Temporal: temporal } = /** @type {any} */ (window);
  if (!temporal) return;
  const instant = () => temporal.Instant.fromEpochMilliseconds(Math.floor(pageDate()));
  const zoned = (zone = temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  Object.assign(temporal.Now, { instant, zonedDateTimeISO: zoned });
  for (const kind of ["DateTime", "Date", "Time"])
    temporal.Now[`plain${kind}ISO`] = (/** @type {unknown} */ zone) => zoned(zone)[`toPlain${kind}`]();
}
