"""The tabs that a guard covers: all of its page's context, since they share one sign-in."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from playwright.async_api import CDPSession, Frame, Page
from playwright.async_api import Error as PlaywrightError

from ..browser.interception.interception import FRAME_SECONDS, UNLOAD_SECONDS, Interception
from ..browser.interception.sockets import paused_message
from ..browser.page_scripts import BUNDLE
from ..gate.gate import Gate
from ..gate.paused import Paused
from .writes import LONGEST_WAIT, Guard

SCRIPT = (Path(__file__).parents[1] / "browser/js/guard.js").read_text(encoding="utf-8")


class GuardedTabs:
    def __init__(self, page: Page, cdp: CDPSession, gate: Gate, guard: Guard) -> None:
        self._page, self._cdp, self._gate, self._guard = page, cdp, gate, guard
        self._interception = Interception(cdp, gate, "context", self._on_request)
        self._passwords: dict[str, str] = {}  # by field, since the starts of one that is being typed are no secret
        self._loading: set[str] = set()  # the tabs whose new document has not finished loading

    async def start(self) -> str:
        """Covers the tabs that are open and those to come, and returns the id of the page's own."""
        interception, context = self._interception, self._page.context
        in_flight, undo = interception.in_flight, interception.undo
        await undo.enter_async_context(await context.expose_function("webuncertaintyPassword", self._on_password))
        await undo.enter_async_context(await context.expose_function("webuncertaintyMaySend", self._on_message))
        await undo.enter_async_context(await context.add_init_script(SCRIPT))
        await asyncio.gather(*(_add_scripts(frame) for page in context.pages for frame in page.frames if frame.url))
        tab, target = await self._cover(self._page)
        await interception.start()
        listeners = {
            "page": lambda page: interception.tasks.start(self._cover(page)),
            "request": lambda request: in_flight.made(request.method, request.url),
            "requestfinished": lambda request: in_flight.ended(request.method, request.url),
            "requestfailed": lambda request: in_flight.ended(request.method, request.url),
        }
        for event, listener in listeners.items():
            context.on(cast(Any, event), listener)
            undo.callback(context.remove_listener, event, listener)
        await interception.instrument(context)
        await asyncio.gather(*(self._cover(page) for page in context.pages if page is not self._page))
        await asyncio.gather(*map(interception.cover_loaded, context.pages))
        await interception.restart_workers(tab)
        await self._end_shared_workers((await tab.send("Target.getTargetInfo"))["targetInfo"]["browserContextId"])
        return target

    async def _cover(self, page: Page) -> tuple[CDPSession, str]:
        def on_navigated(event: dict[str, Any]) -> None:
            if event["frame"]["id"] == target:
                self._loading.add(target)

        tab, target = await self._interception.cover(page)
        tab.on("Page.frameNavigated", on_navigated)
        tab.on("Page.frameStoppedLoading", lambda event: self._loading.discard(event["frameId"]))
        return tab, target

    async def _end_shared_workers(self, context_id: str) -> None:
        """Ends those that came before the interception, which misses them. The next load starts each again."""
        for each in (await self._cdp.send("Target.getTargets"))["targetInfos"]:
            if (each["type"], each.get("browserContextId")) == ("shared_worker", context_id):
                await self._cdp.send("Target.closeTarget", {"targetId": each["targetId"]})

    def _on_password(self, field: object, value: object) -> None:
        self._passwords[str(field)] = str(value)

    async def _on_message(self, url: str, body: list[int]) -> bool:
        """Returns whether a message may leave on a socket that Playwright does not route."""
        leaves = asyncio.get_running_loop().create_future()
        self._interception.sockets.hand_over(paused_message(url, bytes(body), leaves.set_result))
        return await leaves

    async def _on_request(self, paused: Paused) -> None:
        redactor, login = self._gate.redactor, urlsplit(paused.request.url).password
        if login or paused.request.method != "GET" or paused.request.query:
            redactor.hide({*redactor.passwords, *self._passwords.values(), *([login, unquote(login)] if login else [])})
        pages = self._interception.ownership.pages
        await self._guard.take(paused, pages.get(paused.frame, self._page).url, self._is_part_of_load(paused))

    def _is_part_of_load(self, paused: Paused) -> bool:
        """Returns whether a document that is still loading has asked for it, and so no action."""
        if paused.sender_since < paused.at:  # It is from a tab's top frame.
            return paused.request.kind != "Document" and paused.frame in self._loading
        return bool(self._loading & self._interception.ownership.pages.keys())

    async def finish(self) -> None:
        """Waits for the writes of the block's last click, since a click returns before they have been made."""
        await asyncio.sleep(UNLOAD_SECONDS)
        with suppress(PlaywrightError):  # The browser has closed.
            await self._interception.writes_arrived(FRAME_SECONDS)
        await self._interception.tasks.wait(FRAME_SECONDS)
        await self._guard.tasks.wait(LONGEST_WAIT if self._page.context.pages else 0)
        if redirects := self._interception.tasks.running | self._guard.tasks.running:
            await asyncio.wait(redirects, timeout=UNLOAD_SECONDS)

    async def close(self) -> None:
        """Aborts what is held, and leaves the tabs open and ungated. Raises what went wrong in a decision."""
        await self._guard.stop()
        with suppress(PlaywrightError):
            await self._interception.cancel_retries(self._page)
            await self._interception.stop(FRAME_SECONDS)
        await self._guard.tasks.wait(FRAME_SECONDS)
        self._guard.tasks.check()
        self._interception.tasks.check()


async def _add_scripts(frame: Frame) -> None:
    with suppress(PlaywrightError, TimeoutError):  # It is between two documents, and the next gets them as it loads.
        await asyncio.wait_for(frame.evaluate(f"{BUNDLE};\n{SCRIPT}"), FRAME_SECONDS)
