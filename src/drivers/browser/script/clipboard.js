// Notices that something was copied, and takes it off the clipboard. `../clipboard.rs` decides when.

function watchClipboard() {
  const noteCopy = () => signal({ copied: null });
  for (const type of ["copy", "cut"]) addEventListener(type, noteCopy, true);
  performance.addEventListener("verify-copied", noteCopy);
}

function emptyClipboard() {
  return navigator.clipboard.writeText("");
}
