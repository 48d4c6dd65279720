// The text of a table's cell, and the fields of a card, as a person reads them.

const LONGEST_CELL = 100000;
const FORMATTING = "b, i, em, strong, mark, code, sup, sub, u, s, del, ins, strike, small, wbr, br, abbr, font, bdi";
const SET_APART = /\ufdd0[^\ufdd1]*\ufdd1|\ufdd2[^\ufdd3]*\ufdd3/g; // what `bracketed` calls struck or raised
const ICON = "(icon: ";
const LAYOUT_CLASS = /^(tw-|d-|col($|-)|row$|flex$|grid$|ui$|text-|font-|bg-|items-|justify-|gap-|[mp][trblxyse]?-|[wh]-|fw-|fs-|muted$|truncate$|clearfix$)/;
const VAGUE_CLASS = /flex|ellipsis|block|inline|wrap|inner|outer|container|content|body|item$|left$|right$|truncate|^btn|^icon$|^svg$/i;

const isButton = (node) => is(node, "button, [role=button]:not(a), [type=submit], [type=button], span.btn");
const linkOf = (node) => (node.localName === "a" && /^(https?|mailto|tel):/.test(node.href) && node.getAttribute("href") !== "#" ? node.href : "");
const exactTime = (node) => /(^|-)time(-ago)?$/.test(node.localName) && /^\d{4}-\d\d-\d\d/.test(node.getAttribute("datetime")) && node.getAttribute("datetime");

// Returns an element's style, or null if nobody sees it. What is clear and has a transition is about to fade in.
function styleIfShown(node) {
  if (SKIPPED_TAGS.has(node.tagName)) return null;
  const style = getComputedStyle(node);
  if (style.display === "none" || isClippedAway(style)) return null;
  return isSeeThrough(style) && style.animationName === "none" && !parseFloat(style.transitionDuration) ? null : style;
}

// Returns all that tells a wordless picture from others, since any one of its classes may be the same for them all.
function iconOf(node) {
  const drawn = () => getComputedStyle(node, "::before").content !== "none" || node.getBoundingClientRect().width > 0;
  if (!is(node, "i, svg, img") && !(node.localName === "span" && !node.firstElementChild && drawn())) return "";
  const source = node.getAttribute("src") ?? node.querySelector("use")?.href.baseVal ?? "";
  const shapes = [...node.querySelectorAll("path, polyline, line, circle, rect")].map((shape) => shape.outerHTML).join();
  const digest = shapes && [...shapes].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 36 ** 4, 0).toString(36);
  const signs = squeeze([node.getAttribute("data-icon"), ...writtenClasses(node), source.split("/").at(-1).slice(-40), digest].join(" "));
  return squeeze(node.querySelector("title")?.textContent) || (signs && `${ICON}${signs})`);
}

// Returns the visible words in an element, bracketed where they are struck or raised. `found` gathers its links, and what
// its icons and boxes stand for.
function wordsIn(node, behind, found, outer = {}) {
  const style = styleIfShown(node);
  if (!style) return "";
  if (is(node, "[type=checkbox], [type=radio]")) return found.signs.push(node.checked ? "yes" : ""), "";
  if (isField(node)) return found.header || node.type === "color" || style.visibility !== "visible" ? "" : ` ${valueOf(node) ?? ""} `;
  if (exactTime(node)) return ` ${exactTime(node)} `;
  const [colour, drawing] = [backdrop(style, behind), drawingOf(node, style, outer)];
  if (linkOf(node) && !drawing.shift) found.links.push(linkOf(node));
  let [text, legible] = ["", null];
  for (const child of node instanceof SVGElement ? [] : childrenOf(node)) {
    if (child.nodeType === Node.ELEMENT_NODE) text += wordsIn(child, colour, found, drawing);
    else if (child.nodeType === Node.TEXT_NODE) text += !child.data.trim() || (legible ??= isLegible(node, style, colour)) ? bracketed(child.data, drawing) : "";
  }
  if (!text.trim() && style.visibility === "visible" && !isButton(node)) found.signs.push(node.alt || node.ariaLabel || node.title || "");
  if (!text.trim() && style.visibility === "visible" && found.icons && !node.closest("button, [role=button]")) found.icons.push(iconOf(node));
  const start = /(…|\.\.\.)\s*$/.test(text) && squeeze(text).replace(/ ?(…|\.\.\.)$/, "");
  if (start && squeeze(node.title).startsWith(start)) text = node.title;
  return style.display === "inline" && node.localName !== "br" ? text : ` ${text} `;
}

// Returns a text and a link. If a part of the text is struck or raised, the rest and that part follow.
function cellOf(words, link) {
  const marks = words.match(SET_APART);
  const texts = marks ? [words, words.replace(SET_APART, " "), marks.join(" ")] : [words];
  const [text, ...apart] = texts.map((each) => squeeze(spelled(each)).slice(0, LONGEST_CELL));
  return [text, link || "", ...apart];
}

function readListCell(node, behind, header = false) {
  const found = { links: [], signs: [], icons: [], header };
  const words = squeeze(wordsIn(node, behind, found));
  return cellOf(words || (header ? "" : squeeze([...new Set(found.signs)].join(" ")) || squeeze(found.icons.join(" "))), found.links[0]);
}

const tellingClass = (node) => writtenClasses(node).find((name) => !LAYOUT_CLASS.test(name) && !/[\d:[]/.test(name)) ?? "";
const hasBlocks = (node) => elementsIn(node).some((child) => child.textContent.trim() && (!/^inline/.test(getComputedStyle(child).display) || hasBlocks(child)));

const isUtility = (name) => signsOfUtility(name) > 0 || LAYOUT_CLASS.test(name);
const usesUtilities = (card) => [card, ...card.querySelectorAll("[class]")].some((node) => namingClasses(node).length < writtenClasses(node).length);

// Among utilities, a class names its element only if the page's style sheets can be read and show that it is none.
function fieldClass(node, utilities) {
  const name = tellingClass(node);
  const isKnown = (each) => !isUtility(each) || declarationsOf(each).length > 0;
  return !utilities || (!isUtility(name) && writtenClasses(node).every(isKnown)) ? name.replace(/^.*__/, "") : "";
}

// Returns a name for a field: the one that its markup states, or what its tag, its class or its icon says.
function fieldLabel(node, outer, utilities) {
  const stated = ["data-label", "itemprop", "data-field", "data-testid"].map((name) => node.getAttribute(name)).find((name) => name && !/\d/.test(name));
  const byTag = exactTime(node) ? "date" : node.localName === "img" || (node.querySelector("img") && !node.textContent.trim() && is(node, "a")) ? "image" : "";
  const byClass = fieldClass(node, utilities);
  const byIcon = /(?:icon|fa|bi|lucide)-([a-z-]{3,})/.exec(node.querySelector(":scope > :is(svg, i)")?.getAttribute("class"))?.[1];
  return stated || byTag || (!VAGUE_CLASS.test(byClass) && byClass) || (is(node, HEADING) && "title") || (outer === "text" && byIcon) || outer;
}

// Returns a card's fields, each with its place in the card, a name, its text, its link and what is set apart.
function readCard(card, behind, utilities = false) {
  const fields = [];
  const visit = (node, place, outer, link, under) => {
    const style = node === card ? getComputedStyle(node) : styleIfShown(node);
    if (!style || (node !== card && isButton(node) && !hasBlocks(node))) return;
    const [name, href] = [node === card ? "text" : fieldLabel(node, outer, utilities), linkOf(node) || link];
    const add = ([text, to, ...apart]) => fields.push({ place, name: text.startsWith(ICON) ? "icon" : name, text, link: to || href || "", apart });
    const children = [...childrenOf(node)];
    const worded = children.some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());
    const isMark = (child) => child instanceof Element && Object.values(drawingOf(child, getComputedStyle(child), {})).some(Boolean);
    const oneText = node !== card && (worded || node.childElementCount === 1 || children.some(isMark));
    const formats = (child) => oneText && (is(child, FORMATTING) ? !tellingClass(child) || isMark(child) : worded && isMark(child));
    const runsOn = (child) => !(child instanceof Element) || formats(child) || /^\s*\p{Sc}\s*$/u.test(child.textContent);
    const named = (child) => tellingClass(child) && child.textContent.trim();
    const whole = is(node, `a, ${HEADING}`) ? !hasBlocks(node) && elementsIn(node).filter(named).length < 2 : children.every(runsOn);
    if (whole || exactTime(node) || isField(node) || node instanceof SVGElement) return add(readListCell(node, under));
    const colour = backdrop(style, under);
    const plainly = (child) => (child.nodeType === Node.TEXT_NODE && (!child.data.trim() || isLegible(node, style, colour)) ? child.data : "");
    const own = children.filter(runsOn).map((child) => (child instanceof Element ? wordsIn(child, colour, { links: [], signs: [] }) : plainly(child)));
    let told = false;
    // It keeps its number among its like, also in the cards where it holds elements and no words of its own.
    const hasTwin = node !== card && elementsIn(parentOf(node)).some((other) => other !== node && other.localName === node.localName);
    if (hasTwin && !own.join("").trim()) fields.push({ place, name, text: "", link: "", wraps: true });
    for (const child of children) {
      if (!runsOn(child)) visit(child, `${place}/${child.localName}.${tellingClass(child)}`, name, href, colour);
      else if (!told && child.textContent.trim() && child.nodeType !== Node.COMMENT_NODE) told = add(cellOf(own.join("")));
    }
  };
  visit(card, "", "", "", behind);
  return withLabels(fields);
}

// A term, or a text that ends in a colon, names the field that follows it.
function withLabels(fields) {
  const isLabel = ({ place, text, link }) => text && text.length < 40 && !link && (/\/dt\.[^/]*$/.test(place) || /\p{L} ?:$/u.test(text));
  let label = "";
  return fields.flatMap((field) => {
    if (field.wraps) return [field];
    const [name, names] = [label, isLabel(field) && field !== fields.at(-1)];
    label = names ? field.text : "";
    return names ? [] : [name ? { ...field, place: `:${name}`, name } : field];
  });
}
