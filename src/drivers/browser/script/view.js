// What of an element a person can see: styles, opacity and clipping, through the flat tree.

/**
 * @typedef {object} View
 * @property {CSSStyleDeclaration} style
 * @property {boolean} rendered
 * @property {number} opacity Of the element and its ancestors together.
 * @property {Box} clip Where the element's own box can show.
 * @property {Clips} inner Where its content can show.
 */
/** @typedef {{ flow: Box, absolute: Box, fixed: Box }} Clips Positioned content escapes some ancestors. */

const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };
const FAINTEST = 0.01;

/** @type {Map<Element, View>} */
let views = new Map();

/** Every look at the page starts with this, as anything may have changed since the last. */
function forgetViews() {
  views = new Map();
  memories = new Map();
  lastSignOfLife = performance.now();
}

/** Set while looking for what scrolling might reveal. */
let overlooksFading = false;

/**
 * Looks as if nothing that has a place on the page were transparent, masked or yet to be loaded.
 * @template T
 * @param {() => T} look
 */
function overlookingFading(look) {
  const kept = { views, memories };
  forgetViews();
  overlooksFading = true;
  try {
    return look();
  } finally {
    overlooksFading = false;
    ({ views, memories } = kept);
  }
}

/** @param {CSSStyleDeclaration} style */
function isInvisible(style) {
  return style.visibility !== "visible" && !overlooksFading;
}

/** @type {Map<unknown, unknown>} */
let memories = new Map();

/**
 * Works something out once for each look.
 * @template T
 * @param {unknown} key
 * @param {() => T} compute
 */
function remembered(key, compute) {
  // Every long reading passes here all the time.
  showLife();
  if (!memories.has(key)) memories.set(key, compute());
  return /** @type {T} */ (memories.get(key));
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOf(node) {
  const parent = /** @type {Element} */ (node).assignedSlot ?? node.parentNode;
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/**
 * @param {Element} element
 * @returns {Iterable<Node>}
 */
function childrenOf(element) {
  if (element.shadowRoot) {
    shadowRoots.add(element.shadowRoot);
    return ownChildren(element.shadowRoot);
  }
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : ownChildren(element);
}

/**
 * Walking siblings is several times quicker than iterating over `childNodes`.
 * @param {Node} parent
 */
function ownChildren(parent) {
  const children = [];
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * @param {Element | null} element
 * @param {(element: Element) => unknown} test
 * @returns {Element | null}
 */
function closest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
function holds(outer, inner) {
  return closest(inner, (element) => element === outer) !== null;
}

/**
 * The elements below `root` in document order, through open shadow roots.
 * @param {Element} root
 */
function descendants(root) {
  /** @type {Element[]} */
  const found = [];
  /** @param {Element} element */
  const visit = (element) => {
    for (const child of childrenOf(element)) {
      if (child instanceof Element) {
        found.push(child);
        visit(child);
      }
    }
  };
  return remembered(root, () => {
    visit(root);
    return found;
  });
}

/**
 * @param {Box} a
 * @param {Box} b
 * @returns {Box}
 */
function intersect(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/**
 * A box of one pixel is how text is kept for screen readers alone.
 * @param {Box} box
 */
function hasArea(box) {
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  return width > 0.5 && height > 0.5 && (width > 1 || height > 1);
}

/** @returns {Box} */
function viewport() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/**
 * @param {Element} element
 * @returns {View}
 */
function viewOf(element) {
  let view = views.get(element);
  if (!view) views.set(element, (view = computeView(element)));
  return view;
}

/**
 * @param {Element} element
 * @returns {View}
 */
function computeView(element) {
  const parent = parentOf(element);
  const outer = parent && viewOf(parent);
  const style = getComputedStyle(element);
  const { display, position } = style;
  const rendered = display !== "none" && (!parent || (!!outer?.rendered && !foldsAway(parent, element)));
  if (!rendered) {
    return { style, rendered, opacity: 0, clip: NOWHERE, inner: { flow: NOWHERE, absolute: NOWHERE, fixed: NOWHERE } };
  }
  if (outer && display === "contents") return { ...outer, style };
  const isPlaced = position === "absolute" || position === "fixed";
  const base = outer && !(isPlaced && element.matches(":modal, :popover-open")) ? outer : null;
  const clips = base?.inner ?? pageClips();
  const isBlanked =
    style.filter.includes("opacity(0)") || (style.backfaceVisibility === "hidden" && facesAway(element));
  const ownOpacity = isBlanked ? 0 : Number(style.opacity);
  const opacity = overlooksFading ? 1 : (base?.opacity ?? 1) * ownOpacity;
  const shape = overlooksFading ? null : shapeOf(element, style, isPlaced);
  /** @param {Box} box */
  const shaped = (box) => (shape ? intersect(box, shape) : box);
  const clip = shaped(isPlaced ? clips[position] : clips.flow);
  const flow = contentClip(element, style, clip);
  if (!shape && !isPlaced && flow === clips.flow && flow === clips.absolute && style.transform === "none") {
    return { style, rendered, opacity, clip, inner: clips };
  }
  const holdsFixed =
    style.transform !== "none" || style.translate !== "none" || /paint|strict|content/.test(style.contain);
  const absolute = holdsFixed || position !== "static" ? flow : shaped(clips.absolute);
  return { style, rendered, opacity, clip, inner: { flow, absolute, fixed: holdsFixed ? flow : shaped(clips.fixed) } };
}

/**
 * @param {Element} parent
 * @param {Node} child
 */
function foldsAway(parent, child) {
  if (parent instanceof HTMLDetailsElement && !parent.open) return child !== parent.querySelector(":scope > summary");
  return viewOf(parent).style.contentVisibility === "hidden";
}

/**
 * Whether the element has been turned over, as the back of a flash card is.
 * @param {Element} element
 */
function facesAway(element) {
  let turn = new DOMMatrix();
  for (let /** @type {Element | null} */ it = element; it; it = parentOf(it)) {
    const { rotate, transform, transformStyle } = getComputedStyle(it);
    if (it !== element && transformStyle !== "preserve-3d") break;
    const [, axis, angle] = /^([xy]) (.*)/.exec(rotate) ?? [];
    turn = new DOMMatrix(axis ? `rotate${axis}(${angle})` : "none").multiply(new DOMMatrix(transform)).multiply(turn);
  }
  return turn.m33 < 0;
}

/** The element whose `overflow` is the window's. */
function pageScroller() {
  const root = document.documentElement;
  return getComputedStyle(root).overflow === "visible" && document.body ? document.body : root;
}

/** These lock scrolling only for as long as they are open. */
function hasOpenOverlay() {
  const overlays = "dialog[open], [aria-modal=true], [role=dialog], [role=alertdialog], [role=menu], [role=listbox]";
  return [...document.querySelectorAll(overlays)].some((overlay) => overlay.checkVisibility());
}

/** @returns {Clips} */
function pageClips() {
  const style = getComputedStyle(pageScroller());
  const page = reach(document.scrollingElement ?? document.documentElement, viewport(), style);
  const flow = { ...page };
  if (/hidden|clip/.test(style.overflowX)) [flow.left, flow.right] = [0, innerWidth];
  if (/hidden|clip/.test(style.overflowY) && !hasOpenOverlay()) [flow.top, flow.bottom] = [0, innerHeight];
  return { flow, absolute: flow, fixed: viewport() };
}

/**
 * Everything that scrolling can bring into `box`.
 * @param {Element} element
 * @param {Box} box
 * @param {CSSStyleDeclaration} style
 * @returns {Box}
 */
function reach(element, box, style) {
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
  const [spareX, spareY] = [scrollWidth - clientWidth, scrollHeight - clientHeight];
  const fromRight =
    style.direction === "rtl" || style.flexDirection === "row-reverse" || style.writingMode === "vertical-rl";
  const left = -scrollLeft - (fromRight ? spareX : 0);
  const top =
    -scrollTop - (style.flexDirection === "column-reverse" && element !== document.scrollingElement ? spareY : 0);
  return {
    left: box.left + left,
    top: box.top + top,
    right: box.right + left + spareX,
    bottom: box.bottom + top + spareY,
  };
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Box} clip
 * @returns {Box}
 */
function contentClip(element, style, clip) {
  if (style.display === "inline") return clip;
  if (style.contentVisibility === "auto" && style.overflow === "visible") {
    // Such a box may have no height until it is scrolled to, and the page grows when it is.
    const { top, bottom } = element.getBoundingClientRect();
    return bottom >= clip.top && top <= clip.bottom + 1 && hasArea(clip) ? { ...clip, bottom: Infinity } : clip;
  }
  const isContained = /paint|strict|content/.test(style.contain);
  if (style.overflow === "visible" && !isContained) return clip;
  if (element === document.documentElement || element === pageScroller()) return clip;
  const box = element.getBoundingClientRect();
  const shown = intersect(box, clip);
  const scrolled = reach(element, box, style);
  /** @param {string} overflow */
  const along = (overflow) =>
    overflow === "visible" && !isContained ? clip : /auto|scroll/.test(overflow) && hasArea(shown) ? scrolled : shown;
  const [x, y] = [along(style.overflowX), along(style.overflowY)];
  return { left: x.left, right: x.right, top: y.top, bottom: y.bottom };
}

/**
 * What `clip` and `clip-path` leave of the element.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {boolean} isPlaced
 * @returns {Box | null}
 */
function shapeOf(element, style, isPlaced) {
  const rect = isPlaced ? /^rect\((.*)\)/.exec(style.getPropertyValue("clip")) : null;
  const path = style.clipPath;
  if (!rect && path === "none") return null;
  const box = element.getBoundingClientRect();
  if (rect) {
    const [top, right, bottom, left] = rect[1].split(/[, ]+/).map(parseFloat);
    const [width, height] = [Number.isNaN(right) ? box.width : right, Number.isNaN(bottom) ? box.height : bottom];
    return {
      left: box.left + (left || 0),
      top: box.top + (top || 0),
      right: box.left + width,
      bottom: box.top + height,
    };
  }
  const inset = /^inset\(([^()]*?)( round [^()]*)?\)/.exec(path);
  if (inset) {
    const [top, right = top, bottom = top, left = right] = inset[1].split(" ");
    /**
     * @param {string} length
     * @param {number} whole
     */
    const pixels = (length, whole) => parseFloat(length) * (length.endsWith("%") ? whole / 100 : 1);
    return {
      left: box.left + pixels(left, box.width),
      top: box.top + pixels(top, box.height),
      right: box.right - pixels(right, box.width),
      bottom: box.bottom - pixels(bottom, box.height),
    };
  }
  const corners = /^polygon\((.*)\)/.exec(path)?.[1].replace(/\b0%/g, "0px").split(", ");
  return /^(circle|ellipse)\(0(px|%)/.test(path) || (corners && new Set(corners).size < 3) ? NOWHERE : null;
}

/**
 * Whether some of the element's box shows, however transparent it is.
 * @param {Element} element
 * @returns {boolean}
 */
function takesSpace(element) {
  const { rendered, style, clip } = viewOf(element);
  if (!rendered || isInvisible(style)) return false;
  if (overlooksFading && element instanceof HTMLImageElement) return true;
  const box = element.getBoundingClientRect();
  if (hasArea(box)) return hasArea(intersect(box, clip));
  // A box with no size, such as one that only holds floats, shows as its content does.
  return [...childrenOf(element)].some((child) =>
    child instanceof Element
      ? takesSpace(child)
      : child instanceof Text && visibleRects(rangeOver(child), element).length > 0,
  );
}

/** @param {Node} node */
function rangeOver(node) {
  // The document has to keep every live range up to date, so there is only one.
  const range = remembered(Range, () => document.createRange());
  range.selectNodeContents(node);
  return range;
}

/**
 * @param {Range} range
 * @param {Element} parent
 */
function visibleRects(range, parent) {
  const { flow } = viewOf(parent).inner;
  return [...range.getClientRects()].filter((rect) => {
    const shown = intersect(rect, flow);
    // A sliver of a line cannot be read.
    return hasArea(shown) && shown.bottom - shown.top >= rect.height / 3;
  });
}
