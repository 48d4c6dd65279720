import CodeMirror from "codemirror";
import "codemirror/addon/edit/closebrackets";
import "codemirror/lib/codemirror.css";
import "codemirror/mode/yaml/yaml";

const area = Object.assign(document.createElement("textarea"), { id: "widget", value: start });
widget.replaceWith(area);
const editor = CodeMirror.fromTextArea(area, { mode: "yaml", lineNumbers: true, autoCloseBrackets: true });
window.held = window.stored = () => editor.getValue();
