import { $getRoot, createEditor } from "lexical";
import { $generateHtmlFromNodes, $generateNodesFromDOM } from "@lexical/html";
import { LinkNode } from "@lexical/link";
import { ListItemNode, ListNode, registerList } from "@lexical/list";
import { HeadingNode, QuoteNode, registerRichText } from "@lexical/rich-text";

const editor = createEditor({ nodes: [HeadingNode, QuoteNode, ListNode, ListItemNode, LinkNode], onError: reportError });
widget.contentEditable = true;
editor.setRootElement(widget);
registerRichText(editor);
registerList(editor);
editor.update(() => $getRoot().append(...$generateNodesFromDOM(editor, new DOMParser().parseFromString(start, "text/html"))));
window.held = () => editor.read(() => $getRoot().getChildren().map((block) => block.getTextContent()).join("\n"));
window.stored = () => editor.read(() => $generateHtmlFromNodes(editor));
