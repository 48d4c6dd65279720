// Which list a text belongs to, and where that list is on the next page.

const ITEM = "li, article, [role=listitem], [role=article], [role=option]";
const MOST_PLACES = 20;
const MOST_COMPARED = 300;

const boxed = (node) => (getComputedStyle(node).display === "contents" && node.firstElementChild) || node;
const isDisplayed = (node) => isVisible(node) || isVisible(boxed(node));
const isPositioned = ({ style }) => Boolean(style?.transform || (style?.top && style.position !== "sticky"));
const share = (one, other) => (one.length + other.length ? one.filter((each) => other.includes(each)).length / new Set([...one, ...other]).size : 1);
const tableRows = (table) => [...table.querySelectorAll(ROW)].filter((row) => row.closest(TABLE) === table);
const descendants = (node, depth) => (depth ? elementsIn(node).flatMap((child) => descendants(child, depth - 1)) : [node]);

// Returns how many levels above a node the nearest ancestor is that it shares with the other.
function levelsApart(node, other) {
  const shared = ancestry(other);
  return ancestry(node).filter((each) => !shared.includes(each)).length;
}

function outlineOf(node, depth = 3) {
  const children = depth ? elementsIn(node).slice(0, 12) : [];
  return [...new Set(children.flatMap((child) => [child.localName, ...outlineOf(child, depth - 1).map((inner) => `${child.localName} ${inner}`)]))];
}

const looksOf = (node) => ({ tag: node.localName, classes: [...node.classList], outline: outlineOf(node), positioned: isPositioned(node) });

function resembles(node, { tag, classes, outline, positioned }) {
  if (node.localName !== tag) return false;
  if (is(node, ITEM) || (positioned && isPositioned(node))) return true;
  return (classes.length && (node.classList.contains(classes[0]) || share(classes, [...node.classList]) > 0.5)) || share(outline, outlineOf(node)) >= 0.5;
}

function peersOf(node) {
  const looks = looksOf(node);
  return elementsIn(parentOf(node)).slice(0, MOST_COMPARED).filter((each) => resembles(each, looks) && each.textContent.trim() && isDisplayed(each));
}

const textsOf = (node) => readCard(node, null).map((field) => field.text).filter((text) => text && !text.startsWith(ICON));

// Returns each ancestor that may be a row, from the inside out, with how likely it is to be one.
function levelsAbove(holder) {
  const levels = [];
  for (let node = holder; parentOf(node) && node !== document.body; node = parentOf(node)) {
    if (is(node, ROW) && node.closest(TABLE)) {
      const rows = tableRows(node.closest(TABLE)).slice(0, MOST_COMPARED);
      const laysOut = Boolean(node.querySelector(TABLE)) || node.closest(TABLE).role === "presentation";
      levels.push({ node, table: true, weight: rows.length * (rows.some(isHeaderRow) ? 10 : 1) * (laysOut ? 0.1 : 1) });
    } else if (!is(node, "td, th, tbody, thead, [role*=cell], [role=columnheader], [role=rowgroup]")) {
      const peers = peersOf(node);
      const record = is(node, ITEM) || isPositioned(node) || (node.textContent.length < 5000 && textsOf(node).length > 1);
      if (peers.length > 1 || is(node, ITEM)) levels.push({ node, peers, record, weight: peers.length * (record ? 1 : 0.1) });
    }
  }
  return levels;
}

// Whether the outer level only groups the inner one, as a grid's lines group its cards, or days their events.
function onlyGroups(outer, inner) {
  if (!outer || !inner?.record || outer.table || inner.table) return false;
  const [looks, depth] = [looksOf(inner.node), levelsApart(inner.node, outer.node)];
  const groups = outer.peers.map((group) => descendants(group, depth).filter((each) => resembles(each, looks)));
  const length = (nodes) => nodes.reduce((sum, node) => sum + squeeze(node.textContent).replaceAll(" ", "").length, 0);
  const covered = length(groups.flat()) / length(outer.peers);
  const [first, second] = groups.map((group) => group.map((each) => textsOf(each)[0]).join());
  const tops = inner.peers.map((each) => each.getBoundingClientRect().top);
  const separate = is(inner.node, ITEM) || tops[0] === tops[1] || new Set(groups.map((group) => group.length)).size > 1;
  const adjacent = outer.peers.every((group, at) => !at || group.previousElementSibling === outer.peers[at - 1]);
  const several = groups.some((group) => group.length > 1) && first !== second;
  return groups.length > 1 && several && separate && ((covered === 1 && adjacent && !is(outer.node, "ul, ol")) || (covered > 0.6 && groups.length > 3));
}

function listAround(holder) {
  const levels = levelsAbove(holder);
  const at = levels.reduce((best, level, index) => (level.weight >= levels[best].weight ? index : best), 0);
  if (!levels.length) return null;
  const weight = levels[at].weight * (levels[at].node.closest("nav, aside, footer, [role=navigation], [role=menu]") ? 0.01 : 1);
  if (levels[at].table) return { holder: levels[at].node.closest(TABLE), weight, row: levels[at].node, table: true };
  const [outer, inner] = [[levels[at], levels[at - 1]], [levels[at + 1], levels[at]]].find((pair) => onlyGroups(...pair)) ?? [levels[at], levels[at]];
  return { holder: parentOf(outer.node), weight, row: inner.node, table: false };
}

// Returns the lists that show the text, the likeliest first: the largest, or the nearest to the control.
function listsWith(text, control) {
  const places = matchesOf(text).map((match) => match.holder);
  const spread = places.filter((_, at) => at % Math.ceil(places.length / MOST_PLACES) === 0);
  const lists = [...new Map(spread.map(listAround).filter(Boolean).map((list) => [list.holder, list])).values()];
  const rank = (list) => list.weight / (control ? 10 ** levelsApart(list.holder, control) : 1) / (control && list.row.contains(control) ? 1e9 : 1);
  return lists.sort((one, other) => rank(other) - rank(one));
}

const pathOf = (node) => ancestry(node).map((each) => ({ tag: each.localName, id: each.getAttribute("id") ?? "", classes: [...each.classList] }));

// Returns from 0 to 1 how much an element and its ancestors are like a path. The nearest count most.
function closeness(node, path) {
  const own = pathOf(node);
  const alike = path.map(({ tag, id, classes }, at) => (own[at]?.tag === tag ? (1 + (own[at].id === id) + share(classes, own[at].classes)) / 3 : 0));
  return alike.reduce((sum, each, at) => sum + each / (at + 1), 0) / path.reduce((sum, _, at) => sum + 1 / (at + 1), 0);
}

// Returns the closest of the elements, and all that are as close.
function closestOf(nodes, path) {
  const scores = nodes.map((node) => closeness(node, path));
  const best = Math.max(...scores);
  return [nodes.filter((_, at) => scores[at] === best), best];
}

function lookAlikes({ path, header }) {
  const tags = (each) => each.map(({ tag }) => tag).join();
  const same = (node) => (header ? headerKey(node) === header : tags(pathOf(node)) === tags(path));
  return [...allElements()].filter((node) => node.localName === path[0].tag && (!header || is(node, TABLE)) && same(node) && isDisplayed(node));
}

// Returns what another document needs to find the list again, as plain data.
function recipeOf({ holder, row, table }) {
  const recipe = { table, path: pathOf(holder), header: table ? headerKey(holder) : "", looks: looksOf(row), depth: levelsApart(row, holder) };
  const others = lookAlikes(recipe);
  const [twins] = closestOf(others, recipe.path);
  const rival = Math.max(0, ...others.filter((each) => each !== holder).map((each) => closeness(each, recipe.path)));
  return { ...recipe, count: others.length, rank: Math.max(twins.indexOf(holder), 0), twins: twins.length, rival };
}

// Where fewer look-alikes are left, it may be this list that has gone, so the closest must beat the others as they were.
function holderBy(recipe) {
  const others = lookAlikes(recipe);
  const [twins, best] = closestOf(others, recipe.path);
  return (others.length >= recipe.count || best > recipe.rival ? twins[recipe.rank] : null) ?? null;
}

function decimalMarkOfPage() {
  const language = /^[a-z]{2,3}(?=-|$)(-[a-z]{2}(?=-|$))?/i.exec(document.documentElement.lang)?.[0];
  const [locale] = Intl.NumberFormat.supportedLocalesOf(language ?? []);
  return (locale && /[.,]/.exec((1.5).toLocaleString(locale))?.[0]) ?? "";
}

// Returns the recipe of the list that shows the text, and what the model should know about the choice.
function chooseList(text, control) {
  const [chosen, ...others] = listsWith(text, control);
  if (!chosen) return null;
  const [recipe, { holder }] = [recipeOf(chosen), chosen];
  const list = (listing = newListing(recipe, holder));
  attach(list);
  const nodes = rowNodes(list).slice(0, MOST_COMPARED);
  recipe.utilities = !recipe.table && usesUtilities(chosen.row);
  recipe.pagerRow = Boolean(control) && rowNodes(list).some((node) => isBanner(node) && node.contains(control));
  const rows = nodes.filter((node) => holdsData(list, node));
  const body = nodes.filter((node) => recipe.table && node.parentElement.localName !== "thead" && ((isBanner(node) && !isFiller(list, node)) || rows.includes(node)));
  recipe.sections = isBanner(body[0]) || body.some((node) => isBanner(node) && cellsIn(node)[0].localName === "th");
  const siblings = recipe.table || recipe.depth > 1 ? [] : elementsIn(holder).slice(0, MOST_COMPARED);
  const between = siblings.slice(siblings.indexOf(rows[0]), siblings.lastIndexOf(rows.at(-1)));
  const odd = between.find((node) => !rows.includes(node) && isDisplayed(node) && shownText(node));
  const rivals = (other) => other.weight > chosen.weight / 5 && !contains(other.holder, holder) && !contains(holder, other.holder);
  list.control = control;
  return {
    recipe,
    rivals: recipe.twins > 1 || others.some(rivals),
    odd: odd ? shownText(odd).slice(0, LONGEST_CELL) : "",
    in_row: rows.some((row) => control && row.contains(control) && squeeze(row.textContent) !== squeeze(control.textContent)),
    footer: Boolean(holder.tFoot?.textContent.trim()),
    mark: decimalMarkOfPage(),
  };
}
