// Whether a person could read what an assertion of presence found.

/** Each match that is judged may take some scrolling, and each doubt takes screenshots. */
const MOST_JUDGED = 60;
const MOST_DOUBTS = 3;
/** For a count, where each may be the one that fails it. */
const MOST_UNLIKE_DOUBTS = 12;
const MOST_JUDGED_ON_A_HUGE_PAGE = 4;
/** Where a spot is tried, as `scrollToSpot` takes it. Bars stick to either edge. */
const HEIGHTS = [null, 0.5, 0.8, 0.2, 1, 0];

/** @typedef {Sighting & { spot: Spot, way: Spot[] }} Verdict The worst `spot` of one way to show. */

/**
 * Null if there is nothing to judge yet.
 * @param {Match[]} matches
 * @param {Question} question
 */
function legibilityOf(matches, question) {
  const { readable } = question;
  if (!readable) return null;
  const wanted = readable === "any" ? Math.max(1, matches.length) : readable.all;
  if (matches.length < wanted) approach(yetToShow(matches, question), question);
  if (matches.length !== wanted) return null;
  const verdicts = readable === "any" ? judgeAny(matches, question) : judgeEach(matches, question);
  const flawed = verdicts.filter(isCertainFlaw);
  const open = verdicts.filter(({ grade }) => grade === MAYBE_FAINT || grade === MAYBE_COVERED);
  const doubtful = open.filter((verdict) => !isCertainFlaw(verdict));
  const fails = flawed.length > 0 && (readable !== "any" || !doubtful.length);
  if (fails) {
    const spots = flawed.map(({ spot }) => spot);
    const awaited = spots.filter((spot) => missingPicture(spot.element) || !cellsInView(spot).isWhole);
    approach([...awaited, ...yetToShow(matches, question)], question);
    return { kind: "unreadable", flaw: flawOf(flawed[0]) };
  }
  // A frame does not know what lies over it.
  const all = doubtful.length || window === window.top ? doubtful : verdicts.slice(0, 1);
  const kept = [...new Set([...all.slice(0, MOST_DOUBTS), ...(readable === "any" ? [] : unlike(all))])];
  keepDoubts(kept, question);
  if (!doubtful.length) endSearch();
  return kept.length ? { kind: "doubtful", count: kept.length } : { kind: "readable" };
}

/**
 * The first of each kind.
 * @param {Verdict[]} doubtful
 */
function unlike(doubtful) {
  const kinds = Map.groupBy(doubtful, ({ grade, spot }) => grade + suspicionOf(spot));
  return [...kinds.values()].map(([first]) => first).slice(0, MOST_UNLIKE_DOUBTS);
}

/**
 * The verdict on one match that shows, which is left in view, or else on all of them, best first.
 * @param {Match[]} matches
 * @param {Question} question
 */
function judgeAny(matches, question) {
  /** @type {Spot[][]} */
  const ways = [];
  for (const match of nearestFirst(matches).slice(0, MOST_JUDGED)) {
    for (const way of waysToShow(match, question)) {
      const verdict = judgeWay(way, sightOf);
      if (verdict.grade === CLEAR) return [verdict];
      ways.push(way);
    }
  }
  const verdicts = [];
  for (const way of ways.slice(0, MOST_PIECES)) {
    const verdict = judgeWay(way, (spot) => bestSightOf(spot, { stays: true }));
    if (verdict.grade === CLEAR || verdict.grade === OUT_OF_VIEW) return [verdict];
    verdicts.push(verdict);
  }
  return verdicts.toSorted((a, b) => a.grade - b.grade);
}

/**
 * The verdicts on both ends, and on the suspects between them, worst first. The page is left where it was, as
 * scrolling may make a list grow.
 * @param {Match[]} matches
 * @param {Question} question
 */
function judgeEach(matches, question) {
  const half = (isHugePage() ? MOST_JUDGED_ON_A_HUGE_PAGE : MOST_JUDGED) / 2;
  const ends = [...matches.slice(0, half), ...matches.slice(-half)];
  const suspects = suspectsAmong(matches.slice(half, -half), question).slice(0, MOST_JUDGED);
  const verdicts = [...new Set([...ends, ...suspects])].map((match) => {
    const tried = [];
    for (const way of waysToShow(match, question)) {
      tried.push(judgeWay(way, (spot) => bestSightOf(spot, { stays: false })));
      if (tried.at(-1)?.grade === CLEAR) break;
    }
    return tried.toSorted((a, b) => a.grade - b.grade)[0];
  });
  return verdicts.toSorted((a, b) => b.grade - a.grade);
}

/** @param {Match[]} matches */
function nearestFirst(matches) {
  const inWindow = (/** @type {Match} */ { element }) =>
    hasArea(intersect(element.getBoundingClientRect(), viewport()));
  return [...matches.filter(inWindow), ...matches.filter((match) => !inWindow(match))];
}

/**
 * @param {Spot[]} way
 * @param {(spot: Spot) => Sighting} sight
 * @returns {Verdict}
 */
function judgeWay(way, sight) {
  return way.map((spot) => ({ ...sight(spot), spot, way })).toSorted((a, b) => b.grade - a.grade)[0];
}

/**
 * How many of a spot's cells must show. A badge may take a corner of a text.
 * @param {Spot} spot
 * @param {number} count
 */
function cellsNeeded({ isText }, count) {
  return isText ? Math.ceil((count * 2) / 3) : 1;
}

/**
 * How a spot shows where the page stands now.
 * @param {Spot} spot
 * @returns {Sighting}
 */
function sightOf(spot) {
  const { cells, isWhole } = cellsInView(spot);
  if (missingPicture(spot.element)) return { grade: COVERED };
  if (!isWhole) return { grade: OUT_OF_VIEW };
  const needed = cellsNeeded(spot, cells.length);
  const sightings = [];
  for (const cell of cells) {
    sightings.push(sightAt(spot, centreOf(cell)));
    if (sightings.filter(({ grade }) => grade === CLEAR).length === needed) break;
  }
  return sightings.toSorted((a, b) => a.grade - b.grade)[needed - 1];
}

/**
 * Scrolls, if that shows the spot better. It `stays` there only if nothing is then found wrong.
 * @param {Spot} spot
 * @param {{ stays: boolean }} options
 * @returns {Sighting & { height?: number | null }}
 */
function bestSightOf(spot, { stays }) {
  /** @type {Sighting & { height?: number | null }} */
  let best = sightOf(spot);
  for (const height of missingPicture(spot.element) ? [] : HEIGHTS) {
    if (best.grade <= MAYBE_FAINT) break;
    const before = scrollToSpot(spot, height);
    const sighting = sightOf(spot);
    if (sighting.grade === CLEAR && stays) return sighting;
    scrollBack(before);
    const isBetter = best.grade === OUT_OF_VIEW || (sighting.grade < best.grade && sighting.grade !== OUT_OF_VIEW);
    if (isBetter) best = { ...sighting, height };
  }
  return best;
}

/**
 * Faint text is not worth a screenshot while it is fading in.
 * @param {Verdict} verdict
 */
function isCertainFlaw({ grade, spot: { element } }) {
  if (grade !== MAYBE_FAINT) return grade === COVERED;
  const fades = (/** @type {Element} */ outer) => outer.getAnimations().some(isEntrance);
  return viewOf(element).opacity < 0.2 && !!closest(element, fades);
}

/**
 * @param {Sighting & { spot: Spot }} verdict
 * @returns {Flaw}
 */
function flawOf({ spot: { element }, cover }) {
  const tag = tagOf(element);
  if (cover) return { kind: "covered", tag, by: coverName(cover, element) };
  const picture = missingPicture(element);
  return picture ? { kind: "not_loaded", tag, ...picture } : { kind: "faint", tag };
}

/**
 * @param {Element} cover
 * @param {Element} covered
 */
function coverName(cover, covered) {
  if (holds(cover, covered)) return `what ${tagOf(cover)} draws`;
  const layer = closest(cover, (outer) => ["fixed", "sticky"].includes(viewOf(outer).style.position));
  return layer && layer !== cover && !holds(layer, covered) ? `${tagOf(cover)} in ${tagOf(layer)}` : tagOf(cover);
}
