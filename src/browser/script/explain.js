// Describes the page to someone who cannot look at it.

const OUTLINED_ROLES = ["heading", "alert", "status", "dialog", "alertdialog", "img"];
const LONGEST_OUTLINE = 400;

/** The page's controls and text, in order. */
function outline() {
  /** @type {{ role: string, text: string, value?: string, checked?: boolean | null, disabled?: boolean, css?: string }[]} */
  const lines = [];
  /** @param {Element} element */
  const isOutlined = (element) => isControl(element) || isFrame(element) || OUTLINED_ROLES.includes(roleOf(element));
  const branches = new Set();
  for (const element of descendants(document.documentElement).filter(isOutlined)) {
    closest(parentOf(element), (outer) => branches.has(outer) || !branches.add(outer));
  }
  /** @param {string} text */
  const addText = (text) => {
    for (const line of text.split("\n"))
      if (line.trim()) lines.push({ role: "", text: line.trim().slice(0, LONGEST_REPORTED_TEXT) });
  };
  /** @param {Element} element */
  const visit = (element) => {
    if (lines.length >= LONGEST_OUTLINE) return;
    const isListed = isOutlined(element) && faceOf(element);
    if (isListed) {
      const name = aria.computeAccessibleName(element) || placeholdersOf(element)[0] || "";
      const value = isField(element) && !element.matches("[type=password]") ? valuesOf(element)[0] : undefined;
      lines.push({
        role: isFrame(element) ? "iframe" : roleOf(element),
        text: (name || (isField(element) || branches.has(element) ? "" : shownText(element))).slice(
          0,
          LONGEST_REPORTED_TEXT,
        ),
        value: value?.slice(0, LONGEST_REPORTED_TEXT),
        checked: isTickable(element) ? isChecked(element) : null,
        disabled: isControl(element) && isDisabled(element),
        css: tagOf(element),
      });
    }
    if (!viewOf(element).rendered || element instanceof HTMLSelectElement) return;
    if (!branches.has(element)) return isListed ? undefined : addText(readText(element)[0].text);
    for (const child of childrenOf(element)) {
      if (child instanceof Element) visit(child);
      else if (child instanceof Text && faceOf(element) && !isListed) addText(fold(visibleWords(child, element).text));
    }
  };
  visit(document.documentElement);
  return { url: location.href, title: document.title, lines };
}

/**
 * Why a target found nothing.
 * @param {Question} question
 */
function explainMiss({ target, purpose }) {
  const last = target[target.length - 1];
  const wanted = last.words ?? last.text ?? last.name ?? last.label ?? last.placeholder;
  const words = wanted && "plain" in wanted ? fold(wanted.plain).trim() : "";
  const elements = descendants(document.documentElement);
  if (target.length > 1 && !find(target.slice(0, -1).concat({ css: "*" }), "see").matches.length)
    return { kind: "no_scope" };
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
  const lines = readText(document.documentElement)[0].text.split("\n");
  const controls =
    purpose === "see" && last.words ? [] : elements.filter((element) => isControl(element) && faceOf(element));
  const names = controls.flatMap((element) => [aria.computeAccessibleName(element), ...placeholdersOf(element)]);
  const near = [...names, ...lines].find((text) => text.toLowerCase().includes(lower));
  if (near) return { kind: "near", text: near.slice(0, LONGEST_REPORTED_TEXT) };
  if (lines.join(" ").includes(words)) return { kind: "split" };
  const holder = elements.findLast(
    (it) => !it.matches("head, head *, script, style") && fold(it.textContent ?? "").includes(words),
  );
  if (holder && holder !== document.body) return { kind: "hidden", tag: tagOf(holder) };
  return elements.some((element) => isFrame(element) && faceOf(element)) ? { kind: "has_frames" } : null;
}
