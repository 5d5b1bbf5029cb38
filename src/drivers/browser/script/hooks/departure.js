// A page that is wiped must go as silently as one that is thrown away: what it sent on leaving could outlast the wipe.

let isDiscarded = false;
let hasDeferredRequest = false;

hear("verify-discard", (event) => {
  isDiscarded = true;
  if (!hasDeferredRequest) event.preventDefault();
});
for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange", "pageswap"]) {
  addEventListener(type, (event) => isDiscarded && event.stopImmediatePropagation(), true);
}
wrap(window, "fetchLater", (call) => {
  hasDeferredRequest = true;
  return call();
});

addEventListener("pagehide", () => {
  try {
    carryDate();
  } catch {
    // Storage is full or forbidden, and that is no fault of the page's.
  }
});
