import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-yaml";

widget.style.height = "300px";
const editor = ace.edit(widget, { value: start, mode: "ace/mode/yaml", useWorker: false });
window.held = window.stored = () => editor.getValue();
