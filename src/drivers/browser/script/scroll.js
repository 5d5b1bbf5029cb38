// Moves a list on for `scroll`, so that it loads or draws its next rows. `../scroll.rs` decides when.

/** Of a box's size. Less than all of it, so that no row is passed over. */
const STRIDE = 0.8;

/**
 * Moves the first box that can still go that way, and says whether there was one.
 * @param {{ target: Level[], isBackwards: boolean }} asked
 */
async function scrollFurther({ target, isBackwards }) {
  const moved = boxesToScroll(target).find((box) => stride(box, isBackwards ? -STRIDE : STRIDE));
  if (!moved) return false;
  // A list that watches for its end to come into the window has to be in the window itself.
  if (moved !== document.scrollingElement) moved.scrollIntoView({ block: "nearest", behavior: "instant" });
  beginAction();
  // The timers that follow are then an action's, and are waited for.
  addEventListener("scroll", announceInput, true);
  await twoFrames();
  removeEventListener("scroll", announceInput, true);
  await endAction();
  return true;
}

/**
 * Those within the target's `in`, largest first, and then those around it.
 * @param {Level[]} target
 */
function boxesToScroll(target) {
  const scopes = scopesOf(target);
  const page = document.scrollingElement ?? document.documentElement;
  const area = (/** @type {Element} */ box) => box.clientWidth * box.clientHeight;
  const inner = scopes.flatMap((scope) => [scope, ...descendants(scope)]).filter((box) => box !== page && scrolls(box));
  inner.sort((a, b) => area(b) - area(a));
  if (target.length === 1) return [page, ...inner];
  return inner.length ? inner : scopes.flatMap((scope) => scrollersOf(scope, false));
}

/** @param {Element} box */
function scrolls(box) {
  const overflows = box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth;
  return overflows && /auto|scroll/.test(viewOf(box).style.overflow) && !isEditable(box) && !!faceOf(box);
}

/**
 * Down, or else across, as far as a person could. Says whether it moved.
 * @param {Element} box
 * @param {number} share
 */
function stride(box, share) {
  const { overflowX, overflowY } = getComputedStyle(box === document.scrollingElement ? pageScroller() : box);
  const { scrollLeft, scrollTop } = box;
  const isLocked = (/** @type {string} */ overflow) => /hidden|clip/.test(overflow);
  if (!isLocked(overflowY)) box.scrollBy({ top: box.clientHeight * share, behavior: "instant" });
  if (box.scrollTop !== scrollTop) return true;
  if (!isLocked(overflowX)) box.scrollBy({ left: box.clientWidth * share, behavior: "instant" });
  return box.scrollLeft !== scrollLeft;
}
