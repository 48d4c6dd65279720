"use strict";
const byId = (id) => document.getElementById(id);
const rows = [...document.querySelectorAll("[role=treeitem]")];
const level = (row) => Number(row.ariaLevel);
const inspector = byId("inspector");
let chosen = null;

// A picture or a model call is in the file once, and is copied to each place that shows it.
function fillCopies(root) {
  for (const slot of root.querySelectorAll("[data-copy]")) {
    const source = byId(slot.dataset.copy);
    if (source) slot.replaceChildren((source.content ?? source).firstElementChild.cloneNode(true));
  }
}

function parentOf(row) {
  return rows.slice(0, rows.indexOf(row)).findLast((above) => level(above) < level(row));
}

function fold(row, open) {
  row.ariaExpanded = String(open);
  let foldedAt = Infinity;
  for (const each of rows) {
    each.hidden = level(each) > foldedAt;
    if (!each.hidden) foldedAt = each.ariaExpanded === "false" ? level(each) : Infinity;
  }
}

function choose(row) {
  if (chosen) Object.assign(chosen, { ariaSelected: "false", tabIndex: -1 });
  chosen = Object.assign(row, { ariaSelected: "true", tabIndex: 0 });
  for (let above = parentOf(row); row.hidden; above = parentOf(above)) fold(above, true);
  byId("panel").replaceChildren(byId(`panel-${row.id}`).content.cloneNode(true));
  fillCopies(inspector);
  inspector.scrollTop = 0;
}

function go(row) {
  if (!row) return;
  choose(row);
  row.focus();
}

// On a narrow screen the inspector is a sheet over the page, and this raises or lowers it.
function raise(up) {
  inspector.classList.toggle("raised", up);
  (up ? inspector : chosen).focus({ preventScroll: true });
}

function onKey(event) {
  const shown = rows.filter((row) => !row.hidden);
  const at = shown.indexOf(chosen);
  const open = chosen.ariaExpanded;
  const act = {
    ArrowDown: () => go(shown[at + 1]),
    ArrowUp: () => go(shown[at - 1]),
    Home: () => go(shown[0]),
    End: () => go(shown.at(-1)),
    ArrowRight: () => (open === "false" ? fold(chosen, true) : open && go(shown[at + 1])),
    ArrowLeft: () => (open === "true" ? fold(chosen, false) : go(parentOf(chosen))),
    Enter: () => raise(true),
    " ": () => raise(true),
  }[event.key];
  if (!act || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  act();
}

function onClick(event) {
  const within = (selector) => event.target.closest(selector);
  const linked = within("a[href^='#']") && byId(within("a").getAttribute("href").slice(1));
  if (within("[aria-expanded] .fold")) {
    go(within(".row"));
    fold(chosen, chosen.ariaExpanded === "false");
  } else if (within("[role=treeitem]") || rows.includes(linked)) {
    event.preventDefault();
    go(linked || within(".row"));
    inspector.classList.add("raised");
  } else if (linked) {
    // In a frame with no URL of its own, as in a notebook, following the link would load the outer page.
    event.preventDefault();
    Object.assign(linked, { tabIndex: -1 }).focus({ preventScroll: true });
    linked.scrollIntoView();
  } else if (within("#inspector .close")) {
    raise(false);
  } else if (within("#zoom")) {
    byId("zoom").close();
  } else if (within(".shot button")) {
    byId("zoom").querySelector("img").src = within("button").querySelector("img").src;
    byId("zoom").showModal();
  } else if (within("#theme")) {
    setTheme(byId("theme").ariaPressed !== "true");
  }
}

function setTheme(dark) {
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
  byId("theme").ariaPressed = String(dark);
}

byId("theme").ariaPressed = String(matchMedia("(prefers-color-scheme: dark)").matches);
document.addEventListener("click", onClick);
fillCopies(document);
if (rows.length) {
  byId("tree").addEventListener("keydown", onKey);
  inspector.addEventListener("keydown", (event) => event.key === "Escape" && raise(false));
  const named = rows.find((row) => `#${row.id}` === location.hash);
  choose(named ?? byId(byId("tree").dataset.first) ?? rows[0]);
}
