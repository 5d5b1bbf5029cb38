// Says why a target found nothing.

/** On a huge page, so many names are read in search of a similar one. */
const MOST_NAMES_COMPARED = 200;

/** @param {Question} question */
function explainMiss({ target, purpose }) {
  const last = target[target.length - 1];
  const wanted = last.words ?? last.text ?? last.name ?? last.label ?? last.placeholder;
  const words = wanted && "plain" in wanted ? fold(wanted.plain).trim() : "";
  const elements = descendants(document.documentElement);
  if (!scopesOf(target).length) return { kind: "no_scope" };
  if (last.nth) {
    const count = find([...target.slice(0, -1), { ...last, nth: undefined }], purpose).matches.length;
    if (count) return { kind: "too_few", count };
  }
  const hidden = find(target, purpose, () => true).matches[0];
  if (hidden) return { kind: "hidden", tag: tagOf(hidden.element) };
  if (!words) return null;
  const lower = words.toLowerCase();
  const field = elements.find(
    (element) => isField(element) && faceOf(element) && valuesOf(element).some((value) => fold(value).includes(words)),
  );
  if (field && purpose === "see") return { kind: "in_field", tag: tagOf(field) };
  const isHuge = isHugePage();
  const lines = readText(document.documentElement, isHuge ? narrow({ plain: words }) : null)[0].text.split("\n");
  const all = purpose === "see" && last.words ? [] : elements.filter(isControl);
  const controls = (isHuge ? likeliest(all, wordsIn(words)) : all).filter(faceOf);
  const names = controls.flatMap((element) => [aria.computeAccessibleName(element), ...placeholdersOf(element)]);
  if (purpose !== "see" && purpose !== "inspect" && last.words && [...names, ...lines].includes(words))
    return { kind: "unsuited" };
  const near = [...names, ...lines].find((text) => text.toLowerCase().includes(lower));
  if (near) return { kind: "near", text: near.slice(0, LONGEST_REPORTED_TEXT) };
  if (lines.join(" ").includes(words)) return { kind: "split" };
  const holder = elements.findLast(
    (it) => !it.matches("head, head *, script, style") && fold(it.textContent ?? "").includes(words),
  );
  if (holder && holder !== document.body) return { kind: "hidden", tag: tagOf(holder) };
  const similar = mostAlike([...names, ...lines], lower);
  if (similar) return { kind: "near", text: similar.slice(0, LONGEST_REPORTED_TEXT) };
  return elements.some((element) => isFrame(element) && faceOf(element)) ? { kind: "has_frames" } : null;
}

/**
 * @param {Element[]} controls
 * @param {string[]} words
 */
function likeliest(controls, words) {
  return [...controls.filter((control) => maySpell(control, words)), ...controls].slice(0, MOST_NAMES_COMPARED);
}

/**
 * The text that shares the most pairs of letters with `wanted`, if it shares most of them.
 * @param {string[]} texts
 * @param {string} wanted
 */
function mostAlike(texts, wanted) {
  const pairs = Array.from({ length: wanted.length - 1 }, (_, at) => wanted.slice(at, at + 2));
  let best = { text: "", shared: pairs.length * 0.6 };
  for (const text of texts.filter(({ length }) => length < wanted.length * 3 + 10)) {
    const lower = text.toLowerCase();
    const shared = pairs.filter((pair) => lower.includes(pair)).length;
    if (shared > best.shared) best = { text, shared };
  }
  return best.text;
}
