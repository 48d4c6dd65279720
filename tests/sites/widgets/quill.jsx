import Quill from "quill";
import "quill/dist/quill.snow.css";

widget.innerHTML = start;
const editor = new Quill(widget, { theme: "snow" });
window.held = () => editor.getText().trimEnd();
window.stored = () => JSON.stringify(editor.getContents().ops);
