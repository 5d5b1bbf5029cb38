// Gets an element ready for real input, or says what is in the way.

/**
 * The element that the last question found. Rust fetches frames and file inputs from here.
 * @type {Element | null}
 */
let held = null;
/**
 * Stops a press that would land on something else, since the page may move after it was measured.
 * @type {{ on: Element, missed: boolean, decided: boolean } | null}
 */
let guard = null;
/** Set while a click is meant to open a file chooser. */
let catchesChooser = false;

/** @param {Point} point */
function elementAt({ x, y }) {
  let found = document.elementFromPoint(x, y);
  while (found?.shadowRoot) {
    const inner = found.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === found) break;
    found = inner;
  }
  return found;
}

/**
 * Whether a press on `hit` reaches `element`.
 * @param {Element} element
 * @param {Element | null} hit
 */
function reaches(element, hit) {
  if (!hit) return false;
  const control = controlFor(element);
  // Text slotted into a component is hit as its host.
  if (holds(element, hit) || hit === control || (hit.shadowRoot && hit.shadowRoot === element.getRootNode()))
    return true;
  const label = closest(hit, (outer) => outer instanceof HTMLLabelElement || isControl(outer));
  if (label instanceof HTMLLabelElement && label.control === control) return true;
  return control !== element && !closest(element, (outer) => outer instanceof HTMLLabelElement) && holds(control, hit);
}

/**
 * @param {Element} element
 * @returns {Point[]}
 */
function pointsOn(element) {
  const own = [...element.getClientRects()].filter(hasArea);
  const boxes = own.length ? own : [...rangeOver(element).getClientRects()].filter(hasArea);
  const shown = boxes.map((box) => intersect(box, viewport())).filter(hasArea);
  return [
    [0.5, 0.5],
    [0.15, 0.5],
    [0.85, 0.5],
    [0.5, 0.15],
    [0.5, 0.85],
  ].flatMap(([across, down]) =>
    shown
      .slice(0, 4)
      .map(({ left, top, right, bottom }) => ({ x: left + (right - left) * across, y: top + (bottom - top) * down })),
  );
}

/**
 * @param {Element | null} hit
 * @returns {{ obstacle: Obstacle }}
 */
function blockedBy(hit) {
  if (!hit) return { obstacle: { kind: "unreachable" } };
  const layer = closest(hit, (outer) => ["fixed", "sticky", "absolute"].includes(viewOf(outer).style.position));
  return {
    obstacle: { kind: "covered", by: layer && layer !== hit ? `${tagOf(hit)} in ${tagOf(layer)}` : tagOf(hit) },
  };
}

/**
 * A floating label or an icon lies on a field, and a person types there all the same.
 * @param {Element} field
 * @param {Element | null} hit
 */
function decorates(field, hit) {
  const layer = closest(hit, (outer) => holds(outer, field) || viewOf(outer).style.position === "fixed");
  const isSmall =
    !!hit && hit.getBoundingClientRect().height <= Math.max(64, field.getBoundingClientRect().height * 1.5);
  return isSmall && !!layer && holds(layer, field) && layer !== document.body;
}

/**
 * During a drag, a list may let the pointer through its items.
 * @param {Element} item
 * @param {Element | null} hit
 */
function yieldsTo(item, hit) {
  return !!hit && viewOf(item).style.pointerEvents === "none" && holds(hit, item);
}

/**
 * Scrolls, if it must, to a point where the pointer reaches the element.
 * @param {Element} face
 * @param {(hit: Element | null) => boolean} accepts
 * @returns {{ point: Point } | { obstacle: Obstacle }}
 */
function aimAt(face, accepts) {
  /** @type {Element | null} */
  let cover = null;
  for (const block of /** @type {const} */ ([null, "center", "end", "start"])) {
    if (block) face.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const points = pointsOn(face);
    const point = points.find((candidate) => accepts(elementAt(candidate)));
    if (point) return { point };
    if (block === "center" && points[0]) cover = elementAt(points[0]);
  }
  return blockedBy(cover);
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @returns {Promise<unknown>} */
function nextFrame() {
  // A tab in the background draws no frames.
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, document.hidden ? 20 : 250);
  });
}

/** Events about scrolling and size come before the first, and observers hear of them after that. */
async function twoFrames() {
  await nextFrame();
  await nextFrame();
}

/** @param {Element} face */
async function isStill(face) {
  const entrances = allAnimations().filter((animation) => {
    const target = animation.effect instanceof KeyframeEffect && animation.effect.target;
    // A control's own transition is its answer to the pointer, and lasts as long as that keeps coming.
    return target && target !== face && holds(target, face) && isEntrance(animation);
  });
  if (entrances.length) {
    await Promise.race([Promise.allSettled(entrances.map(({ finished }) => finished)), pause(LONGEST_ENTRANCE_MS)]);
    await nextFrame();
    forgetViews();
    // What has just faded out is no target.
    if (!faceOf(face)) return false;
  }
  const moving = allAnimations().filter(movesThings);
  if (!moving.length && !pageWork().animates) return true;
  // On a busy machine an animation may take several frames to start.
  const starting = moving.filter(({ pending }) => pending).map(({ ready }) => ready);
  if (starting.length) await Promise.race([Promise.allSettled(starting), pause(LONGEST_ENTRANCE_MS)]);
  const centre = () => {
    const { x, y, width, height } = face.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  };
  const start = centre();
  // An animation has not moved anything yet on its first frame.
  for (let frame = 0; frame < 2; frame += 1) {
    await nextFrame();
    const now = centre();
    if (Math.hypot(now.x - start.x, now.y - start.y) > 0.5) return false;
  }
  forgetViews();
  return true;
}

/**
 * @param {Element} element
 * @param {Question} question
 * @returns {Obstacle | null}
 */
function refusal(element, { purpose, options }) {
  if ((purpose === "fill" && !isFillable(element)) || (purpose === "check" && isChecked(element) === null))
    return { kind: "unsuitable" };
  if (purpose !== "hover" && purpose !== "drop" && isDisabled(element)) return { kind: "disabled" };
  if (purpose === "fill" && isReadOnly(element)) return { kind: "readonly" };
  if (options && element instanceof HTMLSelectElement && optionsFor(element, options).includes(undefined)) {
    return {
      kind: "no_option",
      options: [...element.options]
        .filter((option) => !option.disabled)
        .slice(0, 20)
        .map(({ label }) => label),
    };
  }
  return null;
}

/**
 * The box to point at in place of the control's own, if the page draws one.
 * @param {Element} element
 * @param {Purpose} purpose
 */
function boxToPointAt(element, purpose) {
  if (purpose === "select" || purpose === "reopen") return isPainted(element) ? null : drawnBoxOf(element);
  if (purpose === "fill" && onlyTakesKeys(element)) return drawnBoxOf(element);
  const face = faceOf(element);
  if (face === element || (purpose !== "check" && purpose !== "fill")) return null;
  const box = drawnBoxOf(element);
  if (!face || !box) return box;
  // A label does as well, but a switch that handles clicks itself may cancel the one that its label passes on.
  const invites = [box, ...descendants(box)].some((part) => viewOf(part).style.cursor === "pointer");
  return invites && !holds(face, element) ? box : null;
}

/**
 * Aims at a blank part of a control's box if there is one, since a choice in it may have a button that removes it.
 * @param {Element} box
 * @param {Element} control
 */
function aimAtBox(box, control) {
  const isInside = (/** @type {Element | null} */ hit) => holds(box, hit);
  const aim = aimAt(box, isInside);
  if (!("point" in aim)) return aim;
  const tests = [
    (/** @type {Element} */ hit) => hit === box || holds(hit, control),
    (/** @type {Element} */ hit) => closest(hit, (outer) => outer === box || isPressable(outer)) === box,
  ];
  const hits = pointsOn(box).map((point) => ({ point, hit: elementAt(point) }));
  const best = tests.flatMap((test) => hits.filter(({ hit }) => hit && isInside(hit) && test(hit)))[0];
  return { point: best?.point ?? aim.point };
}

/**
 * @param {Element} found
 * @param {Question} question
 * @returns {Promise<{ point: Point, native: boolean } | { obstacle: Obstacle, shutsList?: boolean }>}
 */
async function prepare(found, question) {
  const { purpose, options } = question;
  const isPointedAt = ["click", "hover", "drop", "option"].includes(purpose);
  const element = isPointedAt || segmentsOf(found).length ? found : controlFor(found);
  const box = boxToPointAt(element, purpose);
  const face = box ?? faceOf(element) ?? found;
  const obstacle = refusal(element, question);
  if (obstacle) return { obstacle };
  const native =
    purpose === "upload" ? isFileInput(element) : purpose === "select" && element instanceof HTMLSelectElement;
  const usesPointer = purpose === "fill" ? !!box && onlyTakesKeys(element) : !native;
  if (usesPointer && !((await isStill(face)) && face.isConnected)) return { obstacle: { kind: "moving" } };
  const opens = !native && (purpose === "select" || purpose === "reopen") && !isOpenList(element);
  /** @param {Element | null} hit */
  const accepts = (hit) =>
    reaches(face, hit) || (!usesPointer && decorates(face, hit)) || (purpose === "drop" && yieldsTo(face, hit));
  let aim = aimAt(face, accepts);
  if ("point" in aim && (box || opens) && holds(face, elementAt(aim.point))) aim = aimAtBox(face, element);
  held = element;
  if (purpose !== "drop") carried = null;
  // `document.open()` removes listeners, and adding one twice does nothing.
  guardInput();
  guard = usesPointer && purpose !== "hover" && purpose !== "drop" ? { on: face, missed: false, decided: false } : null;
  catchesChooser = purpose === "upload" && !native;
  if (purpose === "option" || purpose === "reopen") return "point" in aim ? { ...aim, native } : aim;
  if (!("point" in aim)) return { ...aim, shutsList: takeOpenList() };
  picking = null;
  if (options && !native) beginPicking(element, options);
  return { ...aim, native };
}

/**
 * Turns a point in the held iframe into one in this document.
 * @param {Point} inner
 * @returns {{ point: Point } | { obstacle: Obstacle }}
 */
function lift(inner) {
  const frame = /** @type {HTMLIFrameElement} */ (held);
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / frame.offsetWidth;
  const point = {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + inner.x) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + inner.y) * scale,
  };
  const hit = elementAt(point);
  if (hit === frame) return { point };
  frame.scrollIntoView({ block: "center", behavior: "instant" });
  if (!hit)
    scrollBy({ top: frame.getBoundingClientRect().top + inner.y * scale - innerHeight / 2, behavior: "instant" });
  return blockedBy(hit);
}

function guardInput() {
  for (const type of [
    "pointerdown",
    "mousedown",
    "pointerup",
    "mouseup",
    "click",
    "dblclick",
    "contextmenu",
    "auxclick",
  ])
    addEventListener(type, guardPress, true);
  for (const type of ["mousedown", "dragstart", "pointermove", "mousemove", "pointerup", "mouseup", "click"])
    addEventListener(type, guardDrag, true);
  addEventListener("click", catchChooser, true);
}

/** @param {Event} event */
function guardPress(event) {
  if (!guard || !event.isTrusted) return;
  if (!guard.decided) {
    const hit = event.composedPath()[0];
    guard.decided = true;
    guard.missed = !(hit instanceof Element && reaches(guard.on, hit));
  }
  if (guard.missed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** @param {Event} event */
function catchChooser(event) {
  const input = event.composedPath()[0];
  if (!catchesChooser || !(input instanceof Element) || !isFileInput(input)) return;
  event.preventDefault();
  held = input;
}
