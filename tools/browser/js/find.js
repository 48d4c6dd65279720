// Finding a text anywhere in the document, however far from the screen.

const MOST_MATCHES = 1000;
let lastFind = { text: "", index: -1 };

// Returns the document's text nodes, and their text joined in a way that lets a phrase span elements.
function readAll() {
  const [nodes, starts, pieces] = [[], [], []];
  let length = 0;
  const read = (root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (node.nodeType === Node.ELEMENT_NODE && shadowOf(node)) read(shadowOf(node));
      const text = node.nodeType === Node.TEXT_NODE ? node.data : (node.getAttribute("aria-label") ?? node.placeholder ?? node.alt);
      if (typeof text !== "string" || !text) continue;
      nodes.push(node);
      starts.push(length);
      pieces.push(text);
      length += text.length + 1;
    }
  };
  read(document.body ?? document.documentElement);
  return { nodes, starts, text: pieces.join("\0") };
}

function matchesOf(wanted) {
  const { nodes, starts, text } = readAll();
  const escape = (character) => character.replace(/[.*+?^${}()|[\]\\]/, "\\$&") + (unmarked(wanted) && /[~^]/.test(character) ? "?" : ""); // It may be a mark of ours.
  const words = wanted.split(/[\s|]+/).filter(Boolean).map((word) => [...word].map(escape).join("\0?"));
  const found = [];
  let index = 0;
  for (const match of words.length ? text.matchAll(new RegExp(words.join("[\\s\0|]+"), "gi")) : []) {
    while (starts[index + 1] <= match.index) index += 1;
    const node = nodes[index];
    const holder = ancestry(node).find((each) => each instanceof Element && getComputedStyle(each).display !== "contents");
    if (!isShown(holder)) continue;
    // A match within one node beats one that runs across nodes, such as the digits of two cells.
    found.push({ node, holder, offset: match.index - starts[index], joined: /\S\0\S/.test(match[0]) && !/\s/.test(wanted) });
    if (found.length === MOST_MATCHES) break;
  }
  return found.some((match) => !match.joined) ? found.filter((match) => !match.joined) : found;
}

function find(wanted) {
  const matches = matchesOf(wanted);
  if (!matches.length) return null;
  const index = lastFind.text === wanted ? (lastFind.index + 1) % matches.length : 0;
  lastFind = { text: wanted, index };
  const { node, holder, offset } = matches[index];
  holder.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  if (node !== holder && holder.scrollHeight > 200) {
    const range = document.createRange();
    range.setStart(node, Math.min(offset, node.length - 1));
    range.setEnd(node, Math.min(offset + 1, node.length));
    const pane = paneFor(holder);
    const top = pane === document.scrollingElement ? 0 : pane.getBoundingClientRect().top;
    pane.scrollBy({ top: range.getBoundingClientRect().top - top - Math.min(pane.clientHeight, innerHeight) / 4, behavior: "instant" });
  }
  return [index + 1, matches.length];
}

// Whether two neighbours are one running text, such as "Delete <b>all</b>", and not a name beside an icon or a count.
function runOn(one, other) {
  const elements = [one, other].filter((node) => node instanceof Element);
  if (elements.length !== 1) return !elements.length;
  const [own, outer] = [getComputedStyle(elements[0]), getComputedStyle(parentOf(elements[0]))];
  const spaced = parseFloat(own.marginLeft) + parseFloat(own.marginRight) + parseFloat(own.paddingLeft) > 0;
  return own.display === "inline" && !spaced && isClear(own.backgroundColor) && ["color", "fontSize", "fontFamily"].every((key) => own[key] === outer[key]);
}

// Returns the element in which the match is a whole text, or null if it is only a part of one.
function wholeHolder({ node, holder }, wanted) {
  const textsOf = (each) => (each instanceof Element ? [shownText(each), markedText(each)] : [squeeze(each.data)]);
  const fits = (each) => each.textContent.length < wanted.length + LONGEST_RECORD && textsOf(each).some((text) => text.toLowerCase() === wanted.toLowerCase());
  const pieces = ancestry(node).slice(0, 4).filter((each) => !contains(each, document.body) && fits(each));
  if (!pieces.length) return null;
  const worded = [...nodesIn(pieces.at(-1).parentNode)].filter((each) => each.localName === "br" || (each.nodeType !== Node.COMMENT_NODE && hasLetters(each.textContent)));
  const neighbours = [-1, 1].map((step) => worded[worded.indexOf(pieces.at(-1)) + step]).filter((each) => each && each.localName !== "br");
  return neighbours.some((each) => runOn(pieces.at(-1), each)) ? null : (pieces.find((each) => each instanceof Element) ?? holder);
}

// Returns the ids of the usable elements in which `wanted` is a whole text, or failing that of those that hold it.
function holdersOf(wanted, whole) {
  const isBehind = behindDialog();
  const matches = matchesOf(wanted).filter(({ holder }) => !isBehind(holder));
  const exact = matches.map((match) => wholeHolder(match, squeeze(wanted))).filter(Boolean);
  return [...new Set(exact.length || whole ? exact : matches.map(({ holder }) => holder))].map(idOf);
}

// A virtual or endless list holds only the rows near the screen, so it has to be searched screen by screen.
async function findByScrolling(wanted, limit) {
  const deadline = performance.now() + limit;
  const panes = [...allElements()].filter((node) => canScroll(node));
  for (const pane of [...panes, document.scrollingElement]) {
    const home = pane.scrollTop;
    let [seen, unchanged] = [pane.textContent, 0];
    pane.scrollTo({ top: 0, behavior: "instant" });
    while (performance.now() < deadline) {
      await new Promise((resolve) => nextFrame(() => later(resolve))); // However late it comes, or rows would be passed.
      if (pane.textContent !== seen) {
        [seen, unchanged] = [pane.textContent, 0];
        const found = find(wanted);
        if (found) return found;
      } else unchanged += 1;
      const top = pane.scrollTop;
      // What does not change as it scrolls is a plain page, which can only grow at its end.
      pane.scrollBy({ top: unchanged > 3 ? pane.scrollHeight : pane.clientHeight, behavior: "instant" });
      if (pane.scrollTop === top) {
        if (pane.scrollHeight > pane.clientHeight + 1) await changed(600);
        if (pane.textContent === seen) break;
      }
    }
    pane.scrollTo({ top: home, behavior: "instant" });
  }
  return null;
}
