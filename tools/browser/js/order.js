// The order in which a person reads an element's children, where CSS places them in another than the document's.

const MOST_PLACED = 3000; // more rows than a script places one by one

// Returns the child with its box, and with the element that draws it. A wrapper may take up no room of its own.
function partOf(node, drawn = node) {
  const box = drawn.getBoundingClientRect();
  if (box.height || !drawn.firstElementChild) return { node, drawn, box };
  if (getComputedStyle(drawn).display !== "contents") return drawn.childElementCount > 1 ? { node, drawn, box } : partOf(node, drawn.firstElementChild);
  const range = document.createRange();
  range.selectNodeContents(drawn);
  return { node, drawn, box: range.getBoundingClientRect() };
}

const isBelow = (one, next) => next.top >= one.bottom - Math.min(one.height, next.height) / 3;
const isInLine = (one, next) => !isBelow(one, next) && !isBelow(next, one);
const inTurn = (parts, follows) => parts.every((part, index) => !index || follows(parts[index - 1].box, part.box));

// Returns the parts by lines from the top, or null if they overlap or only happen to lie where they do.
function byLines(parts, isAfter, laysOut) {
  const sorted = parts.toSorted(({ box: one }, { box: other }) => (isInLine(one, other) ? (isAfter(one, other) ? -1 : 1) : one.top - other.top));
  const alike = parts.every(({ box }) => Math.abs(box.width - parts[0].box.width) < 2);
  if (inTurn(sorted, (one, next) => isBelow(one, next) && (laysOut || (next.left < one.right && one.left < next.right)))) return sorted;
  // Columns that are filled one after another read well as they are.
  if (inTurn(parts, (one, next) => isBelow(one, next) || isAfter(one, next))) return parts;
  const inLines = inTurn(sorted, (one, next) => isBelow(one, next) || (isInLine(one, next) && isAfter(one, next)));
  return inLines && (laysOut || alike) ? sorted : null;
}

// Returns the children in the order of the screen. Those that have no fixed place among the others keep their turn.
function inScreenOrder(children) {
  const holder = children.length > 1 && parentOf(children[0]);
  if (!holder || holder instanceof SVGElement) return children;
  const style = getComputedStyle(holder);
  const laysOut = /flex|grid|box/.test(style.display);
  if (children.length > MOST_PLACED && !laysOut) return children;
  const all = [...children];
  if (all.some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim())) return children;
  const boxed = all.filter((child) => child instanceof Element).map((node) => partOf(node)).filter(({ box }) => box.height > 1 && box.width > 1);
  const isAfter = style.direction === "rtl" ? (one, next) => next.right <= one.left + 2 : (one, next) => next.left >= one.right - 2;
  if (inTurn(boxed, (one, next) => isBelow(one, next) || (isInLine(one, next) && isAfter(one, next)))) return children;
  const placed = boxed.filter((part) => {
    const { position, display } = getComputedStyle(part.drawn);
    part.floats = position === "absolute";
    const isSpacer = !part.node.firstChild && is(part.node, "div, span") && !shadowOf(part.node);
    return !/fixed|sticky/.test(position) && display !== "inline" && !isSpacer;
  });
  // A badge or a menu may lie over the rows, and rows that a script places may lie over a background.
  const mostFloat = placed.filter((part) => part.floats).length > placed.length / 2;
  const sorted = byLines(placed, isAfter, laysOut) ?? byLines(placed.filter((part) => part.floats === mostFloat), isAfter, laysOut) ?? [];
  const [moving, nodes] = [new Set(sorted.map((part) => part.node)), sorted.values()];
  return all.map((child) => (moving.has(child) ? nodes.next().value.node : child));
}
