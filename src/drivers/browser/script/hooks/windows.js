// New windows, routers, the history and file choosers.

let windowsOpened = 0;

wrap(window, "open", (call) => {
  const other = call();
  // A name may be that of one of the tab's frames.
  if (other?.top !== top) windowsOpened += 1;
  return other;
});

wrap(window.NavigateEvent?.prototype, "intercept", (call) => {
  tell("verify-intercepted");
  return call();
});

// That fires the same event as sending the form does.
watchEach("FormData", (_, [form]) => form && tell("verify-read-form"));

wrap(window, "close", (call) => (tell("verify-close") ? call() : undefined));
for (const [name, by] of Object.entries({ back: -1, forward: 1, go: null })) {
  wrap(History.prototype, name, (call, [asked]) =>
    tell("verify-traverse", `${by ?? asked | 0}`) ? call() : undefined,
  );
}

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
