// Whether a person could see a thing.

const SKIPPED_TAGS = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "HEAD", "DATALIST", "defs", "title", "desc", "style"]);
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const isClear = (color) => /^rgba\(.*, 0(\.0\d*)?\)$/.test(color);

const overlaps = (a, b) => a.right > b.left + 1 && a.left < b.right - 1 && a.bottom > b.top + 1 && a.top < b.bottom - 1;
const intersect = (a, b) => ({
  left: Math.max(a.left, b.left), top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom),
});

function isClippedAway(style) {
  return (style.position !== "static" && /^rect\(([01]px,? ?){4}\)$/.test(style.clip)) || /^inset\((50|100)%/.test(style.clipPath);
}

function childrenOf(node) {
  const shadow = shadowOf(node);
  if (shadow) return shadow.childNodes;
  if (node instanceof HTMLSlotElement && node.assignedNodes().length) return node.assignedNodes();
  if (node.tagName === "DETAILS" && !node.open) return [...node.children].filter((child) => child.tagName === "SUMMARY");
  return node.childNodes;
}

// The background that text would be read against, or null where a picture or a layer may lie behind it.
function backdrop(style, inherited) {
  if (style.backgroundImage !== "none") return null;
  if (!isClear(style.backgroundColor)) return style.backgroundColor;
  return style.position === "static" && style.transform === "none" ? inherited : null;
}

function isLegible(style, behind) {
  if (style.visibility !== "visible" || parseFloat(style.fontSize) < 3) return false;
  return style.backgroundClip === "text" || !(isClear(style.color) || style.color === behind);
}

// The visible text of a small element, without that of the fields inside it.
function shownText(root) {
  const read = (node, legible) => {
    if (node.nodeType === Node.TEXT_NODE) return legible ? node.data : "";
    if (!(node instanceof Element) || SKIPPED_TAGS.has(node.tagName) || node.matches("select, textarea")) return "";
    const style = getComputedStyle(node);
    if (style.display === "none" || (node !== root && (style.opacity === "0" || isClippedAway(style)))) return "";
    const text = [...childrenOf(node)].map((child) => read(child, isLegible(style, null))).join("");
    return style.display === "inline" ? text : ` ${text} `;
  };
  return squeeze(read(root, false));
}

function contains(outer, node) {
  while (node && node !== outer) node = parentOf(node);
  return node === outer;
}

function elementAt(x, y) {
  let found = document.elementFromPoint(x, y);
  for (let inner; found && (inner = shadowOf(found)?.elementFromPoint(x, y)) && inner !== found; ) found = inner;
  return found;
}

// True if a click at the point reaches the target. Otherwise whatever it would reach.
function reaches(target, x, y) {
  const hit = elementAt(x, y);
  if (!hit) return null;
  if (contains(target, hit) || hit.closest("label")?.control === target) return true;
  // Slotted content is hit in the light DOM, outside the shadow element that shows it.
  const slots = target.getRootNode() === document ? [] : [...target.querySelectorAll("slot")];
  return slots.some((slot) => slot.assignedNodes().some((node) => contains(node, hit) || node.parentNode === hit)) || hit;
}

function layerOf(hit) {
  for (let node = hit; node; node = parentOf(node)) {
    if (/fixed|absolute|sticky/.test(getComputedStyle(node).position)) return node;
  }
  return null;
}

function describeCover(hit) {
  const layer = layerOf(hit) ?? hit;
  const dialog = [...document.querySelectorAll("dialog[open], [role=dialog], [role=alertdialog]")].find((each) => each.checkVisibility());
  const text = shownText(layer) || (dialog ? shownText(dialog) : "") || layer.getAttribute("aria-label") || layer.title;
  return (text || `an overlay (${layer.localName} ${layer.id || layer.getAttribute("class") || ""})`).slice(0, 2000);
}
