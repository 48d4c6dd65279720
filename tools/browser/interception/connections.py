"""Gives each committed request a connection of its own.

When a reused connection closes with no reply, Chromium sends the request again, below the gate. It never does so on a
new connection, so the idle ones are closed first. No DevTools command does that, and `chrome://net-internals` can.
"""

import asyncio
import json
from contextlib import suppress
from itertools import count
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from .ownership import target_info

PAGE = "chrome://net-internals/"
TIMEOUT_SECONDS = 15
POLL_SECONDS = 0.02
# The order to close has no reply. The query after it has, and takes the same way to the network service.
_CLOSE_IDLE = """location.protocol !== "chrome-error:" && import("chrome://resources/js/cr.js").then((cr) => {
  chrome.send("closeIdleSockets");
  return cr.sendWithPromise("hstsQuery", "localhost").then(() => true);
})"""


class Connections:
    def __init__(self, cdp: CDPSession) -> None:
        self._cdp, self._lock, self._ids = cdp, asyncio.Lock(), count(1)
        self._session: asyncio.Future[str] | None = None
        self._replies: dict[int, asyncio.Future[Any]] = {}
        self.available = True  # False in a browser that has no such page, or forbids it
        cdp.on("Target.receivedMessageFromTarget", self._on_message)

    def prepare(self, tab: str) -> None:
        """Starts to open the hidden page beside this tab, while the write is still being decided."""
        if self._session is None:
            self._session = asyncio.ensure_future(self._open(tab))

    async def close_idle(self) -> None:
        async with self._lock:
            if self._session is None or not self.available:
                return
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    session = await asyncio.shield(self._session)
                    while (closed := bool(session) and await self._evaluate(session)) is None:
                        await asyncio.sleep(POLL_SECONDS)
                self.available = closed
            except (PlaywrightError, TimeoutError):
                self.available = False

    async def _open(self, tab: str) -> str:
        with suppress(PlaywrightError):
            if (await self._cdp.send("Browser.getVersion"))["product"].startswith("HeadlessChrome/"):
                return ""  # The headless shell has no such page, and would list its error page among the tabs.
            context = (await target_info(self._cdp, tab)).get("browserContextId")
            # Connections belong to a context, and the default one may not be named.
            named = context in (await self._cdp.send("Target.getBrowserContexts"))["browserContextIds"]
            where = {"url": PAGE, "hidden": True, "background": True} | ({"browserContextId": context} if named else {})
            target = (await self._cdp.send("Target.createTarget", where))["targetId"]
            attached = await self._cdp.send("Target.attachToTarget", {"targetId": target, "flatten": False})
            return attached["sessionId"]
        return ""

    async def _evaluate(self, session: str) -> bool | None:
        """Returns whether the idle connections were closed, or None while the page is still loading."""
        call = {"id": next(self._ids), "method": "Runtime.evaluate"}
        reply = self._replies[call["id"]] = asyncio.get_running_loop().create_future()
        message = json.dumps(call | {"params": {"expression": _CLOSE_IDLE, "awaitPromise": True}})
        await self._cdp.send("Target.sendMessageToTarget", {"sessionId": session, "message": message})
        return (await reply).get("result", {}).get("result", {}).get("value")

    def _on_message(self, event: dict[str, Any]) -> None:
        message = json.loads(event["message"])
        if (reply := self._replies.pop(message.get("id"), None)) is not None and not reply.done():
            reply.set_result(message)
