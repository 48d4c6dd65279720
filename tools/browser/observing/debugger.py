"""What the page's hooks missed and only the debugger can see: early listeners, and closed shadow roots."""

import asyncio
from collections.abc import Iterator
from typing import Any

from playwright.async_api import CDPSession

from ..page_scripts import API

MOST_SUSPECTS = 30
_GROUP = {"objectGroup": "webuncertainty"}


async def inspect(cdp: CDPSession, late: bool, suspects: list[int]) -> bool:
    """Tells the scripts of the tab's main document what they missed, and returns whether there may be any."""
    closed = late or any(await asyncio.gather(*(_hides_root(cdp, each) for each in suspects[:MOST_SUSPECTS])))
    if closed:
        document = (await cdp.send("DOM.getDocument", {"depth": -1, "pierce": True}))["root"]
        await asyncio.gather(*(_register_root(cdp, root) for root in _closed_roots(document)))
        await cdp.send("DOM.disable")
    if late:
        expression = f"{API}.learnListeners(getEventListeners)"
        await cdp.send("Runtime.evaluate", {"expression": expression, "includeCommandLineAPI": True})
    await cdp.send("Runtime.releaseObjectGroup", _GROUP)
    return closed


async def _hides_root(cdp: CDPSession, local_id: int) -> bool:
    found = (await cdp.send("Runtime.evaluate", {"expression": f"{API}.element({local_id:d})", **_GROUP}))["result"]
    if found.get("subtype") != "node":
        return False
    return any(_closed_roots((await cdp.send("DOM.describeNode", {"objectId": found["objectId"]}))["node"]))


def _closed_roots(top: dict[str, Any]) -> Iterator[int]:
    nodes = [top]
    while nodes:
        node = nodes.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        nodes += [*node.get("children", []), *node.get("shadowRoots", []), *filter(None, [node.get("contentDocument")])]


async def _register_root(cdp: CDPSession, node: int) -> None:
    root = (await cdp.send("DOM.resolveNode", {"backendNodeId": node, **_GROUP}))["object"]
    learn = f"function () {{ {API}?.learnRoot(this) }}"
    await cdp.send("Runtime.callFunctionOn", {"objectId": root["objectId"], "functionDeclaration": learn})
