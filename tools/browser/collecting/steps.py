"""The `collect` and `query` steps of one action, and the rule that a `collect` sends no write."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Error as PlaywrightError

from ....core.actions import Action, Step
from ....core.errors import StepError
from ....core.pages.names import Name, fitting
from ....core.place import Place
from ....core.text import shorten
from ....core.writes.nature import nature_of
from ...gate.attribution import Attribution
from ...tables.catalog import TableEntry
from ..acting.targets import locate
from ..driver import Driver
from ..launch import first_line
from .collection import Collection
from .waiting import Waiting

LONGEST_REASON = 600
MOST_CONTROLS = 3
NOT_CLEARED = "collect sends no write, and it was not cleared as a read"
Bookmark = Callable[[Sequence[Step]], Awaitable[Place]]


class TableSteps:
    """The table steps of one action. Each runs as a task of its own, which outlasts the holds that interrupt it."""

    def __init__(self, driver: Driver, action: Action, attribution: Attribution, bookmark: Bookmark) -> None:
        self._driver, self._action, self._attribution, self._bookmark = driver, action, attribution, bookmark
        self.saved: list[TableEntry] = []
        self.home: Place | None = None  # where a collect began, once one has
        self.running: asyncio.Task[None] | None = None
        self._unsaved: Collection | None = None
        self._onward = ""
        self._declined: set[str] = set()  # shapes

    def start(self, step: Step, earlier: Sequence[Step], ids_hold: bool) -> None:
        work = self._query(step.value or "") if step.op == "query" else self._collect(step, earlier, ids_hold)
        self.running = asyncio.create_task(work)
        self.running.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def finish(self) -> None:
        """Waits for the step that is running. Raises StepError if it failed."""
        assert self.running is not None
        await asyncio.wait([self.running])
        ended, self.running = self.running, None
        ended.result()

    @property
    def _wanted_name(self) -> str | None:
        return next(iter(self._action.tables[len(self.saved) :]), None)

    async def _query(self, sql: str) -> None:
        tables, seconds = self._driver.tables, self._driver.seconds_left()
        self.saved.append(await asyncio.to_thread(tables.query, sql, seconds, self._wanted_name))

    async def _collect(self, step: Step, earlier: Sequence[Step], ids_hold: bool) -> None:
        driver = self._driver
        if self._attribution.committing:
            raise StepError("collect only reads, so it cannot be part of an action that writes or is irreversible")
        waiting = Waiting(driver, self._attribution)
        try:
            control = step.element and await locate(driver, step.element, step.target if ids_hold else None)
            collection = Collection(driver, waiting)
            await collection.choose(step.value or "", control)
            self.home, self._unsaved = await self._bookmark(earlier), collection
        except PlaywrightError as error:
            driver.check()
            raise StepError(first_line(error)) from None
        await collection.run()
        self._onward = collection.onward
        await self._save(collection)

    async def _save(self, collection: Collection) -> None:
        def save(collection: Collection) -> None:
            table, why, _ = collection.reading()
            incomplete = shorten(self._driver.secrets.scrub(why), LONGEST_REASON)
            self.saved.append(self._driver.tables.add_collected(table, collection.url, incomplete, self._wanted_name))

        self._unsaved = None
        await asyncio.to_thread(save, collection)

    async def abandon(self, why: str) -> None:
        """Stops the step that is running. The rows that it has are saved, as an incomplete table."""
        if self.running is not None:
            self.running.cancel()
            await asyncio.wait([self.running])
        if self._unsaved is not None:
            self._unsaved.incomplete = why
            await self._save(self._unsaved)

    async def decline(self, everything: bool = False) -> None:
        """Aborts the held requests of a collect that cannot pass as reads, or all of them, and then their like too."""
        attribution = self._attribution
        if self.home is None:
            return
        if everything:
            self._declined |= {paused.request.shape for paused in attribution.held}
        hopeless = [
            each
            for each in attribution.held
            if each.request.shape in self._declined or nature_of(each.request) == "write"
        ]
        await self._driver.gate.block_held(hopeless, NOT_CLEARED)
        if (dialog := attribution.dialog) is not None:
            attribution.dialog = None
            if self._unsaved is not None:
                self._unsaved.incomplete = "the page asked for a confirmation, which collect never gives"
            with suppress(PlaywrightError):
                await dialog.dismiss()

    def report(self) -> list[str]:
        saved = [
            f"Saved {entry.name} with {entry.size}: see Tables"
            + (f". It stopped short: {entry.incomplete}" if entry.incomplete else "")
            for entry in self.saved
        ]
        # A long list fills the view, which then leaves out the control below it.
        controls = fitting(self._driver.snapshot.page, "collect", Name(text=self._onward)) if self._onward else []
        return saved + [f"The list's control: {replace(line, mark='')}" for line in controls[:MOST_CONTROLS]]
