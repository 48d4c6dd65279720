import tinymce from "tinymce";
import "tinymce/icons/default";
import "tinymce/models/dom";
import "tinymce/plugins/lists";
import "tinymce/themes/silver";
import "tinymce/skins/ui/oxide/skin.js";
import "tinymce/skins/ui/oxide/content.js";
import "tinymce/skins/content/default/content.js";

widget.replaceWith(Object.assign(document.createElement("textarea"), { id: "widget", value: start }));
tinymce.init({ selector: "#widget", license_key: "gpl", plugins: "lists", promotion: false, skin_url: "default", content_css: "default" });
window.held = () => [...tinymce.activeEditor.getBody().children].map((block) => block.innerText.trim()).join("\n");
window.stored = () => tinymce.activeEditor.getContent();
