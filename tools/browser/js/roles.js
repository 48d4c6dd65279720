// What an element is for, what it is called and what state it is in.

const ARIA_CONTROLS = new Set([
  "button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "option",
  "treeitem", "combobox", "textbox", "searchbox", "slider", "spinbutton",
]);
const INPUT_ROLES = {
  checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton", search: "searchbox",
  button: "button", submit: "button", reset: "button", image: "button", file: "button",
};
const TOLD_TYPES = new Set(["password", "file", "date", "time", "datetime-local", "month", "week", "color"]);
const isField = (node) => is(node, "input, textarea, select");
const isEditor = (node) => node.isContentEditable && !(node !== document.body && node.parentElement?.isContentEditable) && node !== document.documentElement;
const isToggle = (node) => /^(checkbox|radio|switch)$/.test(declaredRole(node));
const addressOf = (link) => (/^https?:/.test(link?.href) && !/^#?$/.test(link.getAttribute("href")) ? link.href : "");
const everPassword = new WeakSet();

// A "show password" button turns the field into plain text, and its value must stay hidden even so.
function isPassword(node) {
  if (node.type === "password" || /(current|new)-password/.test(node.autocomplete ?? "")) everPassword.add(node);
  return everPassword.has(node);
}

function declaredRole(node) {
  const aria = node.getAttribute("role")?.split(" ")[0];
  if (ARIA_CONTROLS.has(aria)) return aria;
  switch (node.localName) {
    case "a": return node.hasAttribute("href") ? "link" : null;
    case "button": case "summary": return "button";
    case "textarea": return "textbox";
    case "select": return node.multiple || node.size > 1 ? "listbox" : "combobox";
    case "input": return node.type === "hidden" ? null : (INPUT_ROLES[node.type] ?? "textbox");
    case "canvas": return "canvas";
    default: return isEditor(node) ? "textbox" : null;
  }
}

// Returns a role for an element that only behaves like a control.
function impliedRole(node, style, parentCursor) {
  if (node === document.body || node === document.documentElement || node.localName === "form") return null;
  const grip = style.cursor !== parentCursor && /^(move|grab|all-scroll)|resize$/.test(style.cursor);
  if (grip || node.getAttribute("draggable") === "true" || /(drag\w*|sortable|slider)[-_]handle/.test(node.className)) return "draggable";
  if (listensFor(node, "click") || (style.cursor === "pointer" && parentCursor !== "pointer")) return "clickable";
  if (listensFor(node, "press")) return "clickable";
  if (listensFor(node, "drop")) return "dropzone";
  return node.tabIndex >= 0 && node.hasAttribute("tabindex") ? "focusable" : null;
}

function declaredName(node) {
  const root = node.getRootNode();
  const named = (node.getAttribute("aria-labelledby") ?? "").split(/\s+/).map((id) => id && root.getElementById?.(id));
  const byReference = squeeze(named.filter(Boolean).map((label) => markedText(label) || label.textContent.slice(0, 80)).join(" "));
  return byReference || squeeze(node.getAttribute("aria-label"));
}

function labelText(node) {
  const labels = Array.from(node.labels ?? [], (label) => markedText(label) || label.textContent.slice(0, 80));
  return squeeze([...new Set(labels)].join(" "));
}

const inGroup = (group, label) => (group ? `${squeeze(group)} > ${label}` : label);

// Returns a list's options with their labels. A label that stands for several values has its group before it.
function optionsOf(select) {
  const options = [...select.options].map((option) => ({ option, label: squeeze(option.label) }));
  if (!select.querySelector("optgroup")) return options;
  const values = new Map(options.map(({ label }) => [label, new Set()]));
  for (const { option, label } of options) values.get(label).add(option.getAttribute("value") ?? option);
  return options.map(({ option, label }) => ({ option, label: inGroup(values.get(label).size > 1 && option.closest("optgroup")?.label, label) }));
}

const chosenLabels = (select) => optionsOf(select).filter(({ option }) => option.selected).map(({ label }) => label);

function fieldName(node) {
  if (node.matches("[type=submit], [type=button], [type=reset]")) return node.value || (node.type === "button" ? "" : node.type);
  return labelText(node) || squeeze(node.placeholder || node.title || node.alt);
}

function tooltipOf(node) {
  const tells = ({ name, value }) => value && /^(title|alt|aria-label|data-.*(tooltip|title).*)$/.test(name) && !/placement|position|interactive/.test(name);
  return squeeze([...node.attributes].find(tells)?.value);
}

// What emotion, styled-components, CSS modules, JSS, Svelte, StyleX and React's useId put into a class or an id.
const GENERATED = new RegExp(
  [
    /^(css|sc|jsx|svelte|astro|emotion)-[a-zA-Z\d]+-?/, /^jss\d+$/, /^[ex](?=.*\d)[a-z\d]{6,9}$/, /^_(?=.*\d)[\w-]{5,}$/,
    /_{2,3}(?=[\w-]*[A-Z\d])(?![A-Z]?[a-z]+([A-Z][a-z]{2,})*\d?$)[\w-]{5}$/, /^(.*-)?(:r\w+:|«r\w+»|_r_\w+_)$/,
  ].map((pattern) => pattern.source).join("|"),
);

// Returns the classes without what a tool has made up, which says nothing and changes with each build.
function writtenClasses(node) {
  const names = [...node.classList];
  // Beside its own class, styled-components adds one of random letters.
  const isStyle = (name) => names.some((each) => each.startsWith("sc-")) && /^[a-zA-Z]{5,7}$/.test(name) && /.[A-Z]/.test(name);
  return names.filter((name) => !isStyle(name)).map((name) => name.replace(GENERATED, "")).filter(Boolean);
}

const partsOf = (icon) => [icon, ...[...icon.querySelectorAll("*")].slice(0, 6)];
const iconTooltip = (icon) => partsOf(icon).map((part) => tooltipOf(part) || (part.localName === "title" ? squeeze(part.textContent) : "")).find(Boolean);

function pictureName(icon) {
  const hints = partsOf(icon).reverse().flatMap((part) => [
    part.getAttribute("data-icon"),
    (part.localName === "use" ? part.href.baseVal : part.getAttribute("src"))?.match(/([\w-]{2,40})(\.\w+)?$/)?.[1],
    ...writtenClasses(part).filter((name) => /(icon|^fa|^bi|^mdi|lucide)[-_](?!only|solid|regular|fw|[slx][mgl]$)./i.test(name) && signsOfUtility(name) < 2),
  ]);
  return hints.find(Boolean);
}

// Returns a name for a control with no words: its tooltip, its picture's name, or what its classes call it.
function iconName(node) {
  const tooltip = iconTooltip(node);
  if (tooltip) return tooltip;
  const spoken = squeeze(node.textContent);
  if (spoken && spoken.length <= 40 && !node.querySelector("style, script") && node.matches("a, button, [role]")) return spoken;
  const href = node.getAttribute("href")?.replace(/^(#|javascript:.*)$/, "");
  // The classes of a box that is ticked describe the box, and not what it stands for.
  const classes = isToggle(node) ? writtenClasses(node).filter(drawsPicture) : namingClasses(node);
  // A page whose classes are made up often names its parts for its own tests.
  const testId = classes.length < node.classList.length && partsOf(node).reverse().map((part) => part.getAttribute("data-testid")).find(Boolean);
  const id = GENERATED.test(node.id) ? "" : node.id;
  return pictureName(node) || href || testId || squeeze([id, ...classes.filter((name) => !/hover|focus|state-|dragging/.test(name)).slice(0, 3)].join(" "));
}

function statesOf(node, role) {
  const aria = (name) => node.getAttribute(`aria-${name}`);
  const states = [];
  const add = (state, condition) => condition && states.push(state);
  if (node.localName === "input") {
    add(`type=${isPassword(node) ? "password" : node.type}`, isPassword(node) || TOLD_TYPES.has(node.type));
    add("filled", isPassword(node) && node.value);
    add(`min=${node.min || 0} max=${node.max || 100}`, node.type === "range");
  } else add(`min=${aria("valuemin")} max=${aria("valuemax")}`, aria("valuemax"));
  const checked = node.matches("[type=checkbox], [type=radio]") ? String(node.indeterminate ? "mixed" : node.checked) : aria("checked");
  add({ true: "checked", mixed: "mixed" }[checked] ?? "unchecked", checked);
  const expanded = node.localName === "summary" ? String(Boolean(node.parentElement?.open)) : aria("expanded");
  add(expanded === "true" ? "expanded" : "collapsed", expanded);
  const styledAsChosen = !isField(node) && (node.classList.contains("selected") || node.classList.contains("active"));
  add("selected", aria("selected") === "true" || (aria("current") ?? "false") !== "false" || styledAsChosen);
  add("pressed", aria("pressed") === "true");
  add("multiline", node.localName === "textarea");
  add("multiple", node.multiple);
  add("disabled", node.matches(":disabled") || aria("disabled") === "true");
  add("readonly", node.readOnly || aria("readonly") === "true");
  add("required", node.required || aria("required") === "true");
  add("invalid", aria("invalid") === "true");
  add("focused", /box$/.test(role) && role !== "checkbox" && node.getRootNode().activeElement === node);
  return states;
}

function valueOf(node) {
  if (node.localName === "select") return chosenLabels(node).join(" | ");
  if (node.type === "file") return [...node.files].map((file) => file.name).join(" | ");
  if (isField(node)) return isPassword(node) || /^(checkbox|radio|button|submit|reset|image)$/.test(node.type) ? null : node.value;
  if (isEditor(node)) return shownLines(node);
  return node.getAttribute("aria-valuetext") ?? node.getAttribute("aria-valuenow");
}
