// New windows and file choosers.

let windowsOpened = 0;

wrap(window, "open", (call) => {
  const other = call();
  if (other !== window) windowsOpened += 1;
  return other;
});

// The other world hears a click only on an input that is in the document, and cancels this event if it wants to.
for (const [owner, name] of /** @type {const} */ ([
  [HTMLElement.prototype, "click"],
  [HTMLInputElement.prototype, "showPicker"],
])) {
  wrap(owner, name, (call, _, input) => {
    if (input?.type !== "file" || tell("verify-chooser")) return call();
    if (!input.isConnected) document.head.append(input);
    return name === "click" ? call() : input.click();
  });
}
