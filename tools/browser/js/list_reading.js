// Reads each row of a list once, while the list grows, scrolls or is replaced.
//
// A row is never known by its text alone, since two rows may be equal. It is known by its index, else by its element
// and position, else by the run of texts that leads up to it, and among equal runs by the nearest position.

const ROWS_A_CALL = 5000;
const MOST_RECHECKED = 500;
const MOST_FRAMES = 30;
const FAR_ROWS = 3; // a space of this many rows' height stands for rows that are not drawn

let listing = null;

const scrolledAbove = (node) => ancestry(parentOf(node)).reduce((sum, outer) => sum + outer.scrollTop, 0);

// Waits for a frame in which the list's content does not change.
async function listDrawn(list) {
  let changes = 1;
  const watcher = new MutationObserver(() => (changes += 1));
  watcher.observe(list.holder, { childList: true, subtree: true, characterData: true });
  for (let frames = 0; changes && frames < MOST_FRAMES; frames++) {
    changes = frames ? 0 : 1;
    await afterFrame();
  }
  watcher.disconnect();
}

function attach(list) {
  if (!list.holder?.isConnected || !isDisplayed(list.holder)) list.holder = holderBy(list.recipe);
  list.headers = list.holder && list.recipe.table ? headerRows(list.holder) : [];
  return list.holder;
}

const newListing = (recipe, holder, control) => ({ recipe, holder, control, seen: [], queue: [], names: {}, spanning: new Map(), rowsRead: 0 });

// Returns the rows in the order of the screen. A recycled list keeps spare and focused rows far from the others.
function rowsNow(list, nodes = rowNodes(list)) {
  const shown = nodes.filter((node) => holdsData(list, node));
  const items = itemsOf(shown, shown.length && scrolledAbove(shown[0]));
  const indexed = items.every((item) => item.index) && new Set(items.map((item) => item.index)).size === items.length;
  if (indexed) return items.sort((one, other) => one.index - other.index);
  for (const item of items) item.index = 0;
  return shown.length && shown.every(isPositioned) ? items.filter((item) => item.top > -5000).sort((one, other) => one.top - other.top) : items;
}

function isIntact({ pieces: [node], text, top }) {
  const now = node.isConnected && isDisplayed(node) && itemsOf([node], scrolledAbove(node))[0];
  return now && now.text === text && (!isPositioned(node) || Math.abs(now.top - top) < 2);
}

// Returns where the last row that was read is among the rows, or -1.
function lastReadIn(items, seen, moved) {
  const last = seen.at(-1);
  const stayed = (item) => moved || item.text === last.text || item.pieces.includes(last.pieces[0]);
  if (last.index && items[0]?.index) return items.findIndex((item) => item.index === last.index && stayed(item));
  const distance = (at) => Math.abs(items[at].top - last.top);
  const leadsUp = (at) => items.slice(Math.max(at - 3, 0), at + 1).every((item, back, run) => [item.text, undefined].includes(seen.at(back - run.length)?.text));
  const fitting = [...items.keys()].filter((at) => items[at].text === last.text && (distance(at) < 2 || (moved && leadsUp(at))));
  const nearest = fitting.sort((one, other) => distance(one) - distance(other) || other - one)[0];
  return nearest ?? (moved ? items.findIndex((item, at) => item.pieces[0] === last.pieces[0] && distance(at) < 2) : -1);
}

// Returns the rows after those that were read, or null if the two have no row in common. `moved` means by scrolling.
function unreadRows(list, moved) {
  const [nodes, { seen }] = [rowNodes(list), list];
  if (!seen.length) return rowsNow(list, nodes);
  const last = seen.at(-1);
  // A list that only grows is not measured again, or the time would grow with the square of its length.
  const recent = seen.slice(-MOST_RECHECKED);
  if (!last.index && !isPositioned(last.pieces[0]) && isIntact(seen[0]) && recent.every(isIntact) && nodes.includes(last.pieces[0])) {
    const here = itemsOf(last.pieces, scrolledAbove(last.pieces[0]))[0];
    if (seen.length > MOST_RECHECKED || recent.some((item) => item.text !== last.text) || Math.abs(here.top - last.top) < 2) {
      return rowsNow(list, nodes.slice(nodes.lastIndexOf(last.pieces[0]) + 1));
    }
  }
  const items = rowsNow(list, nodes);
  const at = lastReadIn(items, seen, moved);
  if (at >= 0) return items.slice(at + 1);
  return moved && last.index && items.some((item) => item.index === last.index + 1) ? items.filter((item) => item.index > last.index) : null;
}

// Returns how many of the rows can be read now: those before a placeholder, and before a jump that has yet to fill.
function readyAmong(items, last) {
  const apart = (item, before) => Math.abs(item.top - before.top - before.height) > FAR_ROWS * Math.max(before.height, item.height);
  const jumps = (item, before) => before && (item.index ? item.index > before.index + 1 : isPositioned(item.pieces[0])) && apart(item, before);
  const stop = items.findIndex((item, at) => item.pieces.every(isPlaceholder) || (item.top !== (items[at - 1] ?? last)?.top && jumps(item, items[at - 1] ?? last)));
  return stop < 0 ? items.length : stop;
}

// Reads a grid that draws only the columns in view, from one side to the other.
async function readAcross(list, items) {
  const cells = items.map((item) => readTableRow(list, item, new Map()));
  const drawn = new Set(cells.flatMap((row) => [...row.keys()])).size;
  const partial = items[0]?.index && items[0].pieces[0].querySelector("[aria-colindex]") && Number(list.holder.ariaColCount) !== drawn;
  const pane = partial && largestPaneIn(list.holder, true);
  const [start, step] = pane ? [pane.scrollLeft, 0.9 * (pane.clientWidth - pinnedWidth(pane))] : [];
  const end = pane && pane.scrollWidth - pane.clientWidth;
  const ways = !pane ? [] : Math.abs(start) < 1 ? [getComputedStyle(pane).direction === "rtl" ? -1 : 1] : Math.abs(start) > end - 2 ? [-Math.sign(start)] : [-1, 1];
  for (const way of ways) {
    for (let before = null; pane.scrollBy({ left: way * step, behavior: "instant" }), pane.scrollLeft !== before; ) {
      before = pane.scrollLeft;
      await listDrawn(list);
      readHeaders(list);
      const now = new Map(rowsNow(list).map((item) => [item.index, item]));
      items.forEach((item, at) => now.has(item.index) && readTableRow(list, now.get(item.index), cells[at]));
    }
  }
  const order = ([key]) => (key === "section" ? 0 : Number(key) || Infinity);
  return cells.map((row) => [...row].sort((one, other) => order(one) - order(other)).map(([key, cell]) => [key, ...cell]));
}

// Whether the list keeps space below its last row, as a virtual one does for the rows that it has not drawn.
function hasRoom(list) {
  const node = list.seen.at(-1)?.pieces[0];
  if (!node?.isConnected) return false;
  const [{ bottom, height }, pane, parent] = [boxed(node).getBoundingClientRect(), paneFor(node), parentOf(node)];
  if (!isPositioned(node) && !rowIndexOf(node)) {
    const spacer = node.nextElementSibling?.textContent.trim() === "" && !node.nextElementSibling.querySelector("img, svg, iframe");
    return (spacer ? node.nextElementSibling.offsetHeight : parseFloat(getComputedStyle(parent).paddingBottom)) > FAR_ROWS * height;
  }
  const inner = pane !== document.scrollingElement && contains(list.holder, pane) && canScroll(pane);
  const end = inner ? pane.getBoundingClientRect().top - pane.scrollTop + pane.scrollHeight : parent.getBoundingClientRect().bottom;
  return end - bottom > FAR_ROWS * height && (inner || end > innerHeight);
}

// Returns the next rows. With `impatient`, placeholders are passed over and jumps are taken.
async function readList(impatient) {
  const list = listing;
  if (!list || !attach(list)) return { lost: true };
  let [skipped, waiting] = [0, false];
  if (!list.queue.length) {
    const items = unreadRows(list, true);
    if (!items) return { lost: true };
    const ready = impatient ? items : items.slice(0, readyAmong(items, list.seen.at(-1)));
    list.queue = ready.filter((item) => !item.pieces.every(isPlaceholder));
    [skipped, waiting] = [ready.length - list.queue.length, ready.length < items.length];
    list.seen = list.seen.concat(ready.slice(0, ready.indexOf(list.queue.at(-1)) + 1));
    list.behind = backdropOf(parentOf(list.queue[0]?.pieces[0] ?? list.holder));
    if (list.recipe.table) readHeaders(list);
    else list.head ??= headOfCards(list);
  }
  const items = list.queue.splice(0, ROWS_A_CALL);
  const rows = list.recipe.table ? await readAcross(list, items) : items.map((item) => readCardRow(list, item));
  const last = list.seen.at(-1);
  const stated = last?.index ? Number(rowIndexOf(last.pieces[0]) ? list.holder.ariaRowCount : last.pieces[0].ariaSetSize) : 0;
  const unseen = Math.max(stated - last?.index || 0, 0);
  return { rows, emphases: items.map(emphasisOf), names: list.names, queued: list.queue.length > 0, waiting, skipped, unseen, room: hasRoom(list), url: location.href };
}

const listHasMore = () => Boolean(listing && attach(listing) && readyAmong(unreadRows(listing, true) ?? [], listing.seen.at(-1)));

// "on" brings the last row that was read to the top, so that the next rows have it in common with those before.
// "end" goes to the list's very end from a little above, which is what wakes an endless list. "back" undoes half a step.
async function scrollList(way) {
  const list = listing;
  const node = list && attach(list) && (list.seen.at(-1)?.pieces.find((piece) => piece.isConnected) ?? rowNodes(list).at(-1));
  if (!node) return;
  const pane = paneFor(node);
  if (way !== "on") pane.scrollBy({ top: -pane.clientHeight / 2, behavior: "instant" });
  if (way === "end") await listDrawn(list);
  const left = pane.scrollLeft;
  if (way === "on") boxed(node).scrollIntoView({ block: "start", inline: "nearest", behavior: "instant" });
  if (way === "end") pane.scrollTo({ top: pane.scrollHeight, behavior: "instant" });
  if (pane.scrollLeft !== left) pane.scrollTo({ left, behavior: "instant" });
  await listDrawn(list);
}

// Starts reading the list from its top. Returns whether the document has it.
async function beginList(recipe) {
  const list = (listing = newListing(recipe, listing?.holder, listing?.control));
  if (!attach(list)) return false;
  const pane = paneFor(rowNodes(list).at(-1) ?? list.holder);
  if (pane.scrollTop) {
    pane.scrollTo({ top: 0, behavior: "instant" });
    await listDrawn(list);
  }
  return true;
}

// Returns what has become of the list since its control was pressed: "same", "grown", "replaced", "empty" or "gone".
function listTurn(recipe) {
  const list = listing ?? newListing(recipe);
  if (!attach(list)) return "gone";
  const unread = list.seen.length ? unreadRows(list, false) : null;
  if (unread?.length) return readyAmong(unread) ? "grown" : "same";
  const items = rowsNow(list);
  if (!readyAmong(items)) return "empty";
  const tail = list.seen.slice(-items.length);
  return unread && items.every((item, at) => item.text === tail[at]?.text) ? "same" : "replaced";
}
