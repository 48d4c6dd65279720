"""The browser of a run, which also reports what it does to the run's events and to the trace."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from playwright.async_api import ElementHandle, Page

from ...core.actions import OPS, Action
from ...core.errors import Lost, StartPageError
from ...core.pages.observation import Line, Observation
from ...core.place import Place
from ...core.writes.hold import Hold
from ..own_ops import OwnOp
from ..recorder import Recorder
from ..tracing import browser_span
from .driver import Driver
from .going_back.rewind import Fits
from .session import Browser, Effect
from .sign_in.storage import SessionFile

LONGEST_RETURN = 4000  # characters of what a user's op returns that the model is shown


class RunBrowser(Browser):
    def __init__(self, record: Recorder, ops: Sequence[OwnOp], driver: Driver, session: SessionFile | None) -> None:
        super().__init__(driver, session)
        self._record, self._irreversible_ops = record, {own.name for own in ops if not own.reversible}
        self.start_url, self.secrets = record.folder.spec.url, driver.secrets
        driver.gate.bounds.home, driver.fields_without_autosave = self.start_url, set()
        self.links: set[str] = set()  # where the pages that this browser has shown lead
        self.ops = OPS | {own.name: own.op for own in ops}
        self.own_ops.update({own.name: partial(self._perform, own) for own in ops})
        self.before: Observation | None = None  # the page on which the latest action began
        self.simulating: str | None = None  # the id of the simulation whose action this very browser has begun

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
        if self.place and self.place.id == place.id:
            return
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
