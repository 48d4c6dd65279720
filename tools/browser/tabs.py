"""The run's tabs: which one is current, popups that come and go, and tabs that hang or crash."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from playwright.async_api import CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from ...core.pages.observation import Observation
from ..background import Tasks
from .interception.interception import Interception
from .launch import CLOSE_SECONDS, Launched
from .sign_in.web_storage import WebStorage

BLANK_SECONDS = 1
Listeners = dict[str, Callable[[Any], Any]]


@dataclass(eq=False)
class Tab:
    page: Page
    cdp: CDPSession
    target: str
    opener: "Tab | None" = None
    crashed: bool = False
    document: str = ""
    ids: dict[tuple[str, int], int] = field(default_factory=dict)  # a frame's document and its own id -> ours
    # How many lines of a screen too full for the budget were scrolled past, and the screen that they belong to.
    skipped: tuple[int, tuple[str, list[float]] | None] = (0, None)

    def skip(self, page: Observation, lines: int) -> None:
        self.skipped = lines, page.screen


class Tabs:
    def __init__(
        self,
        launched: Launched,
        cdp: CDPSession,
        interception: Interception,
        listeners: Listeners,
        notify: Callable[[str], None],
    ) -> None:
        self._launched, self._cdp, self._interception, self._notify = launched, cdp, interception, notify
        self._listeners = listeners | {"popup": self._on_popup, "close": self._on_close, "crash": self._on_crash}
        self._callers: Tab | None = None
        self.ownership = interception.ownership
        self.open: list[Tab] = []
        self._current: Tab
        self.storage: WebStorage
        self.adopting, self._showing = Tasks(), Tasks()

    @property
    def current(self) -> Tab:
        return self._current

    @current.setter
    def current(self, tab: Tab) -> None:
        self._current = tab
        self._show_current()

    def _show_current(self) -> None:
        """Brings the current tab to the front of our own browser, since one behind another draws a frame a second."""
        if self._launched.exclusive and len(self._launched.context.pages) > 1:
            self._showing.start(self._current.page.bring_to_front())

    async def start(self, state: dict[str, Any] | None) -> None:
        launched, interception, self.storage = self._launched, self._interception, WebStorage(state)
        if launched.exclusive:
            await (interception.sockets.route if launched.instrumented else interception.instrument)(launched.context)
            launched.instrumented = True
        first = next(iter(launched.pages), None) if launched.exclusive else launched.given
        self.current = await self._open(first, None)
        if launched.given is not None:
            self._callers = self.current
            interception.undo.callback(self._unwatch, launched.given)
            await interception.cover_loaded(launched.given)
        if launched.context.service_workers or not launched.exclusive:
            await interception.restart_workers(self.current.cdp)

    async def new(self) -> Tab:
        """Returns an empty tab that has the current one's `sessionStorage`, so that it is signed in too."""
        return await self._open(None, self.current.page)

    async def borrow(self) -> Tab:
        """Returns an empty tab as `new` does, but the browser's spare one if it has that. It may have a history."""
        spare, self._launched.spare = self._launched.spare, None
        return await self._open(spare if spare and not spare.is_closed() else None, self.current.page)

    async def give_back(self, tab: Tab) -> None:
        """Keeps a tab as the browser's spare one. It is closed if it cannot be emptied, or the browser is shared."""
        with suppress(PlaywrightError, TimeoutError):
            if self._launched.exclusive:
                async with asyncio.timeout(BLANK_SECONDS):
                    await tab.page.goto("about:blank")
                if not any(self.storage.session(tab.page).values()):
                    await self._let_go(tab)
                    self._launched.spare = tab.page
                    return
        await self.close(tab)

    async def _open(self, page: Page | None, predecessor: Page | None) -> Tab:
        page = page or await self._new_page()
        self._watch(page)
        tab = await self._adopt(page)
        await self.storage.fill(page, predecessor)
        return tab

    async def _new_page(self) -> Page:
        context = self._launched.context
        try:
            return await context.new_page()
        except PlaywrightError as error:
            if self._callers is None or "new_context" not in str(error):
                raise
        # Playwright refuses a second page beside one from `browser.new_page()`, and the browser does not.
        owner = (await self._callers.cdp.send("Target.getTargetInfo"))["targetInfo"]["browserContextId"]
        async with context.expect_page() as opened:
            await self._cdp.send("Target.createTarget", {"url": "about:blank", "browserContextId": owner})
        return await opened.value

    @property
    def expecting_popup(self) -> bool:
        return bool(self.adopting.running) or self.ownership.has_unreported_tab

    def _watch(self, page: Page) -> None:
        for event, listener in self._listeners.items():
            page.on(cast(Any, event), listener)

    def _unwatch(self, page: Page) -> None:
        for event, listener in self._listeners.items():
            page.remove_listener(event, listener)

    async def leave_blank(self) -> None:
        """Leaves one empty tab with no history, and without our listeners."""
        tab = self.current
        for other in [each for each in self.open if each is not tab]:
            await self.close(other)
        await tab.page.goto("about:blank")
        await tab.cdp.send("Page.resetNavigationHistory")
        await self._let_go(tab)

    async def _let_go(self, tab: Tab) -> None:
        self._on_close(tab.page)
        self._unwatch(tab.page)
        await tab.cdp.detach()

    def _on_popup(self, page: Page) -> None:
        async def switch(opener: Tab) -> None:
            tab = await self._adopt(page, opener)
            if not page.is_closed():
                self.current = tab
                self._notify("A new tab opened, and is now the current one")

        self._watch(page)
        self.adopting.start(switch(self.current))

    async def _adopt(self, page: Page, opener: Tab | None = None) -> Tab:
        tab = Tab(page, *await self._interception.cover(page), opener)
        self.storage.follow(page, tab.cdp, opener.page if opener else None)
        if not page.is_closed():
            self.open.append(tab)
        return tab

    def _find(self, page: Page) -> Tab | None:
        return next((tab for tab in self.open if tab.page is page), None)

    def _on_crash(self, page: Page) -> None:
        if tab := self._find(page):
            tab.crashed = True

    def _on_close(self, page: Page) -> None:
        if tab := self._find(page):
            self.open.remove(tab)
        if tab and tab is self.current and self.open:
            self._current = tab.opener if tab.opener in self.open and tab.opener else self.open[-1]
            self._notify("The tab closed, and an earlier one is current again")
        if self.open:
            self._show_current()

    def is_callers(self, tab: Tab) -> bool:
        return tab is self._callers

    async def close(self, tab: Tab) -> None:
        """Closes the tab. The caller's own page is only removed from the run's tabs."""
        self._on_close(tab.page)
        if self.is_callers(tab):
            return
        # Chromium forgets an order to close if a page is just arriving, and Playwright gives only one.
        for _ in range(CLOSE_SECONDS):
            with suppress(PlaywrightError, TimeoutError):
                async with asyncio.timeout(1):
                    await self._cdp.send("Target.closeTarget", {"targetId": tab.target})
                    await tab.page.close()
            if tab.page.is_closed():
                return

    async def replace_current(self, why: str) -> None:
        broken, self.current = self.current, await self.new()
        self._notify(f"The tab at {broken.page.url} {why}, and was replaced by an empty one")
        await self.close(broken)
