// What has to show of a match, and where on the screen that is.

/**
 * A run of text in one element, or else an element's box.
 * @typedef {object} Spot
 * @property {Element} element
 * @property {boolean} isText
 * @property {{ node: Text, from: number, to: number }} [run]
 * @property {string} [pseudo] It stands for the text that this generates, whose own box no script can measure.
 * @property {Element} [whole] What it stands for, which shows too if that is what covers it.
 * @property {() => Box} [part] Where the part of the box that matters is now.
 */

const MOST_PIECES = 12;
const MOST_CELLS = 5;
const LETTERS_IN_A_CELL = 3;

/**
 * The ways in which a match can show. One will do, but it takes each of that one's spots.
 * @param {Match} match
 * @param {Question} question
 * @returns {Spot[][]}
 */
function waysToShow({ element, span }, { target, purpose, text }) {
  const wanted = text ?? target.at(-1)?.text;
  const box = [[{ element: faceOf(element) ?? element, isText: false }]];
  // A control's state is no matter of colour: a disabled one is faint by design.
  if (purpose === "inspect" && !text) return box;
  const own = span && !text ? [span] : [];
  const spans = own.length || !wanted ? own : findText(element, wanted).flatMap((match) => match.span ?? []);
  if (spans.length) return spans.slice(0, MOST_PIECES).map(spotsOf);
  const [reading] = readText(element);
  const pieces = reading.pieces.slice(0, MOST_PIECES);
  const ways = pieces.map(({ start }, at) => spotsOf({ reading, start, end: endOfPiece(reading, at) }));
  if (ways.length) return ways.map((way) => way.map((spot) => ({ ...spot, whole: element })));
  const pictures = descendants(element).filter((inner) => inner instanceof HTMLImageElement && faceOf(inner));
  return pictures.length === 1 ? [[{ element: pictures[0], isText: false }]] : box;
}

/**
 * @param {Reading} reading
 * @param {number} index
 */
function endOfPiece({ text, pieces }, index) {
  return pieces[index + 1]?.start ?? text.length;
}

/**
 * The index of the piece that holds an offset.
 * @param {Reading} reading
 * @param {number} offset
 */
function pieceAt({ pieces }, offset) {
  let low = 0;
  let high = pieces.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (pieces[middle].start <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

/**
 * @param {Span} span
 * @returns {Spot[]}
 */
function spotsOf({ reading, start, end }) {
  const first = pieceAt(reading, start);
  const parts = reading.pieces.slice(first, pieceAt(reading, end - 1) + 1).map((piece, index) => {
    const at = first + index;
    const from = Math.max(start, piece.start);
    const words = reading.text.slice(from, Math.min(end, endOfPiece(reading, at))).trim();
    return { piece, words, before: reading.text.slice(piece.start, from) };
  });
  // Separators are often faint, and say nothing.
  const worded = parts.filter(({ words }) => /[\p{L}\p{N}]/u.test(words));
  return (worded.length ? worded : parts).slice(0, MOST_PIECES).map(({ piece, words, before }) => {
    const { element, node, pseudo } = piece;
    if (pseudo) return { element, isText: false, pseudo };
    if (node) return { element, isText: true, run: runOf(node, before, words) };
    return { element, isText: element instanceof HTMLInputElement };
  });
}

/**
 * Where some words of a reading are in their node, whose white space is not folded.
 * @param {Text} node
 * @param {string} before What was read of the node ahead of them.
 * @param {string} words
 */
function runOf(node, before, words) {
  const letters = [...node.data.matchAll(/\S/g)].map(({ index }) => index);
  const skipped = before.replace(/\s/g, "").length;
  const from = letters[skipped];
  const to = letters[skipped + words.replace(/\s/g, "").length - 1] + 1;
  if (bare(node.data.slice(from, to)) === bare(words) && to > from) return { node, from, to };
  const at = node.data.indexOf(words);
  return at < 0 ? { node, from: 0, to: node.length } : { node, from: at, to: at + words.length };
}

/**
 * A spot in a few parts, each judged by itself, so that half of it cannot stand for the whole.
 * @param {Spot} spot
 * @returns {Box[]}
 */
function cellsOf({ element, run, isText, part }) {
  if (part) return [part()];
  if (!run) {
    const own = element.getBoundingClientRect();
    const box = hasArea(own) || !element.hasChildNodes() ? own : rangeOver(element).getBoundingClientRect();
    return [isText ? inset(box) : box];
  }
  const { node, from, to } = run;
  const letters = [...node.data.slice(from, to).matchAll(/\S/gu)];
  const count = Math.min(MOST_CELLS, Math.ceil(letters.length / LETTERS_IN_A_CELL));
  const range = rangeOver(node);
  return Array.from({ length: count }, (_, cell) => {
    const first = letters[Math.floor((cell * letters.length) / count)];
    const last = letters[Math.floor(((cell + 1) * letters.length) / count) - 1];
    range.setStart(node, from + first.index);
    range.setEnd(node, from + last.index + last[0].length);
    return visibleRects(range, element).toSorted((a, b) => b.width - a.width)[0];
  }).filter(Boolean);
}

/**
 * Leaves out a control's border.
 * @param {Box} box
 */
function inset({ left, top, right, bottom }) {
  return { left: left + 3, top: top + 3, right: right - 3, bottom: bottom - 3 };
}

/** @param {Box} box */
function centreOf({ left, top, right, bottom }) {
  return { x: (left + right) / 2, y: (top + bottom) / 2 };
}

/**
 * @param {Box} box
 * @param {Point} point
 */
function encloses({ left, top, right, bottom }, { x, y }) {
  return x >= left && x <= right && y >= top && y <= bottom;
}

/**
 * The cells that are in the window and in each box that scrolls them. A box is split, as any part of it will do.
 * @param {Spot} spot
 * @returns {{ cells: Box[], isWhole: boolean }}
 */
function cellsInView(spot) {
  const opening = openingFor(spot.element, !!spot.run);
  const all = cellsOf(spot);
  if (spot.isText) {
    const cells = all.filter((cell) => encloses(opening, centreOf(cell)));
    return { cells: cells.map((cell) => intersect(cell, opening)), isWhole: cells.length * 2 > all.length };
  }
  const shown = intersect(all[0], opening);
  if (!hasArea(shown)) return { cells: [], isWhole: false };
  const { x, y } = centreOf(shown);
  const columns = [{ right: x }, { left: x }];
  const rows = [{ bottom: y }, { top: y }];
  const quarters = columns.flatMap((column) => rows.map((row) => ({ ...shown, ...column, ...row })));
  return { cells: [shown, ...quarters], isWhole: true };
}
