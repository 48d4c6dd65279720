// `print()` opens no dialog. It copies the document as it is at that moment, since pages often undo it at once.

const UNTAKEN = "webuncertainty-prints";
const prints = []; // each a title and a document's HTML
const afterPrints = []; // what the dialog would have put off

function stillCopy(node, inert) {
  const copy = inert.importNode(node, false);
  const copies = (nodes) => [...nodes].filter((each) => !(each instanceof Element && is(each, "script, noscript, base, meta[http-equiv], iframe, object, embed"))).map((each) => stillCopy(each, inert));
  const make = (tag, properties) => Object.assign(inert.createElement(tag), properties);
  const sheets = (root) => root.adoptedStyleSheets.map((sheet) => make("style", { textContent: rulesOf(sheet) }));
  if (node.localName === "style" && node.sheet) return Object.assign(copy, { textContent: rulesOf(node.sheet) });
  if (node.localName === "canvas" || (node.localName === "img" && node.naturalWidth)) return pictureOf(node, make("img"));
  if (node.localName === "textarea") return Object.assign(copy, { textContent: node.value });
  if (node.localName === "input") Object.assign(copy, { defaultValue: isPassword(node) ? "" : node.value, defaultChecked: node.checked });
  if (node.localName === "option") copy.defaultSelected = node.selected;
  if (node.localName === "head") copy.append(make("base", { href: document.baseURI }), ...sheets(document));
  if (node instanceof Element && shadowOf(node)) {
    const template = copy.appendChild(make("template", { shadowRootMode: "open" }));
    template.content.append(...copies(shadowOf(node).childNodes), ...sheets(shadowOf(node)));
  }
  for (const child of copies(nodesIn(node))) copy.appendChild(child);
  return copy;
}

const rulesOf = (sheet) => Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");

// The copy is drawn without the page's cookies, so it takes its pictures along.
function pictureOf(node, image) {
  for (const attribute of node.attributes) if (attribute.name !== "loading") image.setAttributeNode(attribute.cloneNode());
  try {
    const canvas = Object.assign(document.createElement("canvas"), { width: node.naturalWidth ?? node.width, height: node.naturalHeight ?? node.height });
    canvas.getContext("2d").drawImage(node, 0, 0, canvas.width, canvas.height);
    Object.assign(image, { src: canvas.toDataURL(), srcset: "" });
  } catch {
    // It is empty, or another origin's.
  }
  return image;
}

const keepPrint = ([title, html]) => prints.push([String(title), String(html)]);

wrap(window, "print", () => {
  if (document.contentType === "application/pdf") return; // It has been saved as it is.
  dispatchEvent(new Event("beforeprint"));
  const copy = stillCopy(document.documentElement, document.implementation.createHTMLDocument());
  // A frame that exists only to be printed is removed next.
  const keeper = window.frameElement?.ownerDocument.defaultView[Symbol.for("webuncertainty")] ?? api;
  keeper.keepPrint([document.title, `${document.doctype ? "<!doctype html>" : ""}${copy.outerHTML}`]);
  later(() => dispatchEvent(new Event("afterprint")));
});

// A window that prints and closes itself stays until its copy has been taken.
wrap(window, "close", (close) => (prints.length ? afterPrints.push(() => close.call(window)) : close.call(window)));
listen.call(window, "keydown", (event) => event.key === "p" && (event.ctrlKey || event.metaKey) && later(() => event.defaultPrevented || window.print()));

// One that goes on to another page leaves its copy to that.
try {
  JSON.parse(sessionStorage.getItem(UNTAKEN) ?? "[]").forEach(keepPrint);
  sessionStorage.removeItem(UNTAKEN);
  listen.call(window, "pagehide", () => prints.length && sessionStorage.setItem(UNTAKEN, toJson(prints.splice(0))));
} catch {
  // This document has no storage.
}

function takePrints() {
  for (const work of afterPrints.splice(0)) later(work, 50);
  return prints.splice(0);
}
