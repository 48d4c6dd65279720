// The parts of ops that have to run inside the page.

const AIM_POINTS = [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85]];

// A point of the element that a click would reach, relative to its padding box, or what is in the way.
function aim(target) {
  const field = target.control ?? target;
  if (field.matches(":disabled")) return { problem: "it is disabled" };
  let cover = null;
  for (const block of [null, "center", "start", "end"]) {
    if (block) target.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const whole = target.getBoundingClientRect();
    for (const rect of [...target.getClientRects()].filter(({ width, height }) => width && height).slice(0, 3)) {
      for (const [across, down] of AIM_POINTS) {
        const [x, y] = [rect.left + rect.width * across, rect.top + rect.height * down];
        const hit = reaches(target, x, y);
        if (hit === true) return { x: x - whole.left - target.clientLeft, y: y - whole.top - target.clientTop };
        cover ??= hit;
      }
    }
  }
  if (!cover) return { problem: "it is not visible" };
  // An element that lets clicks through to its own container is clicked there, as a person's click would be.
  return contains(cover, target) && cover !== document.body && cover !== document.documentElement ? { force: true } : { cover: describeCover(cover) };
}

function describe(target) {
  const field = target.control ?? target;
  const form = field.form;
  const all = form ? [...form.elements] : [];
  const texts = all.filter((each) => each.matches("textarea, input") && /^(text|search|textarea|email|password|file)/.test(each.type));
  const submits = all.filter((each) => /^(submit|image)$/.test(each.type));
  const declared = form && (form.closest("[role=search], search") || texts[0]?.type === "search");
  const searching = declared && texts.length === 1 && /^(text|search)$/.test(texts[0].type) && submits.length <= 1;
  return {
    tag: field.localName,
    type: field.type ?? "",
    editable: field.isContentEditable || field.matches("input, textarea"),
    locked: field.matches(":disabled") ? "disabled" : field.readOnly ? "read-only" : "",
    options: field.localName === "select" ? [...field.options].map((option) => [squeeze(option.label), option.value, option.disabled]) : [],
    multiple: Boolean(field.multiple),
    search: searching && (field === texts[0] || field === submits[0]) ? [new URL(form.getAttribute("action") ?? "", document.baseURI).href, texts[0].name] : null,
  };
}

function* allElements(root = document) {
  for (const node of root.querySelectorAll("*")) {
    yield node;
    if (shadowOf(node)) yield* allElements(shadowOf(node));
  }
}

const passwords = () => [...byId.values()].map((ref) => ref.deref()).filter((node) => node?.localName === "input" && isPassword(node) && node.value).map((node) => node.value);

// Why the browser would refuse to submit the form, since it says so in a bubble that is not part of the page.
let rejected = [];
listen.call(window, "invalid", (event) => rejected.push(`${fieldName(event.target) || event.target.name}: ${isPassword(event.target) ? "not accepted" : event.target.validationMessage}`), true);
const takeRejections = () => rejected.splice(0).slice(0, 5);

const scrolls = (node) => node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1;
const canScroll = (node) => scrolls(node) && (node.localName === "textarea" || /auto|scroll/.test(getComputedStyle(node).overflow));

function paneFor(target) {
  for (let node = target; node && node !== document.documentElement; node = parentOf(node)) if (canScroll(node)) return node;
  const page = document.scrollingElement;
  if (target || page.scrollHeight > innerHeight + 1) return page;
  const panes = [...allElements()].filter(canScroll);
  return panes.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0] ?? page;
}

// Moves by a screen, and `further` pixels that were read already. Tells whether anything moved.
function scrollPane(target, way, further) {
  const pane = paneFor(target);
  const [left, top] = [pane.scrollLeft, pane.scrollTop];
  const [across, down] = [0.9 * pane.clientWidth, 0.9 * Math.min(pane.clientHeight, innerHeight) + further];
  const [dx, dy] = { down: [0, down], up: [0, -down], right: [across, 0], left: [-across, 0], top: [0, -top], bottom: [0, pane.scrollHeight] }[way];
  pane.scrollBy({ left: dx, top: dy, behavior: "instant" });
  return pane.scrollLeft !== left || pane.scrollTop !== top;
}
