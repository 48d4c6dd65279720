// The parts of ops that have to run inside the page.

const AIM_POINTS = [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85], [0.03, 0.5], [0.97, 0.5]];

// Whether a click on `target` at this point would go to a control of its own inside it, such as a link in a label.
function hitsInnerControl(target, x, y) {
  for (let node = elementAt(x, y); node && node !== target && contains(target, node); node = parentOf(node)) {
    if (node !== target.control && (declaredRole(node) || (ids.has(node) && listensFor(node, "click")))) return true;
  }
  return false;
}

let clicked = [];
listen.call(window, "click", (event) => event.isTrusted && (clicked = [event.target]), true);
const wasClicked = (target) => clicked.splice(0).some((node) => contains(target, node) || contains(node, target));

// A point of the element that a click would reach, relative to its padding box, or what is in the way.
function aim(target) {
  clicked = [];
  const field = target.localName === "label" ? (target.control ?? target) : target;
  if (is(field, ":disabled")) return { problem: "it is disabled" };
  let cover = null;
  for (const block of [null, "center", "start", "end"]) {
    if (block) target.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const whole = target.getBoundingClientRect();
    const rects = [...target.getClientRects()].filter(({ width, height }) => width && height).slice(0, 3);
    const points = rects.flatMap((rect) => AIM_POINTS.map(([across, down]) => [rect.left + rect.width * across, rect.top + rect.height * down]));
    const hits = points.map((point) => reaches(target, ...point));
    const open = points.filter((_, index) => hits[index] === true);
    const [x, y] = (!declaredRole(target) && open.find((point) => !hitsInnerControl(target, ...point))) || (open[0] ?? []);
    if (open.length) return { x: x - whole.left - target.clientLeft, y: y - whole.top - target.clientTop, point: [x, y] };
    cover ??= hits.find(Boolean);
  }
  if (!cover) return { problem: "it is not visible" };
  // An element that lets clicks through to its own container is clicked there, as a person's click would be.
  return contains(cover, target) && cover !== document.body && cover !== document.documentElement ? { force: true } : { cover: describeCover(cover) };
}

// A date or range input silently drops or changes a value that it cannot hold, so that is tested first.
function accepts(field, text) {
  const trial = Object.assign(field.cloneNode(), { value: text });
  return field.type === "range" ? Number(trial.value) === Number(text) : !text || Boolean(trial.value);
}

const wrapsField = (target) => !declaredRole(target) || Boolean(target.querySelector("input, textarea, [contenteditable]"));

function describe(target) {
  const field = fieldOf(target);
  const form = field.form;
  const all = form ? [...Reflect.get(HTMLFormElement.prototype, "elements", form)] : [];
  const texts = all.filter((each) => each.matches("textarea, input") && /^(text|search|textarea|email|password|file)/.test(each.type));
  const submits = all.filter((each) => /^(submit|image)$/.test(each.type));
  const declared = form && (form.closest("[role=search], search") || texts[0]?.type === "search");
  const searching = declared && texts.length === 1 && /^(text|search)$/.test(texts[0].type) && submits.length <= 1;
  return {
    tag: field.localName,
    type: field.type ?? "",
    kind: kindOf(field),
    password: field.localName === "input" && isPassword(field),
    selection: notedSelection(field),
    embeds: field.isContentEditable && Boolean(field.querySelector("img, hr, table, iframe, figure")),
    locked: field.matches(":disabled") ? "disabled" : field.readOnly || (kindOf(field) && field.ariaReadOnly === "true") ? "read-only" : "",
    options: field.localName === "select" ? optionsOf(field).map(({ option, label }) => [label, option.value, option.matches(":disabled")]) : [],
    multiple: Boolean(field.multiple),
    longest: field.maxLength ?? -1,
    range: `from ${field.min || 0} to ${field.max || 100} in steps of ${field.step || 1}`,
    search: searching && (field === texts[0] || field === submits[0]) ? [new URL(form.getAttribute("action") ?? "", document.baseURI).href, texts[0].name] : null,
  };
}

const passwords = () => [...byId.values()].map((ref) => ref.deref()).filter((node) => node?.localName === "input" && isPassword(node) && node.value).map((node) => node.value);

// Why the browser would refuse to submit the form, since it says so in a bubble that is not part of the page.
let rejected = [];
listen.call(window, "invalid", (event) => rejected.push(`${fieldName(event.target) || event.target.name}: ${isPassword(event.target) ? "not accepted" : event.target.validationMessage}`), true);
const takeRejections = () => rejected.splice(0).slice(0, 5);
