// The document as it is drawn, through shadow roots and slots, and the ids by which Python knows its elements.

const GRID = "[role=grid], [role=treegrid], [role=table]";
const TABLE = `table, ${GRID}`;
const ROW = "tr, [role=row]";
const CELL = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const HEADING = "h1, h2, h3, h4, h5, h6, [role=heading]";
const DIALOG = "dialog, [role=dialog], [role=alertdialog]";

const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
// A form's fields hide its own properties, such as `children` and `id`, by their names.
const nodesIn = (node) => Reflect.get(Node.prototype, "childNodes", node);
const controlsOf = (form) => [...Reflect.get(HTMLFormElement.prototype, "elements", form)];
const is = (node, selector) => Element.prototype.matches.call(node, selector);
const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;
const elementsIn = (node) => [...childrenOf(node)].filter((child) => child instanceof Element);
const contains = (outer, node) => ancestry(node).includes(outer);

function memoized(compute) {
  const known = new Map();
  return (node) => (known.has(node) ? known.get(node) : known.set(node, compute(node)).get(node));
}

// Returns the node and its ancestors, from the inside out.
function ancestry(node) {
  const nodes = [];
  for (; node; node = parentOf(node)) nodes.push(node);
  return nodes;
}

function childrenOf(node) {
  const shadow = shadowOf(node);
  if (shadow) return shadow.childNodes;
  if (node instanceof HTMLSlotElement && node.assignedNodes().length) return node.assignedNodes();
  if (node.tagName === "DETAILS" && !node.open) return [...node.children].filter((child) => child.tagName === "SUMMARY");
  return nodesIn(node);
}

function* allElements(root = document) {
  for (const node of root.querySelectorAll("*")) {
    yield node;
    if (shadowOf(node)) yield* allElements(shadowOf(node));
  }
}

function focusedElement() {
  let node = document.activeElement;
  while (node && shadowOf(node)?.activeElement) node = shadowOf(node).activeElement;
  return node;
}

const ids = new WeakMap();
const byId = new Map();
let lastId = 0;

function idOf(element) {
  if (!ids.has(element)) {
    ids.set(element, ++lastId);
    byId.set(lastId, new WeakRef(element));
  }
  return ids.get(element);
}

function element(id) {
  const found = byId.get(id)?.deref();
  return found?.isConnected ? found : null;
}
