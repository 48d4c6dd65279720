// Choosing what to scroll, and scrolling it.

function canScroll(node, sideways = false) {
  const overflows = sideways ? node.scrollWidth > node.clientWidth + 1 : node.scrollHeight > node.clientHeight + 1;
  return overflows && (node.localName === "textarea" || /auto|scroll/.test(getComputedStyle(node)[sideways ? "overflowX" : "overflowY"]));
}

function largestPaneIn(root, sideways) {
  const panes = [root, ...allElements(root)].filter((node) => canScroll(node, sideways));
  return panes.sort((one, other) => other.clientWidth * other.clientHeight - one.clientWidth * one.clientHeight)[0];
}

function paneFor(target, sideways = false) {
  for (let node = target; node && node !== document.documentElement; node = parentOf(node)) {
    if (canScroll(node, sideways)) return node;
    // A grid's header and its pinned columns lie outside the part that scrolls.
    const inner = is(node, GRID) && largestPaneIn(node, sideways);
    if (inner) return inner;
  }
  const page = document.scrollingElement;
  const pageScrolls = sideways ? page.scrollWidth > innerWidth + 1 : page.scrollHeight > innerHeight + 1;
  if (pageScrolls || (target && !sideways)) return page;
  return largestPaneIn(target ?? document.documentElement, sideways) ?? page;
}

// Returns the width that pinned columns take from a pane, and under which the others pass unseen.
function pinnedWidth(pane) {
  const row = [...pane.querySelectorAll("[role=row], tr")].at(-1);
  const pinned = [...(row?.children ?? [])].filter((part) => getComputedStyle(part).position === "sticky");
  return Math.min(pinned.reduce((width, part) => width + part.offsetWidth, 0), 0.8 * pane.clientWidth);
}

// Moves by a screen, and `further` pixels that were read already. Tells whether anything moved.
function scrollPane(target, way, further) {
  const sideways = way === "left" || way === "right";
  const pane = paneFor(target, sideways);
  const [left, top] = [pane.scrollLeft, pane.scrollTop];
  const [across, down] = [0.9 * (pane.clientWidth - (sideways && pinnedWidth(pane))), 0.9 * Math.min(pane.clientHeight, innerHeight) + further];
  const [dx, dy] = { down: [0, down], up: [0, -down], right: [across, 0], left: [-across, 0], top: [0, -top], bottom: [0, pane.scrollHeight] }[way];
  pane.scrollBy({ left: dx, top: dy, behavior: "instant" });
  return pane.scrollLeft !== left || pane.scrollTop !== top;
}
