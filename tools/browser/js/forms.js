// What a form holds, and what the page says is wrong with it.

function formOf(node) {
  const holder = ancestry(node).find((each) => each.form || is(each, "form, dialog, [role=dialog], [role=alertdialog]"));
  return holder?.form ?? holder;
}

// Returns for each field whether the control sends it: true, false, or null where neither is in a form or a dialog.
function sentBy(controlId, fieldIds) {
  const form = formOf(element(controlId) ?? document.activeElement);
  return fieldIds.map((id) => {
    const field = element(id);
    if (!field) return false;
    return form || formOf(field) ? Boolean(form) && (formOf(field) === form || contains(form, field)) : null;
  });
}

const firstValues = new WeakMap();
// By name, since a page may draw its form anew with a step's value in it.
const setBySteps = new Set();
const nameOf = (field) => field.name || field.id;

function valuesOf(field) {
  if (is(field, "select")) return [...field.selectedOptions].map((option) => option.value);
  return /^(checkbox|radio)$/.test(field.type) && !field.checked ? [] : [field.value];
}

// Returns whether a field holds what it did when it came into view. A dialog that many records share does so anew.
function isAsServed(field) {
  const now = JSON.stringify(valuesOf(field));
  const isInView = isVisible(formOf(field) ?? field.parentElement ?? field);
  if (!isInView) firstValues.delete(field);
  else if (!firstValues.has(field)) firstValues.set(field, now);
  return (!isInView || firstValues.get(field) === now) && !setBySteps.has(nameOf(field));
}

// Returns the parts of `Form` for the control that a step is about to use.
function formAsServed(controlId, setsIt, used) {
  for (const name of used) setBySteps.add(name);
  const control = element(controlId) ?? document.activeElement ?? document.documentElement;
  if (isField(control) && (setsIt || /^(checkbox|radio)$/.test(control.type))) setBySteps.add(nameOf(control));
  const all = [...control.getRootNode().querySelectorAll("input, select, textarea")];
  const named = all.filter((field) => nameOf(field) && !/^(submit|image|button|reset|file)$/.test(field.type) && !isPassword(field));
  const changed = new Set(named.filter((field) => !isAsServed(field)));
  const form = formOf(control);
  const groups = [...Map.groupBy(named.filter((field) => !field.disabled && formOf(field) === form), nameOf)];
  const untouched = groups.filter(([, fields]) => !fields.some((field) => changed.has(field)));
  const hidden = untouched.filter(([, fields]) => fields.every((field) => field.type === "hidden"));
  const choices = (field) => [...(field.options ?? (field.type === "radio" ? [field] : []))];
  const labelled = (choice) => [choice.value, squeeze(choice.labels?.[0]?.textContent ?? choice.label) || choice.value];
  const options = groups.filter(([name]) => setBySteps.has(name)).map(([name, fields]) => [name, Object.fromEntries(fields.flatMap(choices).map(labelled))]);
  const around = [...ancestry(control), form].filter((node) => node instanceof Element);
  const attributes = around.flatMap((node) => [...Reflect.get(Element.prototype, "attributes", node)]).filter(({ name }) => !/^(style|class|aria-.*|tabindex)$/.test(name));
  return [
    Object.fromEntries(untouched.map(([name, fields]) => [name, fields.flatMap(valuesOf)])),
    hidden.map(([name]) => name),
    Object.fromEntries(options),
    [location.pathname + location.search + location.hash, ...attributes.map(({ value }) => value), ...hidden.flatMap(([, fields]) => fields.flatMap(valuesOf))],
    setsIt && is(control, "select") ? valuesOf(control).filter(Boolean) : [],
  ];
}

// Returns the ids of a form's fields and of the buttons that submit it, as far as they have been observed.
function partsOfForm(form) {
  const known = (fits) => controlsOf(form).filter(fits).map((node) => ids.get(node) ?? ids.get(node.labels?.[0])).filter(Boolean);
  return [known((node) => isField(node) && !/^(submit|image|button|reset|hidden)$/.test(node.type)), known((node) => node.type === "submit")];
}

// Returns the page's forms, and the address of each of these elements that is a link, even if it poses as a button.
function formsAndLinks(elementIds) {
  const links = elementIds.map((id) => [id, addressOf(element(id)?.closest("a[href]"))]);
  return [[...document.querySelectorAll("form")].map(partsOfForm), links.filter(([, address]) => address)];
}

const ERROR_NAME = /(^|[\s_-])(errors?|errorlist|errornote|invalid-feedback|alert-danger)($|[\s_-])/i;
const MOST_FORM_ERRORS = 10;

// WordPress gives all its notices on settings the class `settings-error`, and the good ones `notice-success` too.
function isStyledAsError(node) {
  const names = `${node.getAttribute("class")} ${node.getAttribute("id")}`;
  if (/success/i.test(names)) return false;
  return ERROR_NAME.test(names.replace(/([a-z])([A-Z])/g, "$1-$2")) && !node.closest("label, pre, code, table");
}

function messagesOf(field) {
  const named = field.getAttribute("aria-errormessage") ?? field.getAttribute("aria-describedby") ?? "";
  return named.split(/\s+/).map((id) => document.getElementById(id));
}

// Returns the short texts that are styled as errors, or that an invalid field names as its message.
function formErrors() {
  const styled = [...document.querySelectorAll("[class*=error i], [id*=error i], .invalid-feedback, .alert-danger")];
  const invalid = [...document.querySelectorAll("[aria-invalid=true]")];
  return [...styled.filter(isStyledAsError), ...invalid.flatMap(messagesOf)]
    .filter((node) => node && isVisible(node) && !node.querySelector("input, select, textarea"))
    .map((node) => squeeze(node.innerText))
    .filter((text) => text && text.length <= 300)
    .slice(0, MOST_FORM_ERRORS);
}
