// Follows what the assertions since the last action have found, to tell what took it away.

/** Looking at more of an assertion's matches tells nothing new. */
const MOST_FOLLOWED = 50;

/**
 * @typedef {object} Followed
 * @property {Element[]} elements
 * @property {() => Element[]} find
 * @property {number} seenAt
 * @property {string} url
 * @property {boolean} isAddress
 * @property {Lapse | null} lapse The last thing that touched it.
 * @property {boolean} isGone
 */

/**
 * By the number of the step.
 * @type {Map<number, Followed>}
 */
const standing = new Map();
/**
 * When each node was added or had its content changed, and when one of its attributes was.
 * @type {{ content: WeakMap<Node, number>, added: WeakMap<Node, number>, attribute: WeakMap<Node, number> }}
 */
const changedAt = { content: new WeakMap(), added: new WeakMap(), attribute: new WeakMap() };
/** @type {{ at: number, cause: Cause | null }} */
let lastMutation = { at: 0, cause: null };

function forgetStanding() {
  standing.clear();
}

/** @returns {{ now: Cause | null, lastAnswer: Cause | null }} */
function causes() {
  return askHooks("cause") ?? { now: null, lastAnswer: null };
}

/**
 * Pages put a class on their root for any reason at all.
 * @param {Node} node
 */
function isRoot(node) {
  return node === document.documentElement || node === document.body;
}

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  const at = presentTime();
  lastMutation = { at, cause: standing.size ? causes().now : null };
  for (const { type, target, addedNodes } of document.readyState === "loading" ? [] : records) {
    if (type === "attributes") changedAt.attribute.set(target, at);
    else changedAt.content.set(target instanceof Text ? (target.parentNode ?? target) : target, at);
    addedNodes.forEach((node) => changedAt.added.set(node, at));
  }
  if (!standing.size) return;
  const rewritten = new Set();
  const restyled = new Set();
  for (const { type, target } of records) {
    const element = target instanceof Element ? target : parentOf(target);
    if (type !== "attributes") closest(element, (outer) => rewritten.has(outer) || !rewritten.add(outer));
    else if (!isRoot(target)) restyled.add(target);
  }
  for (const followed of standing.values()) follow(followed, rewritten, restyled, lastMutation.cause);
}

/**
 * @param {Followed} followed
 * @param {Set<Element>} rewritten Those whose content has changed, at any depth.
 * @param {Set<Node>} restyled
 * @param {Cause | null} cause
 */
function follow(followed, rewritten, restyled, cause) {
  const { elements } = followed;
  const isRewritten = elements.some((element) => !element.isConnected || rewritten.has(element));
  if (followed.isGone) return;
  if (!isRewritten && !elements.some((element) => closest(element, (outer) => restyled.has(outer)))) return;
  followed.lapse = { cause, hasMoved: location.href !== followed.url };
  if (isRewritten) {
    // A page may draw the same thing again, and it is then the new one that counts.
    forgetViews();
    followed.elements = followed.find().slice(0, MOST_FOLLOWED);
  }
  const shows = (/** @type {Element} */ it) => it.checkVisibility({ visibilityProperty: true });
  followed.isGone = !followed.elements.some(shows);
}

/**
 * Follows the elements from now on, if there is a `step`, and says since when they have been there.
 * @param {number | null | undefined} step
 * @param {() => Element[]} find
 * @param {Element[]} found
 * @param {boolean} isAddress
 * @returns {Mark | undefined}
 */
function markSeen(step, find, found, isAddress = false) {
  if (!step) return undefined;
  noteChanges(observer.takeRecords());
  const elements = found.slice(0, MOST_FOLLOWED);
  const seenAt = presentTime();
  const url = location.href;
  standing.set(step, { elements, find, seenAt, url, isAddress, lapse: null, isGone: false });
  const changes = changesTo(elements);
  const addedAt = Math.max(changes.addedAt, isAddress ? movedAt : 0, performance.timeOrigin);
  return { seenAt, addedAt, changedAt: Math.max(addedAt, changes.restyledAt), actedAt: begun.at };
}

/**
 * When the last of them came, and when an attribute around them last changed.
 * @param {Element[]} elements
 */
function changesTo(elements) {
  let addedAt = 0;
  let restyledAt = 0;
  for (const element of elements) {
    addedAt = Math.max(addedAt, changedAt.content.get(element) ?? 0);
    for (let /** @type {Element | null} */ outer = element; outer && !isRoot(outer); outer = parentOf(outer)) {
      addedAt = Math.max(addedAt, changedAt.added.get(outer) ?? 0);
      restyledAt = Math.max(restyledAt, changedAt.attribute.get(outer) ?? 0);
    }
  }
  return { addedAt, restyledAt };
}

let movedAt = 0;

function noteMove() {
  movedAt = presentTime();
  for (const followed of standing.values()) {
    if (followed.isAddress && followed.url !== location.href)
      followed.lapse ??= { cause: causes().now, hasMoved: true };
  }
}

/**
 * What most likely ended the assertion of that step. Null if it was made on another document.
 * @param {number} step
 * @returns {Lapse | null}
 */
function lapseOf(step) {
  noteChanges(observer.takeRecords());
  const followed = standing.get(step);
  if (!followed || followed.lapse) return followed?.lapse ?? null;
  const hasMoved = location.href !== followed.url;
  const hasFaded = followed.elements.some((element) =>
    closest(element, (outer) => outer.getAnimations().length > 0 && !outer.checkVisibility({ opacityProperty: true })),
  );
  if (hasFaded) return { cause: null, hasMoved };
  // Nothing touched it, so something was put over it, or a property changed.
  if (lastMutation.at > followed.seenAt) return { cause: lastMutation.cause, hasMoved };
  const { lastAnswer } = causes();
  return { cause: lastAnswer && lastAnswer.at > followed.seenAt ? lastAnswer : null, hasMoved };
}

/** The next document cannot tell why this one was left. */
function signalDeparture() {
  if (!standing.size) return;
  const cause = document.querySelector("meta[http-equiv=refresh i]") ? null : causes().now;
  const lapses = [...standing].map(([step, { isGone, lapse }]) => [step, isGone ? lapse : { cause, hasMoved: true }]);
  signal({ left: lapses });
}

function watchStanding() {
  performance.addEventListener("verify-moved", noteMove);
  for (const type of ["hashchange", "popstate"]) addEventListener(type, noteMove);
  addEventListener("beforeunload", signalDeparture);
}
