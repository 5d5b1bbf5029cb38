// What a page's animations do.

const LONGEST_ENTRANCE_MS = 1000;
/** A keyframe's own keys, and the properties that neither move a thing nor show or hide it. */
const ONLY_TINTS =
  /^(offset|computedOffset|easing|composite|color|fill|stroke|(background|outline).*|.*(Color|Shadow))$/;

/**
 * Those that looks have come across. A document does not list the animations in them.
 * @type {Set<ShadowRoot>}
 */
const shadowRoots = new Set();

function allAnimations() {
  for (const root of shadowRoots) if (!root.isConnected) shadowRoots.delete(root);
  return [document, ...shadowRoots].flatMap((root) => root.getAnimations());
}

/**
 * The properties that it changes, less those that only tint.
 * @param {Animation} animation
 */
function changedBy({ effect }) {
  const properties = effect instanceof KeyframeEffect ? effect.getKeyframes().flatMap(Object.keys) : [];
  return properties.filter((name) => !ONLY_TINTS.test(name));
}

/** @param {Animation} animation */
function endOf({ effect }) {
  return Number(effect?.getComputedTiming().endTime);
}

/**
 * Whether it is running, and will soon be over.
 * @param {Animation} animation
 */
function isBrief(animation) {
  const runs = animation.playState === "running" && animation.timeline === document.timeline;
  return runs && endOf(animation) <= LONGEST_ENTRANCE_MS;
}

/**
 * Whether it is fading or sliding in or out. Dialogs and menus ignore input until that is over.
 * @param {Animation} animation
 */
function isEntrance(animation) {
  const { effect } = animation;
  if (!isBrief(animation) || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
  return changedBy(animation).some((name) => ["opacity", "transform", "translate", "scale"].includes(name));
}

/** @param {Animation} animation */
function movesThings(animation) {
  return changedBy(animation).some((name) => name !== "opacity");
}
