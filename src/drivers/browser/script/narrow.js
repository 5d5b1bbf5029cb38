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
    /** @param {string} raw */
    const canBegin = (raw) => {
      const text = bare(raw);
      for (let at = text.indexOf(words[0]); at >= 0; at = text.indexOf(words[0], at + 1)) {
        if (words.startsWith(text.slice(at, at + words.length))) return true;
      }
      return false;
    };
    const roots = elements.flatMap(({ shadowRoot }) => shadowRoot ?? []);
    roots.forEach(onShadowRoot);
    const generates = [document, ...roots].some((root) => mayGenerate(root, canBegin));
    /** @type {Narrowing} */
    const narrowing = { blocks: new Set(), routes: new Set(), length: words.length };
    for (const element of elements) {
      let isSeed = canBegin(captionOf(element) ?? "");
      if (!WITHOUT_TEXT.has(element.localName))
        for (const child of childrenOf(element)) isSeed ||= child instanceof Text && canBegin(child.data);
      isSeed ||= generates && ["::before", "::after"].some((pseudo) => canBegin(generatedText(element, pseudo)));
      const block = isSeed && (closest(element, isBlock) ?? document.documentElement);
      if (!block) continue;
      narrowing.blocks.add(block);
      closest(block, (outer) => narrowing.routes.has(outer) || !narrowing.routes.add(outer));
    }
    return narrowing;
  });
}

/**
 * Whether a style sheet might put such text on the page. One that cannot be read might.
 * @param {Document | ShadowRoot} root
 * @param {(text: string) => boolean} canBegin
 */
function mayGenerate(root, canBegin) {
  /** @param {string} content */
  const might = (content) =>
    /attr\(|var\((?!--tw-content\))|\\/.test(content) ||
    (content.match(/"[^"]*"|'[^']*'/g) ?? []).some((string) => canBegin(string.slice(1, -1)));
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
 * On a large page, those whose markup could spell the words as a name. Only a name that a style sheet supplies is not
 * among them, so if `find` gets nothing from these it is given all.
 * @param {Element[]} elements
 * @param {Wanted | undefined} wanted
 * @param {(elements: Element[]) => Match[]} find
 */
function amongNamed(elements, wanted, find) {
  if (!wanted || "pattern" in wanted || elements.length < LARGE_PAGE / 5) return find(elements);
  const words =
    fold("plain" in wanted ? wanted.plain : wanted.equals)
      .toUpperCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const likely = elements.filter((element) => {
    const sources = [element, ...labelsOf(element)];
    const markup = sources.map(({ outerHTML, textContent }) => outerHTML + textContent).join("");
    // These take text from elsewhere, or from the browser.
    if (element.shadowRoot || /<slot|<\w+-|aria-(labelledby|owns)|type="(submit|reset|image)/.test(markup)) return true;
    const text = fold(markup).toUpperCase();
    return words.every((word) => text.includes(word));
  });
  const matches = find(likely);
  return matches.length ? matches : find(elements);
}
