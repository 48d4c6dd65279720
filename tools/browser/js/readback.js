// What a widget holds after an op has set it.

// Returns the field, and the boxes after it as far as the one that the cursor has been passed on to.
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

// Returns the text of each box that typing has reached, or null if the page has replaced the field.
async function entered(target) {
  if (awaitsTimer()) await afterFrame(); // The page may reformat it in a timer.
  const field = fieldOf(target);
  return field.isConnected ? boxesFrom(field).map((box) => (isField(box) ? box.value : box.textContent)) : null;
}

const showsNearby = (target, word) => textAround(fieldOf(target), 3).includes(word);

// Returns the ids of the year, month and day that this segment stands among. Its highest number tells each, in any language.
function dateSegments(segment) {
  const all = [...(segment.closest("[role=group]") ?? segment.parentElement).querySelectorAll("[role=spinbutton]")];
  const ending = (low, high) => all.find((each) => each.ariaValueMax >= low && each.ariaValueMax <= high);
  return [ending(1000, 1e7), ending(12, 12), ending(28, 31)].map((each) => each && idOf(each));
}

// Returns what a list or a combobox shows as chosen. A searching one clears its text and draws the choice beside it.
async function chosen(target) {
  if (awaitsTimer()) await afterFrame(); // The page may reformat it in a timer.
  const field = fieldOf(target);
  if (!field.isConnected) return null;
  if (field.localName === "select") return chosenLabels(field);
  if (field.type === "file") return [...field.files].map((file) => file.name);
  await afterFrame();
  return [field.value || [0, 1, 2, 3].map((levels) => textAround(field, levels)).find(Boolean) || ""];
}

// Returns the places of two items of one list, counted from 1, and its length, or null if they are not in one list.
function placesInList(one, other) {
  for (let item = one, depth = 0; item?.parentElement && depth < 4; item = item.parentElement, depth++) {
    const items = [...item.parentElement.children].filter((each) => each.localName === item.localName);
    const place = items.findIndex((each) => each.contains(other));
    if (place >= 0) return items[place] === item ? null : [items.indexOf(item) + 1, place + 1, items.length];
  }
  return null;
}
