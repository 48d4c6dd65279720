// Which row, card or section a control belongs to, and the words that a name may give for that place.

const LIST_ITEM = `${ROW}, li, article, [role=listitem], [role=article], [role=treeitem], [role=option]`;
const SECTION = `${DIALOG}, section, form, fieldset, details, nav, aside, [role=region], [role=tabpanel]`;
const [LOWEST_CARD, TALLEST_ROW] = [48, 200];
const LONGEST_RECORD = 2000;
const hasLetters = (text) => /[\p{L}\p{N}]/u.test(text);

// Returns the tags that lead from an element to its first words.
function leadOf(node) {
  const first = [...nodesIn(node)].find((child) => child instanceof Element || (child.nodeType === Node.TEXT_NODE && child.data.trim()));
  return first instanceof Element ? `${first.localName}.${first.classList[0]} ${first.ownerSVGElement ? "" : leadOf(first)}` : "";
}

function hasPeer(node) {
  const [before, after] = [node.previousElementSibling, node.nextElementSibling];
  const isPeer = (other) => {
    if (other?.localName !== node.localName) return false;
    if (node.classList.length && other.classList.value === node.classList.value) return true;
    const lead = leadOf(node);
    return lead === leadOf(other) && (lead !== "" || node.classList[0] === other.classList[0]);
  };
  return [before, after, before?.previousElementSibling, after?.nextElementSibling].some(isPeer);
}

// Returns "row" or "section" for a box that is drawn as a card or laid over the page, and otherwise null.
function drawnKind(node) {
  const [style, { height }] = [getComputedStyle(node), node.getBoundingClientRect()];
  if (style.position === "fixed") return "section";
  const framed = style.boxShadow !== "none" || (parseFloat(style.borderTopWidth) > 0 && parseFloat(style.borderRightWidth) > 0);
  if (!framed || height < LOWEST_CARD || style.position === "absolute") return null;
  return height < TALLEST_ROW ? "row" : "section";
}

// Whether all that the element holds stands side by side, as in the only row of a list.
function isOneRow(node) {
  const boxes = [node.firstElementChild, node.lastElementChild].map((child) => child?.getBoundingClientRect());
  const stacked = !boxes[0] || boxes[0].bottom <= boxes[1].top || node.querySelector(":scope > br");
  return !stacked && node.getBoundingClientRect().height < TALLEST_ROW;
}

class Records {
  isListed = memoized((node) => is(node, LIST_ITEM) || (!is(node, CELL) && hasPeer(node)));
  kindOf = memoized((node) => (this.isListed(node) ? "row" : is(node, SECTION) ? "section" : is(node, CELL) ? null : drawnKind(node)));
  isOneRow = memoized(isOneRow);
  ownIndexes = memoized((node) => this.indexesOutsideInner(node));
  textOf = memoized((node) => this.joined(this.ownIndexes(node)));
  titleOf = memoized((node) => this.firstWords(node));
  outerOf = memoized((node) => (node && node !== document.body ? [node, ...this.outerOf(parentOf(node))] : []));

  constructor(walk) {
    this.walk = walk;
    this.holdsControl = new Set(walk.items.flatMap((item) => this.outerOf(item.node)));
  }

  spanOf = (node) => this.walk.spans.get(node) ?? [0, 0];
  wordsOf = (node) => this.walk.words.slice(...this.spanOf(node));
  wordAt = (index) => (this.walk.labels.has(index) ? ` ${this.walk.labels.get(index)}` : "") + (this.walk.words[index] ?? " ");
  joined = (indexes) => squeeze(indexes.map((index) => this.wordAt(index)).join("")).slice(0, LONGEST_RECORD);

  // Whether an element inside a record is a record of its own, and not merely one of its lines or cells.
  standsAlone(node) {
    if (is(node, `${LIST_ITEM}, ${SECTION}`)) return true;
    return this.holdsControl.has(node) && this.isListed(node) && this.wordsOf(node).filter(hasLetters).length > 1;
  }

  // Returns the indexes of the record's words, with -1 in place of each record inside it.
  indexesOutsideInner(record) {
    const inner = (node) => elementsIn(node).filter((child) => this.walk.spans.has(child)).flatMap((child) => (this.standsAlone(child) ? [this.spanOf(child)] : inner(child)));
    const ends = new Map(inner(record).filter(([from, to]) => from < to));
    const [indexes, [from, to]] = [[], this.spanOf(record)];
    for (let index = from; index < to && indexes.length < LONGEST_RECORD; index = ends.get(index) ?? index + 1) indexes.push(ends.has(index) ? -1 : index);
    return indexes;
  }

  // Returns the first line of a record, unless that belongs to a record inside it.
  firstWords(node) {
    const first = [...childrenOf(node)].find((child) => (child instanceof Element ? this.wordsOf(child).some(hasLetters) : child.nodeType === Node.TEXT_NODE && hasLetters(child.data)));
    if (!(first instanceof Element) || getComputedStyle(first).display === "inline") return first ? markedOrPlain(first) : "";
    return this.isListed(first) || is(first, SECTION) ? "" : this.titleOf(first);
  }

  // Returns the records around a control from the inside out. The first is its own: it holds no look-alike, and other words.
  around({ node, ownBox }) {
    const outer = this.outerOf(parentOf(node));
    const [from, to] = this.spanOf(node);
    const speaks = (each) => this.ownIndexes(each).some((index) => (index < from || index >= to) && hasLetters(this.wordAt(index)));
    const candidates = ownBox ? outer.slice(0, outer.indexOf(ownBox) + 1) : outer;
    const own = candidates.find((each) => this.kindOf(each) && speaks(each)) ?? candidates.findLast((each) => this.isOneRow(each) && speaks(each));
    return { own, others: outer.slice(outer.indexOf(own) + 1).filter(this.kindOf) };
  }
}

const markedOrPlain = (node) => (node instanceof Element ? markedText(node) : squeeze(node.data));

// Returns a function that gives the headings over each control in turn. One inside a record heads only that record.
function outline(records) {
  const [unread, open] = [[...records.walk.headings].reverse(), []];
  return (node) => {
    while (unread.length && records.spanOf(unread.at(-1))[1] <= records.spanOf(node)[0]) {
      const heading = unread.pop();
      const level = Number(heading.localName[1]) || Number(heading.ariaLevel) || 7;
      const reach = level === 7 ? parentOf(heading) : records.outerOf(parentOf(heading)).find((each) => records.isListed(each) || is(each, SECTION));
      const stands = (each) => records.outerOf(heading).includes(each.reach ?? heading) && (each.reach !== reach || each.level < level);
      open.splice(0, open.length, ...open.filter(stands), { level, reach, text: squeeze(records.wordsOf(heading).join("")) });
    }
    const heads = open.filter(({ reach }) => !reach || records.outerOf(node).includes(reach));
    return heads.filter((each, index) => heads.slice(index + 1).every((inner) => inner.level > each.level)).map(({ text }) => text);
  };
}

// Gives each control the texts of its place, and its own record if that is a row or tells it from a look-alike.
function addSurroundings(walk) {
  const records = new Records(walk);
  const headingsOver = outline(records);
  for (const item of walk.items.filter((each) => each.node)) {
    const { own, others } = records.around(item);
    const isRow = own && records.kindOf(own) !== "section";
    // A reply is not part of the comment that it stands in.
    const groups = others.filter((each) => !isRow || each.localName !== own.localName || each.classList[0] !== own.classList[0]);
    item.headings = [...headingsOver(item.node), ...[own, ...groups].filter(Boolean).map(declaredName)].filter(Boolean);
    if (own && !isRow) item.headings.push(records.titleOf(own));
    const flat = own && !isRow && walk.headings.filter((heading) => parentOf(heading) === own).length > 1;
    const near = own && !flat ? records.textOf(own) : item.context;
    item.around = [...new Set([near, item.rowText, item.column, ...item.headings, ...groups.map(records.titleOf)])].filter(Boolean);
    if (own && (isRow || item.ownBox)) item.record = { node: own, listed: records.isListed(own), indexes: records.ownIndexes(own) };
  }
}
