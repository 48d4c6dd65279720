// Whether the page still has work to do. A quiet page may only be slow, so time that has passed proves nothing.

const LONGEST_WORK = 15000; // a page that is never idle for this long draws a game or a chart
const SLOW_TURN = 100;
const HEAVY_TIMER = 8;
const whenIdle = window.requestIdleCallback.bind(window);
const runsCallbacks = matchMedia("(scripting: enabled)").matches; // a sandboxed document runs none
let question = { token: null, answered: true };
let unansweredSince = null;
let heavyTimerAt = -Infinity;

// Calls back once all that the page has queued has run: its tasks, its next frame, and what it has left for idle time.
function afterWork(callback, turns = 3) {
  const start = performance.now();
  const check = () => {
    const now = performance.now();
    // A chain of timers leaves gaps, and a slow turn may have been one link of a chain of frames.
    if (now - heavyTimerAt < 2 * HEAVY_TIMER && now - unansweredSince < LONGEST_WORK) afterWork(callback, turns);
    else if (now - start > SLOW_TURN && turns > 1) afterWork(callback, turns - 1);
    else callback();
  };
  nextFrame(() => whenIdle(check));
}

// Returns null if the page has been idle since it was first asked with this token. Otherwise, its seconds of work.
function workingFor(token) {
  const now = performance.now();
  if (token === undefined || window !== window.top || document.hidden || !runsCallbacks || now - (unansweredSince ?? now) > LONGEST_WORK) return null;
  if (question.token !== token) {
    const asked = (question = { token, answered: false });
    afterWork(() => ((asked.answered = true), (unansweredSince = null)));
  }
  return question.answered ? null : (now - (unansweredSince ??= now)) / 1000;
}

// The browser does not say whether a reply's body is still coming, or is just not being read.
const LONGEST_READ = 5000;
const reads = new Set();
for (const name of ["json", "text", "blob", "arrayBuffer"]) {
  wrap(window.Response.prototype, name, (read, reply, args) => {
    const reading = { epoch, since: performance.now() };
    reads.add(reading);
    return read.apply(reply, args).finally(() => reads.delete(reading));
  });
}
const isReading = () => [...reads].some((each) => each.epoch === epoch && performance.now() - each.since < LONGEST_READ);

function showsProgress() {
  const turning = document.getAnimations().filter((each) => each.playState === "running" && each.effect?.getTiming().iterations === Infinity);
  const marked = document.querySelectorAll("[aria-busy=true], progress:indeterminate, [role=progressbar]:not([aria-valuenow])");
  return [...marked, ...turning.map((each) => each.effect.target)].some((node) => node && isShown(node));
}

const startingState = () => ({ unbuilt: isUnbuilt(), progress: showsProgress(), untouched: epoch === 0 });
