// The role that the browser gives an element. A page cannot ask for it, so this follows what Chromium does.
// Where that has no ARIA role for a control, such as a summary or a date field, the nearest one is given.

const ARIA_ROLES = new Set(
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  comment complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic grid
  gridcell group heading image img insertion link list listbox listitem log main mark marquee math menu menubar menuitem
  menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio radiogroup
  region row rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider spinbutton status
  strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree
  treegrid treeitem`.split(/\s+/),
);
/** @type {Record<string, string>} */
const SYNONYMS = { image: "img", presentation: "none", directory: "list" };
/**
 * Roles that the library leaves out.
 * @type {Record<string, string>}
 */
const FURTHER_ROLES = {
  p: "paragraph",
  address: "group",
  blockquote: "blockquote",
  caption: "caption",
  code: "code",
  del: "deletion",
  dfn: "term",
  em: "emphasis",
  hgroup: "group",
  ins: "insertion",
  mark: "mark",
  meter: "meter",
  s: "deletion",
  search: "search",
  strong: "strong",
  sub: "subscript",
  sup: "superscript",
  svg: "img",
  time: "time",
};
const SECTIONS = "article, aside, nav, section, [role=article], [role=complementary], [role=navigation]";
const MAIN = "main, [role=main]";
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";
const ANNOTATED = "[aria-label], [aria-labelledby], [aria-describedby], [aria-live], [aria-owns], [aria-controls]";

/**
 * @param {Element} element
 * @returns {string}
 */
function roleOf(element) {
  const roles = remembered(roleOf, () => new Map());
  if (!roles.has(element)) roles.set(element, usualRoleName(statedRole(element) ?? nativeRole(element)));
  return roles.get(element);
}

/** @param {string} role */
function usualRoleName(role) {
  return SYNONYMS[role] ?? role;
}

/**
 * The first word of `role` that is one, unless the browser overrules it.
 * @param {Element} element
 */
function statedRole(element) {
  const words = element.getAttribute("role")?.toLowerCase().split(/\s+/);
  const role = words?.find((word) => ARIA_ROLES.has(word) || /^(doc|graphics)-/.test(word));
  if (role && usualRoleName(role) === "none" && element.matches(`${FOCUSABLE}, ${ANNOTATED}`)) return undefined;
  return (role === "region" || role === "form") && !isLabelled(element) ? undefined : role;
}

/**
 * @param {Element} element
 * @returns {string}
 */
function nativeRole(element) {
  /** @param {string} selector */
  const isWithin = (selector) => !!closest(parentOf(element), (outer) => outer.matches(selector));
  switch (element.localName) {
    case "header":
      return isWithin(`${SECTIONS}, ${MAIN}`) ? "sectionheader" : "banner";
    case "footer":
      return isWithin(`${SECTIONS}, ${MAIN}`) ? "sectionfooter" : "contentinfo";
    case "aside":
      return isWithin(SECTIONS) && !isLabelled(element) ? "" : "complementary";
    case "section":
      return isLabelled(element) ? "region" : "";
    case "li":
      return element.parentElement?.matches("ul, ol, menu") && roleOf(element.parentElement) !== "list"
        ? "none"
        : "listitem";
    case "thead":
    case "tbody":
    case "tfoot":
    case "tr":
    case "td":
    case "th":
      return roleInTable(element);
    default:
      return roleByTag(element);
  }
}

/** @param {Element} element */
function roleByTag(element) {
  if (element instanceof HTMLInputElement && element.list && !["range", "color"].includes(element.type))
    return "combobox";
  // The library would take any word in `role` for a role.
  const role = aria.getRole(element.hasAttribute("role") ? withoutRole(element) : element);
  if (role) return role;
  if (isEditable(element)) return "textbox";
  return isFileInput(element) ? "button" : (FURTHER_ROLES[element.localName] ?? "");
}

/**
 * A copy in a document that loads and runs nothing.
 * @param {Element} element
 */
function withoutRole(element) {
  const copy = remembered(withoutRole, () => new Document()).importNode(element);
  copy.removeAttribute("role");
  return copy;
}

/** @param {Element} element */
function isLabelled(element) {
  return ["aria-label", "title"].some((name) => element.getAttribute(name)?.trim()) || labelsOf(element).length > 0;
}

/** @param {Element} part */
function roleInTable(part) {
  const table = part.closest("table");
  const kind = table ? roleOf(table) : "table";
  if (!["table", "grid", "treegrid"].includes(kind)) return "none";
  if (part.localName === "th") return headerRole(part);
  if (part.localName === "td") return kind === "grid" || kind === "treegrid" ? "gridcell" : "cell";
  return part.localName === "tr" ? "row" : "rowgroup";
}

/**
 * Without a `scope`, a header is its row's if there is data beside it or at either end of the row.
 * @param {Element} header
 */
function headerRole(header) {
  const scope = header.getAttribute("scope")?.toLowerCase();
  if (scope === "row" || scope === "rowgroup") return "rowheader";
  if (scope === "col" || scope === "colgroup") return "columnheader";
  const first = header.parentElement?.firstElementChild;
  const last = header.parentElement?.lastElementChild;
  const beside = [header.previousElementSibling, header.nextElementSibling];
  if (beside.every((cell) => cell?.localName === "th")) return "columnheader";
  const atTheEnds = [first, first?.nextElementSibling, last, last?.previousElementSibling];
  const hasData = [...beside, ...atTheEnds].some((cell) => cell?.localName === "td" && cell.hasChildNodes());
  return hasData ? "rowheader" : "columnheader";
}
