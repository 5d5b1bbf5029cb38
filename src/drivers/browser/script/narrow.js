// Spares a large page from being measured whole. Styles and boxes are slow to read and markup is quick, so the markup
// first rules out the places where some words cannot be.

/** Below this many elements, reading everything is as quick. */
const LARGE_PAGE = 500;

/**
 * Where a match could begin. The `blocks` are read whole, and so is enough of what follows each to finish one.
 * @typedef {{ blocks: Set<Element>, routes: Set<Element>, length: number }} Narrowing
 */

/** @type {WeakMap<CSSStyleSheet, { rules: number, contents: string[] }>} */
const sheetContents = new WeakMap();

/**
 * As words compare before case, white space and layout are known.
 * @param {string} text
 */
function bare(text) {
  return fold(text).replaceAll(" ", "").toUpperCase();
}

/**
 * Null if the whole page has to be read.
 * @param {Wanted} wanted
 * @returns {Narrowing | null}
 */
function narrow(wanted) {
  if ("pattern" in wanted) return null;
  const words = bare("plain" in wanted ? wanted.plain : wanted.equals);
  return remembered(`narrow ${words}`, () => {
    const elements = descendants(document.documentElement);
    if (!words || elements.length < LARGE_PAGE) return null;
    shadowRoots.forEach((root) => onShadowRoot(root));
    const texts = elements.map(ownTexts);
    const canBegin = beginningOf(words, new Set(texts.flat()));
    const canBeginRaw = (/** @type {string} */ raw) => canBegin(bare(raw));
    const generates = pageMayGenerate(canBeginRaw);
    /** @type {Narrowing} */
    const narrowing = { blocks: new Set(), routes: new Set(), length: words.length };
    for (const [index, element] of elements.entries()) {
      const isSeed =
        texts[index].some(canBegin) ||
        (generates && ["::before", "::after"].some((pseudo) => canBeginRaw(generatedText(element, pseudo))));
      const block = isSeed && (closest(element, isBlock) ?? document.documentElement);
      if (!block) continue;
      narrowing.blocks.add(block);
      closest(block, (outer) => narrowing.routes.has(outer) || !narrowing.routes.add(outer));
    }
    return narrowing;
  });
}

/**
 * What the markup puts directly in an element, bare.
 * @param {Element} element
 */
function ownTexts(element) {
  const caption = captionOf(element);
  const texts = caption ? [bare(caption)] : [];
  if (WITHOUT_TEXT.has(element.localName)) return texts;
  for (const child of childrenOf(element)) if (child instanceof Text) texts.push(bare(child.data));
  return texts;
}

/**
 * A test of whether the words could begin in a bare text. If they run past its end, another text has to go on with them.
 * @param {string} words
 * @param {Set<string>} texts All of the page's.
 * @returns {(text: string) => boolean}
 */
function beginningOf(words, texts) {
  /** @type {boolean[]} */
  const goesOn = [];
  /** @param {number} from */
  const canGoOn = (from) => {
    const rest = words.slice(from);
    const fits = (/** @type {string} */ text) => !!text && rest.startsWith(text.slice(0, rest.length));
    return (goesOn[from] ??= !rest || [...texts].some(fits) || pageMayGenerate((raw) => fits(bare(raw))));
  };
  return (text) => {
    for (let at = text.indexOf(words[0]); at >= 0; at = text.indexOf(words[0], at + 1)) {
      const part = text.slice(at, at + words.length);
      if (words.startsWith(part) && canGoOn(part.length)) return true;
    }
    return false;
  };
}

/** @param {(text: string) => boolean} isWanted */
function pageMayGenerate(isWanted) {
  return [document, ...shadowRoots].some((root) => mayGenerate(root, isWanted));
}

/**
 * Whether a style sheet might put such text on the page. One that cannot be read might.
 * @param {Document | ShadowRoot} root
 * @param {(text: string) => boolean} isWanted
 */
function mayGenerate(root, isWanted) {
  /** @param {string} content */
  const might = (content) =>
    /attr\(|var\((?!--tw-content\))|\\/.test(content) ||
    (content.match(/"[^"]*"|'[^']*'/g) ?? []).some((string) => isWanted(string.slice(1, -1)));
  try {
    return [...root.styleSheets, ...root.adoptedStyleSheets].some((sheet) => contentsOf(sheet).some(might));
  } catch {
    return true;
  }
}

/**
 * The value of each `content` declaration, Tailwind's included.
 * @param {CSSStyleSheet} sheet
 * @returns {string[]}
 */
function contentsOf(sheet) {
  const rules = [...sheet.cssRules];
  let known = sheetContents.get(sheet);
  // A sheet that a script built can be replaced without its size changing.
  if (known?.rules !== rules.length || !sheet.ownerNode) {
    const declarations = rules.flatMap(({ cssText }) => cssText.match(/[\s{;](--tw-)?content:("[^"]*"|[^;}])*/g) ?? []);
    sheetContents.set(sheet, (known = { rules: rules.length, contents: declarations }));
  }
  const imported = rules.flatMap((rule) => (rule instanceof CSSImportRule && rule.styleSheet) || []);
  return [...known.contents, ...imported.flatMap(contentsOf)];
}

/**
 * On a large page, `find` is given those whose markup could spell the words as a name. If it gets nothing from these, it
 * is given those that a style sheet, a field or a component could lend the words.
 * @param {Element[]} elements
 * @param {Wanted | undefined} wanted
 * @param {(elements: Element[]) => Match[]} find
 */
function amongNamed(elements, wanted, find) {
  if (!wanted || "pattern" in wanted || elements.length < LARGE_PAGE / 5) return find(elements);
  const words = wordsIn("plain" in wanted ? wanted.plain : wanted.equals);
  const matches = find(elements.filter((element) => maySpell(element, words)));
  if (matches.length) return matches;
  const isPart = (/** @type {string} */ part) => words.some((word) => word.includes(part));
  return find(pageMayGenerate((text) => wordsIn(text).some(isPart)) ? elements : elements.filter(borrowsWords));
}

/** @param {string} text */
function wordsIn(text) {
  return [
    ...(fold(text)
      .toUpperCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []),
  ];
}

/**
 * @param {Element} element
 * @param {string[]} words
 */
function maySpell(element, words) {
  const sources = [element, ...labelsOf(element)];
  const markup = sources.map(({ outerHTML, textContent }) => outerHTML + textContent).join("");
  // These take text from elsewhere, or from the browser.
  if (element.shadowRoot || /<slot|<\w+-|aria-(labelledby|owns)|type="(submit|reset|image)/.test(markup)) return true;
  const text = fold(markup).toUpperCase();
  return words.every((word) => text.includes(word));
}

/** @param {Element} element */
function borrowsWords(element) {
  const lends = (/** @type {Element} */ inner) => inner !== element && (!!inner.shadowRoot || "value" in inner);
  return [element, ...labelsOf(element)].some((source) => source.firstElementChild && descendants(source).some(lends));
}
