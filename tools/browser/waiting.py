"""Waits for a page to come to rest, and tells a slow page from one that hangs."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame

from ...core.config.options import Options
from ..background import Tasks
from . import page_scripts
from .observing.documents import Documents
from .observing.printing import pdf_name, print_copy
from .observing.settling import STALLED_SECONDS, TIMER_SECONDS, Activity, SettleCheck, StartingState
from .observing.traffic import Traffic
from .tabs import Tabs

POLL_SECONDS = 0.015
CAP_POLL_SECONDS = 0.05
FIRST_DATA_CAPS = 3  # Nothing tells a slow server from a long poll, and a first view is worth the longer wait.


@dataclass
class Waiter:
    options: Options
    tabs: Tabs
    traffic: Traffic
    documents: Documents
    judging: Tasks  # the gate's questions to the model, for which a page's requests wait
    notify: Callable[[str], None]
    check: Callable[[], None]
    seems_hung: bool = False  # the page has answered nothing for `longest_silence`

    async def stop_loading(self) -> None:
        if self.traffic.loading_page:
            with suppress(PlaywrightError):
                await self.tabs.current.cdp.send("Page.stopLoading")
            self.notify(f"The page did not answer within {self.options.load_timeout:g} s")
        self.traffic.give_up()

    async def settle(self, acted_on: Frame | None = None, timers: bool = True) -> None:
        """Waits for the page's requests, short timers, animations and changes to end, within a cap."""
        if await self.is_hung():
            return
        # A task of its own, since a page that hangs or is between documents does not answer at all.
        start = capped_from = time.monotonic()
        check = SettleCheck(start, TIMER_SECONDS, self.options.settle_timeout) if timers else SettleCheck(start, 0)
        settling = asyncio.create_task(self._until_settled(acted_on, check))
        try:
            while not (await asyncio.wait([settling], timeout=CAP_POLL_SECONDS))[0]:
                now, loading = time.monotonic(), self.traffic.loading_page
                # A large application loads its code piece by piece, runs it, and only then asks for its data.
                if now - start < self.options.load_timeout:
                    capped_from = max(capped_from, self.traffic.grew_at, check.held_up_at(now))
                if self.judging.running or (loading and now - start < self.options.load_timeout):
                    capped_from = now
                elif not loading and check.silent_for(now) > self.longest_silence:
                    self.seems_hung = True
                    self.traffic.give_up()
                    break
                elif loading or now - capped_from > self.options.settle_timeout:
                    waited = now - max(start, self.traffic.grew_at)
                    if now - start > self.options.load_timeout or not await self._needs_longer(waited):
                        await self.stop_loading()
                        break
                    capped_from = time.monotonic()
            else:
                settling.result()
        finally:
            settling.cancel()
        await self.documents.wait(self.options.load_timeout)

    @property
    def longest_silence(self) -> float:
        """The seconds for which a page may answer nothing before it is taken to hang."""
        return self.options.load_timeout * 2 / 3

    async def is_hung(self) -> bool:
        """Returns whether a page that seemed to hang still does. It has had its time, so it is asked only briefly."""
        if self.seems_hung and not (self.traffic.loading_page or self.judging.running):
            try:
                await page_scripts.call(self.tabs.current.page.main_frame, "currentDocument", timeout=STALLED_SECONDS)
            except TimeoutError:
                return True
            except PlaywrightError:
                pass  # It has left the document that hung.
        self.seems_hung = False
        return False

    async def _needs_longer(self, waited: float) -> bool:
        """Returns whether the page is too busy to answer, has nothing to show yet, or seems to wait for its data."""
        try:
            state: StartingState = await page_scripts.call(
                self.tabs.current.page.main_frame, "startingState", timeout=STALLED_SECONDS
            )
        except (PlaywrightError, TimeoutError):
            return True
        is_first_data = state["untouched"] and waited < FIRST_DATA_CAPS * self.options.settle_timeout
        return state["unbuilt"] or (self.traffic.busy and (is_first_data or state["progress"]))

    async def _until_settled(self, acted_on: Frame | None, check: SettleCheck) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self.check()
            frames = None if self._busy else await self._activity(acted_on, check.busy_at)
            if check.reached(time.monotonic(), None if self._busy else frames):
                return

    @property
    def _busy(self) -> bool:
        waiting = self.traffic.busy or self.tabs.expecting_popup or self.documents.expected
        return waiting or bool(self.judging.running)

    async def _activity(self, acted_on: Frame | None, busy_at: float) -> list[Activity] | None:
        tab, asked_at = self.tabs.current, time.monotonic()
        if tab.crashed or tab.page.is_closed():
            return []
        frames = [frame for frame in tab.page.frames if frame is acted_on or frame.parent_frame is None]
        try:
            reports: list[Activity] = [await page_scripts.call(frame, "activity", busy_at) for frame in frames]
        except PlaywrightError:
            return None
        for title, html in (each for report in reports for each in report["prints"]):
            self.documents.on_print(pdf_name(title), partial(print_copy, self.tabs, html), html)
        ages = [report["download_age"] for report in reports if report["download_age"] is not None]
        if ages:
            self.documents.on_asked(asked_at - min(ages))
        departures = [asked_at - age for report in reports if (age := report["departure_age"]) is not None]
        leaving = any(map(self.traffic.awaits_navigation, departures))
        return reports if tab is self.tabs.current and not leaving else None
