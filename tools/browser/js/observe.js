// Makes one observation of this document.

const COVER_CHECK_MS = 40;
const ENOUGH_CONTEXT = 300;

// Look-alikes are told apart by the words of the largest ancestor that holds only one of them.
function addContexts(walk) {
  const [groups, previousText] = [new Map(), new Map()];
  let text = "";
  for (const item of walk.items) {
    if (item.node) {
      const name = `${item.role} ${timeless(item)}`;
      (groups.get(name) ?? groups.set(name, []).get(name)).push(item);
      previousText.set(item, text);
    } else if (item.text?.trim()) text = timeless(item);
  }
  for (const twins of groups.values()) {
    // Links to one place need no telling apart.
    if (twins.every((twin) => twin.href && twin.href === twins[0].href)) continue;
    const namedByColumn = twins.length === 1 && twins[0].column === twins[0].text;
    if (twins.length < 2 && !namedByColumn) continue;
    const holding = countHolders(twins);
    const contexts = twins.map((twin, index) => {
      twin.ownBox = ancestry(twin.node).findLast((each) => holding.get(each) === 1);
      const [words, pieces, near] = wordsAround(walk, twin.node, holding);
      const before = () => walk.words.slice(walk.spans.get(twins[index - 1]?.node)?.[1] ?? 0, walk.spans.get(twin.node)?.[0] ?? 0);
      const context = words || squeeze(previousText.get(twin)).slice(0, 2000);
      const made = words ? { pieces, from: "near" } : { pieces: before().filter((piece) => context.includes(squeeze(piece))), from: "before" };
      twin.earlier = earlierContexts(twin.node, { context, ...made }, { near, before });
      return context;
    });
    if (namedByColumn || contexts.some((context) => context !== contexts[0])) twins.forEach((twin, index) => (twin.context = contexts[index]));
    const lists = twins.map(({ role, node }) => role === "option" && node.closest("[role=group]") && declaredName(node.closest("[role=group]")));
    if (new Set(lists).size > 1) twins.forEach((twin, index) => (twin.text = inGroup(lists[index], twin.text)));
  }
}

// Returns how many of the controls each element holds.
function countHolders(controls) {
  const holding = new Map();
  for (const node of controls.flatMap((item) => ancestry(item.node))) holding.set(node, (holding.get(node) ?? 0) + 1);
  return holding;
}

const pastContexts = new WeakMap(); // element -> its contexts, each with its pieces of text and where they came from

// Returns the contexts that a look-alike had before, and whose every piece still stands beside it, whole and in order.
// So a notice may have joined them, but the element has not been reused for another row.
function earlierContexts(node, present, piecesNow) {
  const stands = ({ pieces, from }) => pieces.length && piecesNow[from]().reduce((found, piece) => found + (piece === pieces[found]), 0) === pieces.length;
  const earlier = (pastContexts.get(node) ?? []).filter((past) => past.context !== present.context && stands(past)).slice(-4);
  pastContexts.set(node, [...earlier, { ...present, pieces: present.pieces.filter((piece) => piece.trim()) }]);
  return earlier.map((past) => spelled(past.context));
}

const timeless = (item) => (item.clocks ?? []).reduce((rest, clock) => rest.replace(clock, ""), item.text);

// Returns the words, their pieces, and a function that gives all the pieces of the ancestor that was looked at last.
function wordsAround(walk, twin, holding) {
  const [selfFrom, selfTo] = walk.spans.get(twin) ?? [];
  let [words, pieces, own] = ["", [], twin];
  while (holding.get(parentOf(own)) === 1) {
    own = parentOf(own);
    const [from, to] = walk.spans.get(own) ?? [0, 0];
    const around = [...walk.words.slice(from, Math.min(selfFrom ?? to, from + 300)), " ", ...walk.words.slice(selfTo ?? to, Math.min(to, selfTo + 300))];
    // A picture and its caption often say the same.
    const said = around.filter((word, index) => !word.trim() || word.length < 6 || around.findIndex((each) => each.trim() === word.trim()) === index);
    const wider = squeeze(said.join(""));
    // Past a row's worth of words the ancestor is a region of the page, and its first words say little.
    if (wider.length > ENOUGH_CONTEXT && words.length > 12 && !is(own, "tr, li, article, [role=row]")) break;
    [words, pieces] = [wider, said];
    if (words && is(own, "tr, [role=row]")) break;
  }
  return [words.slice(0, 2000), pieces, () => walk.words.slice(...(walk.spans.get(own) ?? [0, 0]))];
}

// A menu is often appended last, where a full screen would leave it no room in the budget.
function bringToFront(items, layer) {
  const inside = (item) => item.node && contains(layer, item.node);
  for (const item of items.slice(Math.max(items.findIndex(inside), 0), items.findLastIndex(inside) + 1)) item.front = true;
}

function markCovered(walk) {
  const deadline = performance.now() + COVER_CHECK_MS;
  const layers = new Set();
  let cover = null;
  for (const item of walk.items) {
    if (!item.node || performance.now() > deadline) continue;
    const [left, top, right, bottom] = item.box;
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    if (y < item.view[0] || y > item.view[1]) continue;
    const hit = reaches(item.node, x, y);
    const layer = hit instanceof Element && layerOf(hit);
    const modal = hit instanceof Element && hit.closest("dialog:modal");
    if (layer && !contains(layer, item.node) && (modal || layer.offsetWidth * layer.offsetHeight > 4 * (right - left) * (bottom - top))) {
      item.states.push("covered");
      cover ??= hit;
      layers.add(layer);
    }
  }
  for (const layer of layers) bringToFront(walk.items, layer);
  return cover ? describeCover(cover) : "";
}

// Returns the items as Python takes them. Many controls share their surroundings, so each of those texts is sent once.
function reported(walk) {
  const [places, isBehind] = [new Map(), behindDialog()];
  const indexOf = (text) => places.get(text) ?? places.set(text, places.size).get(text);
  const items = walk.items.map(({ node, shape, unlabelled, column, rowText, headings, ownBox, record, wraps, around, ...item }) => {
    for (const key of ["text", "value", "context"]) item[key] &&= spelled(item[key]);
    const behind = (node || item.frame) && isBehind(node ?? element(item.frame), item.states?.includes("covered"));
    return { ...item, around: around?.map(indexOf), wraps: ids.get(wraps), behind: behind || undefined };
  });
  return { items, places: [...places.keys()].map(spelled) };
}

let lastLook = 0;
const hasChanged = () => lastChange > lastLook;

// `view` is the part of this frame that is on screen, from top to bottom. `snapshot` is the key for putBack.
function observe(view, snapshot, midAction) {
  if (!midAction) end();
  lastLook = performance.now();
  const [top, bottom] = view ?? [0, innerHeight];
  const walk = new Walk({ left: -Infinity, right: Infinity, top, bottom });
  walk.items = foldShapes(walk.items);
  nameStandIns(walk);
  nameToggles(walk);
  addContexts(walk);
  addSurroundings(walk);
  addRowIcons(walk);
  keepIds(walk);
  const cover = markCovered(walk);
  remember(snapshot, walk);
  const stillThere = appeared.length ? unmarked(walk.words.join("")) : "";
  const stays = ({ holder, text }) => stillThere.includes(unmarked(text)) || (holder.isConnected && isVisible(holder) && markedText(holder) === text);
  const vanished = appeared.filter((each) => !stays(each)).map(({ text }) => text);
  appeared = [];
  const scroll = [scrollY, ...walk.panes.map((pane) => pane.scrollTop)].map(Math.round);
  const status = performance.getEntriesByType("navigation")[0]?.responseStatus || null;
  const unseen = { late: cameLate, suspects: [...walk.spans.keys()].filter(mayHideRoot).map(idOf) };
  cameLate = false;
  return { document: documentToken, url: location.href, title: document.title, status, ...reported(walk), scroll, cover, vanished, permissions: takePermissions(), ...unseen };
}
