// Whether a page has nothing on it at all, as after an error that unmounts an app.

function isBlank() {
  const root = document.documentElement;
  if (!root) return true;
  return !descendants(root).some(isDrawn) && !readText(root).some(({ text }) => text);
}

/** @param {Element} element */
function isDrawn(element) {
  if (element === document.body || !takesSpace(element) || viewOf(element).opacity < FAINTEST) return false;
  if (element.matches("img, svg, canvas, video, audio, iframe, frame, embed, object") || isControl(element))
    return true;
  // What is inside a closed shadow root cannot be known.
  if (element.localName.includes("-") && !element.shadowRoot && !element.firstChild) return true;
  const { backgroundImage, backgroundColor, borderTopWidth } = viewOf(element).style;
  // A box as wide as the window is the page's background.
  const isShape = element.getBoundingClientRect().width < document.documentElement.clientWidth - 20;
  return (
    backgroundImage.includes("url(") ||
    (isShape && (backgroundColor !== "rgba(0, 0, 0, 0)" || borderTopWidth !== "0px"))
  );
}
