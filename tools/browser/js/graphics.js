// Describes SVG shapes, icons, coloured boxes and canvases, which have no text.

const MANY_SHAPES = 40;
const SHAPES_KEPT = 4;
const MOST_ICONS = 500;
const hashOf = (bytes) => bytes.reduce((hash, byte) => (hash * 31 + byte) | 0, 0);
const placeOf = ({ left, top, right, bottom }) => `at=${Math.round(left)},${Math.round(top)} size=${Math.round(right - left)}x${Math.round(bottom - top)}`;
const paintOf = (shape) => shape.getAttribute("fill") ?? getComputedStyle(shape).fill;

function shapeName(node, role) {
  if (node instanceof SVGGeometryElement) return tooltipOf(node) || squeeze(node.textContent) ? "" : `${node.localName} ${paintOf(node)}`;
  const { backgroundColor, backgroundImage } = getComputedStyle(node);
  const plain = role === "clickable" && !node.childElementCount && !node.title && is(node, "div, span, td") && backgroundImage === "none";
  return plain && !isClear(backgroundColor) ? squeeze(`${iconName(node)} ${backgroundColor}`) : "";
}

// Returns a hash of what the canvas shows, so that a stroke counts as a change.
function sketchOf(canvas) {
  try {
    const pen = new OffscreenCanvas(64, 64).getContext("2d", { willReadFrequently: true });
    pen.imageSmoothingQuality = "high";
    pen.drawImage(canvas, 0, 0, 64, 64);
    return hashOf(pen.getImageData(0, 0, 64, 64).data);
  } catch {
    return 0; // It is empty, or shows another origin's picture.
  }
}

// A heat map or a chart would take the whole budget, so a long run of shapes becomes its first few and one line.
function foldShapes(items) {
  const folded = [];
  for (let start = 0, end; start < items.length; start = end) {
    for (end = start + 1; items[start].shape && items[end]?.shape; ) end += 1;
    const run = items.slice(start, end);
    folded.push(...(run.length > MANY_SHAPES ? [...run.slice(0, SHAPES_KEPT), sumUp(run.slice(SHAPES_KEPT))] : run));
  }
  return folded;
}

function sumUp(shapes) {
  const box = [Math.min, Math.min, Math.max, Math.max].map((pick, side) => shapes.reduce((edge, { box }) => pick(edge, box[side]), shapes[0].box[side]));
  const sketch = hashOf(new TextEncoder().encode(shapes.map(({ text, states }) => `${text} ${states}`).join()));
  const place = placeOf(boxRect(box)); // It changes on scrolling, so the fingerprint ignores it like a clock.
  const { view, fleeting, front } = shapes[0];
  return { text: `… ${shapes.length} more shapes ${place}: click one by "x,y"`, clocks: [place], box, sketch, view, fleeting, front };
}

const isIcon = (node, { width, height }) => width <= 32 && height <= 32 && (node.localName === "svg" || (is(node, "i, span") && !node.firstChild));

// A row's state is often shown only by an icon: one with a tooltip, or the one that the row begins with.
// The row's first control is given those that not all the rows of its list have.
function addRowIcons(walk) {
  const rows = new Map();
  for (const item of walk.icons.length ? walk.items.filter((each) => each.node) : []) {
    const row = hasPeer(item.node) && item.role === "clickable" ? item.node : item.record?.listed && item.record.node;
    if (row && !rows.has(row) && !row.closest(SITE_WIDE)) rows.set(row, { item, list: row.parentNode, tooltips: [], picture: null });
  }
  for (const icon of rows.size ? walk.icons.slice(0, MOST_ICONS) : []) {
    const row = ancestry(icon).find((each) => rows.has(each));
    if (!row) continue;
    const [own, tooltip] = [rows.get(row), iconTooltip(icon)];
    if (tooltip?.length <= BRIEF_NAME) own.tooltips.push(tooltip);
    else if (!walk.words.slice(walk.spans.get(row)?.[0], walk.spans.get(icon)[0]).some(hasLetters)) own.picture ??= pictureName(icon);
  }
  for (const list of Map.groupBy(rows.values(), (row) => row.list).values()) {
    // Pictures of many kinds show what the rows are, and not their states.
    const areStates = list.every(({ picture }) => picture) && new Set(list.map(({ picture }) => picture)).size <= Math.max(2, list.length / 2);
    const names = list.map(({ tooltips, picture }) => [...new Set(areStates ? [picture, ...tooltips] : tooltips)]);
    const tells = (name) => names.some((others) => !others.includes(name));
    list.forEach(({ item }, index) => item.states.push(...names[index].filter(tells).map((name) => `icon=${stringify(name)}`)));
  }
}
