// Reads the document into lines of text and controls, in one pass that skips the far parts of long lists.

const SCREENS_ABOVE = 3;
const SCREENS_BELOW = 8;
const LONG_LIST = 60;
const LONGEST_TEXT = 60000;
const MANY_ITEMS = 3000;
const TITLE = `${HEADING}, legend, caption, summary`;

class Walk {
  items = [];
  line = null;
  panes = [];
  tables = new Map();
  grids = new Map();
  gridRow = null; // the row of a scripted grid that is being read
  spans = new Map(); // element -> the range of `words` that it holds
  words = [];
  labels = new Map(); // the index of a field's value in `words` -> its label, which is not among them
  headings = [];
  icons = []; // those that are no control, and in none
  hiddenSeen = 0;
  lastWrapperText = "";
  formStart = 0; // words before a form are not the caption of its first field
  range = document.createRange();
  hover = readStyles().hover;
  pointing = readStyles().pointing;
  hiddenFields = new Map(); // a labelled field that is out of sight -> the lines of its label

  constructor(screen) {
    this.screen = screen;
    const root = getComputedStyle(document.documentElement);
    const page = { ...EVERYWHERE, top: -scrollY, left: root.direction === "rtl" || document.dir === "rtl" ? -Infinity : -scrollX };
    findHiddenInputs();
    this.visit(document.documentElement, { view: screen, bounds: page, outerBounds: page, drawing: {}, behind: backdropOf(null) });
  }

  add(item, rect, at) {
    const { left, top, right, bottom } = rect;
    this.items.push(Object.assign(item, { box: [left, top, right, bottom], view: [at.view.top, at.view.bottom], fleeting: at.fleeting, front: at.front }));
    this.line = null;
    return item;
  }

  write(plain, rect, at) {
    const text = bracketed(plain, at.drawing);
    if (!this.line) this.line = this.add({ text: "" }, rect, at);
    const { line } = this;
    line.text += text;
    line.box = [Math.min(line.box[0], rect.left), Math.min(line.box[1], rect.top), Math.max(line.box[2], rect.right), Math.max(line.box[3], rect.bottom)];
    if (at.clock) (line.clocks ??= []).push(squeeze(plain));
    else this.words.push(text);
  }

  space() {
    if (this.line) this.line.text += " ";
  }

  text(node, at) {
    if (!node.data.trim()) return this.words.push(" "), this.space();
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
    if (node.nodeType !== Node.ELEMENT_NODE || SKIPPED_TAGS.has(node.tagName) || addGridRows(this, node, outer)) return;
    const style = getComputedStyle(node);
    if (isField(node) && !this.hiddenFields.has(node) && isReplaceable(node) && (node.labels?.length || node.ariaLabel)) this.hiddenFields.set(node, []);
    const seeThrough = isSeeThrough(style) && !is(node, "select, [type=checkbox], [type=radio]") && !catchesTyping(node);
    if (style.display === "none" || seeThrough || isClippedAway(style) || style.contentVisibility === "hidden") {
      this.hiddenSeen += 1;
      return addHiddenFileInput(this, node, outer);
    }
    if (style.visibility !== "visible") this.hiddenSeen += 1;
    const rect = node.getBoundingClientRect();
    const at = this.enter(node, style, rect, outer);
    const block = !/^(inline|contents|ruby)/.test(style.display) && !outer.inlineRow;
    if (block || node.localName === "br") this.line = null;
    else if (style.display !== "inline" && style.display !== "contents") this.space();
    if (style.display !== "inline") this.words.push(" ");
    if (node.localName === "form") this.formStart = this.items.length;
    const firstWord = this.words.length;
    this.element(node, style, rect, at, outer);
    this.spans.set(node, [firstWord, this.words.length]);
    if (is(node, TITLE)) this.headings.push(node);
    if (block) this.line = null;
    if (style.display !== "inline" || parseFloat(style.marginRight) + parseFloat(style.paddingRight) > 2) this.words.push(" ");
    if (!block && style.display !== "inline" && style.display !== "contents") this.space();
  }

  // Returns what an element's content inherits from it.
  enter(node, style, rect, outer) {
    const at = { ...outer, cursor: style.cursor, behind: backdrop(style, outer.behind), preformatted: /^pre|break-spaces/.test(style.whiteSpace) };
    at.legible = isLegible(node, style, at.behind);
    at.drawing = drawingOf(node, style, outer.drawing);
    at.inlineRow = style.display.endsWith("flex") && style.flexDirection === "row" && rect.height < 48;
    at.delegated = false;
    at.front ||= style.position === "fixed" || node.localName === "dialog" || /dialog$/.test(node.getAttribute("role"));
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
    if (addDrawnEditor(this, node, shown, rect, at)) return;
    const declared = declaredRole(node);
    if (isField(node) || (declared === "textbox" && isEditor(node))) {
      const stoodIn = [...(node.labels ?? [])].some(standsIn);
      if (declared && shown && !stoodIn) addField(this, node, declared, rect, at);
      return;
    }
    if (node.localName === "label" && node.control && isField(node.control)) {
      if (standsIn(node) && shown) addField(this, node.control, declaredRole(node.control), rect, at, node);
      if (isReplaceable(node.control)) return readLabelOfHidden(this, node, at);
      // Its words are the field's name, so they are not said twice.
      at.labelling = node.control.checkVisibility({ opacityProperty: true }) ? !declaredName(node.control) : standsIn(node);
      return this.children(node, at);
    }
    if (at.pane && shown) {
      this.panes.push(node);
      this.add({ id: idOf(node), role: "pane", text: declaredName(node), states: [scrolledState(node)] }, rect, outer);
    }
    const start = this.items.length;
    this.content(node, style, rect, at, outer, declared, shown);
    if (/^h[1-6]$/.test(node.localName) && this.items[start]?.text && !this.items[start].role) {
      this.items[start].heading = Number(node.localName[1]);
    }
  }

  // Reads what an element holds, and makes a control of it if it acts as one.
  content(node, style, rect, at, outer, declared, shown) {
    const served = (outer.delegated && style.display !== "inline") || (outer.cells && node.localName === "td" && node.textContent.trim());
    let role = declared ?? impliedRole(node, style, outer.cursor) ?? (served || isTextLink(node, style, outer, this.pointing) ? "clickable" : null);
    if (served && role === "focusable") role = "clickable";
    // A listener on a list serves its rows, and one on a small table, such as a calendar, its cells.
    if (role === "clickable" && isPicker(node)) [role, at.cells] = [null, true];
    if (role === "clickable" && delegates(node)) [role, at.delegated] = [null, true];
    if (at.pane && !declared) role = null;
    if (role === "clickable") at.clickable = node;
    const hoverable = !role && rect.height < 300 && mayReveal(node, this.hover);
    const [start, hiddenBefore] = [this.items.length, this.hiddenSeen];
    const mayBeControl = (role || hoverable) && style.visibility === "visible";
    if (mayBeControl) [this.line, at.labelling] = [null, false];
    if (node.localName === "img" && shown && node.alt) {
      this.write(outer.named ? ` ${node.alt} ` : ` (image: ${node.alt}) `, rect, at);
    }
    if (!role && !outer.named && shown && isIcon(node, rect)) this.icons.push(node);
    at.named ||= Boolean(declared);
    if (node.localName === "tr" || node.getAttribute("role") === "row") addRow(this, node, rect, at);
    else this.children(node, at);
    if (!mayBeControl || !(shown || this.items.length > start)) return;
    const reveals = this.hiddenSeen > hiddenBefore || listensFor(node, "hover") || node.nextElementSibling?.checkVisibility() === false;
    if (role || reveals) enclose(this, node, role ?? "hoverable", start, rect, at, Boolean(declared), outer);
  }

  children(node, at) {
    const children = inScreenOrder(childrenOf(node));
    const long = children.length > LONG_LIST || this.items.length > MANY_ITEMS;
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
}
