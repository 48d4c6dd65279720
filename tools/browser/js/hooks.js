// Runs before the page's own scripts, to learn what cannot be read from the DOM afterwards.

const toJson = JSON.stringify.bind(JSON);
const listen = EventTarget.prototype.addEventListener;
const later = window.setTimeout.bind(window);
const documentToken = Math.random().toString(36).slice(2);

// Wrappers are proxies, so that they keep the native function's name, length and source text.
function wrap(owner, name, apply) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
}

const shadowRoots = new WeakMap();
const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;

wrap(Element.prototype, "attachShadow", (attach, host, args) => {
  const root = attach.apply(host, args);
  shadowRoots.set(host, root);
  watchChanges(root);
  return root;
});

const LISTENER_KINDS = {
  click: "click", dblclick: "click", mousedown: "press", mouseup: "click", pointerdown: "press", pointerup: "click",
  contextmenu: "click", mouseenter: "hover", mouseover: "hover", pointerenter: "hover", pointerover: "hover",
  drop: "drop",
};
const listeners = new WeakMap();

wrap(EventTarget.prototype, "addEventListener", (add, target, args) => {
  const kind = Object.hasOwn(LISTENER_KINDS, args[0]) && LISTENER_KINDS[args[0]];
  if (kind && target instanceof Element) listeners.set(target, (listeners.get(target) ?? new Set()).add(kind));
  return add.apply(target, args);
});

function listensFor(element, kind) {
  if (listeners.get(element)?.has(kind)) return true;
  if (kind === "click") return Boolean(element.onclick || element.ondblclick || element.onmouseup);
  if (kind === "press") return Boolean(element.onmousedown || element.onpointerdown);
  return Boolean(kind === "hover" ? element.onmouseover || element.onmouseenter : element.ondrop);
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
