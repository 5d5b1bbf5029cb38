// What the page has asked for and not yet had: from a server.

const MOST_RESPONSES = 100;
/** A body may never end. */
const DRAIN_MS = 1000;
const ownClone = Response.prototype.clone;
const abortAfter = AbortSignal.timeout.bind(AbortSignal);
const OwnWritableStream = WritableStream;

/**
 * A driver may announce a request late, so the page keeps a list as well.
 * @type {Set<{ method: string, url: string }>}
 */
const requests = new Set();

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
 * @param {{ method: string, url: string }} request
 * @param {unknown} body
 */
function noteSending(request, body) {
  noteKept(body);
  if (cause.byAction && !/^(GET|HEAD|OPTIONS)$/.test(request.method)) tell("verify-writes", stringify(request));
}

wrap(window, "fetch", (call, [input, options]) => {
  const request = describeRequest(options?.method ?? input?.method ?? "GET", input?.url ?? input);
  noteSending(request, options?.body);
  /** @type {Promise<Response>} */
  const answer = call();
  requests.add(request);
  return followAnswer(answer, cause, (response) => keep(response).status >= 400).finally(() =>
    requests.delete(request),
  );
});
for (const name of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
  wrap(Response.prototype, name, (call, _, response) => followAnswer(call(), cause, () => response.status >= 400));
}
wrap(ReadableStreamDefaultReader.prototype, "read", (call) => {
  const asker = cause;
  return followAnswer(call(), asker, () => asker.isRefusal);
});
wrap(Response.prototype, "clone", (call, _, response) => {
  responses.delete(response.url);
  return call();
});

/**
 * The last from each address. A browser calls a request open for as long as its body is neither read nor cached.
 * @type {Map<string, Response>}
 */
const responses = new Map();

/** @param {Response} response */
function keep(response) {
  if (responses.size >= MOST_RESPONSES) responses.clear();
  responses.set(response.url, response);
  if (response.status >= 400) drain(response);
  return response;
}

/**
 * A failure quotes a refusal's body, and Chromium can hand over only one that something has read.
 * @param {Response} response
 */
function drain(response) {
  const signal = abortAfter(DRAIN_MS);
  const copy = apply(ownClone, response, []);
  copy.body?.pipeTo(new OwnWritableStream(), { signal }).catch(() => {});
}

function unreadBodies() {
  const unread = new Set();
  responses.forEach((response, url) =>
    response.bodyUsed || response.body?.locked ? responses.delete(url) : unread.add(url),
  );
  return unread;
}

/** @type {WeakMap<XMLHttpRequest, { request: { method: string, url: string }, asker?: Cause }>} */
const opened = new WeakMap();
// These listeners come before any of the page's.
watchEach("XMLHttpRequest", (/** @type {XMLHttpRequest} */ xhr) => {
  xhr.addEventListener("readystatechange", () => {
    const call = opened.get(xhr);
    if (!call?.asker || xhr.readyState !== xhr.DONE) return;
    requests.delete(call.request);
    runForAnswer(call.asker, xhr.status === 0 || xhr.status >= 400);
  });
});
wrap(XMLHttpRequest.prototype, "open", (call, [method, url], xhr) => {
  requests.delete(/** @type {any} */ (opened.get(xhr)?.request));
  opened.set(xhr, { request: describeRequest(method, url) });
  return call();
});
wrap(XMLHttpRequest.prototype, "send", (call, [body], xhr) => {
  const own = opened.get(xhr);
  if (own) {
    own.asker = cause;
    noteSending(own.request, body);
  }
  const result = call();
  if (own && xhr.readyState === xhr.OPENED) requests.add(own.request);
  return result;
});
