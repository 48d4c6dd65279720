import Sortable from "sortablejs";

const query = new URLSearchParams(location.search);
widget.innerHTML = start.split(" ").map((name) => `<div style="padding: 10px; border: solid 1px; cursor: move">${name}</div>`).join("");
Sortable.create(widget, { animation: Number(query.get("animation")), forceFallback: query.has("fallback") });
window.held = () => [...widget.children].map((item) => item.textContent).join(" ");
