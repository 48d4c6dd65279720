import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";

const editor = new Editor({ element: widget, extensions: [StarterKit], content: start });
window.held = () => editor.getText({ blockSeparator: "\n" });
window.stored = () => editor.getHTML();
