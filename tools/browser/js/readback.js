// What a widget holds after an op has set it.

// A page that reformats in a timer has not finished yet. Others are read at once.
const afterTimers = () => [...timers.values()].some((timer) => timer.epoch === epoch) && caughtUp();

// The field, and the boxes after it as far as the one that the cursor has been passed on to.
function boxesFrom(field) {
  const all = [...field.getRootNode().querySelectorAll("input:not([type=hidden]), [role=spinbutton][contenteditable]")].filter((box) => box === field || isPassword(field) || !isPassword(box));
  const [first, last] = [all.indexOf(field), all.indexOf(focusedElement())];
  if (first < 0 || focusedElement() === field) return [field];
  const isAlike = (box) => box.type === field.type && box.maxLength === field.maxLength && box.className === field.className;
  const alike = all.slice(first).findIndex((box) => !isAlike(box));
  // The last box may pass the cursor on to a button.
  return all.slice(first, last > first ? last + 1 : alike < 0 ? undefined : first + alike);
}

function textAround(field, levels) {
  let wrapper = field;
  while (levels-- && wrapper.parentElement && wrapper.parentElement !== document.body) wrapper = wrapper.parentElement;
  return shownText(wrapper);
}

// The text of each box that typing has reached, or null if the page has replaced the field.
async function entered(target) {
  await afterTimers();
  const field = fieldOf(target);
  return field.isConnected ? boxesFrom(field).map((box) => (isField(box) ? box.value : box.textContent)) : null;
}

const showsNearby = (target, word) => textAround(fieldOf(target), 3).includes(word);

// A secret that a mask has reformatted or split would not be recognized, so its boxes are hidden like passwords.
const conceal = (target) => boxesFrom(fieldOf(target)).forEach((box) => box.localName === "input" && everPassword.add(box));

// The segments of a date that this one belongs to, each as its id and its highest number.
function segmentsAround(segment) {
  const group = segment.closest("[role=group]") ?? segment.parentElement;
  return [...group.querySelectorAll("[role=spinbutton]")].map((each) => [idOf(each), Number(each.getAttribute("aria-valuemax"))]);
}

// What a list or a combobox shows as chosen. A searching one clears its own text and draws the choice beside it.
async function chosen(target) {
  await afterTimers();
  const field = fieldOf(target);
  if (!field.isConnected) return null;
  if (field.localName === "select") return chosenLabels(field);
  if (field.type === "file") return [...field.files].map((file) => file.name);
  await caughtUp();
  return [field.value || [0, 1, 2, 3].map((levels) => textAround(field, levels)).find(Boolean) || ""];
}

// The places of two items of one list, counted from 1, and its length. Null if they are not in one list.
function placesInList(one, other) {
  for (let item = one, depth = 0; item?.parentElement && depth < 4; item = item.parentElement, depth++) {
    const items = [...item.parentElement.children].filter((each) => each.localName === item.localName);
    const place = items.findIndex((each) => each.contains(other));
    if (place >= 0) return items[place] === item ? null : [items.indexOf(item) + 1, place + 1, items.length];
  }
  return null;
}
