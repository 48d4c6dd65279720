"""What is on screen and not in the observation. The truth comes from Chromium, not from our page scripts."""

import re

from webuncertainty.tools.browser.page_scripts import API

CONTROL_ROLES = {
    *("button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option", "treeitem", "combobox"),
    *("listbox", "textbox", "searchbox", "slider", "spinbutton", "DisclosureTriangle"),
}
IS_ON_TOP = """(node, { left, top, width, height }) => {
  const hit = width > 2 && height > 2 && node.getRootNode().elementFromPoint(left + width / 2, top + height / 2);
  const visible = node.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return visible && hit && (node.contains(hit) || hit.contains(node));
}"""
TEXTS = f"""() => {{
  const texts = [], range = document.createRange();
  const read = (root) => {{
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
    for (let node; (node = walker.nextNode()); ) {{
      if (node.shadowRoot) read(node.shadowRoot);
      if (!node.data?.trim()) continue;
      range.selectNodeContents(node);
      const rect = range.getClientRects()[0];
      if (rect && ({IS_ON_TOP})(node.parentElement ?? root.host, rect)) texts.push(node.data);
    }}
  }};
  read(document.body);
  return texts;
}}"""
# Two links to one place are one control, and a label stands for its field.
CONTROL = f"""function (ids) {{
  if (!(this instanceof Element) || !({IS_ON_TOP})(this, this.getBoundingClientRect())) return null;
  const sameLink = (each) => this.href && !this.href.endsWith("#") && each.href === this.href;
  return ids.map({API}.element).some((each) => each && (each === this || each.control === this || sameLink(each)));
}}"""


def _bare(text):
    return re.sub(r"[\s\\\u200b]", "", text)


async def losses(player):
    """How many controls and texts are on screen, and those of them that the rendered page lacks."""
    driver = player.browser.driver
    cdp, shown = driver.tabs.current.cdp, _bare(player.text)
    texts = await driver.page.evaluate(TEXTS)
    lost = [f"text {text.strip()!r}" for text in texts if _bare(text.strip().removesuffix("…")) not in shown]
    ids = [driver.snapshot.elements[element.id][1] for element in player.all()]
    controls = 0
    for node in (await cdp.send("Accessibility.getFullAXTree"))["nodes"]:
        if node["ignored"] or node["role"]["value"] not in CONTROL_ROLES or "backendDOMNodeId" not in node:
            continue
        element = (await cdp.send("DOM.resolveNode", {"backendNodeId": node["backendDOMNodeId"]}))["object"]
        call = {"objectId": element["objectId"], "functionDeclaration": CONTROL, "arguments": [{"value": ids}]}
        listed = (await cdp.send("Runtime.callFunctionOn", call))["result"]["value"]
        controls += listed is not None
        lost += [f"{node['role']['value']} {node['name']['value']!r}"] if listed is False else []
    return controls, len(texts), lost
