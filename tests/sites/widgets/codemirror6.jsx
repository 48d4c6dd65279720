import { basicSetup, EditorView } from "codemirror";
import { yaml } from "@codemirror/lang-yaml";

const height = EditorView.theme({ "&": { height: "300px" } });
const editor = new EditorView({ doc: start, extensions: [basicSetup, yaml(), height], parent: widget });
window.held = window.stored = () => editor.state.doc.toString();
