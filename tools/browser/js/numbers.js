// A page that redraws itself makes new elements for the same controls, or gives the same elements to other rows.
// A control's id follows what it stands for. Where that is in doubt, the id is new.

const RECORD_KEY = /^data-(.*-)?(id|key)$/;
const SITE_WIDE = "nav, aside, [role=navigation]";
const lastBlocks = new WeakMap(); // element -> the texts of its row
let lastIds = new Map(); // what a control of the last look stood for -> its id, or null if several did

// Returns the texts of a control's row, block by block. What has been typed into it does not make it another row.
function blocksOf(walk, { record }) {
  const pieces = (record?.indexes ?? []).map((index) => (walk.labels.has(index) ? `\n${walk.labels.get(index)}\n` : (walk.words[index] ?? " ").replace(/^ $/, "\n")));
  return pieces.join("").split("\n").map(squeeze).filter(hasLetters);
}

function meaningOf(item, node, blocks) {
  const keys = [node, item.record?.node].flatMap((each) => [...(each?.attributes ?? [])].filter(({ name }) => RECORD_KEY.test(name)).map(({ value }) => value));
  // The same button at another address, or under another heading, may be for another record.
  const headings = (item.headings ?? []).map((heading) => heading.replace(/\(\d+\)/, ""));
  const place = item.href || (node.closest(SITE_WIDE) ? "" : [item.record?.listed ? "" : location.href, ...headings]);
  return [item.role, timeless(item) || node.classList[0], item.field, place, blocks.length ? blocks : item.context, keys].flat().join("\0");
}

function keepIds(walk) {
  const controls = walk.items.filter((item) => item.role).map((item) => {
    const [node, blocks] = [item.node ?? element(item.id), blocksOf(walk, item)];
    return { item, node, blocks, meaning: meaningOf(item, node, blocks) };
  });
  const counts = new Map();
  for (const { meaning } of controls) counts.set(meaning, (counts.get(meaning) ?? 0) + 1);
  const heirTo = ({ meaning }) => (counts.get(meaning) === 1 && lastIds.get(meaning)) || null;
  const isReused = (each) => {
    // A field's row changes as it is filled.
    const before = each.item.ownBox && each.item.value == null ? lastBlocks.get(each.node) : [];
    if (!before.length) return false;
    if (heirTo(each)) return heirTo(each) !== each.item.id;
    const gone = before.filter((block) => !each.blocks.includes(block));
    return gone.includes(before[0]) || gone.length > before.length / 2;
  };
  const changing = controls.filter((each) => !lastBlocks.has(each.node) || isReused(each));
  for (const { node } of changing) forgetId(node);
  for (const each of changing) each.item.id = heirTo(each) && !element(heirTo(each)) ? passId(heirTo(each), each.node) : idOf(each.node);
  for (const { node, blocks } of controls) lastBlocks.set(node, blocks);
  lastIds = new Map(controls.map(({ item, meaning }) => [meaning, counts.get(meaning) === 1 ? item.id : null]));
}

function forgetId(node) {
  byId.delete(ids.get(node));
  ids.delete(node);
}

function passId(id, node) {
  ids.delete(byId.get(id)?.deref());
  ids.set(node, id);
  byId.set(id, new WeakRef(node));
  return id;
}
