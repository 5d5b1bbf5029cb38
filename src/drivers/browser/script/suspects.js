// Picks from many matches the few that are worth scrolling to, by styles and boxes alone.

/** Boxes are filed by the bands of the page that they cross. */
const BAND = 256;

/**
 * One match for each way in which some may be unreadable.
 * @param {Match[]} matches
 * @param {Question} question
 */
function suspectsAmong(matches, question) {
  /** @type {Map<string, Match>} */
  const suspects = new Map();
  for (const match of matches) {
    const suspicions = waysToShow(match, question).map((way) => way.map(suspicionOf).join(""));
    if (suspicions.every(Boolean) && !suspects.has(suspicions.join())) suspects.set(suspicions.join(), match);
  }
  return [...suspects.values()];
}

/**
 * Empty if nothing is suspected. Two spots that are suspected for the same reasons give the same.
 * @param {Spot} spot
 */
function suspicionOf(spot) {
  const { element, run, pseudo } = spot;
  if (missingPicture(element)) return "missing";
  const point = centreOf((run ? rangeOver(run.node) : element).getBoundingClientRect());
  const paint = hasInk(spot) ? paintAt(spot, point) : null;
  const layers = (layersByBand().get(Math.floor(point.y / BAND)) ?? [])
    .filter(({ box, layer }) => encloses(box, point) && !holds(layer, element))
    .map(({ layer }) => layer);
  const dressed = closest(element, (outer) => hasLargePseudo(outer, point));
  if (!layers.length && !dressed && (!paint || contrastOf(paint) >= LEAST_CONTRAST)) return "";
  const { textShadow, webkitTextStroke } = getComputedStyle(element, pseudo);
  const covers = layers.map((layer) => [layer.localName, layer.getAttribute("class"), hidingAt(layer, point)]);
  return JSON.stringify([paint, textShadow, webkitTextStroke, covers, dressed?.getAttribute("class") ?? !!dressed]);
}

/** What the page lays over or under its flow. Whatever sticks to the window is met at any match. */
function layersByBand() {
  return remembered(layersByBand, () => {
    /** @type {Map<number, { layer: Element, box: Box }[]>} */
    const bands = new Map();
    for (const layer of descendants(document.documentElement)) {
      if (getComputedStyle(layer).position !== "absolute") continue;
      const box = layer.getBoundingClientRect();
      for (let band = Math.floor(box.top / BAND); band * BAND < box.bottom; band += 1) {
        if (!bands.has(band)) bands.set(band, []);
        bands.get(band)?.push({ layer, box });
      }
    }
    return bands;
  });
}
