// Turns elements into the controls that an observation lists.

const LONGEST_NAME = 160;
const BRIEF_NAME = 80;
const LONGEST_CAPTION = 40;
const LONGEST_VALUE = 20000;
const boxRect = ([left, top, right, bottom]) => ({ left, top, right, bottom });

function addField(walk, node, role, rect, at, handle = node) {
  const item = { id: idOf(handle), role, node: handle, text: isField(node) ? declaredName(node) || fieldName(node) : editorName(node) || squeeze(node.title) };
  item.text ||= captionOf(walk, handle, role);
  item.unlabelled = !item.text;
  item.text ||= (role === "radio" && node.getAttribute("value")) || node.name || node.id || "";
  const value = isField(node) ? valueOf(node) : editorText(node);
  Object.assign(item, { states: [...statesOf(node, role), ...selectionState(node)], value: value?.slice(0, LONGEST_VALUE), field: node.name });
  if (node.localName !== "select" && isSeeThrough(getComputedStyle(node))) item.value = null;
  if (node.localName === "select") item.options = optionsOf(node).filter(({ option }) => !option.matches(":disabled, [hidden]")).map(({ label }) => label);
  if (node.localName === "textarea" && node.scrollHeight > node.clientHeight + 8) {
    walk.panes.push(node);
    item.states.push(scrolledState(node));
  }
  walk.labels.set(walk.words.length, node.labels?.length && !item.unlabelled ? item.text : "");
  walk.words.push(` ${role === "button" ? "" : (item.value ?? "").slice(0, 200)} `);
  walk.add(item, rect, at);
}

const scrolledState = (pane) => `scrolled ${Math.round((100 * pane.scrollTop) / (pane.scrollHeight - pane.clientHeight))}%`;

// Returns the words of the nearest wrapper that holds any and no other field. They may stand before or after the field.
function wrapperText(field) {
  for (let wrapper = field.parentElement, depth = 0; wrapper && depth < 2; wrapper = wrapper.parentElement, depth++) {
    if (wrapper.textContent.length > 200 || wrapper.querySelectorAll("a[href], button, input, select, textarea").length > 1) break;
    const lines = shownLines(wrapper, drawingAround(wrapper));
    if (lines) return lines.includes("\n") ? "" : lines;
  }
  return "";
}

// Returns the words beside a field that has no label: after a box that is ticked, before one that is filled in.
function captionOf(walk, node, role) {
  const before = walk.items.at(-1);
  const after = node.nextSibling?.nodeType === Node.TEXT_NODE ? node.nextSibling.data : "";
  const preceding = before && !before.role && !before.table && walk.items.length > walk.formStart ? before.text : "";
  const beside = squeeze(/checkbox|radio/.test(role) ? after : preceding);
  // Where captions stand under their fields, the words before a field are those of the last one.
  if (beside && beside.length <= LONGEST_CAPTION && beside !== walk.lastWrapperText) return beside;
  walk.lastWrapperText = squeeze(wrapperText(node));
  return walk.lastWrapperText.length <= LONGEST_CAPTION ? walk.lastWrapperText : "";
}

// Terminals and code boxes draw the text themselves, and lay a clear field over it. An empty date's segments are clear too.
function catchesTyping(node) {
  if (node.childElementCount < 12 && node.querySelector(":scope > [role=spinbutton], :scope > * > [role=spinbutton]")?.isContentEditable) {
    return node.parentElement.closest("[role=group]")?.checkVisibility({ opacityProperty: true }) ?? false;
  }
  if (!is(node, "input:not([type=file]), textarea")) return false;
  const { left, top, width, height } = node.getBoundingClientRect();
  return elementAt(left + width / 2, top + height / 2) === node;
}

// A drop zone keeps its file input out of sight. One in a closed dialog, among other words, is not listed.
function addHiddenFileInput(walk, hidden, at) {
  const input = hidden.localName === "input" ? hidden : hidden.childElementCount === 1 && hidden.firstElementChild;
  if (input?.type !== "file" || input.labels?.length || hidden.textContent.trim() || !hidden.parentElement) return;
  addField(walk, input, "button", hidden.parentElement.getBoundingClientRect(), at);
}

// A styled checkbox, radio or file button hides its input, and the label is what a person clicks.
function standsIn(label) {
  const input = label.control;
  if (!input?.matches("[type=checkbox], [type=radio], [type=file]") || !label.checkVisibility()) return false;
  return isOutOfSight(input) && [...input.labels].find((each) => each.checkVisibility()) === label;
}

const servesContent = (node) => (listensFor(node, "click") || listensFor(node, "press")) && !node.querySelector("a[href], button, input, select, textarea");

function delegates(node) {
  const rows = [...node.children];
  if (!rows.length || !servesContent(node)) return false;
  const alike = rows.every((row) => row.localName === rows[0].localName && row.classList[0] === rows[0].classList[0]);
  return alike && (rows.length > 1 || is(node, "ul, ol, tbody")) && !is(node, "tr") && getComputedStyle(rows[0]).display !== "inline";
}

function isPicker(node) {
  const cells = node.getElementsByTagName("td");
  if (is(node, "tr") || cells.length < 4 || cells.length > 100) return false;
  return [...cells].every((cell) => cell.textContent.trim().length <= 5) && [...cells].every((cell) => !cell.querySelector("a[href], button, input"));
}

function mayReveal(node, hoverSelector) {
  if (node.localName === "form") return false;
  if (hoverSelector && is(node, hoverSelector)) return true;
  // A listener that only shows a tooltip is not worth a line.
  return listensFor(node, "hover") && !(node.textContent.trim() || shadowOf(node) ? tooltipOf(node) : false);
}

// Whether an element that only behaves like a control adds anything to the controls in or around it.
function isWorthALine(node, role, rect, at, outer, nested, words) {
  if (outer.named || (rect.width < 3 && rect.height < 3)) return false;
  if (role === "focusable" && words.length > LONGEST_NAME) return false;
  if (!nested) return !words || rect.width * rect.height < 0.8 * innerWidth * innerHeight;
  if (role === "draggable" || role === "dropzone") return true;
  const rowLike = role === "clickable" && rect.height < 200 && (at.cursor === "pointer" || is(node, "tr, li"));
  return Boolean(words) && (role === "hoverable" || rowLike);
}

// Whether a text that inherits a hand for a cursor from its row is also given one of its own, as a link is.
function isTextLink(node, style, outer, pointing) {
  if (style.cursor !== "pointer" || outer.named || is(node, `label, label *, ${CELL}`) || !is(node, pointing)) return false;
  const own = node.childElementCount < 3 ? node.textContent : "";
  return hasLetters(own) && (!outer.clickable || hasLetters(outer.clickable.textContent.replace(own, "")));
}

// Whether a row that has no listener of its own begins with a text that is a control. The row may then do nothing.
function isOpenedByTitle(node, inner) {
  if (listensFor(node, "click") || listensFor(node, "press")) return false;
  const isTitle = ({ role, unlabelled, text, node }) => /^(link|clickable)$/.test(role) && !unlabelled && hasLetters(text) && (text.length > 3 || node.localName === "a");
  const title = inner.find(isTitle);
  const all = squeeze(inner.map((item) => (item.role && item !== title ? "" : item.text ?? "")).join(" ").replaceAll("|", ""));
  return Boolean(title) && all !== title.text && all.indexOf(title.text) <= title.text.length;
}

// Makes a control of an element whose content has just been read.
function enclose(walk, node, role, start, rect, at, declared, outer) {
  const inner = walk.items.slice(start);
  const structured = inner.some((item) => item.frame || item.gap || item.table);
  const nested = inner.some((item) => item.role || item.frame || item.gap) || inner.filter((item) => item.table).length > 1;
  const words = squeeze(inner.filter((item) => !item.role).map((item) => item.text ?? "").join(" "));
  if (!declared && !isWorthALine(node, role, rect, at, outer, nested, words)) return;
  if (role === "clickable" && isOpenedByTitle(node, inner)) return;
  // A heading that holds a permalink stays a heading.
  if (role === "hoverable" && is(node, "h1, h2, h3, h4, h5, h6") && !listensFor(node, "hover") && node.querySelector("[href^='#']")) return;
  const label = isSegment(node) ? editorName(node) : declaredName(node) || labelText(node);
  const item = { id: idOf(node), role: role === "focusable" ? "clickable" : role, node, states: statesOf(node, role), value: valueOf(node) };
  const absorbed = nested ? !structured && words.length <= BRIEF_NAME : words.length <= LONGEST_NAME;
  item.text = label || words || squeeze(inner[0]?.text);
  item.shape = !item.text && shapeName(node, role);
  item.text ||= isToggle(node) && !tooltipOf(node) ? squeeze(wrapperText(node)) : "";
  item.unlabelled = !item.text && !tooltipOf(node);
  item.text ||= item.shape || iconName(node);
  const controls = inner.filter((each) => each.role);
  if (!absorbed && !label) for (const each of controls) each.terse = true;
  item.wraps = node.control ?? (controls.length === 1 && controls[0].role !== role ? controls[0].node : null);
  item.glyphs = words.includes(" ") && !label ? glyphsIn(node) : undefined;
  item.brief = !label && (!absorbed || !words && nested);
  if (absorbed && label && words && !unmarked(label.toLowerCase()).includes(unmarked(words.toLowerCase())) && shownText(node)) item.value ??= words;
  item.clocks = inner.flatMap((each) => each.clocks ?? []);
  if (role === "link") item.href = addressOf(node);
  if (/^(canvas|draggable|dropzone|slider)$/.test(role) || isDrawn(node, rect) || (!declared && !words && listensFor(node, "press"))) {
    item.states.push(placeOf(rect));
  }
  if (node instanceof SVGTextElement) item.states.push(`color=${paintOf(node)}`);
  if (role === "canvas") item.sketch = sketchOf(node);
  walk.items.length = start;
  if (item.href && !nested && absorbed && joinLinks(walk.items.at(-1), item)) walk.items.pop();
  walk.add(item, rect.height || !inner.length ? rect : boxRect(inner[0].box), at);
  walk.items.push(...(absorbed ? controls : inner));
}

// Returns the words in a control that a font draws as icons, such as "add" for a plus.
function glyphsIn(node) {
  const words = [...node.querySelectorAll("[aria-hidden=true], [class*=material-icons], [class*=material-symbols]")].map((part) => part.textContent.trim());
  return words.filter((word) => /^[a-z][a-z\d_]+$/.test(word));
}

const isDrawn = (node, rect) => node instanceof SVGElement && (node.localName !== "svg" || rect.width > 40);

// A picture and a title that lead to the same place under the same name are one link.
function joinLinks(before, link) {
  if (before?.href !== link.href || before.role !== "link" || before.value || link.value) return false;
  const [short, long] = [before.text, link.text].sort((one, other) => one.length - other.length);
  if (!short || !long.startsWith(short.replace(/\s*(…|\.{3})$/, ""))) return false;
  link.text = long;
  return true;
}
