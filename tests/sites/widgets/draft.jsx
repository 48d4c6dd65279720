import { useState } from "react";
import { render } from "react-dom";
import { CompositeDecorator, ContentState, convertFromHTML, convertToRaw, Editor, EditorState, RichUtils } from "draft-js";
import "draft-js/dist/Draft.css";

const Link = ({ contentState, entityKey, children }) => <a href={contentState.getEntity(entityKey).getData().url}>{children}</a>;
const links = new CompositeDecorator([{ strategy: (block, found) => block.findEntityRanges((each) => each.getEntity(), found), component: Link }]);
const { contentBlocks, entityMap } = convertFromHTML(start);

function Widget() {
  const [state, setState] = useState(() => EditorState.createWithContent(ContentState.createFromBlockArray(contentBlocks, entityMap), links));
  const raw = convertToRaw(state.getCurrentContent());
  const covered = (text, { offset, length }) => text.slice(offset, offset + length);
  window.held = () => raw.blocks.map(({ text }) => text).join("\n");
  window.stored = () => JSON.stringify(raw.blocks.map(({ type, text, inlineStyleRanges, entityRanges }) => [
    type, text, inlineStyleRanges.map((range) => [range.style, covered(text, range)]), entityRanges.map((range) => [raw.entityMap[range.key].data.url, covered(text, range)]),
  ]));
  const command = (name) => (RichUtils.handleKeyCommand(state, name) ? (setState(RichUtils.handleKeyCommand(state, name)), "handled") : "not-handled");
  return <Editor editorState={state} onChange={setState} handleKeyCommand={command} />;
}
render(<Widget />, widget);
