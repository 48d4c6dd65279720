// Whether the page may still save what was typed.

const SHORTEST_SAVE_DELAY = 100;
const LONGEST_SAVE_DELAY = 10500;

let typingIn = -1; // the action whose latest input is typing, and no click or submit
let listShown = -1; // the action in which a list appeared, as suggestions do

for (const type of ["input", "keydown", "paste", "mousedown"]) {
  const submits = (event) => event.key === "Enter" && event.composedPath()[0].localName === "input";
  listen.call(window, type, (event) => (typingIn = type === "mousedown" || submits(event) ? -1 : epoch), true);
}

// A timer counts as set by the typing if it was set after it, unless it is just the next turn of an older loop.
function originOfTimer(delay) {
  const nextTurn = runningTimer?.delay === delay;
  const inherited = runningTimer?.setByTyping === epoch;
  return { nextTurn, setByTyping: inherited ? epoch : nextTurn ? -1 : typingIn };
}

function noteAdded(nodes) {
  const entry = "li, [role=option]";
  const lists = (node) => node instanceof Element && !node.isContentEditable && (node.matches(entry) || node.querySelector(entry));
  if (nodes.some(lists)) listShown = epoch;
}

// Returns whether this action's typing has set a debounce, and the period of the slowest loop that may poll a field.
function saveTimers() {
  end(); // What older timers have been kept from sending may be the save.
  const pending = [...timers.values()].filter(({ delay }) => delay >= SHORTEST_SAVE_DELAY && delay <= LONGEST_SAVE_DELAY);
  return {
    debouncing: pending.some((timer) => timer.setByTyping === epoch),
    polling: Math.max(0, ...pending.filter((timer) => timer.repeats || timer.nextTurn).map((timer) => timer.delay / 1000)),
  };
}

// Leaves the field and comes back, unless its form has a button that sends it, or suggestions would close.
function blurAndReturn() {
  const field = focusedElement();
  const sent = field?.closest("form")?.querySelector("button:not([type=button], [type=reset]), [type=submit], [type=image]");
  if (!field || field === document.body || sent || listShown === epoch || field.ariaExpanded === "true") return false;
  const selection = getSelection();
  const range = field.isContentEditable && selection.rangeCount ? selection.getRangeAt(0).cloneRange() : null;
  field.blur();
  if (document.activeElement === document.body) field.focus({ preventScroll: true });
  if (range && field.isConnected && field.contains(range.startContainer)) {
    selection.removeAllRanges();
    selection.addRange(range);
  }
  return true;
}
