import * as monaco from "monaco-editor";

window.MonacoEnvironment = { getWorker: () => new Worker("/worker/main.js") };
widget.style.height = "300px";
const editor = monaco.editor.create(widget, { value: start, language: "yaml", editContext: !location.search.includes("textarea") });
window.held = window.stored = () => editor.getValue();
