// Runs beside the page's own scripts, before them, and counts the work that they have begun.
// Everything else runs in a world of its own, where a page's polyfills cannot reach it.
(() => {
  // A new tab can be given this twice. The mark is on the document, since a first page may inherit its window.
  const mark = Symbol.for("verify");
  if (mark in document) return;
  Object.defineProperty(document, mark, { value: true });

  /** A chain of timers longer than this is an animation or a clock, not a piece of work. */
  const MAX_DEPTH = 4;
  /** How long after an input event a new timer still counts as its direct result. */
  const DIRECT_MS = 100;
  const FIRST_MESSAGE_MS = 500;
  // Taken now, since a page may put something else under these names.
  const { CustomEvent, UIEvent, URL } = window;
  /** @type {() => Performance} */
  const channel = /** @type {any} */ (Object.getOwnPropertyDescriptor(window, "performance")).get.bind(window);
  const { stringify } = JSON;
  const { apply, construct } = Reflect;
  const unwatchedTimeout = setTimeout.bind(window);
  const now = performance.now.bind(performance);

  /** @typedef {{ work: boolean, direct: boolean }} Timer */
  /** @type {Map<string, Timer>} */
  const timers = new Map();
  /** @type {Set<{ method: string, url: string }>} */
  const requests = new Set();
  let isDiscarded = false;
  let hasDeferredRequest = false;
  let depth = 0;
  let lastInput = -Infinity;
  let windowsOpened = 0;
  let sourcesOpened = 0;

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(call: () => any, args: any[], self: any) => any} around
   */
  function wrap(owner, name, around) {
    owner[name] = new Proxy(owner[name], {
      apply(original, self, args) {
        // In Firefox an iframe's first page inherits these wrappers with its window, and gets a new `performance`.
        listen();
        return around(() => apply(original, self, args), args, self);
      },
    });
  }

  /**
   * @param {string} start
   * @param {string} cancel
   * @param {string} pool Timers of one pool share their numbers.
   * @param {boolean} repeats
   */
  function watchTimers(start, cancel, pool, repeats) {
    wrap(window, start, (call, args) => {
      const [callback, delay] = args;
      if (typeof callback !== "function") return call();
      const ownDepth = repeats ? MAX_DEPTH + 1 : depth + 1;
      args[0] = /** @this {unknown} @param {unknown[]} values */ function (...values) {
        if (!repeats) timers.delete(pool + id);
        else if (isSoon) timers.set(pool + id, { work: false, direct });
        depth = ownDepth;
        try {
          return apply(callback, this, values);
        } finally {
          depth = 0;
        }
      };
      const id = call();
      const isSoon = !(delay >= 1000) && !(pool === "frame" && document.hidden);
      const direct = window.event instanceof UIEvent || now() - lastInput < DIRECT_MS;
      // RxJS debounces with an interval, so one that input began is work until its first tick.
      if (isSoon) timers.set(pool + id, { work: repeats ? direct : ownDepth <= MAX_DEPTH, direct });
      return id;
    });
    wrap(window, cancel, (call, [id]) => {
      timers.delete(pool + id);
      return call();
    });
  }

  /**
   * @param {unknown} method
   * @param {unknown} url
   */
  function describeRequest(method, url) {
    const address = URL.canParse(String(url), document.baseURI) ? new URL(String(url), document.baseURI).href : "";
    return { method: String(method).toUpperCase(), url: address.split("#")[0] };
  }

  watchTimers("setTimeout", "clearTimeout", "timer", false);
  watchTimers("setInterval", "clearInterval", "timer", true);
  watchTimers("requestAnimationFrame", "cancelAnimationFrame", "frame", false);

  // A driver may announce a request late, so the page keeps a list as well.
  wrap(window, "fetch", (call, [input, options]) => {
    const request = describeRequest(options?.method ?? input?.method ?? "GET", input?.url ?? input);
    const answer = call();
    requests.add(request);
    return answer.finally(() => requests.delete(request));
  });
  /** @type {WeakMap<XMLHttpRequest, { method: string, url: string }>} */
  const opened = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", (call, [method, url], xhr) => {
    requests.delete(/** @type {any} */ (opened.get(xhr)));
    opened.set(xhr, describeRequest(method, url));
    return call();
  });
  wrap(XMLHttpRequest.prototype, "send", (call, _, xhr) => {
    const request = opened.get(xhr);
    const result = call();
    if (request && xhr.readyState === XMLHttpRequest.OPENED) {
      requests.add(request);
      xhr.addEventListener("loadend", () => requests.delete(request), { once: true });
    }
    return result;
  });
  wrap(window, "open", (call) => {
    const other = call();
    if (other !== window) windowsOpened += 1;
    return other;
  });

  // A page that gets its data from a socket or a worker has not loaded until the first message.
  for (const name of /** @type {const} */ (["WebSocket", "Worker"])) {
    const Original = window[name];
    /** @type {any} */ (window)[name] = Original.prototype.constructor = new Proxy(Original, {
      construct(original, args, newTarget) {
        const [source, key] = [construct(original, args, newTarget), `source${(sourcesOpened += 1)}`];
        const finish = () => timers.delete(key);
        timers.set(key, { work: true, direct: false });
        unwatchedTimeout(finish, FIRST_MESSAGE_MS);
        source.addEventListener("message", finish, { once: true });
        source.addEventListener("error", (/** @type {Event} */ event) => {
          // A worker's own exceptions have a message, and reach the page as uncaught ones.
          if (name === "Worker" && !("message" in event))
            channel().dispatchEvent(
              new CustomEvent("verify-unloaded", { detail: describeRequest("GET", args[0]).url }),
            );
          finish();
        });
        return source;
      },
    });
  }

  // The other world hears a click only on an input that is in the document, and cancels this event if it wants to.
  for (const [owner, name] of /** @type {const} */ ([
    [HTMLElement.prototype, "click"],
    [HTMLInputElement.prototype, "showPicker"],
  ])) {
    wrap(owner, name, (call, _, input) => {
      if (input?.type !== "file" || channel().dispatchEvent(new CustomEvent("verify-chooser", { cancelable: true })))
        return call();
      if (!input.isConnected) document.head.append(input);
      return name === "click" ? call() : input.click();
    });
  }

  for (const type of ["pointerdown", "pointerup", "keydown", "keyup", "input", "change"]) {
    addEventListener(type, () => (lastInput = now()), true);
  }

  // The two worlds share only the DOM. `performance` keeps its listeners through `document.open()`.
  function tellWork() {
    const counts = { timers: 0, directTimers: 0, animates: timers.size > 0, windowsOpened };
    timers.forEach(({ work, direct }) => {
      if (work) counts.timers += 1;
      if (work && direct) counts.directTimers += 1;
    });
    // Old libraries give arrays a `toJSON` that would spoil a list.
    let listed = "";
    requests.forEach((request) => (listed += (listed && ",") + stringify(request)));
    const detail = `{"requests":[${listed}],${stringify(counts).slice(1)}`;
    channel().dispatchEvent(new CustomEvent("verify-answer", { detail }));
  }
  /**
   * A page that is wiped must go as silently as one that is thrown away: what it sent on leaving could outlast the wipe.
   * @param {Event} event
   */
  function discard(event) {
    isDiscarded = true;
    if (!hasDeferredRequest) event.preventDefault();
  }
  for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange", "pageswap"]) {
    addEventListener(type, (event) => isDiscarded && event.stopImmediatePropagation(), true);
  }
  if ("fetchLater" in window) {
    wrap(window, "fetchLater", (call) => {
      hasDeferredRequest = true;
      return call();
    });
  }

  function listen() {
    channel().addEventListener("verify-ask", tellWork);
    channel().addEventListener("verify-discard", discard);
  }
  listen();
})();
