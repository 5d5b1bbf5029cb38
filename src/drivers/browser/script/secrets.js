// Finds where the page shows a secret, or may, so that a screenshot can be painted over there.

/** A field that holds this much of a secret, as one with a `maxlength` does, gives it away. */
const TELLING_LENGTH = 4;
/** A picture that fits in such a square holds neither a line of text nor a QR code. */
const ICON_SIZE = 32;
/** Those that can have a shadow root, beside custom elements. */
const HOSTS = /^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$|-/;

/**
 * By their hosts. No script can find a closed shadow root, so Rust asks the browser about each possible host.
 * @type {WeakMap<Element, ShadowRoot>}
 */
const closedRoots = new WeakMap();
/** @type {(Document | ShadowRoot)[]} */
const unsearched = [];

/** @param {boolean} isFirst Later calls give those within the roots that have been noted since. */
function possibleHosts(isFirst) {
  if (isFirst) unsearched.push(document);
  const hosts = [];
  for (let root = unsearched.pop(); root; root = unsearched.pop()) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) unsearched.push(element.shadowRoot);
      else if (HOSTS.test(element.localName)) hosts.push(element);
    }
  }
  return hosts;
}

/** @param {ShadowRoot} root */
function noteClosedRoot(root) {
  closedRoots.set(root.host, root);
  unsearched.push(root);
}

/**
 * Pages put spaces and dashes into keys and card numbers, and may change their case.
 * @param {string} text
 */
function essence(text) {
  return text.toLowerCase().replace(/[\s\p{P}]/gu, "");
}

/**
 * The boxes that show a secret or cannot be read, and those of the page's frames, in the pixels of a screenshot.
 * @param {string[]} spellings
 */
function secretBoxes(spellings) {
  const secrets = spellings.map(essence).filter(Boolean);
  /** @type {DOMRect[]} */
  const boxes = [];
  /** @type {DOMRect[]} */
  const frames = [];
  /**
   * The page's text is searched as one, since a secret may be spread over elements, or over one field for each digit.
   * @type {{ node: Text | Element, start: number }[]}
   */
  const pieces = [];
  let all = "";

  /** @param {Node} node */
  function visit(node) {
    if (node instanceof Text) {
      pieces.push({ node, start: all.length });
      all += essence(node.data);
    } else if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) {
      const shown = essence(node.value || node.placeholder);
      pieces.push({ node, start: all.length });
      all += shown;
      if (shown.length >= TELLING_LENGTH && secrets.some((secret) => secret.startsWith(shown)))
        boxes.push(node.getBoundingClientRect());
    } else if (node instanceof HTMLSelectElement) {
      pieces.push({ node, start: all.length });
      all += essence(node.textContent ?? "");
    } else if (node instanceof Element) {
      if (isFrame(node) || node.matches("object, embed")) frames.push(node.getBoundingClientRect());
      if (isUnreadable(node)) boxes.push(node.getBoundingClientRect());
      const generated = essence(contentOf(node, "::before") + contentOf(node, "::after"));
      if (secrets.some((secret) => generated.includes(secret))) boxes.push(node.getBoundingClientRect());
      for (const child of closedRoots.get(node)?.childNodes ?? childrenOf(node)) visit(child);
    }
  }
  visit(document.documentElement);

  for (const secret of secrets) {
    let index = 0;
    for (let start = all.indexOf(secret); start >= 0; start = all.indexOf(secret, start + secret.length)) {
      while (pieces[index + 1] && pieces[index + 1].start <= start) index += 1;
      for (let next = index; pieces[next] && pieces[next].start < start + secret.length; next += 1) {
        const { node } = pieces[next];
        boxes.push(...(node instanceof Text ? rangeOver(node) : node).getClientRects());
      }
    }
  }
  return { boxes: inPixels(boxes), frames: inPixels(frames) };
}

/**
 * Whether it shows pixels or shapes, which a script or a server may have drawn from a secret.
 * @param {Element} element
 */
function isUnreadable(element) {
  // Stylesheets draw their arrows and ticks with inline pictures.
  const hasABackground = /url\("(?!data:)/.test(getComputedStyle(element).backgroundImage);
  if (!hasABackground && !element.matches("canvas, video, img, svg, input[type=image]")) return false;
  const { width, height } = element.getBoundingClientRect();
  return Math.max(width, height) > ICON_SIZE;
}

/**
 * @param {Element} element
 * @param {string} pseudo
 */
function contentOf(element, pseudo) {
  const { content } = getComputedStyle(element, pseudo);
  // Firefox leaves `attr()` as it was written.
  return content.replace(/^none$|attr\(([\w-]+)\)/g, (_, name) => (name && element.getAttribute(name)) ?? "");
}

/** @param {DOMRect[]} boxes */
function inPixels(boxes) {
  const pixel = (/** @type {number} */ place) => Math.min(Math.max(0, Math.round(place * devicePixelRatio)), 1e6);
  // Glyphs overhang their boxes a little.
  return boxes
    .filter((box) => box.width && box.height)
    .map((box) => ({
      left: pixel(box.left - 2),
      top: pixel(box.top - 2),
      right: pixel(box.right + 2),
      bottom: pixel(box.bottom + 2),
    }));
}
