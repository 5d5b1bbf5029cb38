// What the page awaits from a socket, a worker, its database or the browser itself.

/** Not every message has a reply, so that is waited for only briefly. */
const REPLY_MS = 500;
const BROWSER_MS = 2000;

/**
 * Each is work until `awaitedUntil`, and keeps the clock from being moved until `openUntil`.
 * @type {Map<object, { asker: Cause, awaitedUntil: number, openUntil: number }>}
 */
const exchanges = new Map();

/**
 * @param {object} source
 * @param {number} awaited
 * @param {number} open
 */
function expectReply(source, awaited, open) {
  exchanges.set(source, { asker: cause, awaitedUntil: ownNow() + awaited, openUntil: ownNow() + open });
}

/** @param {object} source */
function noteReply(source) {
  runForAnswer(exchanges.get(source)?.asker ?? null, false);
  exchanges.delete(source);
}

for (const name of ["WebSocket", "Worker"]) {
  watchEach(name, (source, [address]) => {
    // A page that gets its data from one of these has not loaded until the first message.
    expectReply(source, REPLY_MS, REPLY_MS);
    for (const type of ["message", "error", "close"]) source.addEventListener(type, () => noteReply(source));
    source.addEventListener("error", (/** @type {Event} */ event) => {
      // A worker's own exceptions have a message, and reach the page as uncaught ones.
      if (name === "Worker" && !("message" in event)) tell("verify-unloaded", describeRequest("GET", address).url);
    });
  });
}
for (const name of ["EventSource", "BroadcastChannel"]) {
  watchEach(name, (source) => source.addEventListener("message", noteMessage));
}
// A stream's events may have any name.
wrap(EventSource.prototype, "addEventListener", (call, [type], source) => {
  apply(EventTarget.prototype.addEventListener, source, [type, noteMessage]);
  return call();
});

function noteMessage() {
  runForAnswer(null, false);
}
for (const [owner, name] of /** @type {const} */ ([
  [WebSocket.prototype, "send"],
  [Worker.prototype, "postMessage"],
])) {
  wrap(owner, name, (call, _, source) => {
    const result = call();
    expectReply(source, REPLY_MS, LATE_MS);
    return result;
  });
}

for (const [owner, name] of /** @type {const} */ ([
  [IDBFactory.prototype, "open"],
  [IDBDatabase.prototype, "transaction"],
])) {
  wrap(owner, name, (call) => {
    const source = call();
    expectReply(source, BROWSER_MS, LATE_MS);
    for (const type of ["complete", "abort"]) source.addEventListener(type, () => noteReply(source));
    if (name === "open")
      for (const type of ["success", "error"]) source.addEventListener(type, () => noteReply(source));
    return source;
  });
}

// These take real time, and a page may have set a timer on them.
for (const [owner, names] of /** @type {[unknown, string][]} */ ([
  [window.SubtleCrypto?.prototype, "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify"],
  [WebAssembly, "compile compileStreaming instantiate instantiateStreaming"],
  [Blob.prototype, "arrayBuffer text"],
  [window, "createImageBitmap"],
])) {
  for (const name of names.split(" ")) {
    wrap(owner, name, (call) => {
      const result = call();
      expectReply(result, BROWSER_MS, LATE_MS);
      return result.finally(() => noteReply(result));
    });
  }
}
