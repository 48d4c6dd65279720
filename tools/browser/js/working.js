// Whether the page still has work to do. A quiet page may only be slow, so time that has passed proves nothing.

const LONGEST_WORK = 15000; // a page that is not idle for this long is taken never to be
// A page is animated once this many frames have taken that share of its time. An action's may be of a progress bar.
const ANIMATED_AFTER = { load: 15, action: 120 };
const ANIMATION_SHARE = 0.4;
const LONGEST_STILL = 250;
const SLOW_TURN = 100;
const HEAVY_TIMER = 8;
const whenIdle = window.requestIdleCallback.bind(window);
const postTask = window.scheduler?.postTask?.bind(window.scheduler);
const runsCallbacks = matchMedia("(scripting: enabled)").matches; // a sandboxed document runs none
let question = { token: null, answered: true };
let unansweredSince = null;
let framesLeft = null; // until the page counts as animated, which it then does until it is idle
let heavyTimerAt = -Infinity;
let spentInLoops = 0; // milliseconds in the callbacks of timers and frames

function timed(callback, target, args) {
  const start = performance.now();
  try {
    return callback.apply(target, args);
  } finally {
    spentInLoops += performance.now() - start;
    if (runningTimer && performance.now() - start > HEAVY_TIMER) heavyTimerAt = performance.now();
  }
}

wrap(window, "requestAnimationFrame", (request, _, [callback]) =>
  request.call(window, typeof callback === "function" ? (...args) => timed(callback, undefined, args) : callback),
);

// Answers once all that the page has queued has run: its tasks, its next frame, and what it has left for idle time.
function answerWhenIdle(asked, turns = 3) {
  const start = performance.now();
  const check = () => {
    const now = performance.now();
    // A chain of timers leaves gaps, and a slow turn may have been one link of a chain of frames.
    if (now - heavyTimerAt < 2 * HEAVY_TIMER) asked === question && answerWhenIdle(asked, turns);
    else if (now - start > SLOW_TURN && turns > 1) answerWhenIdle(asked, turns - 1);
    else [asked.answered, unansweredSince, framesLeft] = [true, null, null];
  };
  nextFrame(() => whenIdle(check));
}

// Answers for an animation, which may leave no idle time. A loop that shows nothing may be computing, and is none.
function answerIfAnimated(asked) {
  const [start, spentBefore] = [performance.now(), spentInLoops];
  const check = (drawnFrom) => {
    const now = performance.now();
    if (asked.answered) return;
    const moves = now - lastChange < LONGEST_STILL || document.querySelector("canvas");
    const spent = now - drawnFrom + (moves ? spentInLoops - spentBefore : 0);
    framesLeft ??= epoch ? ANIMATED_AFTER.action : ANIMATED_AFTER.load;
    if (spent > ANIMATION_SHARE * (now - start) && --framesLeft <= 0) [asked.answered, unansweredSince] = [true, null];
    else if (asked === question) answerIfAnimated(asked);
  };
  // A task of this priority runs as soon as the frame has been drawn.
  nextFrame(() => postTask?.(check.bind(null, performance.now()), { priority: "user-blocking" }));
}

// Returns null if the page has been idle since it was first asked with this token. Otherwise, its seconds of work.
function workingFor(token) {
  const now = performance.now();
  if (window !== window.top || document.hidden || !runsCallbacks || now - (unansweredSince ?? now) > LONGEST_WORK) return null;
  if (question.token !== token) {
    question = { token, answered: false };
    answerWhenIdle(question);
    answerIfAnimated(question);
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
