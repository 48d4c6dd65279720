// One look at this document.

const COVER_CHECK_MS = 40;

// Look-alikes are told apart by the words of the largest ancestor that holds only one of them.
function addContexts(walk) {
  const controls = walk.items.filter((item) => item.node);
  const groups = Map.groupBy(controls, (item) => `${item.role} ${item.text}`);
  const previousText = new Map();
  let text = "";
  for (const item of walk.items) {
    if (item.node) previousText.set(item, text);
    else if (item.text?.trim()) text = (item.clocks ?? []).reduce((rest, clock) => rest.replace(clock, ""), item.text);
  }
  for (const twins of groups.values()) {
    // Links to different places can be told apart by that, and are given a context only to help the reader.
    if (twins.length < 2 || twins.every((twin) => twin.href && twin.href === twins[0].href)) continue;
    const holding = new Map();
    for (const twin of twins) {
      for (let node = twin.node; node; node = parentOf(node)) holding.set(node, (holding.get(node) ?? 0) + 1);
    }
    for (const twin of twins) {
      let own = twin.node;
      while (holding.get(parentOf(own)) === 1) own = parentOf(own);
      const [from, to] = walk.spans.get(own) ?? [0, 0];
      const [selfFrom, selfTo] = walk.spans.get(twin.node) ?? [to, to];
      const around = [...walk.words.slice(from, Math.min(selfFrom, from + 80)), " ", ...walk.words.slice(selfTo, Math.min(to, selfTo + 80))];
      twin.context = (squeeze(around.join("")) || squeeze(previousText.get(twin))).slice(0, 2000);
    }
  }
}

function markCovered(walk) {
  const deadline = performance.now() + COVER_CHECK_MS;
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
    }
  }
  return cover ? describeCover(cover) : "";
}

// `view` is the part of this frame that is on screen, from top to bottom. `memo` names this moment for putBack.
function observe(view, memo) {
  end();
  const [top, bottom] = view ?? [0, innerHeight];
  const walk = new Walk({ left: -Infinity, right: Infinity, top, bottom });
  addContexts(walk);
  const cover = markCovered(walk);
  remember(memo, walk);
  const stillThere = appeared.length ? squeeze(walk.words.join("")) : "";
  const vanished = appeared.filter((text) => !stillThere.includes(text));
  appeared = [];
  const scroll = [scrollY, ...walk.panes.map((pane) => pane.scrollTop)].map(Math.round);
  const items = walk.items.map(({ node, ...item }) => item);
  const status = performance.getEntriesByType("navigation")[0]?.responseStatus || null;
  return { document: documentToken, url: location.href, title: document.title, status, items, scroll, cover, vanished };
}
