// Runs before the page's own scripts, to learn what cannot be read from the DOM afterwards.

// A page may use these names for things of its own.
const { Element, Event, Map, Node, Promise, Set, WeakMap, WeakRef, WeakSet } = window;
const stringify = JSON.stringify.bind(JSON);
// Prototype.js gives arrays a toJSON that returns a string.
const toJson = (value) => stringify(value, Array.prototype.toJSON && function (key) { return this[key]; });
const listen = EventTarget.prototype.addEventListener;
const later = window.setTimeout.bind(window);
let cameLate = document.documentElement !== null; // the page's scripts may have run before these hooks
const documentToken = Math.random().toString(36).slice(2);

// Wrappers are proxies, so that they keep the native function's name, length and source text.
function wrap(owner, name, apply) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
}

const shadowRoots = new WeakMap();
const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;

function learnRoot(root) {
  shadowRoots.set(root.host, root);
  watchChanges(root);
  return root;
}

wrap(Element.prototype, "attachShadow", (attach, host, args) => learnRoot(attach.apply(host, args)));

const LISTENER_KINDS = {
  click: "click", dblclick: "click", mousedown: "press", mouseup: "click", pointerdown: "press", pointerup: "click",
  contextmenu: "click", mouseenter: "hover", mouseover: "hover", pointerenter: "hover", pointerover: "hover",
  drop: "drop",
};
const listeners = new WeakMap();
let listensForLoad = false;

function learnListener(target, type) {
  listensForLoad ||= type === "load" && (target ?? window) === window;
  const kind = Object.hasOwn(LISTENER_KINDS, type) && LISTENER_KINDS[type];
  if (kind && target instanceof Element) listeners.set(target, (listeners.get(target) ?? new Set()).add(kind));
}

wrap(EventTarget.prototype, "addEventListener", (add, target, args) => (learnListener(target, args[0]), add.apply(target, args)));

// `listenersOf` is the debugger's getEventListeners.
function learnListeners(listenersOf) {
  for (const node of allElements()) for (const type of Object.keys(listenersOf(node))) learnListener(node, type);
}

function* allElements(root = document) {
  for (const node of root.querySelectorAll("*")) {
    yield node;
    if (shadowOf(node)) yield* allElements(shadowOf(node));
  }
}

// A closed root that the markup declares passes no hook, and only the debugger can see it. One host of each
// kind is worth asking about: a custom element, or an empty one that takes up room for no reason.
const askedAbout = new Set();
function mayHideRoot(node, rect) {
  const custom = node.localName.includes("-");
  if (!(custom || (!node.firstChild && rect.height > 0 && /^(div|span|section|article)$/.test(node.localName)))) return false;
  const kind = custom ? node.localName : `${node.localName}.${node.classList[0]}`;
  if (shadowOf(node) || askedAbout.has(kind)) return false;
  askedAbout.add(kind);
  return custom || (String(node.computedStyleMap().get("height")) === "auto" && getComputedStyle(node).position === "static");
}

function listensFor(element, kind) {
  if (listeners.get(element)?.has(kind)) return true;
  if (kind === "click") return Boolean(element.onclick || element.ondblclick || element.onmouseup);
  if (kind === "press") return Boolean(element.onmousedown || element.onpointerdown);
  if (kind === "hover") return Boolean(element.onmouseover || element.onmouseenter);
  // React listens at its root, and keeps an element's handlers in a property.
  return Boolean(element.ondrop) || Object.keys(element).some((key) => key.startsWith("__reactProps") && element[key]?.onDrop);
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
