// The cursor, the selection and the text of whatever takes typing.

function fieldOf(target) {
  let field = hiddenInputs.get(target) ?? target.control ?? target;
  while (field.isContentEditable && !isField(field) && !isEditor(field) && field.parentElement) field = field.parentElement;
  return field;
}

const boxOf = (field) => [field.parentElement, field.parentElement?.parentElement].find((box) => box && hiddenInputs.get(box) === field);

// Returns how a field takes text: "plain", "rich", "code", as one "segment" of a date, or not at all.
function kindOf(field) {
  if (boxOf(field)) return "code";
  if (is(field, "input, textarea")) return "plain";
  if (!field.isContentEditable) return "";
  return isSegment(field) ? "segment" : holdsCode(field) ? "code" : "rich";
}

const selectionIn = (field) => field.getRootNode().getSelection();
const hasCursor = (field) => focusedElement() === field && (!field.isContentEditable || field.contains(selectionIn(field).anchorNode));
const focusedField = () => (document.hasFocus() && focusedElement() && kindOf(focusedElement()) ? focusedElement() : null);

// Returns whether the cursor was there already, or null if the field does not take it.
async function focusField(target) {
  const field = fieldOf(target);
  if (hasCursor(field) && document.hasFocus()) return true;
  target.scrollIntoView({ block: "nearest", behavior: "instant" });
  field.focus();
  await afterFrame();
  return focusedElement() === field ? false : null;
}

// Editors take a paste as it is, where keys would be indented, completed or sent. The real clipboard is not touched.
function sendClipboard(field, type, text) {
  const clipboardData = new DataTransfer();
  if (text) clipboardData.setData("text/plain", text);
  const handled = !field.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
  return handled ? clipboardData.getData("text/plain") : null;
}

// Returns whether the editor took the text. Some do so only in a timer, and do not say so.
async function paste(target, text) {
  const field = fieldOf(target);
  const before = field.innerHTML;
  const handled = sendClipboard(field, "paste", text) !== null;
  await afterFrame();
  if (!handled) await afterFrame();
  return handled || field.innerHTML !== before;
}

// Readies a selection inside one run of text for being typed over. Returns whether it still risks losing a link.
// Left to the browser, typing drops a link whose whole text it replaces, and turns spaces nearby into no-break ones.
function guardFormatting(target, text) {
  const selection = selectionIn(fieldOf(target));
  const { startContainer: node, endContainer, startOffset, endOffset } = selection.getRangeAt(0);
  if (node !== endContainer || node.nodeType !== Node.TEXT_NODE) return false;
  if (getComputedStyle(node.parentElement).whiteSpace !== "normal") return Boolean(node.parentElement.closest("a"));
  listen.call(window, "beforeinput", (event) => {
    if (event.defaultPrevented || (event.data ?? "") !== text || String(selection) !== node.data.slice(startOffset, endOffset)) return;
    if (!text && endOffset - startOffset === node.length) return;
    event.preventDefault();
    node.replaceData(startOffset, endOffset - startOffset, text);
    selection.collapse(node, startOffset + text.length);
    event.target.dispatchEvent(new InputEvent("input", { inputType: event.inputType, data: event.data, bubbles: true, composed: true }));
  }, { once: true });
  return false;
}

// A code editor draws only some of its lines, so its whole selection is read by a copy event.
function selectedText(target) {
  const field = fieldOf(target);
  const copied = kindOf(field) === "code" ? sendClipboard(field, "copy") : null;
  const own = () => (field.selectionStart == null ? String(selectionIn(field)) : field.value.slice(field.selectionStart, field.selectionEnd));
  return (copied ?? own()).replaceAll("\r\n", "\n");
}

const ARROWS = { Left: [37, "backward", "character"], Right: [39, "forward", "character"], Down: [40, "forward", "line"] };

// Simulates an arrow key, far faster than a real one. If the page does not handle it, the browser's default is applied.
function arrow(field, way, shiftKey = false) {
  const [keyCode, direction, unit] = ARROWS[way];
  const key = { key: `Arrow${way}`, code: `Arrow${way}`, keyCode, which: keyCode, shiftKey, bubbles: true, cancelable: true, composed: true };
  if (field.dispatchEvent(new KeyboardEvent("keydown", key))) selectionIn(field).modify(shiftKey ? "extend" : "move", direction, unit);
}

// Extends the selection until it has that length or stops growing, and returns its text.
function extend(field, way, length) {
  let text = "";
  for (let before = null; text.length < length && text !== before; ) {
    arrow(field, way, true);
    [before, text] = [text, selectedText(field)];
  }
  return text;
}

// With the whole text selected, walks the cursor past `before` and selects the phrase. Code has no other way.
async function selectByArrows(target, before, phrase) {
  const [field, lineStart] = [fieldOf(target), before.lastIndexOf("\n") + 1];
  arrow(field, "Left");
  const passed = extend(field, "Down", lineStart).length;
  if (passed) arrow(field, "Right");
  if (extend(field, "Right", before.length - passed)) arrow(field, "Right");
  extend(field, "Right", phrase.length);
  await afterFrame();
}

// Returns as much of the text before a code editor's cursor as was entered. The cursor stays where it is.
function textBeforeCursor(target, entered) {
  const field = fieldOf(target);
  const text = extend(field, "Left", entered.length);
  if (text) arrow(field, "Right");
  return text;
}

// Returns a rich editor's text with a line for each block, and the place in the DOM of each character.
function lettersOf(editor) {
  const [letters, places] = [[], []];
  const endLine = () => letters.length && letters.at(-1) !== "\n" && (letters.push("\n"), places.push(null));
  const read = (node) => {
    if (node.nodeType === Node.TEXT_NODE) {
      const keepsLines = !/^(normal|nowrap)$/.test(getComputedStyle(node.parentElement).whiteSpace);
      for (let offset = 0; offset < node.length; offset++) {
        const letter = node.data[offset];
        if (letter === "\u200b" || letter === "\ufeff") continue;
        letters.push(/\s/.test(letter) && !(keepsLines && letter === "\n") ? " " : letter);
        places.push([node, offset]);
      }
    } else if (node instanceof Element && !SKIPPED_TAGS.has(node.tagName)) {
      const { display } = getComputedStyle(node);
      if (display === "none") return;
      const block = node.localName === "br" || !/^(inline|contents|ruby)/.test(display);
      if (block) endLine();
      node.childNodes.forEach(read);
      if (block) endLine();
    }
  };
  editor.childNodes.forEach(read);
  return { text: letters.join(""), places };
}

const fieldText = (target) => (isField(fieldOf(target)) ? fieldOf(target).value : lettersOf(fieldOf(target)).text);
const hasContent = (target) => Boolean(fieldText(target).trim() || fieldOf(target).querySelector("img, hr, table, iframe, figure"));

// Returns where in a rich editor's text the selection starts or ends.
function selectionEdge(editor, atStart) {
  const [{ places }, range] = [lettersOf(editor), selectionIn(editor).getRangeAt(0).cloneRange()];
  range.collapse(atStart);
  const passed = places.findLastIndex((place) => place && range.comparePoint(place[0], place[1] + 1) <= 0) + 1;
  // Past the end of a line, the cursor is on the next one unless it is still in this block.
  const next = places[passed + 1];
  return passed + (places[passed] === null && next && range.comparePoint(next[0].parentElement, 0) <= 0 ? 1 : 0);
}

// Returns the text before, in and after the selection. An email or a number input does not tell, which gives null.
function splitAtSelection(target) {
  const [field, text] = [fieldOf(target), fieldText(target)];
  if (isField(field) ? field.selectionStart === null : !selectionIn(field).rangeCount) return null;
  const [start, end] = isField(field) ? [field.selectionStart, field.selectionEnd] : [selectionEdge(field, true), selectionEdge(field, false)];
  return [text.slice(0, start), text.slice(start, end), text.slice(end)];
}

// Selects the phrase that follows `before` in the field's text.
async function selectAfter(target, before, phrase) {
  const [field, start, end] = [fieldOf(target), before.length, before.length + phrase.length];
  if (isField(field)) field.setSelectionRange(start, end);
  else {
    const { places } = lettersOf(field);
    const [node, offset] = places.slice(0, end).findLast(Boolean) ?? [field, -1];
    const first = places.slice(start, end).find(Boolean) ?? [node, offset + 1];
    selectionIn(field).setBaseAndExtent(...first, node, offset + 1);
    node.parentElement.scrollIntoView({ block: "nearest", behavior: "instant" });
  }
  await afterFrame();
}

// Returns the editor that an element is in, or else the block, which has all of a phrase that runs across its parts.
function textBlockOf(target) {
  if (target.isContentEditable) return fieldOf(target);
  return ancestry(target).find((each) => each instanceof Element && !/^(inline|contents)$/.test(getComputedStyle(each).display));
}

// Returns the points in the target between which the mouse would select the same, and clears the selection for it.
// Returns null in a control, which that would press or drag.
function endsOfSelection(target) {
  const selection = selectionIn(target);
  const range = selection.rangeCount ? selection.getRangeAt(0) : null;
  const boxes = [...(range?.getClientRects() ?? [])].filter((box) => box.width);
  const isPressed = (node) => node.parentElement?.closest("a[href], button, label, summary, [role=button], [role=link], [draggable=true]");
  if (!boxes.length || isPressed(range.startContainer) || isPressed(range.endContainer)) return null;
  const origin = target.getBoundingClientRect();
  const at = (x, box) => ({ x: x - origin.left - target.clientLeft, y: box.top + box.height / 2 - origin.top - target.clientTop });
  selection.removeAllRanges();
  return [at(boxes[0].left + 1, boxes[0]), at(boxes.at(-1).right - 1, boxes.at(-1))];
}

// In an editor of several blocks, Control+a may take in more than this one, and Backspace would then delete it all.
async function confineSelection(target) {
  await afterFrame();
  const field = fieldOf(target);
  const selection = selectionIn(field);
  if (field.isContentEditable && !(field.contains(selection.anchorNode) && field.contains(selection.focusNode))) {
    selection.selectAllChildren(field);
    await afterFrame();
  }
  return focusedElement() === field;
}

// What select_text has selected shows in the field's line, so that going back tells the two states apart.
let selected = null;
const noteSelection = (target, phrase) => void (selected = phrase ? { field: fieldOf(target), phrase } : null);
const selectionState = (field) => (selected?.field === field ? [`selection=${toJson(squeeze(selected.phrase))}`] : []);
for (const type of ["keydown", "mousedown", "input"]) {
  listen.call(window, type, (event) => {
    if (selected && event.isTrusted && contains(boxOf(selected.field) ?? selected.field, event.composedPath()[0])) selected = null;
  }, true);
}

function dropSelection() {
  const { field } = selected;
  if (field.selectionStart != null && kindOf(field) === "plain") field.setSelectionRange(field.value.length, field.value.length);
  else if (hasCursor(field)) arrow(field, "Right");
  selected = null;
}
