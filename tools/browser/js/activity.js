// What the page is doing, and whether the agent's action is the cause.

const LONGEST_AWAITED_TIMER = 1600;
const DEEPEST_AWAITED_TIMER = 2;
const LONGEST_AWAITED_ANIMATION = 1000;

let epoch = 0; // counts actions
let acting = false;
let runningTimer = null;
let lastChange = 0;
let departure = null; // the last navigation away from this document
let download = null; // the last request for a download, until it has been reported
const timers = new Map();
const postponed = [];
let appeared = [];

function tracked(callback, timer, done) {
  return function (...args) {
    done?.();
    runningTimer = timer;
    try {
      return timed(callback, this, args);
    } finally {
      // Promise jobs that the callback queued still count as its work.
      queueMicrotask(() => (runningTimer = null));
    }
  };
}

for (const name of ["setTimeout", "setInterval"]) {
  wrap(window, name, (schedule, _, [callback, delay, ...rest]) => {
    if (typeof callback !== "function") return schedule.call(window, callback, delay, ...rest);
    const timer = { epoch: runningTimer?.epoch ?? epoch, depth: (runningTimer?.depth ?? 0) + 1 };
    const fired = () => (timers.delete(handle), name === "setTimeout" && slowTimers.delete(handle));
    const handle = schedule.call(window, tracked(callback, timer, fired), delay, ...rest);
    noteTimer(handle, timer, delay, name === "setInterval");
    const soon = !(delay > LONGEST_AWAITED_TIMER) && timer.depth <= DEEPEST_AWAITED_TIMER;
    if (name === "setTimeout" && soon) timers.set(handle, timer);
    return handle;
  });
  wrap(window, name.replace("set", "clear"), (clear, _, [handle]) => (timers.delete(handle), slowTimers.delete(handle), clear.call(window, handle)));
}

// A page that keeps its token or its data in IndexedDB has nothing to show until it has read them.
const databaseWork = new Set();
function awaitDatabase(owner, name, endings) {
  wrap(owner, name, (call, target, args) => {
    const work = call.apply(target, args);
    databaseWork.add(work);
    for (const type of endings) listen.call(work, type, () => databaseWork.delete(work));
    return work;
  });
}
awaitDatabase(window.IDBFactory?.prototype, "open", ["success", "error", "blocked"]);
awaitDatabase(window.IDBDatabase?.prototype, "transaction", ["complete", "abort"]);

// A timer that was set before the action must not send its request while the gate attributes requests to the action.
const isBystander = () => acting && runningTimer !== null && runningTimer.epoch < epoch;

wrap(window, "fetch", (send, _, args) => {
  if (!isBystander() || /^(GET|HEAD)$/i.test(args[1]?.method ?? args[0]?.method ?? "GET")) return send.apply(window, args);
  return new Promise((resolve) => postponed.push(() => resolve(send.apply(window, args))));
});

const wrapped = new WeakSet();
function postponeBystanders(owner, name, result) {
  if (!owner || wrapped.has(owner)) return;
  wrapped.add(owner);
  wrap(owner, name, (send, target, args) => {
    if (!isBystander()) return send.apply(target, args);
    postponed.push(() => send.apply(target, args));
    return result;
  });
}
postponeBystanders(XMLHttpRequest.prototype, "send");
postponeBystanders(Navigator.prototype, "sendBeacon", true);

function begin() {
  // The gate replaces the WebSocket class, possibly after this script has run.
  postponeBystanders(window.WebSocket?.prototype, "send");
  epoch += 1;
  acting = true;
  download = null;
  appeared = [];
}

function end() {
  acting = false;
  for (const send of postponed.splice(0)) later(send);
}

const changeWatcher = new MutationObserver((records) => {
  lastChange = performance.now();
  if (acting) noteAdded(records.slice(0, 200).flatMap((record) => [...record.addedNodes]));
  if (document.readyState === "loading" || records.length > 40) return;
  const touched = records.flatMap((record) => (record.type === "childList" ? [...record.addedNodes] : [record.target]));
  if (touched.length <= 40) later(() => rememberAppearances(new Set(touched)));
});

function watchChanges(root) {
  changeWatcher.observe(root, { childList: true, subtree: true, characterData: true, attributes: true });
}
watchChanges(document);

// A toast may be gone before the next look, so short texts are read as they appear.
function rememberAppearances(nodes) {
  for (const node of nodes) {
    const holder = node instanceof Element ? node : node.parentElement;
    if (!holder?.isConnected || holder.childElementCount > 8 || holder.textContent.length > 300) continue;
    if (!holder.checkVisibility({ visibilityProperty: true }) || !isNotice(holder)) continue;
    const text = markedText(holder);
    if (text && !appeared.includes(text)) appeared = [...appeared.slice(-9), text];
  }
}

function isNotice(holder) {
  for (let node = holder, depth = 0; node && depth < 4; node = parentOf(node), depth++) {
    const hint = `${node.getAttribute("id")} ${node.getAttribute("class")} ${node.getAttribute("role")}`;
    if (node.hasAttribute("aria-live") || /toast|alert|status|snack|notif|flash|message/i.test(hint)) return true;
    if (getComputedStyle(node).position === "fixed") return true;
  }
  // Anything else counts if the action's own handler or timer has just put it into the page.
  return acting && holder.parentElement === document.body;
}

if (window.navigation) {
  listen.call(navigation, "navigate", (event) => {
    if (event.downloadRequest !== null) download = event;
    else if (!event.destination.sameDocument) departure = event;
  });
  // A router has taken the navigation over, so the document stays.
  listen.call(navigation, "currententrychange", () => (departure = null));
}

// A form is submitted in a task of its own, which a busy browser puts off until it has drawn the click.
const afterInput = new MessageChannel();
let inputsPending = 0;
afterInput.port1.onmessage = () => (inputsPending -= 1);
for (const type of ["click", "keydown"]) {
  listen.call(window, type, () => ((inputsPending += 1), afterInput.port2.postMessage(null)), true);
}

function departureAge(now) {
  const going = departure && !departure.defaultPrevented && !departure.signal.aborted && /^(https?|blob|about):/.test(departure.destination.url);
  return going ? (now - departure.timeStamp) / 1000 : null;
}

const isAnimating = () =>
  document.getAnimations().some((animation) => {
    const { endTime, localTime } = animation.effect?.getComputedTiming() ?? {};
    const decorative = /color|shadow|outline|border|fill|stroke|decoration/.test(animation.transitionProperty ?? "");
    return animation.playState === "running" && !decorative && endTime - localTime < LONGEST_AWAITED_ANIMATION;
  });

// Deferred scripts run after the document has been parsed, and before DOMContentLoaded.
const isStarting = () =>
  document.readyState === "loading" ||
  (document.readyState === "interactive" && performance.getEntriesByType("navigation")[0]?.domContentLoadedEventEnd === 0);

// A page may build itself only once its pictures have come.
const awaitsLoad = () => epoch === 0 && document.readyState !== "complete" && (listensForLoad || Boolean(window.onload));

// Answers at once, since timers are slow in a background tab and dead in a sandboxed frame.
function activity(token) {
  const now = performance.now();
  const report = {
    loading: isStarting() || inputsPending > 0 || isReading(),
    working: workingFor(token),
    departure_age: departureAge(now),
    timers: awaitsLoad() || databaseWork.size > 0 || [...timers.values()].some((timer) => timer.epoch === epoch),
    starting: epoch === 0 && document.scripts.length > 0 && isUnbuilt(),
    still: isAnimating() ? 0 : (now - lastChange) / 1000,
    prints: token === undefined ? [] : takePrints(),
    download_age: download && !download.defaultPrevented ? (now - download.timeStamp) / 1000 : null,
  };
  download = null;
  return report;
}

async function changed(limit) {
  const start = performance.now();
  while (lastChange < start && performance.now() - start < limit) await new Promise((resolve) => later(resolve, 25));
}
