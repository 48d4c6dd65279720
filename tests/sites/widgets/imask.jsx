import IMask from "imask";

const input = Object.assign(document.createElement("input"), { id: "widget", value: start });
widget.replaceWith(input);
IMask(input, { mask: "(000) 000-0000", lazy: false });
window.held = () => input.value;
