// Carries an HTML drag. A headless browser has no window system to do that, so its events are made here.

/** @type {{ source: Element, data: DataTransfer, over: Element | null, canDrop: boolean } | null} */
let carried = null;
/**
 * The last real press, which a page can cancel to forbid a drag.
 * @type {Event | null}
 */
let lastPress = null;

/**
 * Says whether the page let the event pass.
 * @param {string} type
 * @param {Element} target
 * @param {DataTransfer} dataTransfer
 * @param {Point} point
 */
function fireDrag(type, target, dataTransfer, { x: clientX, y: clientY }) {
  const options = { bubbles: true, cancelable: type !== "dragend", composed: true, dataTransfer, clientX, clientY };
  announceInput();
  return target.dispatchEvent(new DragEvent(type, options));
}

/** Starts one if the held element is draggable and the page agrees. Otherwise the pointer alone does the dragging. */
function pickUp() {
  const pressed = lastPress instanceof MouseEvent && !lastPress.defaultPrevented ? lastPress : null;
  const point = { x: pressed?.clientX ?? 0, y: pressed?.clientY ?? 0 };
  const source = pressed && closest(elementAt(point), (outer) => outer instanceof HTMLElement && outer.draggable);
  const data = new DataTransfer();
  carried = source && fireDrag("dragstart", source, data, point) ? { source, data, over: null, canDrop: false } : null;
  // As in a real drag, the page hears no more of the pointer.
  carried?.source.dispatchEvent(new PointerEvent("pointercancel", { bubbles: true, composed: true }));
}

/**
 * Moves what is carried. The point stays where it is, though a list makes room there and so moves the target away.
 * @param {{ point: Point, isLast: boolean }} move
 */
async function carry({ point, isLast }) {
  const over = elementAt(point);
  if (carried && over) {
    const { source, data } = carried;
    fireDrag("drag", source, data, point);
    if (over !== carried.over) fireDrag("dragenter", over, data, point);
    if (carried.over && over !== carried.over) fireDrag("dragleave", carried.over, data, point);
    [carried.over, carried.canDrop] = [over, !fireDrag("dragover", over, data, point)];
  }
  await nextFrame();
  if (carried && isLast) {
    if (carried.over) fireDrag(carried.canDrop ? "drop" : "dragleave", carried.over, carried.data, point);
    fireDrag("dragend", carried.source, carried.data, point);
  }
}

/** @param {Event} event */
function guardDrag(event) {
  if (!event.isTrusted) return;
  if (event.type === "mousedown") [lastPress, carried] = [event, null];
  if (event.type === "dragstart" || carried) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}
