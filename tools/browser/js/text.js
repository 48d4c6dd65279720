// An element's text, with marks where its meaning depends on how it is drawn: ~~struck~~, raised as in 425^1, or
// lowered as in 101_2.

// Each piece of text is bracketed by noncharacters, so that `spelled` can join the pieces of one run.
const BRACKETS = { struck: "\ufdd0\ufdd1", raised: "\ufdd2\ufdd3", lowered: "\ufdd4\ufdd5" };
const BRACKET = /[\ufdd0-\ufdd5]/;

// Whether a pseudo-element draws a thin line across the middle of a few words.
function isCrossedOut(node, style) {
  if (style.position !== "relative" || !style.display.startsWith("inline") || !node.firstChild) return false;
  return ["::before", "::after"].some((part) => {
    const line = getComputedStyle(node, part);
    if (line.content !== '""' || line.position !== "absolute" || line.display === "none" || isSeeThrough(line)) return false;
    const [{ width, height }, top] = [node.getBoundingClientRect(), parseFloat(line.top)];
    const spans = parseFloat(line.width) > 0.8 * width && !line.transform.startsWith("matrix(0,");
    return spans && parseFloat(line.height) <= 3 && top > 0.3 * height && top < 0.7 * height;
  });
}

// Style resets move a superscript by `top`, and leave its alignment at the baseline.
function shiftOf(node, style) {
  const align = style.verticalAlign;
  if (node.localName === "sup" || align === "super") return "raised";
  if (node.localName === "sub" || align === "sub") return "lowered";
  if (!style.display.startsWith("inline")) return null;
  const lifted = /top$/.test(align) || parseFloat(align) > 0 || (style.position === "relative" && parseFloat(style.top) < -1);
  return lifted && parseFloat(style.fontSize) < 0.85 * parseFloat(getComputedStyle(parentOf(node)).fontSize) ? "raised" : null;
}

// Returns how an element's text is drawn, given how its parent's is.
function drawingOf(node, style, outer = drawingAround(node)) {
  const lined = style.textDecorationLine.includes("line-through") && !isClear(style.textDecorationColor);
  // The browser draws a line through all that is in the flow of the element that has it.
  const inherits = outer.struck && (node.closest("del") || !(/^inline-/.test(style.display) || /absolute|fixed/.test(style.position) || style.cssFloat !== "none"));
  const struck = Boolean(lined || inherits || node.localName === "del" || isCrossedOut(node, style));
  return { struck, shift: shiftOf(node, style) ?? outer.shift };
}

const drawingAround = (node) => (parentOf(node) ? drawingOf(parentOf(node), getComputedStyle(parentOf(node))) : {});

const surround = (text, before, after) => text.replace(/\S(.*\S)?/s, (words) => before + words + after);

function bracketed(text, { struck, shift } = {}) {
  const shifted = shift ? surround(text, ...BRACKETS[shift]) : text;
  return struck ? surround(shifted, ...BRACKETS.struck) : shifted;
}

// Returns the text with the marks that the model reads in place of its brackets.
function spelled(text) {
  if (!BRACKET.test(text)) return text;
  const joined = Object.values(BRACKETS).reduce((rest, [open, close]) => rest.replace(new RegExp(`${close}(\\s*)${open}`, "g"), "$1"), text);
  return joined
    .replace(/\ufdd2([^\ufdd3]*[\p{L}\p{N}][^\ufdd3]*)\ufdd3(?=([\p{L}\p{N}])?)/gu, (_, run, next) => `^${run}${next ? " " : ""}`)
    .replace(/(?<=\p{N})\ufdd4/gu, "_")
    .replace(/(?<=\p{N})\ufdd5(?=\p{N})|(?<=[\p{L}\p{N}])(?=\ufdd0)|(?<=\ufdd1)(?=[\p{L}\p{N}\p{Sc}])/gu, " ")
    .replace(/[\ufdd0\ufdd1]/g, "~~")
    .replace(/[\ufdd2-\ufdd5]/g, "");
}

const UNFORMATTED = { words: (text) => text, element: (text) => text };

// Returns the visible text of a small element, a line for each block, without that of the fields inside it.
// Given how the text around it is drawn, it brackets what is struck or raised. `format` may add markup of its own.
function shownLines(root, around, format = UNFORMATTED) {
  const read = (node, outer) => {
    if (!(node instanceof Element) || SKIPPED_TAGS.has(node.tagName) || is(node, "select, textarea")) return "";
    const style = getComputedStyle(node);
    if (style.display === "none" || (node !== root && (isSeeThrough(style) || isClippedAway(style)))) return "";
    const [legible, drawing] = [isLegible(node, style, null), outer && drawingOf(node, style, outer)];
    const wordsOf = (child) => (legible ? format.words(bracketed(child.data, drawing), node, style) : "");
    const parts = [...childrenOf(node)].map((child) => (child.nodeType === Node.TEXT_NODE ? wordsOf(child) : read(child, drawing)));
    const text = format.element(parts.join(""), node);
    if (style.display === "inline" && node.localName !== "br") return text;
    return style.display.startsWith("inline-") ? ` ${text} ` : `\n${text}\n`;
  };
  return read(root, around).replace(/\n\s*\n/g, "\n").trim();
}

const shownText = (root) => squeeze(shownLines(root));
const markedText = (root) => squeeze(spelled(shownLines(root, drawingAround(root))));
const unmarked = (text) => text.replace(/[\s~^_\ufdd0-\ufdd5]/g, "");
