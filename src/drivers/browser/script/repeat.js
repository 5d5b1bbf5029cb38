// Begins a cancelled navigation again. Twins stand in for its link or form, so that the page hears nothing twice.

/**
 * What forms have sent since the action began. Chromium's `navigate` event comes later, and reads the form anew.
 * @type {FormDataEvent[]}
 */
const sentForms = [];

function watchForms() {
  addEventListener("formdata", (event) => mayDepart && sentForms.push(/** @type {FormDataEvent} */ (event)), true);
  performance.addEventListener("verify-read-form", () => sentForms.pop());
}

/**
 * @param {NavigateEvent} event
 * @returns {() => void}
 */
function repeatOf({ sourceElement: source, destination: { url }, navigationType, formData }) {
  if (formData && source) return repeatOfPost(source, url, formData);
  if (navigationType === "reload") return () => location.reload();
  if (!source && navigationType === "replace") return () => location.replace(url);
  const { rel = "", referrerPolicy = "" } = source instanceof HTMLAnchorElement ? source : {};
  const twin = Object.assign(document.createElement("a"), { href: url, rel, referrerPolicy, target: "_self" });
  return () => twin.click();
}

/**
 * @param {Element} source The form, or the button that sent it.
 * @param {string} action
 * @param {FormData} asItIsNow
 */
function repeatOfPost(source, action, asItIsNow) {
  const form = source instanceof HTMLFormElement ? source : /** @type {HTMLButtonElement} */ (source).form;
  const data = sentForms.find(({ target }) => target === form)?.formData ?? asItIsNow;
  const twin = Object.assign(document.createElement("form"), {
    action,
    method: "post",
    target: "_self",
    enctype: source.getAttribute("formenctype") ?? form?.getAttribute("enctype") ?? "",
    acceptCharset: form?.getAttribute("accept-charset") ?? "",
  });
  const hidden = /** @type {HTMLInputElement[]} */ ([...(form?.querySelectorAll("input[type=hidden][name]") ?? [])]);
  // An autosave hands the form a new revision or token, which a slower person would have sent.
  /** @type {string[] | null} */
  let beforeTheAutosave = null;
  const noteValues = () => (beforeTheAutosave = hidden.map(({ value }) => value));
  performance.addEventListener("verify-writes", noteValues, { once: true });
  return () => {
    const renewed = hidden.filter(({ value }, index) => beforeTheAutosave && value !== beforeTheAutosave[index]);
    for (const { name, value } of renewed) data.set(name, value);
    twin.append(...[...data].map(([name, value]) => fieldWith(name, value)));
    // A form must be in the document, and its events do not leave a shadow root.
    const host = Object.assign(document.createElement("span"), { hidden: true });
    host.attachShadow({ mode: "closed" }).append(twin);
    document.documentElement.append(host);
    // A field named `submit` hides the method.
    HTMLFormElement.prototype.submit.call(twin);
  };
}

/**
 * @param {string} name
 * @param {FormDataEntryValue} value
 */
function fieldWith(name, value) {
  const field = Object.assign(document.createElement("input"), { name });
  if (typeof value === "string") return Object.assign(field, { type: "hidden", value });
  const chosen = new DataTransfer();
  // A field with no file is sent as a file with no name.
  if (value.name) chosen.items.add(value);
  return Object.assign(field, { type: "file", files: chosen.files });
}
