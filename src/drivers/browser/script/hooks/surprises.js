// Whether the page has begun anything that may change it at a moment that no timer or request tells.

let maySurprise = false;

const LISTENING =
  "WebSocket WebSocketStream WebTransport RTCPeerConnection EventSource BroadcastChannel Worker SharedWorker " +
  "AudioContext OfflineAudioContext MediaRecorder Notification PaymentRequest IdleDetector";
for (const name of LISTENING.split(" ")) watchEach(name, () => (maySurprise = true));

for (const [name, methods] of Object.entries({
  ServiceWorkerContainer: "register",
  CredentialsContainer: "create get",
  Geolocation: "getCurrentPosition watchPosition",
  LockManager: "request",
  MediaDevices: "getUserMedia",
  HTMLMediaElement: "play",
  SpeechSynthesis: "speak",
})) {
  for (const method of methods.split(" ")) {
    wrap(/** @type {any} */ (window)[name]?.prototype, method, (call) => {
      maySurprise = true;
      return call();
    });
  }
}

/** The end of the last delay that is no timer of the kind that `timers` has. */
let otherDelaysEnd = 0;

/** @param {unknown} delay */
function noteOtherDelay(delay) {
  otherDelaysEnd = Math.max(otherDelaysEnd, ownNow() + (Number(delay) || 0));
}

for (const [owner, name, delayIn] of /** @type {[unknown, string, (args: any[]) => unknown][]} */ ([
  [AbortSignal, "timeout", ([delay]) => delay],
  [/** @type {any} */ (window).Scheduler?.prototype, "postTask", ([, options]) => options?.delay],
  [Atomics, "waitAsync", () => Infinity],
])) {
  wrap(owner, name, (call, args) => {
    noteOtherDelay(delayIn(args));
    return call();
  });
}

// Long work is cut into such tasks, each of which asks for the next.
wrap(window, "requestIdleCallback", (call, args) => {
  const [callback] = args;
  if (typeof callback !== "function") return call();
  args[0] = (/** @type {IdleDeadline} */ deadline) => {
    noteOtherDelay(0);
    callback(deadline);
  };
  noteOtherDelay(0);
  return call();
});
wrap(/** @type {any} */ (window).Scheduler?.prototype, "yield", (call) => {
  noteOtherDelay(0);
  return call();
});
addEventListener("message", () => noteOtherDelay(0), true);

hear("verify-ask-rest", ({ detail }) => {
  const end = ownNow() + parse(detail).within;
  let isBusy = maySurprise || otherDelaysEnd > ownNow() || requests.size + awaitedFrames.size > 0;
  timers.forEach(({ due }) => (isBusy ||= due <= end));
  exchanges.forEach(() => (isBusy = true));
  tell("verify-rest", stringify({ isBusy, lastRun: Math.max(lastRun, timeOrigin + otherDelaysEnd) }));
});
