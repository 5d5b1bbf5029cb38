// Scrolls as a person would, to bring something into view or to make it fade in.

/** Time for something that was scrolled to to begin to show, before the next is tried. */
const DWELL_MS = 400;

/** @typedef {{ scroller: Element, left: number, top: number }[]} ScrollState */

/**
 * The boxes that move an element when they scroll, innermost first. The page's is last, unless the element is fixed.
 * @param {Element} element
 * @param {boolean} isContent Whether it is about what is in the element, which its own scrolling moves too.
 */
function scrollersOf(element, isContent) {
  const scrollers = [];
  let position = "static";
  for (let /** @type {Element | null} */ it = element; it; it = parentOf(it)) {
    const { style } = viewOf(it);
    const holdsFixed = style.transform !== "none" || /paint|strict|content/.test(style.contain);
    const isEscaped = position === "fixed" || (position === "absolute" && style.position === "static");
    if (isEscaped && !holdsFixed) continue;
    const isPage = it === document.documentElement || it === pageScroller();
    if (!isPage && (it !== element || isContent) && /auto|scroll/.test(style.overflow) && it.clientHeight)
      scrollers.push(it);
    position = style.position;
  }
  return position === "fixed" ? scrollers : [...scrollers, document.scrollingElement ?? document.documentElement];
}

/**
 * @param {Element} scroller
 * @returns {Box}
 */
function portOf(scroller) {
  return scroller === (document.scrollingElement ?? document.documentElement)
    ? viewport()
    : scroller.getBoundingClientRect();
}

/**
 * The part of the window in which an element can show without scrolling.
 * @param {Element} element
 * @param {boolean} isContent
 */
function openingFor(element, isContent) {
  return scrollersOf(element, isContent).map(portOf).reduce(intersect, viewport());
}

/**
 * Scrolls a spot to a height in each box around it, from 0 for the top to 1 for the bottom.
 * @param {Spot} spot
 * @param {number | null} height Null takes the middle, and leaves alone each box that shows the spot already.
 * @returns {ScrollState} How things stood.
 */
function scrollToSpot(spot, height) {
  const before = scrollersOf(spot.element, !!spot.run).map((scroller) => {
    const state = { scroller, left: scroller.scrollLeft, top: scroller.scrollTop };
    const cells = cellsOf(spot);
    const box = cells[Math.floor(cells.length / 2)] ?? spot.element.getBoundingClientRect();
    const port = portOf(scroller);
    const spare = port.bottom - port.top - (box.bottom - box.top);
    const fitsDown = box.top >= port.top && box.bottom <= port.bottom;
    const fitsAcross = box.left >= port.left && box.right <= port.right;
    scroller.scrollBy({
      top: height === null && fitsDown ? 0 : box.top - port.top - Math.max(0, spare) * (height ?? 0.5),
      left: height === null && fitsAcross ? 0 : centreOf(box).x - centreOf(port).x,
      behavior: "instant",
    });
    return state;
  });
  forgetViews();
  return before;
}

/** @param {ScrollState} state */
function scrollBack(state) {
  for (const { scroller, left, top } of state) scroller.scrollTo({ left, top, behavior: "instant" });
  forgetViews();
}

/** The search for what one question's target does not show yet. */
let search = newSearch("");

/** @param {string} question */
function newSearch(question) {
  const began = performance.now();
  return { question, began, asked: began, moved: 0, visited: /** @type {Element[]} */ ([]) };
}

/**
 * Goes to one of the spots that may show once they are scrolled to, and to the next when that has had its time.
 * @param {Spot[]} spots
 * @param {Question} question
 */
function approach(spots, question) {
  const now = performance.now();
  const key = JSON.stringify(question);
  if (search.question !== key || now - search.asked > DWELL_MS * 5) search = newSearch(key);
  search.asked = now;
  const isAwaited = spots.some(({ element }) => element === search.visited.at(-1));
  if (isAwaited && now - search.moved < DWELL_MS) return;
  // What is in the window may be fading in already, and scrolling closes menus.
  const isPatient = now - search.began < DWELL_MS;
  const fresh = spots.filter(({ element }) => !search.visited.includes(element));
  if (isPatient && fresh.some((spot) => cellsInView(spot).isWhole)) return;
  const [next] = fresh;
  if (!next) return;
  search.visited.push(next.element);
  search.moved = now;
  scrollToSpot(next, 0.5);
}

/** The next search starts afresh. */
function endSearch() {
  search = newSearch("");
}

/**
 * The matches that have a place on the page, but do not show.
 * @param {Match[]} matches Those that do.
 * @param {Question} question
 * @returns {Spot[]}
 */
function yetToShow(matches, { target, purpose }) {
  const showing = new Set(matches.map(({ element }) => element));
  const placed = overlookingFading(() => find(target, purpose).matches);
  return placed.filter(({ element }) => !showing.has(element)).map(({ element }) => ({ element, isText: false }));
}
