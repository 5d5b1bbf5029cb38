// An icon font may draw a word, such as `delete`, as one picture. That is not text.

const ICON_NAME = /^\s*[a-z0-9][a-z0-9_-]+\s*$/;
const ICON_FAMILY = /material[ -]?(icons|symbols)|icomoon|\bicon(s|font)?\b/i;

/**
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
function isLigature(text, style) {
  if (!ICON_NAME.test(text)) return false;
  const family = style.fontFamily.split(",")[0];
  if (ICON_FAMILY.test(family)) return true;
  const word = text.trim();
  return /[a-z]/.test(word) && isWebFont(family) && !isAsWideAsItsLetters(word, style);
}

/** @param {string} family */
function isWebFont(family) {
  const loaded = remembered(isWebFont, () => {
    const families = new Set();
    // Firefox does not let this world iterate over the set.
    document.fonts.forEach((font) => font.status === "loaded" && families.add(font.family.replaceAll('"', "")));
    return families;
  });
  return loaded.has(family.replaceAll('"', ""));
}

/**
 * An icon font's single letters are each as wide as an icon, or have no width at all.
 * @param {string} word
 * @param {CSSStyleDeclaration} style
 */
function isAsWideAsItsLetters(word, style) {
  const pen = sketchPad();
  pen.font = `${style.fontWeight} 100px ${style.fontFamily}`;
  const together = pen.measureText(word).width;
  const apart = [...word].reduce((sum, letter) => sum + pen.measureText(letter).width, 0);
  return together > apart * 0.6 && together < apart * 1.6;
}

/**
 * The name without the words that icons put into it, if they put any.
 * @param {string} name
 * @param {Element} element
 */
function withoutIcons(name, element) {
  let rest = name;
  for (const part of [element, ...labelsOf(element)].flatMap((source) => descendants(source))) {
    const word = part.childElementCount ? "" : (part.textContent ?? "").trim();
    if (!isLigature(word, viewOf(part).style)) continue;
    // The same letters may stand in the text too, and an icon is mostly at one end.
    rest = rest.endsWith(word) && !rest.startsWith(word) ? rest.slice(0, -word.length) : rest.replace(word, " ");
  }
  return rest === name ? [] : [rest];
}
