// What the page has asked for and not yet had: from a server, a socket, a worker or its database.

/** Not every message has a reply, so that is waited for only briefly. */
const REPLY_MS = 500;
const DATABASE_MS = 2000;

/**
 * A driver may announce a request late, so the page keeps a list as well.
 * @type {Set<{ method: string, url: string }>}
 */
const requests = new Set();
/**
 * Each is work until `awaitedUntil`, and keeps the clock from being moved until `openUntil`.
 * @type {Map<object, { asker: Cause, awaitedUntil: number, openUntil: number }>}
 */
const exchanges = new Map();

/**
 * @param {unknown} method
 * @param {unknown} url
 */
function describeRequest(method, url) {
  const address = OwnUrl.canParse(String(url), document.baseURI) ? new OwnUrl(String(url), document.baseURI).href : "";
  return { method: String(method).toUpperCase(), url: address.split("#")[0] };
}

/**
 * @template T
 * @param {Promise<T>} answer
 * @param {Cause} asker
 * @param {(value: T) => boolean} isRefusal
 */
function followAnswer(answer, asker, isRefusal) {
  return answer.then(
    (value) => {
      runForAnswer(asker, isRefusal(value));
      return value;
    },
    (error) => {
      runForAnswer(asker, true);
      throw error;
    },
  );
}

/**
 * Also tells of an action's write that found no route.
 * @param {{ method: string, url: string }} request
 * @param {Cause} asker
 * @param {number} status
 */
function isRefused(request, asker, status) {
  const isWrite = asker.byAction && !/^(GET|HEAD|OPTIONS)$/.test(request.method);
  if (isWrite && (status === 404 || status === 405)) tell("verify-no-route", `[${stringify(request)},${status}]`);
  return status >= 400;
}

wrap(window, "fetch", (call, [input, options]) => {
  const request = describeRequest(options?.method ?? input?.method ?? "GET", input?.url ?? input);
  /** @type {Promise<Response>} */
  const answer = call();
  requests.add(request);
  const asker = cause;
  return followAnswer(answer, asker, ({ status }) => isRefused(request, asker, status)).finally(() =>
    requests.delete(request),
  );
});
for (const name of ["json", "text", "blob", "arrayBuffer"]) {
  wrap(Response.prototype, name, (call, _, response) => followAnswer(call(), cause, () => response.status >= 400));
}

/** @type {WeakMap<XMLHttpRequest, { request: { method: string, url: string }, asker?: Cause }>} */
const opened = new WeakMap();
// These listeners come before any of the page's.
watchEach("XMLHttpRequest", (/** @type {XMLHttpRequest} */ xhr) => {
  xhr.addEventListener("readystatechange", () => {
    const call = opened.get(xhr);
    if (!call?.asker || xhr.readyState !== xhr.DONE) return;
    requests.delete(call.request);
    runForAnswer(call.asker, xhr.status === 0 || isRefused(call.request, call.asker, xhr.status));
  });
});
wrap(XMLHttpRequest.prototype, "open", (call, [method, url], xhr) => {
  requests.delete(/** @type {any} */ (opened.get(xhr)?.request));
  opened.set(xhr, { request: describeRequest(method, url) });
  return call();
});
wrap(XMLHttpRequest.prototype, "send", (call, _, xhr) => {
  const own = opened.get(xhr);
  if (own) own.asker = cause;
  const result = call();
  if (own && xhr.readyState === xhr.OPENED) requests.add(own.request);
  return result;
});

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
watchEach("EventSource", (source) => source.addEventListener("message", () => noteReply(source)));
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
    expectReply(source, DATABASE_MS, LATE_MS);
    for (const type of ["complete", "abort"]) source.addEventListener(type, () => noteReply(source));
    if (name === "open")
      for (const type of ["success", "error"]) source.addEventListener(type, () => noteReply(source));
    return source;
  });
}
