import Inputmask from "inputmask";

const input = Object.assign(document.createElement("input"), { id: "widget", value: start });
widget.replaceWith(input);
Inputmask(new URLSearchParams(location.search).get("alias") ?? "(999) 999-9999").mask(input);
window.held = () => input.value;
