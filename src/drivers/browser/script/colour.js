// Colours as numbers: reading them from styles, laying one over another, and telling two apart.

/** @typedef {[red: number, green: number, blue: number, alpha: number]} Colour Alpha is from 0 to 1. */

/** @type {OffscreenCanvasRenderingContext2D | null} */
let pad = null;

function sketchPad() {
  pad ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  return /** @type {OffscreenCanvasRenderingContext2D} */ (pad);
}

/**
 * @param {string} css A computed colour.
 * @returns {Colour}
 */
function colourOf(css) {
  const plain = /^rgba?\((.*)\)$/.exec(css);
  if (plain) {
    const [red, green, blue, alpha = 1] = plain[1].split(",").map(Number);
    return [red, green, blue, alpha];
  }
  // Other colour spaces are the browser's to convert.
  return remembered(`colour ${css}`, () => {
    const pen = sketchPad();
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = "transparent";
    pen.fillStyle = css;
    pen.fillRect(0, 0, 1, 1);
    const { data } = pen.getImageData(0, 0, 1, 1);
    return [data[0], data[1], data[2], data[3] / 255];
  });
}

/**
 * @param {Colour} top
 * @param {Colour} bottom An opaque one.
 * @returns {Colour}
 */
function over(top, bottom) {
  const mix = (/** @type {number} */ channel) => top[channel] * top[3] + bottom[channel] * (1 - top[3]);
  return [mix(0), mix(1), mix(2), 1];
}

/**
 * From 0 to 255, with each channel weighted as the eye does.
 * @param {Colour} one
 * @param {Colour} other
 */
function distance(one, other) {
  const squared = (/** @type {number} */ channel) => (one[channel] - other[channel]) ** 2;
  return Math.sqrt(0.3 * squared(0) + 0.59 * squared(1) + 0.11 * squared(2));
}

/**
 * The colours of a background that is one gradient, or null for any other picture.
 * @param {string} image
 */
function stopsOf(image) {
  if (image.includes("url(") || image.match(/gradient\(/g)?.length !== 1) return null;
  return image.match(/\b(rgba?|oklch|oklab|lch|lab|color)\([^()]*\)/g)?.map(colourOf) ?? null;
}

/**
 * What a page is drawn on.
 * @returns {Colour}
 */
function canvasColour() {
  const stated = viewOf(document.documentElement).style.colorScheme;
  const scheme =
    stated === "normal" ? document.querySelector("meta[name=color-scheme]")?.getAttribute("content") : stated;
  const isDark =
    scheme?.includes("dark") && (!scheme.includes("light") || matchMedia("(prefers-color-scheme: dark)").matches);
  return isDark ? [18, 18, 18, 1] : [255, 255, 255, 1];
}

/** A larger picture is seldom of one shade. */
const MOST_PIXELS = 300_000;
/** @type {Map<string, Colour[]>} */
const textures = new Map();

/**
 * Two colours between which all of a picture lies. Knowing them for a page's texture spares each text its screenshots.
 * @param {string} url
 * @returns {Colour[]}
 */
function extremesOf(url) {
  const known = textures.get(url) ?? measureTexture(url);
  if (known) textures.set(url, known);
  return (
    known ?? [
      [0, 0, 0, 1],
      [255, 255, 255, 1],
    ]
  );
}

/**
 * Null unless it is small, opaque and the page's own, and the browser has it at hand.
 * @param {string} url
 * @returns {Colour[] | null}
 */
function measureTexture(url) {
  const hasLoaded = performance.getEntriesByName(url).length > 0 && url.startsWith(`${location.origin}/`);
  if (!hasLoaded) return null;
  const image = Object.assign(new Image(), { src: url });
  const { naturalWidth: width, naturalHeight: height } = image;
  const canvas =
    image.complete && width && width * height <= MOST_PIXELS && new OffscreenCanvas(width, height).getContext("2d");
  if (!canvas) return null;
  canvas.drawImage(image, 0, 0);
  /** @type {Colour[]} */
  const [least, most] = [
    [255, 255, 255, 1],
    [0, 0, 0, 1],
  ];
  try {
    const { data } = canvas.getImageData(0, 0, width, height);
    for (let at = 0; at < data.length; at += 4) {
      if (data[at + 3] < 255) return null;
      for (let channel = 0; channel < 3; channel += 1) {
        least[channel] = Math.min(least[channel], data[at + channel]);
        most[channel] = Math.max(most[channel], data[at + channel]);
      }
    }
  } catch {
    // It was redirected to another host.
    return null;
  }
  return [least, most];
}
