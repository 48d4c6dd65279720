// A scripted widget, such as select2, hides a field and takes its place, while the label stays with the field.

const TAKES_VALUE = /box$|^(slider|spinbutton)$/;

function isOutOfSight(field) {
  const { width, height, right } = field.getBoundingClientRect();
  const hidden = !isShown(field) || isClippedAway(getComputedStyle(field));
  return hidden || width <= 2 || height <= 2 || right + scrollX < 0;
}

const isReplaceable = (field) => !field.matches("[type=checkbox], [type=radio], [type=file], [type=hidden]") && isOutOfSight(field) && !catchesTyping(field);

// The label's words stay on the page until a widget is found that they name.
function readLabelOfHidden(walk, label, at) {
  const start = walk.items.length;
  walk.line = null;
  walk.children(label, at);
  walk.line = null;
  walk.hiddenFields.set(label.control, walk.items.slice(start).filter((item) => !item.role && item.text));
}

// Whether the control shows the field's value, or takes a value and has no name but what it shows.
function actsFor({ node, role, text, value }, field) {
  if (node === field || node.labels?.length || /^(checkbox|radio|option)$/.test(role)) return false;
  const held = field.localName === "select" ? squeeze(field.selectedOptions[0]?.label) : field.value;
  const name = declaredName(node);
  const takesValue = TAKES_VALUE.test(role) || node.hasAttribute("aria-haspopup");
  return (Boolean(held) && [text, value].includes(held)) || (takesValue && (!name || markedText(node).includes(name)));
}

// Returns the item of the widget that lies beside the field or around it.
function standInFor(field, controls) {
  let own = field;
  while (own.parentElement?.childElementCount === 1 && !own.parentElement.checkVisibility()) own = own.parentElement;
  const around = [own.parentElement, own.parentElement?.parentElement];
  const beside = [own.nextElementSibling, own.previousElementSibling].filter(Boolean);
  const near = [...controls.filter((item) => around.includes(item.node)), ...beside.flatMap((box) => controls.filter((item) => contains(box, item.node)).slice(0, 3))];
  return near.find((item) => actsFor(item, field));
}

// Gives each widget its field's label as a name. What it was called, which is what it shows, becomes its value.
function nameStandIns(walk) {
  const controls = walk.items.filter((item) => item.node);
  for (const [field, lines] of [...walk.hiddenFields].slice(0, 100)) {
    const name = declaredName(field) || squeeze(lines.map((line) => line.text).join(" ")) || fieldName(field);
    const item = name && standInFor(field, controls);
    if (!item) continue;
    controls.splice(controls.indexOf(item), 1);
    if (!isField(item.node) && !kindOf(fieldOf(item.node))) item.value ||= markedText(item.node);
    Object.assign(item, { text: name, brief: false });
    if (!declaredName(field)) walk.items = walk.items.filter((each) => !lines.includes(each));
  }
}
