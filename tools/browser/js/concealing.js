// A secret that a mask has reformatted, or that is split among boxes, would not be recognized and scrubbed. Its fields
// are hidden like passwords, in the observation and on the screen.

const WIDEST_BOX = 90;

function hideLikePassword(box) {
  everPassword.add(box);
  box.style.setProperty("-webkit-text-security", "disc");
}

const conceal = (target) => boxesFrom(fieldOf(target)).filter((box) => box.localName === "input").forEach(hideLikePassword);

// Returns the row of small boxes that a one-time code goes into, or else its one field.
function codeBoxes(target, length) {
  const field = fieldOf(target);
  const all = [...field.getRootNode().querySelectorAll("input:not([type=hidden])")];
  const isBox = (box) => box.type === field.type && (box.maxLength > 0 ? box.maxLength < length : box.offsetWidth < WIDEST_BOX);
  const following = all.includes(field) ? all.slice(all.indexOf(field)).slice(0, length) : [];
  const end = following.findIndex((box) => !isBox(box));
  const row = end < 0 ? following : following.slice(0, end);
  return row.length > 1 ? row : [field];
}

// Hides a row before it is typed into, since its last digit may submit the form. Returns the ids of its filled boxes.
function concealCodeBoxes(target, length) {
  const row = codeBoxes(target, length);
  if (row.length === 1) return [];
  row.forEach(hideLikePassword);
  return row.filter((box) => box.value).map(idOf);
}

const codeIn = (target, length) => (fieldOf(target).isConnected ? codeBoxes(target, length).map((box) => box.value).join("") : "");
