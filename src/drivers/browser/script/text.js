// The text that a person can read, and how a step's words are found in it.

const UNSEEN = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\p{Co}]/gu;
const WITHOUT_TEXT = new Set([
  "textarea",
  "iframe",
  "script",
  "style",
  "noscript",
  "canvas",
  "video",
  "audio",
  "object",
]);
/** Text in two of these is one phrase only if it stands on one line. */
const BLOCKS = new Set(
  "address article aside blockquote caption dd details dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header legend li main nav ol option p pre section summary table td th tr ul".split(
    " ",
  ),
);
/** Some scripts put no space between words, and in Korean particles attach to them. */
const WORD_CHARACTER =
  /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}\p{sc=Bopomofo}\p{sc=Yi}\p{sc=Javanese}\p{sc=Balinese}\p{sc=Tai_Tham}\p{sc=New_Tai_Lue}\u30fc\uff70\p{Variation_Selector}])[\p{L}\p{Nd}\p{M}\u200c]/u;

/**
 * Editable elements that the path typed into: their content is input, not output.
 * @type {WeakSet<EventTarget>}
 */
const edited = new WeakSet();
/**
 * Called with each shadow root that reading comes across.
 * @type {(root: ShadowRoot) => void}
 */
let onShadowRoot = () => {};

/** @param {Element} element */
function isBlock(element) {
  return BLOCKS.has(element.localName) && !/^(inline|contents)/.test(viewOf(element).style.display);
}

/** @param {Element} element */
function isBeingEdited(element) {
  return edited.has(element) && element instanceof HTMLElement && element.isContentEditable;
}

/** @param {string} text */
function fold(text) {
  if (!/[^ -~]| {2}/.test(text)) return text;
  return text
    .replace(UNSEEN, "")
    .replace(/[\s\u0085]+/g, " ")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .normalize("NFC");
}

/**
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
function transformed(text, style) {
  switch (style.textTransform) {
    case "uppercase":
      return text.toUpperCase();
    case "lowercase":
      return text.toLowerCase();
    case "capitalize":
      return text.replace(/(?<![\p{L}\p{N}'’_])\p{L}/gu, (letter) => letter.toUpperCase());
    default:
      return text;
  }
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isInked(element, style) {
  if (isInvisible(style) || style.fontSize === "0px") return false;
  const isClear = (/** @type {string} */ paint) => /^none$|^rgba\(.*, 0\)$|\/ 0\)$/.test(paint);
  if (element instanceof SVGTextContentElement)
    return (
      (!isClear(style.fill) && style.fillOpacity !== "0") || (!isClear(style.stroke) && style.strokeOpacity !== "0")
    );
  if (!isClear(style.webkitTextFillColor)) return true;
  const paintsThroughText = closest(element, (outer) => viewOf(outer).style.backgroundClip.includes("text"));
  return !!paintsThroughText || style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0;
}

/**
 * @param {Element} element
 * @param {string} pseudo
 */
function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  if (style.content === "none") return "";
  // Firefox leaves `attr()` as it is written.
  const content = style.content.replace(/"(?:[^"\\]|\\.)*"|attr\(([\w-]+)\)/g, (string, name) =>
    name ? JSON.stringify(fold(element.getAttribute(name) ?? "")) : string,
  );
  if (!content.includes('"') || style.display === "none" || Number(style.opacity) < FAINTEST) return "";
  if (!isInked(element, style) || style.transform.startsWith("matrix(0, 0, 0, 0")) return "";
  const strings =
    content
      .replace(/url\(".*?"\)/g, "")
      .split('" / "')[0]
      .concat('"')
      .match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  const text = strings.map((string) => string.slice(1, -1).replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1")).join("");
  return isLigature(text, style) ? "" : transformed(text, style);
}

/**
 * The words of a text node that are not clipped away, and where they stand.
 * @param {Text} node
 * @param {Element} parent
 */
function visibleWords(node, parent) {
  const range = rangeOver(node);
  const rects = visibleRects(range, parent);
  if (!rects.length) return { text: "", rects };
  const { flow } = viewOf(parent).inner;
  const whole = range.getBoundingClientRect();
  const fits =
    whole.left >= flow.left - 1 &&
    whole.right <= flow.right + 1 &&
    whole.top >= flow.top - 4 &&
    whole.bottom <= flow.bottom + 4;
  if (fits) return { text: node.data, rects };
  const text = node.data.replace(/\S+/g, (word, start) => {
    range.setStart(node, start);
    range.setEnd(node, start + word.length);
    return visibleRects(range, parent).length ? word : "…";
  });
  return { text: text.replace(/…(\s+…)+/g, "…"), rects };
}

/**
 * @param {Element} root
 * @param {Narrowing | null} narrowing Leaves out what cannot hold some words.
 * @returns {Reading[]} The written reading, and the shown one if it differs.
 */
function readText(root, narrowing = null) {
  /** @type {Reading[]} */
  const readings = [
    { text: "", pieces: [] },
    { text: "", pieces: [] },
  ];
  const spaceDue = [false, false];
  let blockDue = false;
  /** How much more to read, outside the narrowing's blocks, for a match that began in one. */
  let owed = 0;
  /** @type {DOMRect | undefined} */
  let previous;

  /**
   * @param {number} which
   * @param {string} raw
   * @param {Omit<Piece, "start">} source
   * @param {boolean} newBlock
   */
  function append(which, raw, source, newBlock) {
    const [reading, folded] = [readings[which], fold(raw)];
    const text = folded.trim();
    spaceDue[which] ||= folded.startsWith(" ");
    if (!text) return;
    if (reading.pieces.length) reading.text += newBlock ? "\n" : spaceDue[which] ? " " : "";
    reading.pieces.push({ start: reading.text.length, ...source });
    reading.text += text;
    if (which === 0) owed -= text.replaceAll(" ", "").length;
    spaceDue[which] = folded.endsWith(" ");
  }

  /**
   * @param {string} text
   * @param {Element} element
   * @param {DOMRect[]} rects
   * @param {Text} [node]
   */
  function add(text, element, rects, node) {
    const first = rects[0];
    if (!first) return;
    const sameLine = !!previous && first.top < previous.bottom - 2 && previous.top < first.bottom - 2;
    const touches = sameLine && !!previous && Math.max(first.left - previous.right, previous.left - first.right) < 2;
    spaceDue[0] ||= blockDue;
    spaceDue[1] ||= !touches && !!previous;
    append(0, text, { element, node }, blockDue && !sameLine);
    append(1, transformed(text, viewOf(element).style), { element, node }, blockDue && !sameLine);
    blockDue = false;
    previous = rects.at(-1);
  }

  /**
   * @param {Element} element
   * @param {string} pseudo
   */
  function addGenerated(element, pseudo) {
    const text = generatedText(element, pseudo);
    if (!fold(text).trim() || !takesSpace(element)) return;
    append(1, text, { element, pseudo }, blockDue);
    // Its box is not known, so the next text joins it unless a block ends in between.
    spaceDue[0] ||= blockDue;
    blockDue = false;
    const box = element.getBoundingClientRect();
    previous = pseudo === "::before" ? box : new DOMRect(box.right, box.top, 0, box.height);
  }

  /**
   * @param {Element} element
   * @param {boolean} isWanted
   */
  function visit(element, isWanted) {
    isWanted ||= !!narrowing?.blocks.has(element);
    if (!isWanted && owed <= 0 && !narrowing?.routes.has(element)) {
      [blockDue, previous] = [true, undefined];
      return;
    }
    const { rendered, opacity, style } = viewOf(element);
    const name = element.localName;
    if (!rendered || WITHOUT_TEXT.has(name) || isBeingEdited(element)) return;
    if (name === "br") return void spaceDue.fill(true);
    const endsLine = isBlock(element);
    blockDue ||= endsLine;
    // A badge is no part of the word that it lies on.
    const standsApart = style.position === "absolute";
    spaceDue[1] ||= standsApart;
    const opaque = opacity >= FAINTEST;
    const caption = captionOf(element);
    if (caption !== null) {
      if (caption && opaque && takesSpace(element)) add(` ${caption} `, element, [element.getBoundingClientRect()]);
    } else {
      if (element.shadowRoot) onShadowRoot(element.shadowRoot);
      if (opaque) addGenerated(element, "::before");
      for (const child of childrenOf(element)) {
        if (child instanceof Element) visit(child, isWanted);
        else if (!(child instanceof Text)) continue;
        else if (!/\S/.test(child.data)) spaceDue.fill(true, 0, child.data ? 2 : 0);
        else if (isLigature(child.data, style)) continue;
        else if (opaque && isInked(element, style) && !foldsAway(element, child)) {
          const { text, rects } = visibleWords(child, element);
          add(text, element, rects, child);
        }
      }
      if (opaque) addGenerated(element, "::after");
    }
    blockDue ||= endsLine;
    spaceDue[1] ||= standsApart;
    // Two more characters tell whether a match ends inside a word.
    if (narrowing?.blocks.has(element)) owed = narrowing.length + 2;
  }

  visit(root, !narrowing || !!closest(root, (outer) => narrowing.blocks.has(outer)));
  return readings[0].text === readings[1].text ? [readings[0]] : readings;
}

/**
 * The words on a form control, "" if it only shows a value, and null for any other element.
 * @param {Element} element
 */
function captionOf(element) {
  if (element instanceof HTMLInputElement)
    return ["button", "submit", "reset"].includes(element.type) ? element.value : "";
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? null : "";
  return element instanceof HTMLOptionElement ? element.label : null;
}

/** @param {string} text */
function withoutBreaks(text) {
  return text.replaceAll("\n", " ");
}

/**
 * Whether cutting `text` at `at` would split a number or a word.
 * @param {string} text
 * @param {number} at
 */
function splitsWord(text, at) {
  const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at, at + 2)];
  if (!before || !after) return false;
  // A letter of some scripts takes two code units.
  const sides = [[...before].at(-1), [...after][0]];
  if (sides.every((character = "") => WORD_CHARACTER.test(character))) return true;
  return /\p{Nd}[.,٫٬]\n\p{Nd}|\p{Nd}\n[.,٫٬]\p{Nd}/u.test([before, after].map(withoutBreaks).join("\n"));
}

/**
 * @param {string} text
 * @param {Wanted} wanted
 * @returns {{ start: number, end: number, captured?: string }[]}
 */
function occurrences(text, wanted) {
  if ("pattern" in wanted) {
    // `^` and `$` mean the ends of a block.
    const found = [...text.matchAll(new RegExp(wanted.pattern, "gmu"))].filter((match) => match[0]);
    return found.map((match) => ({
      start: match.index,
      end: match.index + match[0].length,
      captured: match[1] ?? match[0],
    }));
  }
  const words = fold("plain" in wanted ? wanted.plain : wanted.equals).trim();
  const found = [];
  for (let start = words ? text.indexOf(words) : -1; start >= 0;) {
    const end = start + words.length;
    const dropsSign =
      /^\p{Sc}?\d/u.test(words) && /(^|[\s(:=])[-−]\p{Sc}?$/u.test(text.slice(Math.max(0, start - 3), start));
    const isWhole = !splitsWord(text, start) && !splitsWord(text, end) && !dropsSign;
    if (isWhole) found.push({ start, end });
    start = text.indexOf(words, isWhole ? end : start + 1);
  }
  return found;
}

/**
 * What `wanted` captures of a whole name or text, or null.
 * @param {string} text
 * @param {Wanted} wanted
 */
function matchWhole(text, wanted) {
  const whole = fold(text).trim();
  if (!("pattern" in wanted))
    return whole === fold("plain" in wanted ? wanted.plain : wanted.equals).trim() ? whole : null;
  const match = new RegExp(wanted.pattern, "u").exec(whole);
  return match && (match[1] ?? match[0]);
}

/**
 * What `wanted` captures of the element's text, or null.
 * @param {Element} element
 * @param {Wanted} wanted
 */
function matchText(element, wanted) {
  const narrowing = "plain" in wanted ? narrow(wanted) : null;
  for (const { text } of readText(element, narrowing)) {
    const part = "equals" in wanted ? undefined : occurrences(text, wanted)[0];
    const captured = part ? (part.captured ?? text) : "plain" in wanted ? null : matchWhole(text, wanted);
    if (captured !== null) return captured;
  }
  return null;
}

/**
 * Each place below `root` where the words can be read, as the smallest element around them.
 * @param {Element} root
 * @param {Wanted} wanted
 * @returns {Match[]}
 */
function findText(root, wanted) {
  const perReading = readText(root, narrow(wanted)).map((reading) => {
    const { text, pieces } = reading;
    const elementAt = (/** @type {number} */ offset) => pieces[pieceAt(reading, offset)].element;
    return occurrences(text, wanted).map(({ start, end, captured }) => {
      const [first, last] = [elementAt(start), elementAt(end - 1)];
      return {
        element: closest(first, (outer) => holds(outer, last)) ?? root,
        captured,
        span: { reading, start, end },
      };
    });
  });
  const matches = perReading.reduce((most, other) => (other.length > most.length ? other : most));
  return "equals" in wanted ? matches.filter(({ element }) => matchText(element, wanted) !== null) : matches;
}
