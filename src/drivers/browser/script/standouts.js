// The texts that stand out on a page, which a failure quotes ahead of the others.

const MOST_CHANGED = 500;
const MOST_MARKED = 50;
const ERROR_MARKS = "[class*=error i], [class*=invalid i], [class*=danger i], [class*=negative i]";
/** With more text than this, an element is a whole part of the page, and no message. */
const LONGEST_MESSAGE = 600;
const REVEALING_ATTRIBUTES = new Set(["class", "style", "hidden", "open"]);

/**
 * Since the last action, oldest first.
 * @type {Set<Element>}
 */
const changedElements = new Set();

/** @param {MutationRecord[]} records */
function noteChangedElements(records) {
  if (!begun.at) return;
  for (const { type, target, attributeName, addedNodes } of records) {
    if (attributeName && !REVEALING_ATTRIBUTES.has(attributeName)) continue;
    for (const node of type === "childList" ? addedNodes : [target]) {
      const element = node instanceof Element ? node : node.parentElement;
      if (element) changedElements.add(element);
    }
  }
  for (const oldest of changedElements) {
    if (changedElements.size <= MOST_CHANGED) break;
    changedElements.delete(oldest);
  }
}

/** What has changed, and what the page marks as an error. */
function standouts() {
  const marked = descendants(document.documentElement).filter((it) => it.matches(ERROR_MARKS) && !isControl(it));
  const few = marked.slice(0, MOST_MARKED);
  // A form marks a whole field's row as well as the message in it.
  const innermost = few.filter((outer) => !few.some((inner) => inner !== outer && holds(outer, inner)));
  return { changed: linesShownBy([...changedElements]), errors: linesShownBy(innermost) };
}

/** @param {Element[]} elements */
function linesShownBy(elements) {
  const texts = elements.filter((element) => element.isConnected).map(shownText);
  const messages = texts.filter((text) => text.length <= LONGEST_MESSAGE);
  return messages.flatMap((text) => text.split("\n")).map((line) => line.trim());
}
