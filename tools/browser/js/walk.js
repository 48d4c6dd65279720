// Reads the document into lines of text and controls, in one pass that skips the far parts of long lists.

const SCREENS_ABOVE = 3;
const SCREENS_BELOW = 8;
const LONG_LIST = 60;
const LONGEST_TEXT = 60000;
const LONGEST_NAME = 160;

class Walk {
  items = [];
  line = null;
  panes = [];
  tables = new Map();
  spans = new Map(); // element -> the range of `words` that it holds
  words = [];
  hiddenSeen = 0;
  range = document.createRange();
  hover = hoverSelector();

  constructor(screen) {
    this.screen = screen;
    const root = getComputedStyle(document.documentElement);
    const page = { ...EVERYWHERE, top: -scrollY, left: root.direction === "rtl" || document.dir === "rtl" ? -Infinity : -scrollX };
    this.visit(document.documentElement, { view: screen, bounds: page, outerBounds: page, behind: "rgb(255, 255, 255)" });
  }

  add(item, rect, at) {
    const { left, top, right, bottom } = rect;
    this.items.push(Object.assign(item, { box: [left, top, right, bottom], view: [at.view.top, at.view.bottom], fleeting: at.fleeting }));
    this.line = null;
    return item;
  }

  write(text, rect, at) {
    if (!this.line) this.line = this.add({ text: "" }, rect, at);
    const { line } = this;
    line.text += text;
    line.box = [Math.min(line.box[0], rect.left), Math.min(line.box[1], rect.top), Math.max(line.box[2], rect.right), Math.max(line.box[3], rect.bottom)];
    if (at.clock) (line.clocks ??= []).push(squeeze(text));
    else this.words.push(text);
  }

  space() {
    if (this.line) this.line.text += " ";
  }

  text(node, at) {
    if (!node.data.trim()) return this.space();
    if (!at.legible || at.labelling) return;
    if (node.length > LONGEST_TEXT) return this.longText(node, at);
    this.range.selectNodeContents(node);
    const rect = this.range.getBoundingClientRect();
    if (!overlaps(rect, at.bounds) || rect.width < 1) return;
    if (!at.preformatted || !node.data.includes("\n")) return this.write(node.data, rect, at);
    const rows = node.data.split("\n");
    rows.forEach((row, index) => {
      if (index) this.line = null;
      const top = rect.top + (rect.height * index) / rows.length;
      if (row.trim()) this.write(row, { left: rect.left, right: rect.right, top, bottom: top + rect.height / rows.length }, at);
    });
  }

  // Only the stretch around the screen is read from a huge text, such as a log or a JSON document.
  longText(node, at) {
    const measure = (from, to) => {
      this.range.setStart(node, from);
      this.range.setEnd(node, Math.min(to, node.length));
      return this.range.getBoundingClientRect();
    };
    let [low, high] = [0, node.length];
    while (high - low > 50) {
      const middle = (low + high) >> 1;
      if (measure(middle, middle + 50).bottom < at.view.top) low = middle;
      else high = middle;
    }
    const cuts = [low - LONGEST_TEXT / 4, low, low + LONGEST_TEXT / 2].map((offset) => {
      const lineEnd = node.data.slice(Math.max(offset, 0), offset + 2000).search(/\n|,"/);
      return offset <= 0 ? 0 : Math.min(offset + Math.max(lineEnd, 0), node.length);
    });
    if (cuts[0] > 0) this.add({ gap: true }, measure(0, 50), at);
    this.add({ text: node.data.slice(cuts[0], cuts[2]), anchor: (cuts[1] - cuts[0]) / (cuts[2] - cuts[0]) }, measure(cuts[0], cuts[2]), at);
    if (cuts[2] < node.length) this.add({ gap: true }, measure(node.length - 50, node.length), at);
  }

  visit(node, outer) {
    if (node.nodeType === Node.TEXT_NODE) return this.text(node, outer);
    if (node.nodeType !== Node.ELEMENT_NODE || SKIPPED_TAGS.has(node.tagName)) return;
    const style = getComputedStyle(node);
    const seeThrough = style.opacity === "0" && !node.matches("select, [type=checkbox], [type=radio]");
    if (style.display === "none" || seeThrough || isClippedAway(style) || style.contentVisibility === "hidden") {
      this.hiddenSeen += 1;
      if (node.type === "file" && !node.labels?.length) this.control(node, "button", node.parentElement.getBoundingClientRect(), outer);
      return;
    }
    if (style.visibility !== "visible") this.hiddenSeen += 1;
    const rect = node.getBoundingClientRect();
    const at = this.enter(node, style, rect, outer);
    const block = !/^(inline|contents|ruby)/.test(style.display) && !outer.inlineRow;
    if (block || node.localName === "br") this.line = null;
    else if (style.display !== "inline" && style.display !== "contents") this.space();
    const firstWord = this.words.length;
    this.element(node, style, rect, at, outer);
    this.spans.set(node, [firstWord, this.words.length]);
    if (block) this.line = null;
    if (style.display !== "inline") this.words.push(" ");
    if (!block && style.display !== "inline" && style.display !== "contents") this.space();
  }

  // What an element's content inherits from it.
  enter(node, style, rect, outer) {
    const at = { ...outer, cursor: style.cursor, behind: backdrop(style, outer.behind), preformatted: /^pre|break-spaces/.test(style.whiteSpace) };
    at.legible = node instanceof SVGElement ? style.visibility === "visible" : isLegible(style, at.behind);
    at.inlineRow = style.display.endsWith("flex") && style.flexDirection === "row" && rect.height < 48;
    at.delegated = false;
    if (style.position === "fixed") Object.assign(at, { bounds: { left: 0, top: 0, right: innerWidth, bottom: innerHeight }, view: this.screen });
    else if (style.position === "absolute") at.bounds = outer.outerBounds;
    at.ownBounds = at.bounds;
    if (style.overflow !== "visible" && style.display !== "inline" && style.display !== "contents" && node !== document.documentElement && !(node === document.body && document.scrollingElement.scrollHeight > innerHeight)) {
      const scrolls = /auto|scroll/.test(style.overflow) && rect.height > 1 && rect.width > 1 && overlaps(rect, at.bounds);
      at.bounds = scrolls ? { ...EVERYWHERE, top: rect.top - node.scrollTop } : intersect(at.bounds, rect);
      at.pane = scrolls && !isField(node) && node.scrollHeight > node.clientHeight + 8 && /auto|scroll/.test(style.overflowY);
      if (at.pane && overlaps(rect, at.view)) at.view = intersect(at.view, rect);
      if (!scrolls && node === document.body) at.bounds = at.ownBounds;
    } else at.pane = false;
    if (style.position !== "static" || style.transform !== "none") at.outerBounds = at.bounds;
    at.fleeting ||= /^(alert|status|tooltip|timer)$/.test(node.getAttribute("role"));
    at.clock ||= /(^|-)time(-ago)?$/.test(node.localName);
    return at;
  }

  element(node, style, rect, at, outer) {
    const shown = style.visibility === "visible" && rect.width > 0 && rect.height > 0 && overlaps(rect, at.ownBounds);
    if (node.localName === "iframe" || node.localName === "frame") {
      if (shown && rect.width > 4 && rect.height > 4) this.add({ frame: idOf(node), inset: [node.clientLeft, node.clientTop] }, rect, at);
      return;
    }
    const declared = declaredRole(node);
    if (isField(node) || (declared === "textbox" && isEditor(node))) {
      const stoodIn = [...(node.labels ?? [])].some(standsIn);
      if (declared && shown && !stoodIn) this.control(node, declared, rect, at);
      return;
    }
    if (node.localName === "label" && node.control && isField(node.control)) {
      if (standsIn(node) && shown) this.control(node.control, declaredRole(node.control), rect, at, node);
      // Its words are the field's name, so they are not said twice.
      at.labelling = node.control.checkVisibility({ opacityProperty: true }) ? !declaredName(node.control) : standsIn(node);
      return this.children(node, at);
    }
    if (at.pane && shown) {
      this.panes.push(node);
      const scrolled = Math.round((100 * node.scrollTop) / (node.scrollHeight - node.clientHeight));
      this.add({ id: idOf(node), role: "pane", text: declaredName(node), states: [`scrolled ${scrolled}%`] }, rect, outer);
    }
    let role = declared ?? (outer.delegated && style.display !== "inline" ? "clickable" : impliedRole(node, style, outer.cursor));
    // A listener on a list serves its rows.
    if (role === "clickable" && delegates(node)) [role, at.delegated] = [null, true];
    if (at.pane && !declared) role = null;
    const hoverable = !role && rect.height < 300 && (listensFor(node, "hover") || (this.hover && node.matches(this.hover)));
    const [start, hiddenBefore] = [this.items.length, this.hiddenSeen];
    const mayBeControl = (role || hoverable) && style.visibility === "visible";
    if (mayBeControl) [this.line, at.labelling] = [null, false];
    if (node.localName === "img" && shown && node.alt) this.write(outer.named ? ` ${node.alt} ` : ` (image: ${node.alt}) `, rect, at);
    at.named ||= Boolean(declared);
    if (node.localName === "tr" || node.getAttribute("role") === "row") this.row(node, rect, at);
    else this.children(node, at);
    if (mayBeControl && (shown || this.items.length > start)) {
      const reveals = this.hiddenSeen > hiddenBefore || listensFor(node, "hover") || node.nextElementSibling?.checkVisibility() === false;
      if (role || reveals) this.enclose(node, role ?? "hoverable", start, rect, at, Boolean(declared), outer);
    }
    if (/^h[1-6]$/.test(node.localName) && this.items[start] && !this.items[start].role && !this.items[start].frame) {
      this.items[start].text = `${"#".repeat(node.localName[1])} ${this.items[start].text}`;
    }
  }

  children(node, at) {
    const children = childrenOf(node);
    const long = children.length > LONG_LIST;
    const height = this.screen.bottom - this.screen.top || innerHeight;
    let [index, skipping] = [0, false];
    for (const child of children) {
      index += 1;
      // The ends are always read: headers come first, and dialogs and banners are appended last.
      if (long && index > 2 && index < children.length - 8) {
        if (child.nodeType === Node.ELEMENT_NODE) {
          const rect = child.getBoundingClientRect();
          const far = rect.bottom < at.view.top - SCREENS_ABOVE * height || rect.top > at.view.bottom + SCREENS_BELOW * height;
          if (far && !skipping) this.add({ gap: true }, rect, at);
          if (rect.height > 0) skipping = far;
          if (far) continue;
        } else if (skipping) continue;
      }
      this.visit(child, at);
    }
  }

  control(node, role, rect, at, handle = node) {
    const item = { id: idOf(handle), role, node: handle, text: declaredName(node) || (isField(node) ? fieldName(node) : squeeze(node.title)) };
    if (!item.text) {
      const before = this.items.at(-1);
      const caption = before && !before.role && !/checkbox|radio/.test(role) ? squeeze(before.text) : "";
      item.text = caption && caption.length <= 40 ? caption : node.name || node.id || "";
    }
    Object.assign(item, { states: statesOf(node, role), value: valueOf(node)?.slice(0, 5000), field: node.name });
    if (node.localName === "select") item.options = [...node.options].filter((option) => !option.disabled && !option.hidden).map((option) => squeeze(option.label));
    this.words.push(` ${role === "button" ? "" : (item.value ?? "")} `);
    this.add(item, rect, at);
  }

  // Makes a control of an element whose content has just been read.
  enclose(node, role, start, rect, at, declared, outer) {
    const inner = this.items.slice(start);
    const nested = inner.some((item) => item.role || item.frame || item.gap);
    const words = squeeze(inner.filter((item) => !item.role).map((item) => item.text ?? "").join(" "));
    if (!declared) {
      const sought = /^(draggable|dropzone|hoverable)$/.test(role) || (role === "clickable" && rect.height < 200 && (at.cursor === "pointer" || node.matches("tr, li")));
      const redundant = outer.named || (nested && (!sought || (!words && role !== "draggable" && role !== "dropzone")));
      if (redundant || (role === "focusable" && words.length > LONGEST_NAME) || (!nested && rect.width * rect.height > 0.8 * innerWidth * innerHeight && words)) return;
    }
    const label = declaredName(node);
    const item = { id: idOf(node), role: role === "focusable" ? "clickable" : role, node, states: statesOf(node, role), value: valueOf(node) };
    const absorbed = !nested && words.length <= LONGEST_NAME;
    item.text = label || words || squeeze(inner[0]?.text) || shapeName(node) || iconName(node);
    if (!absorbed && !label) item.brief = true;
    if (absorbed && label && words && !label.toLowerCase().includes(words.toLowerCase())) item.value ??= words;
    if (absorbed) item.clocks = inner.flatMap((each) => each.clocks ?? []);
    if (role === "link" && /^https?:/.test(node.href) && node.getAttribute("href").length > (node.getAttribute("href").startsWith("#") ? 1 : 0)) item.href = node.href;
    if (/^(canvas|draggable|dropzone|slider)$/.test(role) || node instanceof SVGElement) {
      item.states.push(`at=${Math.round(rect.left)},${Math.round(rect.top)} size=${Math.round(rect.width)}x${Math.round(rect.height)}`);
    }
    this.items.length = start;
    this.add(item, rect.height || !inner.length ? rect : boxRect(inner[0].box), at);
    if (!absorbed) this.items.push(...inner);
  }

  // A row of data is one line of cells, followed by its controls. A row that lays out a form is left as it reads.
  row(node, rect, at) {
    const start = this.items.length;
    const cells = [];
    for (const cell of childrenOf(node)) {
      const first = this.items.length;
      this.line = null;
      this.visit(cell, { ...at, inlineRow: false });
      if (!(cell instanceof Element) || !cell.checkVisibility()) continue;
      const read = this.items.slice(first).filter((item) => !item.brief && !/^(button|checkbox|radio)$/.test(item.role));
      cells.push(squeeze(read.map((item) => item.text).join(" ")), ...Array(Math.min((cell.colSpan ?? 1) - 1, 20)).fill(""));
    }
    this.line = null;
    const inner = this.items.slice(start);
    const layout = inner.some((item) => item.table || item.frame || item.gap || /^(textbox|searchbox|combobox|listbox|spinbutton)$/.test(item.role));
    if (layout || !inner.length || cells.length < 2 || cells.some((text) => text.length > 400)) return;
    const table = node.closest("table, [role=table], [role=grid], [role=treegrid]");
    if (!this.tables.has(table)) this.tables.set(table, this.tables.size + 1);
    const header = [...node.children].every((cell) => cell.matches("th, [role=columnheader]")) || node.parentElement?.localName === "thead";
    const text = `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
    this.items.length = start;
    this.add({ text, table: this.tables.get(table), header, clocks: inner.flatMap((item) => item.clocks ?? []) }, rect, at);
    this.items.push(...inner.filter((item) => item.role));
  }
}

const boxRect = ([left, top, right, bottom]) => ({ left, top, right, bottom });

// A styled checkbox, radio or file button hides its input, and the label is what a person clicks.
function standsIn(label) {
  const input = label.control;
  if (!input?.matches("[type=checkbox], [type=radio], [type=file]") || !label.checkVisibility()) return false;
  const { width, height, right } = input.getBoundingClientRect();
  const hidden = !input.checkVisibility({ opacityProperty: true, visibilityProperty: true }) || isClippedAway(getComputedStyle(input));
  return (hidden || width <= 2 || height <= 2 || right + scrollX < 0) && [...input.labels].find((each) => each.checkVisibility()) === label;
}

function delegates(node) {
  const rows = [...node.children];
  if (!rows.length || !(listensFor(node, "click") || listensFor(node, "press"))) return false;
  if (node.querySelector("a[href], button, input, select, textarea")) return false;
  const alike = rows.every((row) => row.localName === rows[0].localName && row.classList[0] === rows[0].classList[0]);
  return alike && (rows.length > 1 || node.matches("ul, ol, tbody")) && !node.matches("tr") && getComputedStyle(rows[0]).display !== "inline";
}

function shapeName(node) {
  if (node instanceof SVGGeometryElement) return `${node.localName} ${node.getAttribute("fill") ?? getComputedStyle(node).fill}`;
  const { backgroundColor, backgroundImage } = getComputedStyle(node);
  const plain = !node.childElementCount && !node.title && node.matches("div, span, td") && backgroundImage === "none";
  return plain && !isClear(backgroundColor) ? squeeze(`${iconName(node)} ${backgroundColor}`) : "";
}
