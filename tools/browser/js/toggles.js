// Names for boxes and switches, which often have no label: the column that they stand in, or the setting beside them.

const MOST_HEADER_PARTS = 200;

// Whether an element with no words is drawn as a switch: a small pill with a knob in it.
function isPill(node) {
  const { width, height } = node.getBoundingClientRect();
  if (height < 10 || height > 40 || width < 1.5 * height || width > 2.6 * height || node.querySelector("svg, img")) return false;
  return [node, node.firstElementChild].some((part) => part && parseFloat(getComputedStyle(part).borderTopLeftRadius) >= 0.4 * height);
}

// Returns the elements that may be titles of columns: a table's header cells, or the texts before a layout's first toggle.
function titlesIn(holder, toggles) {
  const declared = is(holder, TABLE) ? [...holder.querySelectorAll("thead td, th:not([scope=row]), [role=columnheader]")] : [];
  const isTitle = (cell) => cell.closest(TABLE) === holder && !toggles.some(({ node }) => cell.parentElement.contains(node) && !cell.closest("thead") && !node.closest("th"));
  if (declared.length) return declared.slice(0, MOST_HEADER_PARTS).filter(isTitle);
  const first = toggles.find(({ node }) => holder.contains(node)).node;
  const before = (part) => first.compareDocumentPosition(part) === Node.DOCUMENT_POSITION_PRECEDING;
  return [...holder.querySelectorAll("*")].slice(0, MOST_HEADER_PARTS).filter((part) => before(part) && !part.childElementCount);
}

// Returns the lowest title above the control. One that lies over the start of the row too is the title of the whole.
function titleOver({ box: [left, top, right] }, titles, holder) {
  const [middle, whole] = [(left + right) / 2, holder.getBoundingClientRect()];
  const over = titles.filter(({ rect }) => rect.left <= middle && middle <= rect.right && rect.top < top && rect.bottom <= top + 2 && rect.width < 0.7 * whole.width);
  return over.at(-1)?.text ?? "";
}

// Returns what may hold a control's column: its table, or the boxes around a row that has other toggles at its height.
function holdersOfColumn(item, toggles) {
  const table = item.node.closest(CELL)?.closest(TABLE);
  if (table) return [table];
  const other = item.unlabelled && toggles.find((each) => each !== item && each.unlabelled && Math.abs(each.box[1] - item.box[1]) < 2);
  return other ? ancestry(item.node).filter((each) => each.contains(other.node) && each.contains(item.node)).slice(0, 3) : [];
}

// Returns the first line of the nearest box that has words, if the control is the only one in it.
function settingOf({ node }, holding) {
  for (const box of ancestry(node).slice(1, 5)) {
    if (holding.get(box) > 1 || box === document.body || is(box, `${CELL}, form`) || box.getBoundingClientRect().height > TALLEST_ROW) break;
    const first = squeeze(spelled(shownLines(box, drawingAround(box))).split("\n")[0]);
    if (first) return first.length <= BRIEF_NAME ? first : "";
  }
  return "";
}

// The line that has become a control's name is not said twice, unless the setting's description stands between them.
function dropCaption(walk, item, name) {
  const at = walk.items.indexOf(item);
  const caption = [at - 1, at + 1].find((index) => walk.items[index]?.role === undefined && !walk.items[index]?.heading && squeeze(walk.items[index]?.text) === name);
  if (caption !== undefined) walk.items.splice(caption, 1);
}

function nameToggles(walk) {
  const toggles = walk.items.filter((item) => item.node && (/^(checkbox|radio|switch)$/.test(item.role) || (item.unlabelled && isPill(item.node))));
  if (!toggles.length) return;
  const holding = countHolders(walk.items.filter((item) => item.node));
  const titlesOf = memoized((holder) => titlesIn(holder, toggles).map((part) => ({ rect: part.getBoundingClientRect(), text: markedText(part) })).filter(({ text }) => text && text.length <= BRIEF_NAME));
  const inRow = Map.groupBy(toggles, (item) => item.node.closest(ROW));
  const repeated = new Set([...inRow].flatMap(([row, items]) => (row ? items.filter((item) => items.some((other) => other !== item && other.text === item.text)) : [])));
  for (const item of toggles) {
    item.column = holdersOfColumn(item, toggles).map((holder) => titleOver(item, titlesOf(holder), holder)).find(Boolean);
    const name = item.unlabelled ? item.column || settingOf(item, holding) : repeated.has(item) && item.column && inGroup(item.column, item.text);
    // A switch that declares no role has its state only in its classes.
    if (name && /^(clickable|button)$/.test(item.role) && !item.states.length) item.value ??= namingClasses(item.node).join(" ");
    if (name && !item.column) dropCaption(walk, item, name);
    if (name) item.text = name;
    else if (item.column && !item.text.includes(item.column)) item.states.push(`column=${stringify(item.column)}`);
  }
}
