"""Calls into the page scripts of `js/`."""

import asyncio
import json
from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Frame

_PARTS = (
    *("hooks", "visibility", "autosave", "activity", "senders", "roles", "graphics", "controls", "tables", "walk"),
    *("marks", "order", "styles", "stand_ins", "grids", "scrolling", "permissions", "blobs", "starting", "working"),
    *("files", "printing", "editors", "editing", "readback", "codes"),
    *("observe", "restore", "undo", "act", "find", "forms"),
    *("list_text", "list_finding", "list_rows", "list_reading", "list_paging", "api"),
)
API = 'window[Symbol.for("webuncertainty")]'
_SOURCE = "\n".join((Path(__file__).parent / "js" / f"{part}.js").read_text(encoding="utf-8") for part in _PARTS)
BUNDLE = f"(() => {{ if ({API}) return;\n{_SOURCE}\n}})()"
# One string crosses the wire many times faster than Playwright's own encoding of a large object.
_CALL = f"async ([name, args]) => {{ const api = {API}; return api ? api.toJson([await api[name](...args)]) : null }}"


async def call(frame: Frame, name: str, *args: Any, timeout: float | None = None) -> Any:
    async with asyncio.timeout(timeout):
        reply = await frame.evaluate(_CALL, [name, list(args)])
        if reply is None:  # The page was loaded before we came.
            await frame.evaluate(BUNDLE)
            reply = await frame.evaluate(_CALL, [name, list(args)])
    return json.loads(reply)[0]


async def element(frame: Frame, local_id: int) -> ElementHandle | None:
    return (await frame.evaluate_handle(f"(id) => {API}?.element(id)", local_id)).as_element()
