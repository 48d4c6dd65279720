// A scripted grid, such as AG Grid, reuses its rows in any order and cuts each into a piece for its pinned columns
// and one for the rest. Its ARIA indexes say what belongs together.

const MOST_GRID_PIECES = 1000; // more than a grid draws that keeps only the rows near the screen
const rowIndexOf = (row) => Number(row.getAttribute("aria-rowindex"));
const columnIndexOf = (cell) => Number(cell.getAttribute("aria-colindex"));

// Returns the grid's rows in order, each with its first piece and all its cells, or null for a plain table.
function readGrid(holder) {
  const pieces = holder.querySelectorAll("[role=row][aria-rowindex]");
  if (pieces.length > MOST_GRID_PIECES) return null;
  const rows = new Map();
  for (const piece of [...pieces].filter((each) => each.closest(GRID) === holder && isShown(each))) {
    const cells = [...piece.querySelectorAll("[aria-colindex]")].filter((cell) => cell.closest("[role=row]") === piece);
    if (!cells.length && !piece.textContent.trim()) continue;
    const index = rowIndexOf(piece);
    const row = rows.get(index) ?? rows.set(index, { index, piece, cells: [], others: [] }).get(index);
    row.cells.push(...cells.filter((cell) => cell.checkVisibility()));
    if (!cells.length) row.others.push(...nodesIn(piece));
  }
  const columns = [...new Set([...rows.values()].flatMap((row) => row.cells.map(columnIndexOf)))].sort((one, other) => one - other);
  return columns.length ? { holder, columns, unread: asPlaced([...rows.values()].sort((one, other) => one.index - other.index)) } : null;
}

// The indexes may be out of date, so rows of one parent take their turns from the screen.
function asPlaced(rows) {
  const siblings = Map.groupBy(rows, (row) => row.piece.parentNode);
  for (const group of siblings.values()) {
    const pieces = [...inScreenOrder(group.map((row) => row.piece))];
    group.sort((one, other) => pieces.indexOf(one.piece) - pieces.indexOf(other.piece));
  }
  return rows.map(({ piece, index }) => ({ ...siblings.get(piece.parentNode).shift(), index }));
}

// Reads every unread row up to this piece's, and tells whether the node was such a piece.
function addGridRows(walk, node, at) {
  if (node === walk.gridRow?.piece || node.getAttribute("role") !== "row" || !rowIndexOf(node)) return false;
  const holder = node.closest(GRID);
  if (holder && !walk.grids.has(holder)) {
    walk.grids.set(holder, readGrid(holder));
    if (walk.grids.get(holder)) addColumnsNote(walk, walk.grids.get(holder), at);
  }
  const [grid, outerRow] = [walk.grids.get(holder), walk.gridRow];
  // A header is clipped at the grid's edge, and its column is not.
  const bounds = { ...at.bounds, left: -Infinity, right: Infinity };
  while (grid?.unread[0]?.index <= rowIndexOf(node)) {
    walk.gridRow = { ...grid.unread.shift(), columns: grid.columns, bounds };
    walk.visit(walk.gridRow.piece, { ...at, bounds, outerBounds: bounds });
  }
  walk.gridRow = outerRow;
  return Boolean(grid);
}

function addColumnsNote(walk, { holder, columns }, at) {
  const pane = largestPaneIn(holder, true);
  if (!pane) return;
  walk.panes.push(pane);
  if (Number(holder.getAttribute("aria-colcount")) === columns.length) return;
  const [scrolled, room] = [Math.abs(pane.scrollLeft), pane.scrollWidth - pane.clientWidth];
  const [back, on] = getComputedStyle(pane).direction === "rtl" ? ["right", "left"] : ["left", "right"];
  const ways = [scrolled > 1 && back, scrolled < room - 1 && on].filter(Boolean);
  walk.add({ text: `(This grid may have more columns: scroll ${ways.join(" or ")})` }, holder.getBoundingClientRect(), at);
}

// A cell's whole text is read whatever its width, so a handle that widens it is not worth a line. Nor is a dash.
const isClutter = ({ role, text, node }) =>
  (role === "draggable" && /(ew|col)-resize/.test(getComputedStyle(node).cursor)) || (role === "clickable" && /^\p{Pd}$/u.test(text));

// Returns a text for each of the grid's columns.
function readGridCells(walk, { cells, others, columns, bounds }, at) {
  const texts = columns.map(() => "");
  const [within, start] = [{ ...at, bounds, outerBounds: bounds }, walk.items.length];
  for (const cell of [...cells].sort((one, other) => columnIndexOf(one) - columnIndexOf(other))) {
    // An icon has a name that no person sees.
    const read = readCell(walk, cell, within).filter((item) => !item.node || isField(item.node) || shownText(item.node));
    texts[columns.indexOf(columnIndexOf(cell))] = cellText(read);
  }
  const rest = cellText(others.flatMap((other) => readCell(walk, other, within)));
  texts[0] = squeeze(`${texts[0]} ${rest}`);
  walk.items.push(...walk.items.splice(start).filter((item) => !isClutter(item)));
  walk.line = null;
  return texts;
}
