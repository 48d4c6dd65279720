"""Pauses every request of the browser and every WebSocket message of its pages, and hands them to the gate.

Interception is on the browser's own CDP session: a page's or a context's misses redirect hops, unload beacons
and shared workers.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, WebSocketRoute
from playwright.async_api import Error as PlaywrightError

from ...core.requests import SOCKET, Request
from .documents import Documents, readable_headers
from .ownership import Ownership
from .tasks import Tasks


@dataclass(eq=False)
class Paused:
    """A request that has not left the browser. It leaves only through `release`."""

    request: Request
    frame: str
    release: Callable[[bool], Awaitable[None]]  # the argument asks to hear of the reply
    abort: Callable[[], Awaitable[None]]
    gone: bool = False  # the page gave up on it
    status: int | None = None
    answered: asyncio.Event = field(default_factory=asyncio.Event)

    def give_up(self) -> None:
        self.gone = True
        self.answered.set()


class Network:
    def __init__(
        self,
        cdp: CDPSession,
        ownership: Ownership,
        documents: Documents,
        decide: Callable[[Paused], Awaitable[None]],
        tasks: Tasks,
    ) -> None:
        self._cdp, self._ownership, self._documents, self._decide, self._tasks = (
            cdp,
            ownership,
            documents,
            decide,
            tasks,
        )
        self._awaiting_reply: dict[str, Paused] = {}
        self.stopped = False  # A socket route cannot be removed, so on a page that we hand back it turns transparent.

    async def start(self) -> None:
        self._cdp.on("Fetch.requestPaused", lambda event: self._tasks.start(self._on_paused(event)))
        await self._cdp.send("Fetch.enable")

    def route_socket(self, socket: WebSocketRoute) -> None:
        server = socket.connect_to_server()

        def on_message(message: str | bytes) -> None:
            if self.stopped:
                return server.send(message)

            async def release(_: bool) -> None:
                server.send(message)
                paused.answered.set()

            async def abort() -> None:
                paused.answered.set()

            body = message.encode(errors="replace") if isinstance(message, str) else message
            paused = Paused(Request(SOCKET, socket.url, body, kind="WebSocket"), "", release, abort)
            self._tasks.start(self._decide(paused))

        socket.on_message(on_message)

    async def _on_paused(self, event: dict[str, Any]) -> None:
        request_id = event["requestId"]
        if "responseStatusCode" in event or "responseErrorReason" in event:
            return await self._on_reply(event)
        if not await self._ownership.owns(event.get("frameId", "")):
            await self._send("Fetch.continueRequest", request_id)
            return

        async def release(watch: bool) -> None:
            if watch := watch or paused.request.kind == "Document":
                self._awaiting_reply[request_id] = paused
            if not await self._send("Fetch.continueRequest", request_id, interceptResponse=watch):
                self._awaiting_reply.pop(request_id, None)
                paused.give_up()

        async def abort() -> None:
            # "Aborted" keeps the page and what was typed into it; any other reason shows an error page.
            await self._send("Fetch.failRequest", request_id, errorReason="Aborted")
            paused.answered.set()

        paused = Paused(_request(event), event.get("frameId", ""), release, abort)
        await self._decide(paused)

    async def _on_reply(self, event: dict[str, Any]) -> None:
        request_id = event["requestId"]
        paused = self._awaiting_reply.pop(request_id, None)
        if paused is not None:
            paused.status = event.get("responseStatusCode")
            paused.answered.set()
        headers = {header["name"].lower(): header["value"] for header in event.get("responseHeaders", [])}
        if paused and paused.status == 200 and paused.request.kind == "Document" and self._documents.is_pdf(headers):
            with suppress(PlaywrightError):
                reply = await self._cdp.send("Fetch.getResponseBody", {"requestId": request_id})
                content = base64.b64decode(reply["body"]) if reply["base64Encoded"] else reply["body"].encode()
                text = await self._documents.read_pdf(paused.request.url, content)
                body = base64.b64encode(text.encode(errors="replace")).decode()
                kept = readable_headers(event["responseHeaders"])
                await self._send("Fetch.fulfillRequest", request_id, responseCode=200, responseHeaders=kept, body=body)
                return
        if paused and headers.get("content-disposition", "").lower().startswith("attachment"):
            self._documents.expect(paused.request.kind == "Document")
        await self._send("Fetch.continueRequest", request_id)

    async def _send(self, method: str, request_id: str, **parameters: Any) -> bool:
        try:
            await self._cdp.send(method, {"requestId": request_id, **parameters})
        except PlaywrightError:
            return False  # The page cancelled the request, or is gone.
        return True


def _request(event: dict[str, Any]) -> Request:
    raw = event["request"]
    body = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in raw.get("postDataEntries", []))
    content_type = next((value for name, value in raw["headers"].items() if name.lower() == "content-type"), "")
    return Request(raw["method"].upper(), raw["url"], body, content_type, event["resourceType"])
