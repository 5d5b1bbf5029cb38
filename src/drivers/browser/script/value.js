// The value that a control shows.

/** The arrows that open a list, and the crosses that remove a choice. */
const MARKS = /^[\s×✕]+|[\s×✕▲▴▼▾⌄]+$/g;

/**
 * Each way to spell it. A list's choice goes by its label as well as its value.
 * @param {Element} element
 * @returns {string[]}
 */
function valuesOf(element) {
  const control = controlFor(element);
  if (control instanceof HTMLSelectElement)
    return [[...control.selectedOptions].map(({ label }) => label).join(", "), control.value];
  const segments = segmentsOf(control);
  if (segments.length) return [textAcross(segments)];
  if (control instanceof HTMLElement && control.isContentEditable)
    return [control.innerText.replaceAll("\u00a0", " ").trim()];
  // It holds a scrap of the text at most.
  if (onlyTakesKeys(control) && drawnBoxOf(control)) return [];
  const list = listAround(control);
  if (list) {
    const typed = [list, ...descendants(list)].find(
      (part) => isEditable(part) && faceOf(part) && viewOf(part).opacity >= FAINTEST,
    );
    if (typed && "value" in typed && typed.value) return [String(typed.value)];
    const choices = choicesIn(list);
    return [choices.join(", "), choices.join(" ")];
  }
  if ("value" in control && control.localName !== "li") return [String(control.value)];
  const position = control.getAttribute("aria-valuenow");
  const spoken = control.getAttribute("aria-valuetext");
  return position === null ? [] : [position, String(Number(position)), ...(spoken ? [spoken] : [])];
}

/**
 * The drawn list that a control is, or that it is the search field of.
 * @param {Element} control
 */
function listAround(control) {
  if (showsChoices(control)) return control;
  return control instanceof HTMLInputElement && isEditable(control) ? closest(control, opensList) : null;
}

/** @param {Element} control */
function showsChoices(control) {
  return opensList(control) || (roleOf(control) === "listbox" && control.hasAttribute("aria-expanded"));
}

/**
 * With the marks between them.
 * @param {Element[]} segments
 */
function textAcross(segments) {
  const range = new Range();
  range.setStartBefore(segments[0]);
  range.setEndAfter(segments[segments.length - 1]);
  return fold(range.toString()).trim();
}

/**
 * What a drawn list shows as chosen.
 * @param {Element} list
 */
function choicesIn(list) {
  return wordsInList(list)
    .filter(({ element }) => !isPrompt(element, list))
    .map(({ text }) => text);
}

/**
 * The words in a list's box, less its label, its popup, and marks such as an arrow.
 * @param {Element} list
 */
function wordsInList(list) {
  const isBare = list.localName === "input" && !isPainted(list);
  const box = isBare ? drawnBoxOf(list) : list;
  if (!box) return [];
  const [{ text, pieces }] = readText(box);
  /** @type {{ text: string, element: Element }[]} */
  const words = [];
  for (const [index, { start, element }] of pieces.entries()) {
    const piece = text.slice(start, pieces[index + 1]?.start);
    const last = words.at(-1);
    if (last?.element === element) last.text += piece;
    else words.push({ text: piece, element });
  }
  /** @param {Element} outer */
  const isAside = (outer) => outer === box || outer.matches("label, legend") || isPopup(outer, list);
  return words
    .filter((word) => /[\p{L}\p{N}]/u.test(word.text) && closest(word.element, isAside) === box)
    .map((word) => ({ ...word, text: word.text.replace(MARKS, "").trim() }));
}

/**
 * Whether a part of a list's box hangs outside it, or holds its options.
 * @param {Element} part
 * @param {Element} list
 */
function isPopup(part, list) {
  if (controlledBy(list).includes(part)) return true;
  const { top, bottom } = part.getBoundingClientRect();
  const own = list.getBoundingClientRect();
  return floats(part) && (top >= own.bottom - 2 || bottom <= own.top + 2);
}

/**
 * Whether the words only ask for a choice. Some pages put the choice in the prompt's element, and then darken it.
 * @param {Element} element
 * @param {Element} list
 */
function isPrompt(element, list) {
  const [red, green, blue, alpha = 1] = (viewOf(element).style.color.match(/[\d.]+/g) ?? []).map(Number);
  const isPale = alpha <= 0.5 || [red, green, blue].every((channel) => channel > 110 && channel < 200);
  const describers = (list.getAttribute("aria-describedby") ?? "").split(/\s+/).filter(Boolean);
  /** @param {Element} outer */
  const isMarked = (outer) =>
    describers.includes(outer.id) ||
    ["", "true"].includes(outer.getAttribute("data-placeholder") ?? "false") ||
    (isPale && /placeholder/i.test(outer.getAttribute("class") ?? ""));
  const found = closest(element, (outer) => isMarked(outer) || holds(outer, list));
  return !!found && isMarked(found);
}
