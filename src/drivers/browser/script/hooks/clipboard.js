// Tells the other world when the page writes to the clipboard, and which text the browser has taken.

wrap(window.Clipboard?.prototype, "write", (call) => {
  tell("verify-copied");
  return call();
});

wrap(window.Clipboard?.prototype, "writeText", (call, [text]) => {
  tell("verify-copied");
  // The page gets the derived promise, so that a rejection that it does not handle is still reported.
  return call().then(() => void tell("verify-copied", String(text).toWellFormed()));
});
