// Tells the other world when the page writes to the clipboard.

for (const name of ["write", "writeText"]) {
  wrap(window.Clipboard?.prototype, name, (call) => {
    tell("verify-copied");
    return call();
  });
}
