// Knows why the code that is running now runs: input, an answer or the page's loading, and the timers since.
// It is handed on wherever a callback can be followed. What cannot be followed goes with the latest.

/** What the browser does by itself, such as scrolling or a `<meta>` refresh, counts as a long timer. */
const LONG_MS = 5000;

/** @type {Cause} */
let cause = newCause({});
/** @type {Cause | null} */
let lastAnswer = null;
/** When the page last had reason to run. */
let lastRun = realTime();
let lastInput = 0;
/** The last code that ran for an action, other than a loop's, and when. */
let lastDeed = { cause, at: 0 };

/**
 * @param {Partial<Cause>} facts
 * @returns {Cause}
 */
function newCause(facts) {
  return {
    at: realTime(),
    isAnswer: false,
    isRefusal: false,
    byAction: false,
    waited: 0,
    earlier: 0,
    hops: 0,
    period: null,
    isBeat: false,
    draws: null,
    ...facts,
  };
}

/** @param {Cause} next */
function runFor(next) {
  cause = next;
  lastRun = realTime();
  if (next.byAction && !next.isBeat) lastDeed = { cause, at: lastRun };
}

/**
 * @param {Cause} parent
 * @param {number} delay
 * @param {number} hops
 * @returns {Cause}
 */
function after(parent, delay, hops) {
  const draws = parent.draws && after(parent.draws, delay, 0);
  return { ...parent, waited: parent.waited + delay, hops: parent.hops + hops, draws };
}

/**
 * @param {Cause | null} asker Null if nothing asked for it.
 * @param {boolean} isRefusal
 */
function runForAnswer(asker, isRefusal) {
  const earlier = asker ? asker.earlier + asker.waited : 0;
  runFor((lastAnswer = newCause({ isAnswer: true, isRefusal, byAction: !!asker?.byAction, earlier })));
}

function runForInput() {
  runFor(newCause({ byAction: true }));
  lastInput = cause.at;
}

hear("verify-input", runForInput);
for (const type of "pointerover pointerdown pointerup click keydown keyup input change drop".split(" ")) {
  addEventListener(type, ({ isTrusted }) => isTrusted && runForInput(), true);
}
addEventListener("scroll", () => runFor(newCause({ waited: LONG_MS })), true);
document.addEventListener(
  "load",
  ({ target }) =>
    (target instanceof HTMLScriptElement || target instanceof HTMLLinkElement) && runForAnswer(null, false),
  true,
);

// React renders in a task that it posts to itself.
watchEach("MessageChannel", ({ port1, port2 }) => {
  for (const port of [port1, port2]) {
    const other = port === port1 ? port2 : port1;
    port.addEventListener("message", () => runFor(posted.get(other) ?? cause));
  }
});
/** @type {WeakMap<MessagePort, Cause>} */
const posted = new WeakMap();
wrap(MessagePort.prototype, "postMessage", (call, _, port) => {
  const result = call();
  posted.set(port, cause);
  return result;
});

// The end of an animation is a timer by another name.
/** @type {WeakMap<EventTarget, Cause>} */
const animated = new WeakMap();
for (const type of ["animationstart", "transitionrun"]) {
  addEventListener(type, ({ target }) => target && animated.set(target, cause), true);
}
for (const type of /** @type {const} */ (["animationend", "transitionend"])) {
  addEventListener(
    type,
    ({ target, elapsedTime }) => runFor(after((target && animated.get(target)) ?? cause, elapsedTime * 1000, 1)),
    true,
  );
}
wrap(Element.prototype, "animate", (call) => {
  /** @type {Animation} */
  const animation = call();
  const end = after(cause, Number(animation.effect?.getComputedTiming().endTime), 1);
  animation.finished.then(
    () => runFor(end),
    () => {},
  );
  animation.addEventListener("finish", () => runFor(end));
  return animation;
});

for (const name of ["pushState", "replaceState"]) {
  wrap(History.prototype, name, (call) => {
    const result = call();
    tell("verify-moved");
    return result;
  });
}

hear("verify-ask-cause", () => tell("verify-cause", stringify({ now: cause, lastAnswer })));
