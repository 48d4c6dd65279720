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

// Calls `note` after each call, with its arguments, its result and its `this`.
function watchCalls(owner, name, note) {
  wrap(owner, name, (call, target, args) => {
    const result = call.apply(target, args);
    note(args, result, target);
    return result;
  });
}

const shadowRoots = new WeakMap(); // host -> root, which may be closed

function learnRoot(root) {
  shadowRoots.set(root.host, root);
  watchChanges(root);
  removeRulesIn(root);
}

watchCalls(Element.prototype, "attachShadow", (_, root) => learnRoot(root));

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

watchCalls(EventTarget.prototype, "addEventListener", ([type], _, target) => learnListener(target, type));

// `listenersOf` is the debugger's getEventListeners.
function learnListeners(listenersOf) {
  for (const node of allElements()) for (const type of Object.keys(listenersOf(node))) learnListener(node, type);
}

// A closed root that the markup declares passes no hook, and only the debugger can see it. One host of each
// kind is worth asking about: a custom element, or an empty one that takes up room for no reason.
const askedAbout = new Set();
function mayHideRoot(node) {
  const custom = node.localName.includes("-");
  if (!custom && (node.firstChild || !is(node, "div, span, section, article") || !node.getBoundingClientRect().height)) return false;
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
