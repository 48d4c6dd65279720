// Putting fields and scroll bars back. The values stay in the page, so a password never leaves it.

const MOST_SAVED = 60;
const savedStates = new Map();

function fieldState(field) {
  if (field.localName === "select") return [...field.options].map((option) => option.selected).join();
  return /^(checkbox|radio)$/.test(field.type) ? field.checked : field.value;
}

function remember(name, walk) {
  const fields = walk.items.map((item) => item.node?.control ?? item.node).filter((node) => node && isField(node));
  savedStates.set(name, {
    fields: fields.map((field) => [field, fieldState(field)]),
    selected,
    panes: [document.scrollingElement, ...walk.panes].filter(Boolean).map((pane) => [pane, pane.scrollLeft, pane.scrollTop]),
  });
  if (savedStates.size > MOST_SAVED) savedStates.delete(savedStates.keys().next().value);
}

// Returns whether any field had to be changed.
function putBack(name) {
  const saved = savedStates.get(name);
  if (!saved) return false;
  const unselects = selected !== null && selected !== saved.selected;
  if (unselects) dropSelection();
  const differs = unselects || saved.fields.some(([field, state]) => field.isConnected && fieldState(field) !== state);
  for (const [field, state] of saved.fields) {
    if (!field.isConnected || fieldState(field) === state || (field.type === "file" && state)) continue;
    if (field.type === "checkbox" || (field.type === "radio" && state)) {
      field.click();
      continue;
    }
    if (field.type === "radio") field.checked = false;
    else if (field.localName === "select") state.split(",").forEach((on, index) => field.options[index] && (field.options[index].selected = on === "true"));
    // Frameworks shadow `value` on the element, and notice a change only if it goes through the prototype.
    else Reflect.set(Object.getPrototypeOf(field), "value", state, field);
    if (field.type !== "radio") for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
  for (const [pane, left, top] of saved.panes) pane.scrollTo({ left, top, behavior: "instant" });
  return differs;
}

const scrollBack = (top) => scrollTo({ top, behavior: "instant" });

let notedScroll = [];
function noteScroll() {
  const scrolls = (node) => node.scrollHeight > node.clientHeight || node.scrollWidth > node.clientWidth;
  notedScroll = [...allElements()].filter(scrolls).map((node) => [node, node.scrollTop, node.scrollLeft]);
}

function putScrollBack() {
  for (const [node, top, left] of notedScroll.splice(0)) node.scrollTo({ top, left, behavior: "instant" });
}
