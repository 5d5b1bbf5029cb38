// The calls that Rust makes. They report what they observe; deadlines and wording are Rust's.

/** @param {Question} question */
async function observeTarget(question) {
  if (awaitsStyles()) return { kind: "loading" };
  forgetViews();
  const { target, purpose, text, attribute, traits } = question;
  const isAction = purpose !== "see" && purpose !== "inspect";
  const found = find(target, purpose);
  if (found.rivals)
    return { kind: "several_rows", examples: found.rivals.slice(0, 5).map(({ element }) => describe(element)) };
  const matches = isAction ? inPlay(found.matches) : found.matches;
  const [first] = matches;
  const isInner = found.level < target.length - 1;
  if (isInner && matches.length === 1) {
    held = first.element;
    return { kind: "frame", level: found.level };
  }
  const examples = matches.slice(0, 5).map(({ element }) => describe(element));
  if (isInner && first) return { kind: "several_frames", examples };
  const elementsOf = (/** @type {Match[]} */ some) => some.map(({ element }) => element);
  const summary = {
    kind: "matches",
    count: matches.length,
    examples,
    legibility: legibilityOf(matches, question),
    wrongText: firstWrongText(matches, question.texts),
    hasScope: !isInner,
    frames: question.inFrames && !isInner ? framesIn(target).length : 0,
    mark: markSeen(question.step, () => elementsOf(find(target, purpose).matches), elementsOf(matches)),
  };
  if (!first || matches.some(({ element }) => element !== first.element)) return summary;
  const { element, captured } = first;
  const single = {
    text: isAction ? "" : fold(readText(element)[0].text),
    captured,
    textCaptured: text && matchText(element, text),
    values: valuesOf(element),
    checked: isChecked(element),
    enabled: !isDisabled(element),
    open: purpose === "select" && isOpenList(element),
    editor: purpose === "fill" && onlyTakesKeys(element) && !!drawnBoxOf(element),
    attribute: attribute && attributeOf(element, attribute),
    traits: traits ? traitsOf(element, traits) : undefined,
    ...(isAction ? await prepare(element, question) : {}),
  };
  if ("point" in single) beginAction();
  else guard = null;
  return { ...summary, single };
}

/**
 * The iframes that show within the target's `in`.
 * @param {Level[]} target
 */
function framesIn(target) {
  const frames = find([...target.slice(0, -1), { css: "iframe, frame" }], "see").matches;
  return frames.map(({ element }) => element);
}

/** The last answer, so that the next question can wait for a different one. */
let lastAnswer = "";

/**
 * Answers at once, or, when asked `again`, as soon as the answer differs or `wait` has passed.
 * @param {() => object | Promise<object>} ask
 * @param {{ again: boolean, wait: number }} patience
 */
async function answer(ask, { again, wait }) {
  const deadline = performance.now() + wait;
  for (;;) {
    const start = performance.now();
    const seen = await ask();
    const [previous, cost] = [lastAnswer, performance.now() - start];
    lastAnswer = JSON.stringify({ ...seen, mark: null });
    // The answer that may change is the one from inside the frame.
    const leadsOn = "level" in seen;
    if (!again || leadsOn || lastAnswer !== previous || performance.now() >= deadline)
      return { seen, took: Math.round(cost) };
    // Styles and properties change without a mutation, so it also looks now and then.
    await nextChange(25);
    // On a large page that keeps changing, looking must leave the page time to work.
    await (cost > 10 ? pause(Math.min(cost, wait)) : idle());
  }
}

/** @type {Record<string, (argument: any) => unknown>} */
const CALLS = {
  look: ({ question, ...patience }) => answer(() => observeTarget(question), patience),
  where: ({ title, step, ...patience }) => answer(() => whereabouts(title, step), patience),
  async activity(/** @type {Horizon & { mayHurry: boolean }} */ { mayHurry, ...asked }) {
    attendDeparture();
    const horizon = aheadOfDeparture(asked);
    const hurried = mayHurry ? await hurry(horizon) : null;
    await idle();
    checkNever();
    return { ...activity(horizon), hurried };
  },
  holdFrame: ({ target, index }) => !!(held = framesIn(target)[index] ?? null),
  lapseOf,
  isBlank,
  timeAtRest,
  checkNever,
  async parsed(/** @type {number} */ wait) {
    await new Promise((resolve) => {
      if (document.readyState === "complete" || isParsed) resolve(null);
      addEventListener("DOMContentLoaded", resolve);
      setTimeout(resolve, wait);
    });
    return isParsed || document.readyState === "complete";
  },
  begin: beginAction,
  end: endAction,
  depart,
  noteTimersOfFrames,
  emptyClipboard,
  readClipboard,
  scrollFurther,
  twoFrames,
  beginChange,
  setDate,
  beginPassage,
  passTime,
  store,
  storeFirst,
  stored,
  heldState: (patience) =>
    answer(
      () => ({
        checked: held?.isConnected ? isChecked(held) : null,
        isFileInput: !!held && isFileInput(held),
        hasFocus: focusedElement() === held,
        position: held?.getAttribute("aria-valuenow"),
      }),
      patience,
    ),
  pickUp,
  carry,
  lift,
  beginFill,
  focusSegment,
  segmentsShow,
  choose,
  optionState,
  beginSearch,
  outline,
  targetsOfLines,
  tellApart,
  explainMiss,
  standouts,
  secretBoxes,
  presentDoubt,
  alterDoubt,
  resumeMotion,
  liftCells,
};

/**
 * @param {Wanted | null} wanted The title that a step expects, if it is about the title.
 * @param {number | null} step
 */
function whereabouts(wanted, step) {
  const [url, title] = [location.href, document.title];
  const titleMatches =
    !!wanted && ("plain" in wanted ? occurrences(fold(title), wanted).length > 0 : matchWhole(title, wanted) !== null);
  const find = () => (wanted ? [...document.querySelectorAll("head > title")] : []);
  return { url, title, titleMatches, mark: markSeen(step, find, find(), !wanted) };
}

let isParsed = false;
addEventListener("DOMContentLoaded", () => (isParsed = true));
guardInput();
performance.addEventListener("verify-chooser", (event) => catchesChooser && event.preventDefault());
watchPage();

Object.assign(globalThis, {
  __verify: {
    document,
    held: () => held,
    possibleHosts,
    noteClosedRoot,
    /**
     * @param {string} name
     * @param {unknown} argument
     */
    async call(name, argument) {
      forgetViews();
      try {
        return JSON.stringify({ ok: (await CALLS[name](argument)) ?? null }, (_, value) =>
          typeof value === "string" ? value.toWellFormed() : value,
        );
      } catch (error) {
        const isASelector = error instanceof DOMException && error.name === "SyntaxError";
        return JSON.stringify({ [isASelector ? "bad_selector" : "error"]: String(error) });
      }
    },
  },
});
