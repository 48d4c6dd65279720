"""Pauses every request of the browser, and hands it to the gate.

Interception is on the browser's own CDP session: a page's or a context's misses redirect hops, unload beacons
and shared workers.
"""

import base64
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from ....core.writes.replies import Reply, is_worth_reading, reply_to_write
from ....core.writes.requests import OPERATION_HEADERS, SAFE_METHODS, Request
from ...background import Tasks
from ...gate.paused import Paused
from ..observing.documents import Documents, readable_headers
from .ownership import Ownership, target_info

# Nothing can pause the messages of a worker's WebSocket, so a worker's script is served with a policy against them.
NO_SOCKETS = {"name": "Content-Security-Policy", "value": "connect-src http: https: blob: data:"}
# The pages that such rules name are fetched, and later shown, without being paused.
SPECULATION_RULES = "application/speculationrules+json"


class Network:
    def __init__(
        self, cdp: CDPSession, ownership: Ownership, decide: Callable[[Paused], Awaitable[None]], tasks: Tasks
    ) -> None:
        self._cdp, self._ownership, self._decide = cdp, ownership, decide
        self.changes: Callable[[dict[str, Any]], dict[str, Any]] = lambda _: {}  # to a paused request, as it leaves
        self.documents: Documents | None = None
        self.refused_a_worker = False
        self._awaiting_reply: dict[str, Paused] = {}
        self._redirected: dict[str, Paused] = {}
        cdp.on("Fetch.requestPaused", lambda event: tasks.start(self._on_paused(event)))

    async def _on_paused(self, event: dict[str, Any]) -> None:
        request_id, frame = event["requestId"], event.get("frameId", "")
        if "responseStatusCode" in event or "responseErrorReason" in event:
            return await self._on_reply(event)
        if not await self._ownership.owns(frame):
            await self._send("Fetch.continueRequest", request_id)
            return

        async def release(watch: bool) -> None:
            if watch := watch or paused.request.kind == "Document" or _is_worker_script(event):
                self._awaiting_reply[request_id] = paused
            if not await self._send(
                "Fetch.continueRequest", request_id, interceptResponse=watch, **self.changes(event)
            ):
                self._awaiting_reply.pop(request_id, None)
                paused.give_up()

        async def abort() -> None:
            if self.documents:
                self.documents.on_aborted(paused.request)
            target = await target_info(self._cdp, frame) if paused.request.method != "GET" or paused.mark else {}
            if target.get("type") == "service_worker":
                # It would take a failure for an outage, and keep the request to send later.
                self.refused_a_worker = True
                return await answer(403)
            # "Aborted" keeps the page and what was typed into it; any other reason shows an error page.
            await self._send("Fetch.failRequest", request_id, errorReason="Aborted")
            if paused.request.kind == "Document":
                await self._close_if_empty_popup(frame)

        async def answer(status: int = 200) -> None:
            asked = {name.lower(): value for name, value in event["request"]["headers"].items()}
            await self._send("Fetch.fulfillRequest", request_id, responseCode=status, **_empty_reply(asked))

        request, follows = _request(event), self._redirected.pop(event.get("redirectedRequestId", ""), None)
        # After any other redirect, a request that is no GET is a write of its own.
        follows = follows if follows and (follows.redirected or request.method == "GET") else None
        paused = Paused(request, frame, release, abort, self._ownership.tab_since(frame), follows, answer)
        await self._decide(paused)

    async def _close_if_empty_popup(self, frame: str) -> None:
        """Closes a new tab whose first load was aborted. Playwright never reports it, so nothing else would."""
        target = await target_info(self._cdp, frame)
        if target.get("type") == "page" and target.get("openerId") and not target["url"]:
            with suppress(PlaywrightError):
                await self._cdp.send("Target.closeTarget", {"targetId": frame})

    async def _on_reply(self, event: dict[str, Any]) -> None:
        request_id, status, headers = event["requestId"], event.get("responseStatusCode"), _headers(event)
        if (paused := self._awaiting_reply.pop(request_id, None)) is not None:
            paused.reply = Reply(status, is_file=status == 200 and "last-modified" in headers)
            if paused.request.method not in SAFE_METHODS and status:
                body = b""
                with suppress(PlaywrightError):
                    body = await self._body(request_id) if is_worth_reading(status, headers) else b""
                paused.reply = reply_to_write(paused.request, status, headers, body.decode(errors="replace"))
            paused.answered.set()
            if 300 <= (status or 0) < 400:
                self._redirected[request_id] = paused
        if headers.get("content-type", "").lower().startswith(SPECULATION_RULES):
            await self._send("Fetch.failRequest", request_id, errorReason="Aborted")
        elif status and 200 <= status < 300 and _is_worker_script(event):
            # With no body, the server's own is kept. Headers changed by `continueResponse` are not enforced.
            guarded = [*event.get("responseHeaders", []), NO_SOCKETS]
            await self._send("Fetch.fulfillRequest", request_id, responseCode=status, responseHeaders=guarded)
        elif not (paused and self.documents and await self._show_as_text(paused, event, self.documents)):
            await self._send("Fetch.continueRequest", request_id)

    async def _body(self, request_id: str) -> bytes:
        reply = await self._cdp.send("Fetch.getResponseBody", {"requestId": request_id})
        return base64.b64decode(reply["body"]) if reply["base64Encoded"] else reply["body"].encode()

    async def _show_as_text(self, paused: Paused, event: dict[str, Any], documents: Documents) -> bool:
        """Answers a page load that brought a PDF with the PDF's text."""
        request_id, headers = event["requestId"], _headers(event)
        if paused.reply.status == 200 and paused.request.kind == "Document" and documents.is_pdf(headers):
            with suppress(PlaywrightError):
                text = await documents.read_pdf(paused.request.url, await self._body(request_id))
                body = base64.b64encode(text.encode(errors="replace")).decode()
                kept = readable_headers(event["responseHeaders"])
                await self._send("Fetch.fulfillRequest", request_id, responseCode=200, responseHeaders=kept, body=body)
                return True
        if headers.get("content-disposition", "").lower().startswith("attachment"):
            documents.expect(paused.request.kind == "Document")
        return False

    async def _send(self, method: str, request_id: str, **parameters: Any) -> bool:
        try:
            await self._cdp.send(method, {"requestId": request_id, **parameters})
        except PlaywrightError:
            return False  # The page cancelled the request, or is gone.
        return True


def _headers(reply: dict[str, Any]) -> dict[str, str]:
    return {header["name"].lower(): header["value"] for header in reply.get("responseHeaders", [])}


def _empty_reply(asked: dict[str, str]) -> dict[str, Any]:
    """Returns a reply that a page on any origin may read, and that also passes a preflight."""
    headers = {
        "Content-Type": "application/json",
        "Access-Control-Allow-Origin": asked.get("origin", "*"),
        "Access-Control-Allow-Credentials": "true",
        "Access-Control-Allow-Methods": asked.get("access-control-request-method", "GET"),
        "Access-Control-Allow-Headers": asked.get("access-control-request-headers", "content-type"),
    }
    listed = [{"name": name, "value": value} for name, value in headers.items()]
    return {"responseHeaders": listed, "body": base64.b64encode(b"{}").decode()}


def _is_worker_script(event: dict[str, Any]) -> bool:
    """Returns whether it may ask for a worker's script. Chromium has no type for that, and a mistake is harmless."""
    raw = event["request"]
    # A service worker may fetch a script, to serve it as a worker's later.
    fetched = event["resourceType"] in ("Fetch", "XHR") and raw["url"].partition("?")[0].endswith((".js", ".mjs"))
    plain_get = raw["method"] == "GET" and raw["headers"].get("Accept") == "*/*"
    return plain_get and (fetched or event["resourceType"] == "Other")


def _request(event: dict[str, Any]) -> Request:
    raw = event["request"]
    body = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in raw.get("postDataEntries", []))
    headers = {name.lower(): value for name, value in raw["headers"].items()}
    operation = tuple((name, headers[name]) for name in OPERATION_HEADERS if name in headers)
    return Request(
        raw["method"].upper(), raw["url"], body, headers.get("content-type", ""), event["resourceType"], operation
    )
