// Reading editors: rich text as Markdown, code as it is drawn, and each under its label.

const INDENT = "␣"; // a line of the observation folds runs of spaces
const isMonospace = (node) => /mono|courier|consol|menlo|monaco/i.test(getComputedStyle(node).fontFamily);
const isSegment = (node) => node.getAttribute("role") === "spinbutton" && node.isContentEditable;
const holdsCode = (editor) => !editor.spellcheck && isMonospace(editor) && /^pre|break-spaces/.test(getComputedStyle(editor).whiteSpace);
const showIndents = (code) => code.replace(/^[ \u00a0]+/gm, (spaces) => INDENT.repeat(spaces.length));

// Many code editors draw their text in a box, and take keys through a field that is out of sight.
const hiddenInputs = new WeakMap(); // box -> field

function boxAround(input) {
  if (input.spellcheck || input.tabIndex < 0 || !input.checkVisibility() || getComputedStyle(input).position !== "absolute") return null;
  const isTiny = (node) => node.offsetWidth < 12 || node.offsetHeight < 4;
  const box = isTiny(input.parentElement) ? input.parentElement.parentElement : isTiny(input) && input.parentElement;
  if (!box || getComputedStyle(box).overflow === "visible") return null;
  return [box, ...box.children].some(isMonospace) ? box : null;
}

function findHiddenInputs() {
  for (const input of document.querySelectorAll("textarea, [role=textbox]")) {
    const box = (input.localName === "textarea" || input.editContext) && input.parentElement && boxAround(input);
    if (box && !hiddenInputs.get(box)?.isConnected) hiddenInputs.set(box, input);
  }
}

// Lists the element as one text box if it is such a box, and tells whether it was.
function addDrawnEditor(walk, node, shown, rect, at) {
  const input = hiddenInputs.get(node);
  if (!input?.isConnected) return false;
  if (!shown) return true;
  const { text, partial } = drawnCode(node);
  const states = [...new Set([...statesOf(input, "textbox"), "multiline"]), ...(partial ? ["more lines: scroll it"] : []), ...selectionState(input)];
  const name = editorName(input) || captionOf(walk, node, "textbox");
  walk.add({ id: idOf(node), role: "textbox", node, text: name, states: states.sort(), value: showIndents(text).slice(0, LONGEST_VALUE) }, rect, at);
  return true;
}

// Returns the rows in the order of the screen, which is not that of the DOM, without their numbers.
function drawnCode(box) {
  const [rows, range, edge] = [[], document.createRange(), box.getBoundingClientRect()];
  const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  let partial = false;
  for (let node; (node = walker.nextNode()); ) {
    const holder = node.parentElement;
    if (is(holder, "textarea, [role=textbox] *") || !isShown(holder) || !isMonospace(holder)) continue;
    range.selectNodeContents(node);
    const [rect] = range.getClientRects();
    if (!rect?.height) continue;
    const isNumber = /^\d+$/.test(node.data) && holder.offsetWidth < 100 && getComputedStyle(holder).position === "absolute";
    const row = rows.findLast(({ top }) => Math.abs(top - rect.top) < rect.height / 2) ?? rows[rows.push({ top: rect.top, text: "" }) - 1];
    if (!isNumber) row.text += node.data;
    partial ||= rect.bottom > edge.bottom || rect.top < edge.top - 2;
    if (isNumber) row.number = Number(node.data);
  }
  rows.sort((one, other) => one.top - other.top);
  return { text: rows.map((row) => row.text.replaceAll("\u200b", "")).join("\n").trimEnd(), partial: partial || rows[0]?.number > 1 };
}

// An editor takes the place of a field, which stays beside it out of sight and keeps the label.
function labelOfEditor(editor) {
  const isReplaced = (other) => other && is(other, "textarea, input") && !other.checkVisibility();
  for (let node = editor, depth = 0; node && depth < 10; node = node.parentElement ?? node.ownerDocument.defaultView.frameElement, depth++) {
    if (is(node, "form") || (depth && node.querySelectorAll("[contenteditable=true], iframe").length > 1)) break;
    const replaced = [node.previousElementSibling, node.nextElementSibling].find(isReplaced);
    for (const id of [node.id, replaced?.id].filter(Boolean)) {
      const label = node.getRootNode().querySelector(`label[for="${CSS.escape(id)}"]`);
      if (label) return squeeze(label.innerText || label.textContent);
    }
  }
  return "";
}

function editorName(editor) {
  const declared = declaredName(editor);
  if (isSegment(editor)) return squeeze(`${declaredName(editor.closest("[role=group]") ?? document.body).replace(declared, "")} ${declared}`);
  // An editor's own aria-label is often the library's, such as "Editor content".
  return (editor.hasAttribute("aria-labelledby") && declared) || labelOfEditor(editor) || declared || squeeze(editor === document.body ? window.frameElement?.title : "");
}

function blockMark(node) {
  if (/^h[1-6]$/.test(node.localName)) return `${"#".repeat(node.localName[1])} `;
  if (node.localName !== "li") return node.localName === "blockquote" ? "> " : "";
  return node.parentElement.localName === "ol" && node.dataset.list !== "bullet" ? `${[...node.parentElement.children].indexOf(node) + 1}. ` : "- ";
}

// Returns the editor's text with its headings, lists, bold, italics and links. Styles are read as drawn, whatever the markup.
function markdownOf(editor) {
  const [BOLD, ITALIC, plain] = ["\ue000", "\ue001", getComputedStyle(editor)];
  const words = (text, node, style) => {
    const bold = style.fontWeight >= 600 && plain.fontWeight < 600 && !node.closest("h1, h2, h3, h4, h5, h6");
    const slanted = style.fontStyle === plain.fontStyle ? text : surround(text, ITALIC, ITALIC);
    return bold ? surround(slanted, BOLD, BOLD) : slanted;
  };
  const element = (inner, node) => {
    const text = is(node, "a[href]") ? surround(inner, "[", `](${node.getAttribute("href")})`) : inner;
    return node !== editor && blockMark(node) && text.trim() ? blockMark(node) + text.trimStart() : text;
  };
  const joined = spelled(shownLines(editor, {}, { words, element })).replace(/\ue000( *)\ue000/g, "$1").replace(/\ue001( *)\ue001/g, "$1");
  return joined.replaceAll(BOLD, "**").replaceAll(ITALIC, "*");
}

const editorText = (editor) => (holdsCode(editor) ? showIndents(shownLines(editor)) : markdownOf(editor));
