
// Where the reader is. The URL names the row or section, and the history entry says which layers are open over it.
const [sheet, zoom, inspector] = ["sheet", "zoom", "inspector"].map(byId);
const narrow = matchMedia("(max-width: 860px)");
const origins = new Map(); // what had the focus when the reader went somewhere
const firstRow = document.querySelector(".step") ?? document.querySelector(".stage");
const target = () => byId(location.hash.slice(1));

// The URL is given whole: in a notebook's frame, a bare fragment would be taken to be the outer page's.
function record(method, id, state) {
  history[method](state, "", location.href.split("#")[0] + (id ? `#${id}` : ""));
}

function leave(origin, id, state) {
  const key = `${performance.timeOrigin}-${origins.size}`; // History entries outlive a reload, and elements do not.
  origins.set(key, origin);
  history.replaceState({ ...history.state, focus: key, top: scrollY }, "");
  record("pushState", id, { ...state, opener: key });
  showLayers();
}

function raise(layer) {
  layer.showModal();
  layer.querySelector(".close").focus();
}

function showLayers() {
  const state = history.state ?? {};
  const raised = Boolean(state.sheet && narrow.matches && chosen);
  const picture = byId(state.zoom);
  if (!picture) zoom.close();
  if (panel && raised !== sheet.open) {
    (raised ? sheet.querySelector(".body") : inspector).append(panel);
    raised ? raise(sheet) : sheet.close();
    panel.parentElement.scrollTop = 0;
  }
  if (picture && !zoom.open) {
    zoom.querySelector("img").src = picture.content.firstElementChild.src;
    raise(zoom);
  }
}

function focusOn(element, block = "nearest") {
  if (element.tabIndex < 0 && !isRow(element)) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block });
}

function visit(place, origin) {
  const inSheet = isRow(place) && narrow.matches;
  if (isRow(place)) choose(place);
  if (place === target() && !inSheet && isRow(origin)) return focusOn(place);
  leave(origin, place.id, { sheet: inSheet });
  if (place.matches("details")) place.open = true;
  if (!inSheet) focusOn(place, isRow(origin) ? "nearest" : isRow(place) ? "center" : "start");
}

// Walking from row to row is one visit, so Back does not have to undo each key.
function walk(row) {
  choose(row);
  if (isRow(target())) record("replaceState", row.id, history.state);
  else leave(row, row.id, {});
  if (!sheet.open) focusOn(row);
}

function dismiss(layer) {
  if (layer === zoom) return zoom.close(), history.back();
  const opener = origins.get(history.state?.opener);
  history.replaceState({}, "");
  showLayers();
  focusOn(opener && !isRow(opener) ? opener : chosen);
}

function toggleList(button) {
  const open = button.ariaExpanded !== "true";
  for (const each of button.parentElement.querySelectorAll("button")) {
    each.ariaExpanded = String(open && each === button);
    byId(each.getAttribute("aria-controls")).hidden = !(open && each === button);
  }
  if (open) byId(button.getAttribute("aria-controls")).scrollIntoView({ block: "nearest" });
}

function onClick(event) {
  const within = (selector) => event.target.closest(selector);
  const link = within("a[href^='#']");
  if (link) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const place = byId(link.getAttribute("href").slice(1));
    if (place) visit(place, link);
  } else if (within("[aria-expanded] > .fold")) {
    walk(within(".row"));
    fold(chosen, chosen.ariaExpanded === "false");
  } else if (within("[role=treeitem]")) {
    visit(within(".row"), within(".row"));
  } else if (within(".shot button")) {
    leave(within("button"), location.hash.slice(1), { sheet: sheet.open, zoom: within("button").dataset.copy });
  } else if (within("[data-move]")) {
    walk(neighbour(chosen, Number(within("button").dataset.move)) ?? chosen);
  } else if (within(".mark.many")) {
    toggleList(within("button"));
  } else if (within(".close") || event.target.matches("dialog")) {
    dismiss(within("dialog"));
  }
}

// A modal dialog lets Tab out to the browser's own controls. This keeps it going round.
function keepFocus(layer, event) {
  const stops = [...layer.querySelectorAll("button, a, summary, [tabindex='0']")].filter((each) => each.checkVisibility());
  const [edge, other] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (event.target !== edge) return;
  event.preventDefault();
  other.focus();
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const layer = [zoom, sheet].find((each) => each.open);
  const row = isRow(event.target) && event.target;
  const next = row && afterKey(row, event.key);
  if (layer) {
    if (event.key === "Tab") keepFocus(layer, event);
    if (event.key !== "Escape") return;
    dismiss(layer);
  } else if (next) {
    walk(next);
  } else if (row && ["Enter", " "].includes(event.key)) {
    visit(row, row);
    if (!narrow.matches) inspector.focus();
  } else if (event.key === "Escape" && inspector?.contains(event.target)) {
    focusOn(chosen);
  } else {
    return;
  }
  event.preventDefault();
}

function onHistory() {
  if (isRow(target()) || (panel && !target())) choose(target() ?? firstRow);
  showLayers();
  // Once this event is over, the browser scrolls to the URL's fragment and gives it the focus.
  requestAnimationFrame(() => {
    const { focus, top } = history.state ?? {};
    (origins.get(focus) ?? (isRow(target()) ? chosen : null))?.focus({ preventScroll: true });
    if (origins.has(focus)) scrollTo({ top });
  });
}

document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
addEventListener("popstate", onHistory);
narrow.addEventListener("change", showLayers);
for (const layer of [sheet, zoom]) {
  // A phone's back gesture.
  layer.addEventListener("cancel", (event) => (event.preventDefault(), dismiss(layer)));
}
fillCopies(document);
for (const tree of document.querySelectorAll("[role=tree]")) tree.firstElementChild.tabIndex = 0;
if (panel) choose(isRow(target()) ? target() : firstRow);
if (isRow(target())) focusOn(chosen, "center");
showLayers();
