"""Going back to a place, by the cheapest way that the page's fingerprint confirms. No way sends a write."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass
from typing import Literal

from playwright.async_api import Error as PlaywrightError

from ....core.errors import StepError
from ....core.pages.observation import Observation
from ....core.place import Leg, Place, only_links_changed
from .. import page_scripts
from ..acting import ops
from ..driver import Driver
from ..interception.interception import in_frames
from ..tabs import Tab
from .loads import Load, earlier_cookies

Way = Literal["unchanged", "fields", "history", "replay", "cookies"]
Fits = Callable[[Observation], bool]
MOST_VISITS = 200
POLL_SECONDS = 0.25
FRAME_SECONDS = 5


@dataclass
class Visit:
    """What is known of a place while the browser stays open. None of it can be checkpointed."""

    tab: Tab
    tabs: list[Tab]
    snapshot: int  # its number, under which the page has saved its fields' values
    history_entry: int
    page: Observation
    load: Load | None


class Rewinder:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._visits: dict[str, Visit] = {}
        self._fits: Fits | None = None  # of the return that is under way

    async def remember(self, place: Place) -> None:
        driver, tab = self._driver, self._driver.tabs.current
        with suppress(PlaywrightError):
            history = await tab.cdp.send("Page.getNavigationHistory")
            entry = history["entries"][history["currentIndex"]]["id"]
            page = driver.snapshot.page
            self._visits[place.id] = Visit(
                tab, list(driver.tabs.open), driver.snapshot.number, entry, page, driver.loads.of(tab.page)
            )
        if len(self._visits) > MOST_VISITS:
            del self._visits[next(iter(self._visits))]

    async def go_to(
        self, place: Place, fits: Fits | None = None, anew: bool = False, discard: bool = False
    ) -> Way | None:
        """Goes back to the place, and returns the way that worked or None. A way that fails is undone.

        With `discard`, the current page is given up in any case, since it holds a change that was not sent.
        """
        tabs, visit, self._fits = self._driver.tabs, self._visits.get(place.id), fits
        current, since = tabs.current, [tab for tab in tabs.open if visit and tab not in visit.tabs]
        way, undo = None, AsyncExitStack()
        if discard and place.route and current not in since:
            way = await self._reload(place)
        elif visit is not None and visit.tab in tabs.open and not anew:
            tabs.current = visit.tab
            with suppress(PlaywrightError, TimeoutError):
                way = await self._in_place(place, visit, undo)
        way = way or await self._rebuild(place, visit)
        if way is None:
            with suppress(PlaywrightError, TimeoutError):
                await undo.aclose()
            tabs.current = current if current in tabs.open else tabs.current
        closing = [tab for tab in since if way and tab is not tabs.current and not tabs.is_callers(tab)]
        for tab in closing:
            await tabs.close(tab)
        if closing or way in (None, "replay", "cookies"):
            await self._driver.look()
        return way

    async def go_near(self, place: Place, start_url: str) -> bool:
        """Loads what it can of the place's route, or else the start page, and returns whether any of that worked."""
        last = place.route[-1:]
        for legs in (last, [Leg(url=leg.url) for leg in last], [Leg(url=start_url)]):
            if legs and await self._replay(legs):
                await self._driver.look()
                return True
        return False

    async def _rebuild(self, place: Place, visit: Visit | None) -> Way | None:
        for first in reversed(range(len(place.route))):
            if await self._try_in_second_tab(place, place.route[first:]):
                return "replay"
            async with self._visits_undone(visit) as undone:
                if undone and await self._try_in_second_tab(place, place.route[first:]):
                    return "cookies"
        return None

    def _visits_undone(self, visit: Visit | None) -> AbstractAsyncContextManager[bool]:
        """Restores earlier cookies, only if the page differs just by listing our visits. They could hide a change."""
        driver, visited = self._driver, [each.page for each in self._visits.values()]
        # An attached browser's cookies also serve its user's tabs.
        if visit is None or visit.load is None or not visit.load.repeatable or driver.options.cdp_url:
            return nullcontext(False)
        explained = only_links_changed(visit.page, driver.snapshot.page, visited)
        return earlier_cookies(driver.page.context, visit.load) if explained else nullcontext(False)

    async def _in_place(self, place: Place, visit: Visit, undo: AsyncExitStack) -> Way | None:
        """Tries history and the fields' values. If they do not lead there, `undo` takes them back."""
        driver = self._driver
        page, left = await driver.look(), driver.snapshot.number
        history = await visit.tab.cdp.send("Page.getNavigationHistory")
        entries = [entry["id"] for entry in history["entries"]]
        entry = entries[history["currentIndex"]]
        there = self._shows(page, place) and page.scroll == place.scroll
        travels = not there and visit.history_entry in entries and visit.history_entry != entry
        if travels:
            with driver.loads.returning(visit.load):
                await self._travel(visit.history_entry)
        # Also where the page looks right, since a password does not show.
        if not await self._put_back(visit.snapshot) and there:
            return "unchanged"
        if await self._arrived(place):
            return "history" if travels else "fields"
        undo.push_async_callback(self._return, entry if travels else None, left)
        async with self._visits_undone(visit if travels else None) as undone:
            if undone:
                await driver.page.reload(wait_until="commit", timeout=driver.options.load_timeout * 1000)
                await driver.settle()
                return "cookies" if await self._arrived(place) else None
        return None

    async def _return(self, entry: int | None, snapshot: int) -> None:
        if entry is not None:
            await self._travel(entry)
        await self._put_back(snapshot)

    async def _travel(self, entry: int) -> None:
        await self._driver.tabs.current.cdp.send("Page.navigateToHistoryEntry", {"entryId": entry})
        await self._driver.settle()

    async def _put_back(self, snapshot: int) -> bool:
        return True in await in_frames(self._driver.page, "putBack", snapshot, seconds=FRAME_SECONDS)

    def _shows(self, page: Observation, place: Place) -> bool:
        visit = self._visits.get(place.id)
        same = page.fingerprint == place.fingerprint and (visit is None or visit.page.details.agree(page.details))
        return same or (self._fits is not None and self._fits(page))

    async def _arrived(self, place: Place) -> bool:
        driver = self._driver
        await driver.settle(timers=False)
        page = await driver.look()
        if place.scroll and page.scroll[:1] != place.scroll[:1]:
            await page_scripts.call(driver.page.main_frame, "scrollBack", place.scroll[0], timeout=FRAME_SECONDS)
            await driver.settle(timers=False)
            page = await driver.look()
        if (visit := self._visits.get(place.id)) and visit.page.skipped != page.skipped:
            driver.tabs.current.skip(page, visit.page.skipped)
            page = await driver.look()
        # An approved write is worth waiting for a page that is still filling in.
        until = time.monotonic() + (driver.options.settle_timeout if self._fits else 0)
        while not self._shows(page, place) and time.monotonic() < until:
            await asyncio.sleep(POLL_SECONDS)
            page = await driver.look()
        return self._shows(page, place)

    async def _try_in_second_tab(self, place: Place, legs: list[Leg]) -> bool:
        """Returns whether a replay in a new tab reaches the place. Only then is the old tab closed, state and all."""
        tabs = self._driver.tabs
        old, before = tabs.current, list(tabs.open)
        tabs.current = await tabs.new()
        matched = await self._replay(legs) and await self._arrived(place)
        if matched and not tabs.is_callers(old):
            await tabs.close(old)
            return True
        tabs.current = old
        for tab in [tab for tab in tabs.open if tab not in before]:
            await tabs.close(tab)
        # The caller wants their own page to end up there, and the trial has shown that it can.
        return matched and await self._replay(legs) and await self._arrived(place)

    async def _reload(self, place: Place) -> Way | None:
        """Loads the place's last URL over the current page, whatever that holds, and replays the steps since."""
        return "replay" if await self._replay(place.route[-1:], discard=True) and await self._arrived(place) else None

    async def _replay(self, legs: list[Leg], discard: bool = False) -> bool:
        driver = self._driver
        try:
            with driver.loads.returning():
                await driver.load(driver.secrets.reveal(legs[0].url, legs[0].url, in_url=True), discard)
                await driver.settle()
            for step in (step for leg in legs for step in leg.steps):
                await driver.look()
                await driver.settle(await ops.perform(driver, step, ids_hold=False))
                driver.dialogs.answer = None
        except (StepError, PlaywrightError):
            driver.check()
            return False
        return True
