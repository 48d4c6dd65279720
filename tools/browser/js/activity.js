// What the page is doing, and whether the agent's action is the cause.

const LONGEST_AWAITED_TIMER = 1600;
const DEEPEST_AWAITED_TIMER = 2;
const LONGEST_AWAITED_ANIMATION = 1000;
const LONGEST_FRAME = 100;

let epoch = 0; // counts actions
let acting = false;
let runningTimer = null;
let lastChange = 0;
let departure = null; // the last navigation away from this document
let download = null; // the last request for a download, until it has been reported
const timers = new Map(); // handle -> timer, for each that is still to run
const postponed = [];
let appeared = [];

const nextFrame = window.requestAnimationFrame.bind(window);
// An editor or a list learns of an input in a later task, and draws it in the next frame. A hidden tab draws none.
const afterFrame = () => new Promise((resolve) => (nextFrame(() => later(resolve)), later(resolve, LONGEST_FRAME)));

for (const [kind, repeats] of [["Timeout", false], ["Interval", true]]) {
  wrap(window, `set${kind}`, (schedule, _, [callback, delay, ...rest]) => {
    if (typeof callback !== "function") return schedule.call(window, callback, delay, ...rest);
    const timer = { epoch: runningTimer?.epoch ?? epoch, depth: (runningTimer?.depth ?? 0) + 1, delay, repeats, ...originOfTimer(delay) };
    function run(...args) {
      if (!repeats) timers.delete(handle);
      runningTimer = timer;
      try {
        return timed(callback, this, args);
      } finally {
        // Promise jobs that the callback queued still count as its work.
        queueMicrotask(() => (runningTimer = null));
      }
    }
    const handle = schedule.call(window, run, delay, ...rest);
    timers.set(handle, timer);
    return handle;
  });
  watchCalls(window, `clear${kind}`, ([handle]) => timers.delete(handle));
}

const isSoon = ({ delay, depth, repeats }) => !repeats && !(delay > LONGEST_AWAITED_TIMER) && depth <= DEEPEST_AWAITED_TIMER;
const awaitsTimer = () => [...timers.values()].some((timer) => timer.epoch === epoch && isSoon(timer));

// A page that keeps its token or its data in IndexedDB has nothing to show until it has read them.
const databaseWork = new Set();
function awaitDatabase(work, endings) {
  databaseWork.add(work);
  for (const type of endings) listen.call(work, type, () => databaseWork.delete(work));
}
watchCalls(window.IDBFactory?.prototype, "open", (_, work) => awaitDatabase(work, ["success", "error", "blocked"]));
watchCalls(window.IDBDatabase?.prototype, "transaction", (_, work) => awaitDatabase(work, ["complete", "abort"]));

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
    if (!isVisible(holder) || !isNotice(holder)) continue;
    const text = markedText(holder);
    if (text && !appeared.some((each) => each.text === text)) appeared = [...appeared.slice(-9), { holder, text }];
  }
}

function isNotice(holder) {
  const hint = (node) => `${node.getAttribute("id")} ${node.getAttribute("class")} ${node.getAttribute("role")}`;
  const announces = (node) => node.hasAttribute("aria-live") || /toast|alert|status|snack|notif|flash|message/i.test(hint(node));
  if (ancestry(holder).slice(0, 4).some((node) => announces(node) || getComputedStyle(node).position === "fixed")) return true;
  // Anything else counts if the action's own handler or timer has just put it into the page.
  return acting && holder.parentElement === document.body;
}

listen.call(window.navigation, "navigate", (event) => {
  if (event.downloadRequest !== null) download = event;
  else if (!event.destination.sameDocument) departure = event;
});
// A router has taken the navigation over, so the document stays.
listen.call(window.navigation, "currententrychange", () => (departure = null));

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

const secondsStill = () => (isAnimating() ? 0 : (performance.now() - lastChange) / 1000);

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
    timers: awaitsLoad() || databaseWork.size > 0 || awaitsTimer(),
    starting: epoch === 0 && document.scripts.length > 0 && isUnbuilt(),
    still: secondsStill(),
    prints: takePrints(),
    download_age: download && !download.defaultPrevented ? (now - download.timeStamp) / 1000 : null,
  };
  download = null;
  return report;
}

async function changed(limit) {
  const start = performance.now();
  while (lastChange < start && performance.now() - start < limit) await new Promise((resolve) => later(resolve, 25));
}
