// Putting fields and scroll bars back. The values stay in the page, so a password never leaves it.

const MOST_MEMOS = 60;
const memos = new Map();

function fieldState(field) {
  if (field.localName === "select") return [...field.options].map((option) => option.selected).join();
  return /^(checkbox|radio)$/.test(field.type) ? field.checked : field.value;
}

function remember(name, walk) {
  const fields = walk.items.map((item) => item.node?.control ?? item.node).filter((node) => node && isField(node));
  memos.set(name, {
    fields: fields.map((field) => [field, fieldState(field)]),
    selected,
    panes: [document.scrollingElement, ...walk.panes].filter(Boolean).map((pane) => [pane, pane.scrollLeft, pane.scrollTop]),
  });
  if (memos.size > MOST_MEMOS) memos.delete(memos.keys().next().value);
}

// Tells whether any field had to be changed.
function putBack(name) {
  const memo = memos.get(name);
  if (!memo) return false;
  const unselects = selected !== null && selected !== memo.selected;
  if (unselects) dropSelection();
  const differs = unselects || memo.fields.some(([field, state]) => field.isConnected && fieldState(field) !== state);
  for (const [field, state] of memo.fields) {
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
  for (const [pane, left, top] of memo.panes) pane.scrollTo({ left, top, behavior: "instant" });
  return differs;
}

function scrollBack(top) {
  scrollTo({ top, behavior: "instant" });
}
