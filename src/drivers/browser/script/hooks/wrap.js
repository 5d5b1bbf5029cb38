// This folder runs beside the page's own scripts, before them, and follows the work that they begin.
// Everything else runs in a world of its own, where a page's polyfills cannot reach it.

// Taken now, since a page may put something else under these names.
const { CustomEvent: OwnEvent, URL: OwnUrl } = window;
const { parse, stringify } = JSON;
const { apply, construct } = Reflect;
const ownTimeout = setTimeout.bind(window);
const ownClear = clearTimeout.bind(window);
const ownNow = performance.now.bind(performance);
const { timeOrigin } = performance;

/**
 * The two worlds share only the DOM. `performance` keeps its listeners through `document.open()`.
 * @type {() => Performance}
 */
const channel = /** @type {any} */ (Object.getOwnPropertyDescriptor(window, "performance")).get.bind(window);
/** @type {[string, (event: any) => void][]} */
const listeners = [];
let listenedOn = channel();

/** Milliseconds since 1970, however far the page's clock has been moved. */
function realTime() {
  return timeOrigin + ownNow();
}

/**
 * @param {string} type
 * @param {(event: CustomEvent) => void} listener
 */
function hear(type, listener) {
  listeners.push([type, listener]);
  listenedOn.addEventListener(type, /** @type {EventListener} */ (listener));
}

/**
 * @param {string} type
 * @param {string} [detail]
 */
function tell(type, detail) {
  return channel().dispatchEvent(new OwnEvent(type, { detail, cancelable: true }));
}

/** In Firefox an iframe's first page inherits these wrappers with its window, and gets a new `performance`. */
function keepListening() {
  if (listenedOn === channel()) return;
  listenedOn = channel();
  listeners.forEach(([type, listener]) => listenedOn.addEventListener(type, listener));
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(call: () => any, args: any[], self: any) => any} around
 */
function wrap(owner, name, around) {
  if (!owner?.[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      keepListening();
      return around(() => apply(original, self, args), args, self);
    },
  });
}

/**
 * @param {string} name Of a class.
 * @param {(made: any, args: any[]) => void} watch
 */
function watchEach(name, watch) {
  const owner = /** @type {any} */ (window);
  if (!owner[name]) return;
  owner[name] = owner[name].prototype.constructor = new Proxy(owner[name], {
    construct(original, args, newTarget) {
      const made = construct(original, args, newTarget);
      watch(made, args);
      return made;
    },
  });
}
