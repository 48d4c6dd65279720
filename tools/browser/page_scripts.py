"""Calls into the page scripts of `js/`."""

import asyncio
import json
from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Frame

_PARTS = (  # They share one scope.
    *("hooks", "dom", "visibility", "text", "styles", "roles", "graphics", "controls", "stand_ins", "editors"),
    *("tables", "grids", "order", "walk", "records", "toggles", "numbers", "observe"),
    *("activity", "working", "starting", "autosave", "senders"),
    *("act", "scrolling", "find", "editing", "readback", "concealing", "forms", "restore", "undo"),
    *("permissions", "blobs", "files", "printing"),
    *("list_text", "list_finding", "list_rows", "list_reading", "list_paging", "api"),
)
API = 'window[Symbol.for("webuncertainty")]'
_SOURCE = "\n".join((Path(__file__).parent / "js" / f"{part}.js").read_text(encoding="utf-8") for part in _PARTS)
BUNDLE = f"(() => {{ if ({API}) return;\n{_SOURCE}\n}})()"
# One string crosses the wire many times faster than Playwright's own encoding of a large object.
_CALL = f"async ([name, args]) => {{ const api = {API}; return api ? api.toJson([await api[name](...args)]) : null }}"


async def call(frame: Frame, name: str, *args: Any, timeout: float | None = None) -> Any:
    """Returns what the function of that name in `js/api.js` returns."""
    async with asyncio.timeout(timeout):
        reply = await frame.evaluate(_CALL, [name, list(args)])
        if reply is None:  # The page was loaded before we came.
            await frame.evaluate(BUNDLE)
            reply = await frame.evaluate(_CALL, [name, list(args)])
    return json.loads(reply)[0]


async def element(frame: Frame, name: str, *args: Any) -> ElementHandle | None:
    """Returns the element that the function of that name returns, if any."""
    return (await frame.evaluate_handle(f"([name, args]) => {API}?.[name](...args)", [name, list(args)])).as_element()
