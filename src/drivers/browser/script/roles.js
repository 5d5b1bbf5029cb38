// The role that the browser gives an element.

/**
 * Roles that the library leaves out.
 * @type {Record<string, string>}
 */
const FURTHER_ROLES = {
  p: "paragraph",
  blockquote: "blockquote",
  caption: "caption",
  code: "code",
  del: "deletion",
  em: "emphasis",
  ins: "insertion",
  mark: "mark",
  meter: "meter",
  search: "search",
  strong: "strong",
  sub: "subscript",
  sup: "superscript",
  svg: "img",
  time: "time",
};

/**
 * @param {Element} element
 * @returns {string}
 */
function roleOf(element) {
  const roles = remembered(roleOf, () => new Map());
  if (!roles.has(element)) roles.set(element, computeRole(element));
  return roles.get(element);
}

/**
 * @param {Element} element
 * @returns {string}
 */
function computeRole(element) {
  if (element.localName === "th" && !element.hasAttribute("role") && element.getAttribute("scope") === "row")
    return "rowheader";
  const role =
    aria.getRole(element) ??
    (isEditable(element) ? "textbox" : isFileInput(element) ? "button" : FURTHER_ROLES[element.localName]);
  return role === "image" ? "img" : (role ?? "");
}
