// Gets a match that styles could not judge ready for screenshots, which `../readable.rs` compares.

/** The page gets its looks back even if nobody comes to ask. */
const LONGEST_ALTERATION_MS = 10_000;

/** @typedef {{ cells: Box[], needed: number, isText: boolean, least: number, windowWidth: number, flaw: Flaw | null }} Doubt */

/** @type {{ verdicts: Verdict[], question: Question | null, spots: Spot[], alterations: Animation[] }} */
const doubts = { verdicts: [], question: null, spots: [], alterations: [] };

/**
 * @param {Verdict[]} verdicts
 * @param {Question} question
 */
function keepDoubts(verdicts, question) {
  doubts.verdicts = verdicts;
  doubts.question = question;
}

/**
 * Brings one of the doubts into view. Null if it has left the page.
 * @param {number} index
 * @returns {Doubt | null}
 */
function presentDoubt(index) {
  const kept = doubts.verdicts[index];
  if (!kept?.way.every(({ element, run }) => (run?.node ?? element).isConnected && (!run || run.to <= run.node.length)))
    return null;
  // What is faint at the window's edge may be tied to scrolling, so a lasting doubt is looked at in the middle too.
  if (doubts.question && kept.grade === MAYBE_FAINT && viewOf(kept.spot.element).opacity < 0.5)
    approach([kept.spot], doubts.question);
  const { height, ...sighting } = bestSightOf(kept.spot, { stays: true });
  if (height !== undefined) scrollToSpot(kept.spot, height);
  if (sighting.cover) stopMotion();
  const isClear = sighting.grade === CLEAR;
  doubts.spots = isClear ? [kept.spot] : kept.way.filter((spot) => spot === kept.spot || isInDoubt(spot, kept.spot));
  const cells = doubts.spots.flatMap(cellsToPhotograph);
  // A transparent control has no pixels of its own.
  const isDrawn = viewOf(kept.spot.element).opacity >= FAINTEST;
  return {
    cells: isDrawn ? cells.map(roundedBox) : [],
    needed: doubts.spots.reduce((sum, spot) => sum + cellsNeeded(spot, cellsInView(spot).cells.length), 0),
    isText: kept.spot.isText,
    least: sighting.cover && isOverlay(sighting.cover, kept.spot) ? LEAST_DIMMED_CONTRAST : LEAST_CONTRAST,
    windowWidth: innerWidth,
    flaw: isClear ? null : flawOf({ ...sighting, spot: kept.spot }),
  };
}

/** @param {Spot} spot */
function cellsToPhotograph(spot) {
  const mayBeAnywhere = spot.pseudo && isOutOfFlow(getComputedStyle(spot.element, spot.pseudo));
  return mayBeAnywhere ? [viewport()] : cellsInView(spot).cells;
}

/**
 * Each stopped animation's own rate.
 * @type {Map<Animation, number>}
 */
const stoppedRates = new Map();

/** A cover that goes round and round can look the same in two screenshots, and different in the one between. */
function stopMotion() {
  for (const animation of document.getAnimations()) {
    if (animation.effect?.getComputedTiming().endTime !== Infinity || !animation.playbackRate) continue;
    stoppedRates.set(animation, animation.playbackRate);
    animation.playbackRate = 0;
  }
}

function resumeMotion() {
  for (const [animation, rate] of stoppedRates) animation.playbackRate = rate;
  stoppedRates.clear();
}

/**
 * @param {Spot} spot
 * @param {Spot} worst
 */
function isInDoubt(spot, worst) {
  const isAlike = spot.isText === worst.isText && !spot.pseudo && !worst.pseudo;
  return isAlike && [MAYBE_FAINT, MAYBE_COVERED].includes(sightOf(spot).grade);
}

/**
 * A suspect that is no overlay may as well be behind the text, and is then no excuse for its being faint.
 * @param {Element} suspect
 * @param {Spot} spot
 */
function isOverlay(suspect, { element }) {
  const layer = closest(suspect, (outer) => viewOf(outer).style.position === "fixed" || outer.matches(":modal"));
  return !!layer && !holds(layer, element);
}

/**
 * @param {Box} box
 * @returns {Box}
 */
function roundedBox({ left, top, right, bottom }) {
  const whole = (/** @type {number} */ length) => Math.max(0, Math.round(length));
  return { left: whole(left), top: whole(top), right: whole(right), bottom: whole(bottom) };
}

/**
 * Takes the presented text away, or paints over the box, or undoes that. An animation does so without touching the
 * markup, so the page's scripts notice nothing.
 * @param {boolean} isAltered
 */
function alterDoubt(isAltered) {
  for (const alteration of doubts.alterations.splice(0)) alteration.cancel();
  for (const spot of isAltered ? doubts.spots : []) {
    if (hasInk(spot)) takeInkAway(spot);
    else restyle(spot, { outline: "4000px solid magenta", outlineOffset: "-4000px", filter: "invert(1)" });
  }
}

/** @param {Spot} spot */
function takeInkAway(spot) {
  const { element, pseudo } = spot;
  const style = getComputedStyle(element, pseudo);
  const clear = "transparent";
  const painter = closest(element, (outer) => viewOf(outer).style.backgroundClip.includes("text"));
  if (painter) restyle({ element: painter }, { backgroundImage: "none", backgroundColor: clear });
  const kept = painter === element && !pseudo ? {} : { backgroundColor: style.backgroundColor };
  restyle(spot, { ...kept, color: clear, textShadow: "none", fillOpacity: 0, strokeOpacity: 0 });
  // An animation does not overrule `!important`, nor every way to colour letters.
  const hasStroke = parseFloat(style.webkitTextStrokeWidth) > 0;
  const hasFill = colourOf(style.webkitTextFillColor)[3] > 0;
  const isPainted = painter
    ? getComputedStyle(painter).backgroundImage !== "none"
    : style.backgroundClip.includes("text");
  if (!hasStroke && !hasFill && !isPainted) return;
  const boxed = closest(element, (outer) => viewOf(outer).style.display !== "contents") ?? element;
  restyle(pseudo ? spot : { element: boxed }, { filter: "opacity(0)" });
}

/**
 * @param {{ element: Element, pseudo?: string }} part
 * @param {Keyframe} style
 */
function restyle({ element, pseudo }, style) {
  doubts.alterations.push(element.animate([style, style], { duration: LONGEST_ALTERATION_MS, pseudoElement: pseudo }));
}

/**
 * Turns a doubt in the held iframe into one in this document, where more may lie over it.
 * @param {Doubt} doubt
 * @returns {Doubt}
 */
function liftCells(doubt) {
  const frame = /** @type {HTMLIFrameElement} */ (held);
  if (!doubt.cells.length) return doubt;
  /** @param {Box} cell */
  const lifted = (cell) => {
    const box = frame.getBoundingClientRect();
    const { paddingLeft, paddingTop } = getComputedStyle(frame);
    const scale = box.width / frame.offsetWidth;
    const x = (/** @type {number} */ at) => box.left + (frame.clientLeft + parseFloat(paddingLeft) + at) * scale;
    const y = (/** @type {number} */ at) => box.top + (frame.clientTop + parseFloat(paddingTop) + at) * scale;
    return { left: x(cell.left), top: y(cell.top), right: x(cell.right), bottom: y(cell.bottom) };
  };
  const spot = { element: frame, isText: false, part: () => lifted(doubt.cells[Math.floor(doubt.cells.length / 2)]) };
  const { height, cover } = bestSightOf(spot, { stays: true });
  if (height !== undefined) scrollToSpot(spot, height);
  const cells = doubt.cells.map((cell) => intersect(lifted(cell), viewport())).filter(hasArea);
  return {
    ...doubt,
    cells: cells.map(roundedBox),
    needed: Math.min(doubt.needed, cells.length),
    least: cover ? LEAST_DIMMED_CONTRAST : doubt.least,
    windowWidth: innerWidth,
    flaw: cover ? flawOf({ grade: MAYBE_COVERED, spot, cover }) : doubt.flaw,
  };
}
