// A row of data is one line of cells, followed by its controls. A row that lays out a form is left as it reads.

const MOST_SPANNED = 20;

function addRow(walk, node, rect, at) {
  const holder = node.closest("table, [role=table], [role=grid], [role=treegrid]");
  if (!walk.tables.has(holder)) walk.tables.set(holder, { number: walk.tables.size + 1, spanning: [], headed: false });
  const table = walk.tables.get(holder);
  const start = walk.items.length;
  const joined = walk.gridRow?.piece === node && walk.gridRow;
  const within = { ...at, inlineRow: false };
  const cells = joined ? readGridCells(walk, joined, within) : readCells(walk, node, table, within);
  const inner = walk.items.slice(start);
  const fields = !table.headed && inner.some((item) => /^(textbox|searchbox|combobox|listbox|spinbutton)$/.test(item.role));
  const layout = fields || inner.some((item) => item.table || item.frame || item.gap) || cells.some((text) => text.length > 400);
  if (layout || !inner.length || cells.length < 2) return;
  const header = [...(joined.cells?.length ? joined.cells : node.children)].every((cell) => is(cell, "th, [role=columnheader]")) || node.parentElement?.localName === "thead";
  table.headed ||= header;
  const text = `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  walk.items.length = start;
  if (cells.some(Boolean)) walk.add({ text, table: table.number, header, clocks: inner.flatMap((item) => item.clocks ?? []) }, rect, at);
  walk.items.push(...inner.filter((item) => item.role).map((item) => Object.assign(item, { rowText: text })));
}

// The table's `spanning` holds, by column, the cells of earlier rows that reach down into this one.
function readCells(walk, row, table, at) {
  // The browser counts a row's index from the top each time, so it is asked only after a break in the rows.
  const index = table.last && table.last.row === row.previousElementSibling ? table.last.index + 1 : row.rowIndex;
  const { spanning } = Object.assign(table, { last: { row, index } });
  const cells = [];
  const fillSpanned = () => {
    while (spanning[cells.length]?.until > index) cells.push(spanning[cells.length].text);
  };
  for (const cell of childrenOf(row)) {
    const text = cellText(readCell(walk, cell, at));
    if (!(cell instanceof Element) || !cell.checkVisibility()) continue;
    fillSpanned();
    for (let column = 0; column < Math.min(cell.colSpan ?? 1, MOST_SPANNED); column++) {
      if (cell.rowSpan > 1) spanning[cells.length] = { text: column ? "" : text, until: index + cell.rowSpan };
      cells.push(column ? "" : text);
    }
  }
  fillSpanned();
  walk.line = null;
  return cells;
}

// Returns the items that make up a cell's text. A button is among them only as the title of a column that it sorts.
function readCell(walk, cell, at) {
  const first = walk.items.length;
  walk.line = null;
  walk.visit(cell, at);
  const sorts = (item) => item.role === "button" && cell.getAttribute("role") === "columnheader" && shownText(item.node);
  return walk.items.slice(first).filter((item) => !item.brief && (!/^(button|checkbox|radio)$/.test(item.role) || sorts(item)));
}

const cellText = (items) => squeeze(items.map((item) => (item.node && isField(item.node) ? item.value : item.text)).join(" "));
