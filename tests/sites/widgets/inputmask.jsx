import Inputmask from "inputmask";

const input = Object.assign(document.createElement("input"), { id: "widget", value: start });
widget.replaceWith(input);
Inputmask(JSON.parse(new URLSearchParams(location.search).get("mask"))).mask(input);
window.held = () => input.value;
