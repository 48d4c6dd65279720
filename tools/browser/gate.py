"""Decides for each request whether it passes, is held for a decision, or is aborted.

A request that may write leaves the browser in two places only: `_pass`, for reads, and `_send`, for commits.
Everything else, an exception included, leaves it paused or aborts it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from playwright.async_api import Dialog

from ...core.hosts import host_of, is_allowed, same_site
from ...core.options import Options
from ...core.requests import SAFE_METHODS, Request, by_rule
from .network import Paused
from .tasks import Tasks

PAGE_LOADS = ("Document", "Prefetch")
Recorded = Literal["blocked", "dropped", "read"]


@dataclass
class Window:
    """The time in which requests are credited to one action."""

    control: str
    page_url: str
    committing: bool = False
    flagged: bool = False
    search_form: tuple[str, str] | None = None  # its endpoint and field, if the action submits one
    held: list[Paused] = field(default_factory=list)
    dialog: Dialog | None = None
    sent: list[Paused] = field(default_factory=list)
    loaded: set[str] = field(default_factory=set)  # frames that have left the document which was acted on
    caught: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def live(self) -> list[Paused]:
        return [paused for paused in self.held if not paused.gone]

    @property
    def holding(self) -> bool:
        return bool(self.held or self.dialog)


class Gate:
    def __init__(
        self, options: Options, notify: Callable[[str], None], record: Callable[[Recorded, Request, str], None]
    ) -> None:
        self._options, self._notify, self._record = options, notify, record
        self.window: Window | None = None
        self.judge: Callable[[Request], Awaitable[bool]] | None = None  # asks the model whether a request only reads
        self.spent_urls: set[str] = set()  # loads that were committed as writes
        self.judging = Tasks()
        self._cleared: set[tuple[str, str]] = set()  # control and shape of requests that the model found to read
        self._verdicts: dict[str, asyncio.Future[bool]] = {}

    async def decide(self, paused: Paused) -> None:
        request, window = paused.request, self.window
        gated = request.kind in PAGE_LOADS or request.method not in SAFE_METHODS
        if gated and host_of(request.url) and not is_allowed(request.url, self._options.allow):
            return await self._block(paused, "its host is not allowed")
        if request.kind == "Document" and not request.url.startswith(("http", "blob:")):
            return await self._block(paused, "only web pages may be loaded")
        verdict = by_rule(request, self._options.read)
        if window is None or not self._caused(paused, window):
            return await self._decide_unasked(paused, verdict)
        if request.kind == "Document" and (verdict == "read" or window.committing):
            self._leave(window, paused.frame)
        if verdict == "read" and not self._is_flagged_load(paused, window):
            return await self._pass_read(paused, window.committing)
        if window.committing:
            return await self._send(paused, window)
        if verdict is None and (self._is_search(request, window) or (window.control, request.shape) in self._cleared):
            return await self._pass(paused, window)
        window.held.append(paused)
        window.caught.set()

    @staticmethod
    def _caused(paused: Paused, window: Window) -> bool:
        if paused.request.kind == "Document":
            return True
        tracking = paused.request.kind == "Ping" and not same_site(paused.request.url, window.page_url)
        return paused.frame not in window.loaded and not tracking and paused.request.kind != "CSPViolationReport"

    def _leave(self, window: Window, frame: str) -> None:
        """A page is going away. What it asked for on the way out cannot be the point of the action."""
        window.loaded.add(frame)
        for paused in [each for each in window.held if each.frame == frame and each.request.kind != "Document"]:
            window.held.remove(paused)
            self.judging.start(self._block(paused, "the page sent it while leaving"))

    @staticmethod
    def _is_flagged_load(paused: Paused, window: Window) -> bool:
        """The first GET of a flagged action, such as a delete link, is that action's write."""
        fetches = paused.request.method == "GET" and paused.request.kind in ("Document", "XHR", "Fetch")
        return window.committing and window.flagged and fetches and not window.sent

    @staticmethod
    def _is_search(request: Request, window: Window) -> bool:
        if window.search_form is None:
            return False
        endpoint, field_name = window.search_form
        return request.endpoint == endpoint.partition("#")[0].partition("?")[0] and field_name in dict(request.fields)

    async def _pass_read(self, paused: Paused, committing: bool = False) -> None:
        if paused.request.url in self.spent_urls and not committing:
            return await self._block(paused, "loading it again would repeat a committed action")
        await paused.release(False)

    async def _decide_unasked(self, paused: Paused, verdict: str | None) -> None:
        if verdict == "read":
            await self._pass_read(paused)
        elif verdict is None and self.judge is not None:
            self.judging.start(self._ask_model(paused, self.judge))
        else:
            await self._block(paused, "no committed action caused it")

    async def _ask_model(self, paused: Paused, judge: Callable[[Request], Awaitable[bool]]) -> None:
        shape, reads = paused.request.shape, False
        try:
            if shape not in self._verdicts:
                self._verdicts[shape] = asyncio.ensure_future(judge(paused.request))
            reads = await self._verdicts[shape]
        finally:
            await (self._pass(paused, None) if reads else self._block(paused, "no committed action caused it"))

    async def _pass(self, paused: Paused, window: Window | None) -> None:
        if window is not None and paused.request.kind == "Document":
            self._leave(window, paused.frame)
        self._record("read", paused.request, "")
        await paused.release(False)

    async def _send(self, paused: Paused, window: Window) -> None:
        # A page that loses patience may send its request again, while the server is still working on the first.
        if any(sent.request.key == paused.request.key and not _redirected(sent) for sent in window.sent):
            return await self._block(paused, "it repeats a request that was just sent")
        window.sent.append(paused)
        await paused.release(True)

    async def _block(self, paused: Paused, why: str) -> None:
        await paused.abort()
        self._record("blocked", paused.request, why)
        if paused.request.kind not in ("Ping", "CSPViolationReport", "Prefetch"):
            self._notify(f"Blocked {paused.request.method} {paused.request.endpoint}: {why}")

    async def pass_held(self, keys: set[str]) -> None:
        """Releases the held requests that the model found to read, and remembers the verdict for this control."""
        assert self.window is not None
        for paused in [each for each in self.window.held if each.request.key in keys]:
            if paused in self.window.held:
                self.window.held.remove(paused)
                self._cleared.add((self.window.control, paused.request.shape))
                await self._pass(paused, self.window)

    async def commit(self) -> None:
        """Releases what is held, and whatever else the action goes on to cause."""
        window = self.window
        assert window is not None
        window.committing = True
        live, dialog = window.live, window.dialog
        window.held, window.dialog = [], None
        # A navigation goes last, since it ends the page that the other requests belong to.
        for paused in sorted(live, key=lambda each: each.request.kind == "Document"):
            if paused.request.kind == "Document":
                window.loaded.add(paused.frame)
            await self._send(paused, window)
        if dialog is not None:
            await dialog.accept()

    async def drop(self, why: str) -> None:
        """Ends the action's window. Nothing that it holds is sent."""
        window, self.window = self.window, None
        if window is None:
            return
        for paused in window.held:
            await paused.abort()
            self._record("dropped", paused.request, why)
        if window.dialog is not None:
            await window.dialog.dismiss()

    def on_cancelled(self, method: str, url: str) -> None:
        """The page gave up on a request, which the browser's interception does not report."""
        known = [*self.window.held, *self.window.sent] if self.window else []
        for paused in known:
            if (paused.request.method, paused.request.url) == (method, url) and not paused.answered.is_set():
                return paused.give_up()


def _redirected(paused: Paused) -> bool:
    return paused.status in (307, 308)
