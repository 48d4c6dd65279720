// The rows that a list has in the document now, and their cells.

const SKELETON = "[aria-busy=true], [class*=skeleton i], [class*=shimmer i]";
const MORE = /^(load|show|see|view) (\d+ )?more|^more( results)?$/i;
const WIDEST_SPAN = 200;

const spanOf = (cell, way) => Math.min(Number(cell.getAttribute(`aria-${way}span`) ?? cell[`${way}Span`] ?? 1), way === "col" ? WIDEST_SPAN : Infinity);
const isHeaderCell = (cell) => (cell.role ? cell.role === "columnheader" : cell.localName === "th" && !/^row/.test(cell.scope));
const isHeadOfCards = (node) => /(^|[-_ ])t?head(er|ing)?($| )/.test(node.getAttribute("class"));

function cellsIn(row) {
  if (row.cells?.length) return [...row.cells];
  const marked = [...row.querySelectorAll(CELL)].filter((cell) => cell.closest(ROW) === row);
  return marked.length ? marked : elementsIn(row);
}

function isHeaderRow(row) {
  if (row.parentElement?.localName === "thead") return true;
  const cells = cellsIn(row);
  const named = cells.filter(isHeaderCell);
  const alone = named.length === 1 && cells.length > 1 && !named[0].role;
  return named.length > 0 && !alone && cells.every((cell) => isHeaderCell(cell) || !cell.textContent.trim());
}

// Whether a row is one cell across a table, as the heading of a group or the details of the row above are.
function isBanner(row) {
  const cells = row && is(row, ROW) && !(row.cells?.length > 1) ? cellsIn(row) : [];
  return cells.length === 1 && spanOf(cells[0], "col") > 1;
}

// Returns the rows that name a table's columns. A scripted table may keep them in another, which does not scroll.
function headerRows(table) {
  const rows = tableRows(table).slice(0, 12);
  const first = rows.findIndex((row) => !isHeaderRow(row) && !isBanner(row));
  const own = (table.role ? rows : rows.slice(0, first < 0 ? undefined : first)).filter((row) => isHeaderRow(row) && !isBanner(row));
  const isBold = (row) => row && cellsIn(row).every((cell) => getComputedStyle(cell.querySelector("b, strong") ?? cell).fontWeight >= 600);
  if (own.length || (isBold(rows[first]) && rows[first + 1] && !isBold(rows[first + 1]))) return own.length ? own : [rows[first]];
  for (const outer of ancestry(table).slice(1, 6)) {
    const tables = [...outer.querySelectorAll(TABLE)];
    const above = tables[tables.indexOf(table) - 1];
    if (above) return tableRows(above).every(isHeaderRow) ? tableRows(above) : [];
  }
  return [];
}

// A grid shows only some of its headers at a time, so only a plain table is known by them.
const headerKey = (table) => (table.localName === "table" && !table.role ? headerRows(table).map((row) => row.textContent.replace(/\P{L}/gu, "")).join("") : "");

// Returns a row's cells by column. `spanning` holds, by column, the cells of earlier rows that reach down into it.
function placeCells(pieces, spanning, number) {
  const placed = new Map();
  for (const [column, { cell, until, group }] of spanning) {
    if (until > number && group === pieces[0].parentElement) placed.set(column, cell);
    else spanning.delete(column);
  }
  let column = 1;
  for (const cell of pieces.flatMap(cellsIn).filter(isDisplayed)) {
    while (placed.has(column)) column += 1;
    column = columnIndexOf(cell) || column;
    for (const end = column + spanOf(cell, "col"); column < end; column++) {
      placed.set(column, cell);
      const down = spanOf(cell, "row") || Infinity;
      if (down > 1) spanning.set(column, { cell, until: number + down, group: pieces[0].parentElement });
    }
  }
  return placed;
}

// Notes the name of each column whose header is in the document, its levels joined from the top down.
function readHeaders(list) {
  const [spanning, parts] = [new Map(), new Map()];
  itemsOf(headerRows(list.holder), 0).forEach(({ pieces }, number) => {
    for (const [column, cell] of placeCells(pieces, spanning, number)) {
      const text = readListCell(cell, null, true)[0] || (cell.querySelector("input, select") ? "" : squeeze(cell.textContent) || tooltipOf(cell));
      if (text) parts.set(column, (parts.get(column) ?? new Set()).add(text));
    }
  });
  for (const [column, texts] of parts) list.names[column] ??= [...texts].join(" ");
}

// Adds the cells that are in the document to `cells`. One that spans columns counts for the first of them.
function readTableRow(list, { pieces }, cells) {
  const placed = placeCells(pieces, list.spanning, list.rowsRead++);
  const behind = backdrop(getComputedStyle(pieces[0]), list.behind);
  for (const [column, cell] of placed) {
    if (placed.get(column - 1) === cell || cells.get(String(column))?.[0]) continue;
    cells.set(String(column), readListCell(cell, behind));
    if (cell.dataset?.label) list.names[column] ??= cell.dataset.label;
  }
  const [above, below] = [pieces[0].previousElementSibling ?? pieces[0].parentElement.previousElementSibling?.lastElementChild, pieces[0].nextElementSibling];
  const [key, banner] = list.recipe.sections ? ["section", above] : ["details", below];
  if (isBanner(banner) && isDisplayed(banner) && !isFiller(list, banner)) cells.set(key, readListCell(banner, list.behind));
  return cells;
}

// Returns the names in the first row of a table that is made of plain blocks, if that row is its head.
function headOfCards(list) {
  const [first] = rowNodes(list);
  const fields = first && isHeadOfCards(first) && !holdsData(list, first) ? readCard(first, null) : [];
  return fields.filter((field) => !field.wraps).map((field) => field.text);
}

function readCardRow(list, { pieces: [card] }) {
  const all = readCard(card, list.behind, list.recipe.utilities);
  const plain = all.filter((field) => !field.wraps);
  const [fields, heads] = list.head?.length === plain.length ? [plain, list.head] : [all, []];
  fields.forEach(({ place, name }, at) => (list.names[heads[at] ? `:${heads[at]}` : place] ??= heads[at] || name));
  const cells = fields.map(({ place, text, link, apart = [] }, at) => [heads[at] ? `:${heads[at]}` : place, text, link, ...apart]);
  const group = ancestry(card)[list.recipe.depth - 1];
  const heading = elementsIn(group).find((child) => child.textContent.trim());
  const headed = group !== card && heading && !contains(heading, card) && !resembles(heading, list.recipe.looks);
  return headed ? [["section", ...readListCell(heading, list.behind)], ...cells] : cells;
}

// Whether a row across the table is its pager: it stands where the list's control was, or its links count pages.
function isPagerRow(list, row) {
  const controls = isBanner(row) ? [...row.querySelectorAll(PRESSABLE)] : [];
  if (!controls.length) return false;
  if (list.recipe.pagerRow && (row.contains(list.control ?? null) || !row.previousElementSibling || !row.nextElementSibling)) return true;
  const numbers = (shownText(row).match(/\d+/g) ?? []).map(Number);
  return controls.some(pageNumberOf) && numbers.length > 1 && numbers.every((number, at) => !at || number === numbers[at - 1] + 1);
}

// Returns the ways in which a row's markup may set it apart as a total, a letter for each.
function emphasisOf({ pieces: [row] }) {
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT, (text) => (text.data.trim() ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP));
  const ends = [texts.firstChild(), ((texts.currentNode = row), texts.lastChild())].map((text) => getComputedStyle(text?.parentElement ?? row));
  const ways = [...ends.flatMap((style) => [style.fontWeight >= 600, style.fontStyle === "italic"]), ...["th", "[colspan]:not([colspan='1'])"].map((tag) => row.querySelector(tag))];
  return [..."biBIhs"].filter((_, at) => ways[at]).join("");
}

// Whether a row is a spacer, or the list's own pager or button for more.
function isFiller(list, node) {
  if (isPagerRow(list, node)) return true;
  const text = squeeze(node.textContent.slice(0, 300));
  if (text) return MORE.test(text) && text.length < 40 && (isBanner(node) || squeeze(node.querySelector("button, a")?.textContent) === text);
  return !shadowOf(node) && !node.textContent.trim() && !node.querySelector("img, input, select, slot") && !isPlaceholder(node);
}

// Whether a row stands for one that has not come yet.
function isPlaceholder(node) {
  const text = node.textContent;
  if (text.trim()) return text.length < 200 && LOADING.test(text);
  const blank = !shadowOf(node) && !node.querySelector("img, input, slot");
  return is(node, SKELETON) || Boolean(node.querySelector(SKELETON)) || (blank && (isPositioned(node) || rowIndexOf(node) > 0));
}

// Returns the elements that may be the list's rows, in the order of the document.
function rowNodes({ holder, recipe }) {
  return recipe.table ? tableRows(holder) : descendants(holder, recipe.depth).filter((node) => resembles(node, recipe.looks));
}

function holdsData(list, node) {
  if (!isDisplayed(node) || isFiller(list, node) || node.contains(list.control ?? null)) return false;
  if (!list.recipe.table) return !isHeadOfCards(node) || list.recipe.looks.classes.some((name) => /head/.test(name));
  return node.parentElement.localName !== "tfoot" && !isHeaderRow(node) && !list.headers.includes(node) && (!isBanner(node) || isPlaceholder(node));
}

// Returns a row for each element, or for each index where a grid cuts its rows into pieces. `top` is within the list.
function itemsOf(nodes, scrolled) {
  const items = new Map();
  for (const node of nodes) {
    const index = rowIndexOf(node) || Number(node.getAttribute("aria-posinset")) || 0;
    const key = rowIndexOf(node) || node;
    const { top, height } = boxed(node).getBoundingClientRect();
    const item = items.get(key) ?? items.set(key, { index, pieces: [], text: "", top: top + scrolled, height }).get(key);
    item.pieces.push(node);
    item.text += textWithin(node);
  }
  return [...items.values()];
}

// Returns all the text and links that tell one row from another, those of its shadow tree included.
function textWithin(node) {
  const hidden = node.getRootNode() !== document || shadowOf(node) || node.firstElementChild?.localName.includes("-");
  return (hidden ? shownText(node) : node.textContent || (node.querySelector("input")?.value ?? "")) + (node.querySelector("a")?.href ?? "");
}
