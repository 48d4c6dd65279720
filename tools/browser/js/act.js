// The parts of ops that have to run inside the page.

const AIM_POINTS = [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85], [0.03, 0.5], [0.97, 0.5]];

// Whether a click on `target` at this point would go to a control of its own inside it, such as a link in a label.
function hitsInnerControl(target, x, y) {
  const nodes = ancestry(elementAt(x, y));
  const inner = nodes.slice(0, Math.max(nodes.indexOf(target), 0));
  return inner.some((node) => node !== target.control && (declaredRole(node) || (ids.has(node) && listensFor(node, "click"))));
}

let clicked = [];
listen.call(window, "click", (event) => event.isTrusted && (clicked = [event.target]), true);
const wasClicked = (target) => clicked.splice(0).some((node) => contains(target, node) || contains(node, target));

// Leaves alone the containers that clip. Nobody can scroll those back, so the rest of the layout would be lost.
function scrollAsAPerson(target, how) {
  const clips = (node) => node instanceof Element && getComputedStyle(node).overflowY === "hidden";
  const clipping = ancestry(target).filter(clips).map((node) => (node === document.body ? document.scrollingElement : node));
  const tops = clipping.map((node) => node.scrollTop);
  target.scrollIntoView(how);
  clipping.forEach((node, index) => node.scrollTo({ top: tops[index], behavior: "instant" }));
}

// Returns a point of the element that a click would reach, relative to its padding box, or what is in the way.
function aim(target) {
  clicked = [];
  const field = target.localName === "label" ? (target.control ?? target) : target;
  if (is(field, ":disabled")) return { problem: "it is disabled" };
  let cover = null;
  for (const [block, bringInto] of [[null], ["center", scrollAsAPerson], ["center"], ["start"], ["end"]]) {
    const how = { block, inline: "nearest", behavior: "instant" };
    if (block) bringInto ? bringInto(target, how) : target.scrollIntoView(how);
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
  return contains(cover, target) && cover !== document.body && cover !== document.documentElement ? { force: true } : { problem: `it is covered by "${describeCover(cover)}"` };
}

const FORMATS = { date: "YYYY-MM-DD", time: "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", month: "YYYY-MM", week: "YYYY-Www", number: "a number" };

// Returns the format that a date or range input takes, if the text is not in it. Such an input drops a value silently.
function formatMissedBy(field, text) {
  const { value, type, min, max, step } = Object.assign(field.cloneNode(), { value: text });
  if (type !== "range") return text && !value && FORMATS[type];
  return Number(value) !== Number(text) && `a number from ${min || 0} to ${max || 100} in steps of ${step || 1}`;
}

const wrapsField = (target) => !declaredRole(target) || Boolean(target.querySelector("input, textarea, [contenteditable]"));

// Returns the fields of Python's `Field`.
function describe(target) {
  const field = fieldOf(target);
  return {
    kind: kindOf(field),
    type: isField(field) ? field.type : "",
    password: field.localName === "input" && isPassword(field),
    locked: field.matches(":disabled") ? "disabled" : field.readOnly || (kindOf(field) && field.ariaReadOnly === "true") ? "read-only" : "",
    max_length: field.maxLength ?? -1,
    selection: selected?.field === field ? selected.phrase : null,
  };
}

function enabledOptions(target) {
  return optionsOf(fieldOf(target)).filter(({ option }) => !option.matches(":disabled")).map(({ option, label }) => [option.index, label, option.value]);
}

// Returns the address and the field's name of the search form that the target submits, if the page marks it as one.
function searchForm(target) {
  const field = fieldOf(target);
  const all = field.form ? controlsOf(field.form) : [];
  const texts = all.filter((each) => each.matches("textarea, input") && /^(text|search|textarea|email|password|file)/.test(each.type));
  const submits = all.filter((each) => /^(submit|image)$/.test(each.type));
  const declared = field.form?.closest("[role=search], search") || texts[0]?.type === "search";
  const searching = declared && texts.length === 1 && /^(text|search)$/.test(texts[0].type) && submits.length <= 1;
  if (!searching || (field !== texts[0] && field !== submits[0])) return null;
  return [new URL(field.form.getAttribute("action") ?? "", document.baseURI).href, texts[0].name];
}

const passwords = () => [...byId.values()].map((ref) => ref.deref()).filter((node) => node?.localName === "input" && isPassword(node) && node.value).map((node) => node.value);

// Why the browser would refuse to submit the form, since it says so in a bubble that is not part of the page.
const rejected = [];
listen.call(window, "invalid", (event) => rejected.push(`${fieldName(event.target) || event.target.name}: ${isPassword(event.target) ? "not accepted" : event.target.validationMessage}`), true);
const takeRejections = () => rejected.splice(0).slice(0, 5);
