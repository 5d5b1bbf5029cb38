// Notices that something was copied, reads it, and takes it off the clipboard. `../clipboard.rs` decides when.

function watchClipboard() {
  const noteCopy = (/** @type {Event} */ event) =>
    signal({ copied: event instanceof CustomEvent ? event.detail : null });
  for (const type of ["copy", "cut"]) addEventListener(type, noteCopy, true);
  performance.addEventListener("verify-copied", noteCopy);
}

async function readClipboard() {
  if (!isSecureContext) return { Err: "its address is neither HTTPS nor localhost" };
  return navigator.clipboard.readText().then(
    (text) => ({ Ok: text }),
    (error) => ({ Err: String(error) }),
  );
}

function emptyClipboard() {
  return navigator.clipboard.writeText("");
}
