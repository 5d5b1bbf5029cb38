// What lies over and behind a point of a spot, as far as styles can tell.

/** On the scale of `distance`. `#ddd` on white is just enough. */
const LEAST_CONTRAST = 32;
/** Text that is dimmed on purpose, as behind a dialog, counts for longer. */
const LEAST_DIMMED_CONTRAST = 12;
const OPAQUE = 0.98;
/** Hit testing misses these, so they are searched for. Overlays are near the root, and a large page is slow to read. */
const MOST_SEARCHED_FOR_GHOSTS = 2000;
const PICTURES = "img, video, canvas, iframe, embed, object, image, use, rect, circle, ellipse, path, polygon";

/** From best to worst. */
const CLEAR = 0;
const MAYBE_FAINT = 1;
const MAYBE_COVERED = 2;
const OUT_OF_VIEW = 3;
const COVERED = 4;

/** @typedef {{ grade: number, cover?: Element }} Sighting */

/**
 * @param {Spot} spot
 * @param {Point} point
 * @returns {Sighting}
 */
function sightAt(spot, point) {
  const { above, below, unordered } = layersAt(spot, point);
  /** @param {Element} layer */
  const isForeign = (layer) => (spot.isText ? !isOwnPicture(spot, layer) : !isPartOf(spot.element, layer));
  let clearness = 1;
  /** @type {Element | undefined} */
  let dimmer;
  /** @type {Element | undefined} */
  let suspect;
  for (const layer of [...above, ...unordered].filter(isForeign)) {
    const hiding = hidingAt(layer, point);
    const isAbove = above.includes(layer) && isRaised(layer, spot.element);
    if (hiding !== null && hiding >= OPAQUE && isAbove) return { grade: COVERED, cover: layer };
    const isVeil = isAbove || viewOf(layer).style.position === "fixed";
    if (hiding === null || (hiding && !isVeil)) suspect ??= layer;
    else if (hiding) {
      clearness *= 1 - hiding;
      dimmer ??= layer;
    }
  }
  if (suspect) return { grade: MAYBE_COVERED, cover: suspect };
  const isOnPicture = below.some((layer) => hidingAt(layer, point) !== 0);
  const contrast = !hasInk(spot) ? 255 : isOnPicture ? 0 : contrastOf(paintAt(spot, point));
  if (dimmer && (contrast || 255) * clearness < LEAST_DIMMED_CONTRAST) return { grade: MAYBE_COVERED, cover: dimmer };
  const dressed = closest(spot.element, (outer) => hasLargePseudo(outer, point) && isForeign(outer));
  if (contrast < LEAST_CONTRAST) return dimmer ? { grade: MAYBE_COVERED, cover: dimmer } : { grade: MAYBE_FAINT };
  return dressed ? { grade: MAYBE_COVERED, cover: dressed } : { grade: CLEAR };
}

/**
 * Only for such a layer is the order of hits that of painting. Firefox puts a box where its background is, not its text.
 * @param {Element} layer
 * @param {Element} element
 */
function isRaised(layer, element) {
  const placed = closest(layer, (outer) => holds(outer, element) || viewOf(outer).style.position !== "static");
  return !!placed && !holds(placed, element) && !viewOf(placed).style.zIndex.startsWith("-");
}

/**
 * Those `below` are the strangers between the spot and the first of its ancestors that is opaque.
 * @param {Spot} spot
 * @param {Point} point
 */
function layersAt({ element }, point) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const stack = [...root.elementsFromPoint(point.x, point.y)];
  const boxed = closest(element, (outer) => viewOf(outer).style.display !== "contents") ?? element;
  const index = stack.indexOf(boxed);
  const isStranger = (/** @type {Element} */ layer) => !holds(layer, element);
  const outside = root === document ? [] : document.elementsFromPoint(point.x, point.y);
  const rest = stack.slice(index + 1);
  const floor = rest.findIndex((layer) => !isStranger(layer) && hidingAt(layer, point) === 1);
  const reached = index >= 0 && hidingAt(boxed, point) === 1 ? [] : floor < 0 ? rest : rest.slice(0, floor);
  const above = stack.slice(0, Math.max(0, index));
  const unordered = [
    ...(index < 0 ? reached : []),
    ...outside.filter((layer) => !stack.includes(layer)),
    ...[...above, ...reached, ...outside].flatMap((layer) => shadowLayers(layer, point)),
    ...ghosts().filter((ghost) => !stack.includes(ghost) && encloses(ghost.getBoundingClientRect(), point)),
  ];
  return { above, below: index < 0 ? [] : reached.filter(isStranger), unordered: unordered.filter(isStranger) };
}

/**
 * What a component draws at the point. From outside, all of it is hit as its host.
 * @param {Element} host
 * @param {Point} point
 * @returns {Element[]}
 */
function shadowLayers({ shadowRoot }, point) {
  const hit = shadowRoot?.elementsFromPoint(point.x, point.y) ?? [];
  const own = hit.filter((layer) => layer.getRootNode() === shadowRoot);
  return own.flatMap((layer) => [layer, ...shadowLayers(layer, point)]);
}

/** The elements that the pointer passes through. */
function ghosts() {
  return remembered(ghosts, () => {
    const queue = [/** @type {Element} */ (document.documentElement)];
    const found = [];
    for (const element of queue) {
      const style = getComputedStyle(element);
      if (style.display === "none") continue;
      if (style.pointerEvents === "none" || element.hasAttribute("inert")) found.push(element);
      if (queue.length > MOST_SEARCHED_FOR_GHOSTS) continue;
      const children = [...childrenOf(element)].filter((child) => child instanceof Element);
      // A portal is at the end of its parent, however long that is.
      queue.push(...(children.length > 400 ? [...children.slice(0, 200), ...children.slice(-200)] : children));
    }
    return found;
  });
}

/**
 * An avatar's picture lies over its initials.
 * @param {Spot} spot
 * @param {Element} layer
 */
function isOwnPicture({ whole }, layer) {
  return !!whole && layer instanceof HTMLImageElement && holds(whole, layer) && !missingPicture(layer);
}

/**
 * Whether a layer belongs to an element: widgets draw over their own inputs.
 * @param {Element} element
 * @param {Element} layer
 */
function isPartOf(element, layer) {
  if (holds(element, layer)) return true;
  const control = controlFor(element);
  if (!isControl(control)) return false;
  const shared = closest(layer, (outer) => holds(outer, element) || viewOf(outer).style.position === "fixed");
  if (!shared || !holds(shared, element) || shared.matches("html, body, main, form, dialog")) return false;
  const own = element.getBoundingClientRect();
  const isStandIn = viewOf(element).opacity < 0.1 || Math.min(own.width, own.height) < 8;
  return isStandIn || layer.getBoundingClientRect().height <= Math.max(64, own.height * 1.5);
}

/**
 * How much of what is behind it a layer hides, from 0 to 1. Null if it takes pixels to tell.
 * @param {Element} layer
 * @param {Point} point
 * @returns {number | null}
 */
function hidingAt(layer, point) {
  const { style, opacity, clip } = viewOf(layer);
  if (opacity < FAINTEST) return 0;
  if (hasLargePseudo(layer, point)) return null;
  const isThere = encloses(clip, point) && [...layer.getClientRects()].some((box) => encloses(box, point));
  if (!isThere) return layer.matches(":modal") && paints(getComputedStyle(layer, "::backdrop")) ? null : 0;
  if (isInvisible(style)) return 0;
  if (layer.matches(PICTURES) || style.backgroundImage !== "none" || style.backdropFilter !== "none") return null;
  const alpha = colourOf(style.backgroundColor)[3] * opacity;
  const isPlain =
    style.maskImage === "none" && style.mixBlendMode === "normal" && style.backgroundClip === "border-box";
  return isPlain || !alpha ? alpha : null;
}

/** @param {CSSStyleDeclaration} style */
function paints(style) {
  if (style.display === "none" || isInvisible(style) || Number(style.opacity) < FAINTEST) return false;
  return colourOf(style.backgroundColor)[3] > 0 || style.backgroundImage !== "none" || style.backdropFilter !== "none";
}

/**
 * Whether a `::before` or `::after` that is more than a line or a dot may be drawn at the point.
 * @param {Element} element
 * @param {Point} point
 */
function hasLargePseudo(element, point) {
  return ["::before", "::after"].some((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    if (style.content === "none" || !isOutOfFlow(style) || !paints(style)) return false;
    const [width, height] = [style.width, style.height].map(parseFloat);
    if (width < 12 || height < 8) return false;
    if (style.position === "fixed" || style.transform !== "none" || style.translate !== "none") return true;
    const holder = closest(element, (outer) => viewOf(outer).style.position !== "static");
    if (!holder) return true;
    const origin = holder.getBoundingClientRect();
    const left = origin.left + parseFloat(style.left) + parseFloat(style.marginLeft);
    const top = origin.top + parseFloat(style.top) + parseFloat(style.marginTop);
    const box = { left, top, right: left + width, bottom: top + height };
    return Number.isNaN(box.right + box.bottom) || encloses(box, point);
  });
}

/** @param {Spot} spot */
function hasInk({ isText, pseudo }) {
  return isText || !!pseudo;
}

/**
 * The colour of a spot's text, how much of it shows, and what it may stand on.
 * @param {Spot} spot
 * @param {Point} point
 */
function paintAt({ element, pseudo }, point) {
  const { style: own, opacity } = viewOf(element);
  const behind = () => groundsAt(element, point);
  if (pseudo) {
    const style = getComputedStyle(element, pseudo);
    const grounds = groundsWith(style, () => (isOutOfFlow(style) ? null : behind()));
    return { ink: colourOf(style.webkitTextFillColor), strength: opacity * Number(style.opacity), grounds };
  }
  const isDrawn = element instanceof SVGElement;
  const ink = colourOf(isDrawn ? own.fill : own.webkitTextFillColor);
  return { ink, strength: opacity * (isDrawn ? Number(own.fillOpacity) : 1), grounds: behind() };
}

/**
 * Such a box may be anywhere.
 * @param {CSSStyleDeclaration} style
 */
function isOutOfFlow({ position }) {
  return position === "absolute" || position === "fixed";
}

/**
 * How far the ink is at least from its grounds, or 0 if styles cannot tell.
 * @param {{ ink: Colour, strength: number, grounds: Colour[] | null }} paint
 */
function contrastOf({ ink, strength, grounds }) {
  if (!grounds) return 0;
  // A gradient from darker than the text to lighter passes through its shade.
  const shade = (/** @type {Colour} */ colour) => distance(colour, [0, 0, 0, 1]);
  if (new Set(grounds.map((ground) => shade(ground) < shade(ink))).size > 1) return 0;
  return Math.min(...grounds.map((ground) => distance(over(ink, ground), ground))) * strength;
}

/**
 * The colours that an element and its ancestors may have at the point together. Null if styles cannot tell.
 * @param {Element | null} element
 * @param {Point} point
 * @returns {Colour[] | null}
 */
function groundsAt(element, point) {
  if (!element) return [canvasColour()];
  const { style } = viewOf(element);
  const behind = () => groundsAt(parentOf(element), point);
  const isThere = element.matches("html, body") || encloses(element.getBoundingClientRect(), point);
  return isThere ? groundsWith(style, behind) : altersColours(style) ? null : behind();
}

/** @param {CSSStyleDeclaration} style */
function altersColours({ mixBlendMode, backgroundClip, filter }) {
  return (
    mixBlendMode !== "normal" || backgroundClip.includes("text") || !/^(none|drop-shadow.*|blur\(0px\))$/.test(filter)
  );
}

/**
 * The colours that a box of this style may have.
 * @param {CSSStyleDeclaration} style
 * @param {() => Colour[] | null} groundsBehind
 * @returns {Colour[] | null}
 */
function groundsWith(style, groundsBehind) {
  if (altersColours(style)) return null;
  const colour = colourOf(style.backgroundColor);
  const behind = colour[3] === 1 ? [colour] : groundsBehind();
  const grounds = behind?.map((ground) => over(colour, ground));
  if (!grounds || style.backgroundImage === "none") return grounds ?? null;
  const picture = /^url\("([^"]*)"\)$/.exec(style.backgroundImage)?.[1];
  const stops = picture ? extremesOf(picture) : stopsOf(style.backgroundImage);
  if (!stops || stops.length * grounds.length > 50) return null;
  const shaded = grounds.flatMap((ground) => stops.map((stop) => over(stop, ground)));
  return style.backgroundSize === "auto" && !picture ? shaded : [...shaded, ...grounds];
}
