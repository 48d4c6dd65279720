"""The browser of a run, which also reports what it does to the run's events and to the trace."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.async_api import ElementHandle, Page

from ...core.actions import OPS, Action
from ...core.config.options import Options
from ...core.errors import Lost, StartPageError
from ...core.hosts import is_web_page
from ...core.pages.observation import Line, Observation
from ...core.place import Place
from ...core.verification.pages import FreshPage, PageLoad, loads_of
from ...core.writes.hold import Hold
from ..gate import Bounds, Journal
from ..own_ops import OwnOp
from ..recorder import LOADS, Recorder
from ..tracing import browser_span
from .driver import Driver
from .going_back.rewind import Fits
from .interception.interception import in_frames
from .second_tab import load_anew, second_tab
from .session import Browser, Effect
from .sign_in.saved import advice_if_ended
from .sign_in.storage import SessionFile

REPORT_SECONDS, WAKING_SECONDS = 0.1, 0.3
LONGEST_RETURN = 4000  # characters of what a user's op returns that the model is shown


class RunBrowser(Browser):
    def __init__(self, record: Recorder, ops: Sequence[OwnOp], driver: Driver, session: SessionFile | None) -> None:
        super().__init__(driver, session)
        self._take_on(record, ops)
        self.secrets, driver.fields_without_autosave = driver.secrets, set()
        self.links: set[str] = set()  # where the pages that this browser has shown lead
        self.before: Observation | None = None  # the page on which the latest action began
        self.simulating: str | None = None  # the id of the simulation whose action this very browser has begun
        self.looked_at: list[Observation] = []  # the pages on a move's way that the model has yet to be shown
        self.returns = 0  # how often it has gone back to an earlier page
        self._recorded: set[tuple[str, int]] = set()
        self._woken_on = ""  # the document that was shown when the kept browser was last taken up
        self.sign_in_advice = ""  # for the user, once a page has asked for a password in spite of a saved session

    def _take_on(self, record: Recorder, ops: Sequence[OwnOp]) -> None:
        self._record, self._irreversible_ops = record, {own.name for own in ops if not own.reversible}
        self.start_url = self.driver.gate.bounds.home = record.folder.spec.url
        self.ops = OPS | {own.name: own.op for own in ops}
        self.driver.own_ops = {own.name: partial(self._perform, own) for own in ops}

    async def come_to_rest(self) -> int:
        """Ends what needs the run's model or folder, and returns the browser's process id, or 0 if it has crashed."""
        gate = self.driver.gate
        gate.judge = None
        await gate.judging.wait()
        if self.driver.save_har:
            await self.driver.save_har()
        return await self.driver.process_id()

    async def leave_run(self) -> None:
        """Lets go of the run's journal, once the gate has dealt with what the stopped browser last reported."""
        await asyncio.sleep(REPORT_SECONDS)
        self.driver.gate.record_in(Journal())

    def join_run(self, record: Recorder, ops: Sequence[OwnOp], options: Options, journal: Journal) -> None:
        """Serves the resumed run or its follow-up, under its bounds as they are now."""
        driver, bounds = self.driver, self.driver.gate.bounds
        vars(bounds).update(vars(Bounds.of(options, can_ask=False)), told=bounds.told)  # Others refer to this object.
        driver.gate.record_in(journal)
        driver.options = options
        if record.folder.path != self._record.folder.path:
            self._begin_follow_up(record.folder.path)
        self._take_on(record, ops)

    def _begin_follow_up(self, folder: Path) -> None:
        """Saves to the new run's folder from now on. What was taken for a read in the last run has to be said again."""
        self.driver.save_in(folder)
        self.driver.gate.memory.forget_reads()
        self._recorded.clear()
        self.looked_at, self.before = [], None
        if self._session_file:
            self._session_file.path = folder / self._session_file.path.name

    async def wake(self) -> None:
        """Lets the page do what fell due while it was stopped, so that none of that is put down to a commit."""
        driver, hold = self.driver, self.holding()
        if not (driver.traffic.loading_page or (hold and hold.dialog)):  # Such a page does not answer.
            await in_frames(driver.page, "currentDocument")
        await asyncio.sleep(WAKING_SECONDS)
        await driver.writes_arrived()
        if self._execution is None:  # A flagged action has yet to be performed, and is compared with this page.
            await driver.settle()
            await driver.look()
        self._woken_on = self.acted_on.document

    @property
    def is_stale(self) -> bool:
        """Whether the page has stood through a wait, and a new load would lose nothing that a write has left in it."""
        if not self._woken_on or (page := self.acted_on).document != self._woken_on:
            return False
        load = self.driver.loads.of(self.driver.page)
        return load is not None and load.by_get and self._written_from != (page.document, page.url)

    async def _arrive(self, place: Place, after_write: bool = False) -> Place:
        """Also records the page, the first time since a write that a GET has led to its address."""
        url, writes, load = self.page.url, len(self.driver.gate.journal.writes), self.driver.loads.of(self.driver.page)
        # The reply to a form has the address that the form was sent to, unless its script has set another.
        is_reply = load is not None and not load.by_get and load.url == url.partition("#")[0]
        # An error page has the address of the request that failed, and is no web page.
        if (url, writes) not in self._recorded and is_web_page(self.driver.page.url) and not is_reply:
            self._recorded.add((url, writes))
            self._record.append(LOADS, PageLoad(url=url, writes_before=writes, page=self.page).as_line())
        if self.page.asks_for_password and not self.sign_in_advice:
            self.sign_in_advice = await asyncio.to_thread(advice_if_ended, self.driver.options.session)
            if self.sign_in_advice:
                self._record.extend("notices", self.sign_in_advice)
        return await super()._arrive(place, after_write)

    async def look_anew(self, urls: Sequence[str], earlier: list[PageLoad], sought: list[str]) -> list[FreshPage]:
        """Returns those of the pages that load, in order. The run's own page stays as it is."""
        driver, pages, writes = self.driver, [], len(self.driver.gate.journal.writes)
        # The run's own comes last, since a benchmark may take the last load for where the run has ended.
        here = self.page.url
        async with second_tab(driver):
            for url in sorted(urls, key=lambda url: url == here):
                before = loads_of(url, earlier)
                is_known = any(load.writes_before < writes for load in before)
                with browser_span("load_anew", url=url):
                    page = await load_anew(driver, url, sought, keeps_alerts=is_known)
                if page:
                    pages.append(FreshPage(url, page, before, driver.take_notices()))
                    self._record.append(LOADS, PageLoad(url=url, writes_before=writes, page=page, anew=True).as_line())
        if self.place:  # The session may have been renewed.
            await self._arrive(self.place)
        return sorted(pages, key=lambda each: urls.index(each.address))

    async def _perform(self, own: OwnOp, page: Page, element: ElementHandle | None, value: str | None) -> None:
        self.driver.notify(f"{own.name}: {await own.perform(page, element, value)}", longest=LONGEST_RETURN)

    def acts_outside(self, action: Action) -> bool:
        """Returns whether the action has a user's op that its author marked as irreversible."""
        return any(step.op in self._irreversible_ops for step in action.steps)

    async def start(self) -> Place:
        with browser_span("open", url=self.start_url):
            return await self.open(self.start_url)

    async def reach(self, place: Place, fits: Fits | None = None, anew: bool = False) -> None:
        """Goes to a place as `go_to` does, also in a new browser after a crash or a wait. Raises Lost if it cannot."""
        if anew or not (self.place and self.place.id == place.id):
            self.returns += not (self.place and self.place.view == place.view)
            await self.restore(place, fits, anew)

    async def restore(self, place: Place, fits: Fits | None = None, anew: bool = False) -> None:
        """Does the same without counting as a return of the search."""
        with browser_span("go_back", url=place.url) as outputs:
            way = outputs["way"] = await self.go_to(place, self.start_url, fits, anew)
        self._record.detail(went_back=way or "failed")
        if way is None:
            raise Lost("An earlier page could not be restored as it was, so the run goes on from the page below.")

    async def reload(self, place: Place) -> None:
        """Loads a place anew, and takes whatever page that gives."""
        self.driver.take_notices()
        if place.route and all(step.op in ("wait", "scroll", "find") for step in place.route[-1].steps):
            # In the same tab, since some applications give a second one a workspace of its own.
            with suppress(StartPageError):
                await self.open(place.route[-1].url)
                return
        await self.reach(place.model_copy(update={"id": f"{place.id}-anew"}), lambda _: True, anew=True)

    @property
    def after(self) -> Observation:
        """The page, with what it has shown only for a moment since the latest action went on."""
        return replace(
            self.page, lines=[*self.page.lines, *(Line(text, fleeting=True) for text in self.driver.flashed)]
        )

    async def traced(self, name: str, action: Action, work: Awaitable[Effect | Hold]) -> Effect | Hold:
        self.before, self.driver.flashed = self.acted_on, []
        with browser_span(name, action=str(action)) as outputs:
            outcome = await work
            if isinstance(outcome, Hold):
                outputs["held"] = [request.line for request in outcome.requests] or outcome.dialog
            else:
                outputs |= {"url": outcome.place.url, "happened": outcome.said}
            return outcome

    async def drop(self, why: str) -> None:
        self.simulating = None
        await super().drop(why)

    @asynccontextmanager
    async def photographing(self, wanted: bool = True) -> AsyncIterator[None]:
        """Takes the page's picture for the record, while the block waits for the model."""
        photograph = asyncio.ensure_future(self._photograph(wanted))
        try:
            yield
            await photograph
        finally:
            photograph.cancel()

    async def _photograph(self, wanted: bool) -> None:
        if wanted and self.driver.options.screenshots and (picture := await self.picture()):
            self._record.picture(picture)
