"""Going back to a place, by the cheapest way that the page's fingerprint confirms. No way sends a write."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from playwright.async_api import Error as PlaywrightError

from ...core.errors import StepError
from ...core.place import Leg, Place
from . import ops, scripts
from .driver import Driver
from .tabs import Tab

Way = Literal["unchanged", "fields", "history", "replay"]
MOST_MEMOS = 200
_FILL_SESSION_STORAGE = (
    "(([origin, items]) => location.origin === origin && items.forEach((item) => sessionStorage.setItem(...item)))"
)


@dataclass
class Memo:
    """What only the living browser knows about a place."""

    tab: Tab
    tabs: list[Tab]
    document: str
    number: int
    history_entry: int


class Rewinder:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._memos: dict[str, Memo] = {}

    async def remember(self, place: Place) -> None:
        driver, tab = self._driver, self._driver.tabs.current
        with suppress(PlaywrightError):
            history = await tab.cdp.send("Page.getNavigationHistory")
            entry = history["entries"][history["currentIndex"]]["id"]
            self._memos[place.id] = Memo(tab, list(driver.tabs.open), tab.document, driver.sight.memo, entry)
        if len(self._memos) > MOST_MEMOS:
            del self._memos[next(iter(self._memos))]

    async def go_to(self, place: Place) -> Way | None:
        driver, memo = self._driver, self._memos.get(place.id)
        if memo is not None and memo.tab in driver.tabs.open:
            for tab in [tab for tab in driver.tabs.open if tab not in memo.tabs]:
                await driver.tabs.close(tab)
            driver.tabs.current = memo.tab
            with suppress(PlaywrightError, TimeoutError):
                if way := await self._in_place(place, memo):
                    return way
        for first in reversed(range(len(place.route))):
            if await self._try_in_second_tab(place, place.route[first:]):
                return "replay"
        await driver.look()
        return None

    async def _in_place(self, place: Place, memo: Memo) -> Way | None:
        driver = self._driver
        page = await driver.look()
        if (page.fingerprint, page.scroll) == (place.fingerprint, place.scroll):
            return "unchanged"
        way: Way = "fields"
        history = await memo.tab.cdp.send("Page.getNavigationHistory")
        entries = [entry["id"] for entry in history["entries"]]
        if memo.history_entry in entries and memo.history_entry != entries[history["currentIndex"]]:
            await memo.tab.cdp.send("Page.navigateToHistoryEntry", {"entryId": memo.history_entry})
            await driver.settle()
            way = "history"
        if way == "fields" or await scripts.call(driver.page.main_frame, "currentDocument", timeout=5) == memo.document:
            for frame in driver.page.frames:
                await scripts.call(frame, "putBack", memo.number, timeout=5)
            await driver.settle(timers=False)
        return way if await self._arrived(place) else None

    async def _arrived(self, place: Place) -> bool:
        driver = self._driver
        page = await driver.look()
        if place.scroll and page.scroll[:1] != place.scroll[:1]:
            await scripts.call(driver.page.main_frame, "scrollBack", place.scroll[0], timeout=5)
            await driver.settle(timers=False)
            page = await driver.look()
        return page.fingerprint == place.fingerprint

    async def _try_in_second_tab(self, place: Place, legs: list[Leg]) -> bool:
        """The tab at hand may hold what cannot be rebuilt, so it is given up only for a match."""
        tabs = self._driver.tabs
        old, before = tabs.current, list(tabs.open)
        tabs.current = await tabs.new()
        matched = await self.replay(legs, old) and await self._arrived(place)
        if matched and not tabs.is_callers(old):
            await tabs.close(old)
            return True
        tabs.current = old
        for tab in [tab for tab in tabs.open if tab not in before]:
            await tabs.close(tab)
        # The caller wants their own page to end up there, and the trial has shown that it can.
        return matched and await self.replay(legs) and await self._arrived(place)

    async def replay(self, legs: list[Leg], storage_from: Tab | None = None) -> bool:
        driver = self._driver
        try:
            await self._load(legs[0].url, storage_from)
            for step in (step for leg in legs for step in leg.steps):
                await driver.look()
                await driver.settle(await ops.perform(driver, step, ids_hold=False))
                driver.dialogs.answer = None
        except (StepError, PlaywrightError):
            driver.check()
            return False
        return True

    async def _load(self, url: str, storage_from: Tab | None) -> None:
        driver, cdp, script = self._driver, self._driver.tabs.current.cdp, None
        with suppress(PlaywrightError, TimeoutError):
            stored = storage_from and await scripts.call(
                storage_from.page.main_frame, "storage", "sessionStorage", timeout=2
            )
            if stored and stored[1]:
                await cdp.send("Page.enable")
                source = f"{_FILL_SESSION_STORAGE}({json.dumps(stored)})"
                script = await cdp.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        await driver.load(driver.secrets.reveal(url, url, in_url=True))
        await driver.settle()
        if script is not None:
            await cdp.send("Page.removeScriptToEvaluateOnNewDocument", script)
