// Whether a person could see a thing.

const SKIPPED_TAGS = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "HEAD", "DATALIST", "defs", "title", "desc", "style"]);
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const isClear = (color) => /^rgba\(.*, 0(\.0\d*)?\)$/.test(color);
const isSeeThrough = (style) => style.opacity < 0.05 || style.filter.includes("opacity(0)");
const isVisible = (node) => node.checkVisibility({ visibilityProperty: true });
const isShown = (node) => node.checkVisibility({ visibilityProperty: true, opacityProperty: true });

const overlaps = (a, b) => a.right > b.left + 1 && a.left < b.right - 1 && a.bottom > b.top + 1 && a.top < b.bottom - 1;
const intersect = (a, b) => ({
  left: Math.max(a.left, b.left), top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom),
});

function isClippedAway(style) {
  return (style.position !== "static" && /^rect\(([01]px,? ?){4}\)$/.test(style.clip)) || /^inset\((50|100)%/.test(style.clipPath);
}

// Returns the colour that text would be read against, or null where that is a picture or is unknown.
function backdrop(style, inherited) {
  if (style.backgroundImage !== "none") return null;
  if (isClear(style.backgroundColor)) return inherited;
  return style.backgroundColor.startsWith("rgb(") ? style.backgroundColor : null;
}

// Returns the colour behind a node, or behind the whole page. A frame shows its parent, and a dark scheme is not white.
function backdropOf(node) {
  if (node) return backdrop(getComputedStyle(node), backdropOf(parentOf(node)));
  const scheme = getComputedStyle(document.documentElement).colorScheme + document.querySelector("meta[name=color-scheme]")?.content;
  return window === window.top && !/dark/.test(scheme) ? "rgb(255, 255, 255)" : null;
}

function areAlike(color, other) {
  if (!color.startsWith("rgb") || !other) return false;
  const [one, two] = [color.match(/[\d.]+/g), other.match(/[\d.]+/g)];
  return [0, 1, 2].every((channel) => Math.abs(one[channel] - two[channel]) < 6);
}

// Whether something other than an ancestor's background may be painted behind the element.
function liesOnLayer(node) {
  const rect = node.getBoundingClientRect();
  const paints = (style) => style.backgroundImage !== "none" || !isClear(style.backgroundColor);
  const isLayer = (other) =>
    other instanceof Element && overlaps(other.getBoundingClientRect(), rect) &&
    (paints(getComputedStyle(other)) || other.childElementCount > 0 || is(other, "img, video, canvas, iframe"));
  for (let inner = null, outer = node; outer; [inner, outer] = [outer, parentOf(outer)]) {
    if (paints(getComputedStyle(outer, "::before")) || paints(getComputedStyle(outer, "::after"))) return true;
    if (inner && [...childrenOf(outer)].slice(0, 60).some((other) => other !== inner && isLayer(other))) return true;
    if (paints(getComputedStyle(outer))) return false;
  }
  return false;
}

function isLegible(node, style, behind) {
  if (style.visibility !== "visible" || parseFloat(style.fontSize) < 3) return false;
  if (node instanceof SVGElement) return true;
  const color = style.webkitTextFillColor;
  if (!isClear(color) && !areAlike(color, behind)) return true;
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  if (!isClear(color)) return liesOnLayer(node);
  // Gradient text is clear, and shows a background that it or its parent has clipped to it.
  return [node, parentOf(node) ?? node].some((each) => getComputedStyle(each).backgroundClip === "text");
}

function elementAt(x, y) {
  let found = document.elementFromPoint(x, y);
  for (let inner; found && (inner = shadowOf(found)?.elementFromPoint(x, y)) && inner !== found; ) found = inner;
  return found;
}

// Returns true if a click at the point reaches the target, and otherwise whatever it would reach.
function reaches(target, x, y) {
  const hit = elementAt(x, y);
  if (!hit) return null;
  if (contains(target, hit) || hit.closest("label")?.control === target) return true;
  // Slotted content is hit in the light DOM, outside the shadow element that shows it.
  const slots = target.getRootNode() === document ? [] : [...target.querySelectorAll("slot")];
  return slots.some((slot) => slot.assignedNodes().some((node) => contains(node, hit) || node.parentNode === hit)) || hit;
}

const layerOf = (hit) => ancestry(hit).find((node) => /fixed|absolute|sticky/.test(getComputedStyle(node).position));

// Returns what `reaches` does for the middle of the part of an element that is on screen.
function hitOn(node) {
  const { left, top, right, bottom } = intersect(node.getBoundingClientRect(), { left: 0, top: 0, right: innerWidth, bottom: innerHeight });
  return left < right && top < bottom ? reaches(node, (left + right) / 2, (top + bottom) / 2) : null;
}

// Returns a test of whether a dialog keeps an element from being used. A bar that it can be scrolled from under does not.
function behindDialog() {
  const corner = elementAt(2, innerHeight - 20);
  const fillsScreen = (node) => node.offsetWidth > 0.9 * innerWidth && node.offsetHeight > 0.9 * innerHeight;
  const veil = ancestry(corner).find((node) => is(node, "dialog:modal") || (getComputedStyle(node).position === "fixed" && fillsScreen(node)));
  const showsThrough = memoized((node) => !contains(node, veil) && (hitOn(node) === true || showsThrough(parentOf(node))));
  return (node, mayBeCovered = true) => {
    if (veil && !contains(veil, node)) return !showsThrough(node);
    const hit = mayBeCovered && hitOn(node);
    const dialog = hit instanceof Element && hit.closest(DIALOG);
    return Boolean(dialog) && !contains(dialog, node);
  };
}

function describeCover(hit) {
  const layer = layerOf(hit) ?? hit;
  const dialog = [...document.querySelectorAll("dialog[open], [role=dialog], [role=alertdialog]")].find((each) => each.checkVisibility());
  const text = markedText(layer) || (dialog ? markedText(dialog) : "") || layer.getAttribute("aria-label") || layer.getAttribute("title");
  return (text || `an overlay (${layer.localName} ${layer.getAttribute("id") || namingClasses(layer).join(" ")})`).slice(0, 2000);
}
