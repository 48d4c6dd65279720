"""The browser as the graph's nodes use it: look, act, commit, go back."""

from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from ...core.actions import TABLE_OPS, Action, Step
from ...core.errors import BrowserOutage, StartPageError, StepError
from ...core.pages.observation import Locator, Observation
from ...core.place import Leg, Place, extend_route
from ...core.secrets.logins import with_login_of
from ...core.writes.carrying import Unsaved
from ...core.writes.hold import Hold
from ...core.writes.record import ReadBy, Write
from ...core.writes.redacted import MOST_FIELDS, RedactedRequest
from ...core.writes.typed import edits_in
from . import page_scripts
from .acting import forms
from .acting.effect import Effect, effect_of, move_mouse_away, take_back
from .acting.execution import Execution
from .acting.targets import holders_of
from .driver import Driver, OwnOp
from .going_back.rewind import Fits, Rewinder
from .observing import screenshot
from .sign_in.saved import Renewal
from .sign_in.storage import SessionFile

CATCH_UP_MS = 700
INCIDENTAL = "it was taken for the page's own affair. If the task needs it, mark its action as a write"


class Browser:
    def __init__(self, driver: Driver, session_file: SessionFile | None) -> None:
        self.driver, self._session_file, self.renewal = driver, session_file, Renewal()
        self._rewinder = Rewinder(driver)
        self._execution: Execution | None = None
        self._route: list[Leg] = []
        self._picture: bytes | None = None
        self.place: Place | None = None  # None in the middle of an action, and before the first page
        self._is_new = True  # no page has been shown yet
        self._has_dropped_write = False  # the page may still have a dropped write in its memory
        self._still_typed: tuple[str, list[Step]] = "", []  # a document, and typing that its commits have left unsent
        self._written_from = "", ""  # the document and the address that the last write was sent from
        self.unsaved = Unsaved()
        self.rejections: list[str] = []  # the messages of the run's failed writes

    @property
    def page(self) -> Observation:
        return self.driver.snapshot.page

    @property
    def acted_on(self) -> Observation:
        """The page as it was before the action that is under way, if there is one."""
        return self._execution.before if self._execution else self.page

    @property
    def steps_on_page(self) -> list[Step]:
        """The steps since the page was loaded, or since the last commit."""
        return self._route[-1].steps if self._route else []

    async def in_other_forms(self, control: Locator) -> list[str]:
        """Returns the names of the filled fields that the control does not send. No action may be under way."""
        filled = [line.locator for line in self.page.elements.values() if line.value or "checked" in line.states]
        sent = await forms.sent_by(self.driver, control, filled[:MOST_FIELDS])
        return [name for name, is_sent in sent.items() if is_sent is False]

    @property
    def own_ops(self) -> dict[str, OwnOp]:
        """The caller's ops by name. Each runs behind the gate, and again when its step is replayed."""
        return self.driver.own_ops

    async def open(self, url: str) -> Place:
        """Loads the first page. With no URL, the caller's own page is taken as it stands."""
        driver = self.driver
        try:
            if url:
                # An unsaved draft is discarded only if this run made it.
                await driver.load(driver.secrets.reveal(url, url, in_url=True), discard=not self._is_new)
        except StepError as error:
            why = "; ".join(driver.take_notices()) or error
            raise StartPageError(driver.secrets.scrub(f"{url} could not be loaded: {why}")) from None
        await driver.settle()
        return await self._arrive(Place.of(await driver.look()))

    async def refresh(self) -> Place:
        """Observes the page again and returns its place, since a page can change between actions."""
        assert self.place is not None
        before, page = self.page, await self.driver.look()
        if (page.fingerprint, page.scroll) == (self.place.fingerprint, self.place.scroll):
            return await self._arrive(self.place)
        return await self._arrive(Place.of(page, extend_route(self.place.route, [], before, page)))

    async def catch_up(self) -> bool:
        """Gives a page that may still be drawing a moment. Returns whether it has changed, and was observed again."""
        frame = self.driver.page.main_frame
        with suppress(PlaywrightError):  # A navigation is a change too.
            await page_scripts.call(frame, "changed", CATCH_UP_MS)
            if not await page_scripts.call(frame, "hasChanged"):
                return False
        await self.driver.settle()
        await self.refresh()
        return True

    async def places_of(self, text: str) -> int:
        """Returns how many elements show just that text."""
        with suppress(PlaywrightError, StepError):
            return len(await holders_of(self.driver, text, whole=True))
        return 0

    async def _arrive(self, place: Place, after_write: bool = False) -> Place:
        self.place, self._route, self._is_new, self._picture = place, place.route, False, None
        self._has_dropped_write = False
        self.driver.gate.missed.unsaved_edits = [step.value or "" for step in edits_in(self.steps_on_page)]
        await self._rewinder.remember(place)
        await self.driver.tabs.storage.read(self.driver.page)
        if self.page.asks_for_password:  # From here on the session may be another account's.
            self.renewal.stop()
        if self._session_file is not None:
            state = await self._session_file.save(self.driver.page, self.driver.tabs.storage, after_write)
            await self.renewal.renew(state)
        else:
            await self.renewal.renew_cookies(self.driver.page.context)
        # While a navigation is held nothing can be captured, so a model that needs pictures gets them now.
        if self.driver.options.vision or self.driver.options.world_prose:
            await self.picture()
        return place

    async def picture(self, marks: bool = False) -> bytes | None:
        if self._picture is None and self._execution is None:
            self._picture = await screenshot.capture(self.driver.page)
        return self._picture and await screenshot.annotate(self._picture, self.driver.snapshot, marks)

    async def go_to(self, place: Place, fallback_url: str, fits: Fits | None = None, anew: bool = False) -> str | None:
        """Goes back to a place and returns the way that worked, or None, with `self.place` then the current page.

        `fits` accepts a page that differs from the place's own. `anew` forces a new load.
        """
        if self.place is not None and self.place.id == place.id and not anew:
            return "stayed"
        await self.drop("the search moved on")
        earlier = self.driver.take_notices()
        # If the start URL has a login, a page's own URL lacks it, and its requests have it.
        route = [leg.model_copy(update={"url": with_login_of(fallback_url, leg.url)}) for leg in place.route]
        way = await self._rewinder.go_to(
            place.model_copy(update={"route": route}) if self._is_new else place, fits, anew, self._has_dropped_write
        )
        # A new browser has nothing to lose, and something near the place serves better than an empty tab.
        if way is None and self._is_new and not await self._rewinder.go_near(place, fallback_url):
            await self.open(fallback_url)
        self.driver.take_notices()
        for notice in earlier:
            self.driver.notify(notice, len(notice))
        reached = place.model_copy(update={"fingerprint": self.page.fingerprint}) if fits else place
        await self._arrive(reached if way else Place.of(self.page))
        return way

    async def start_over(self, place: Place, fallback_url: str, fits: Fits) -> bool:
        """Gives up the page, which may remember writes that were dropped, and returns whether the place was reached."""
        await self.drop("it was only tried")
        self._has_dropped_write = True
        return await self.go_to(place, fallback_url, fits, anew=True) is not None

    async def attempt(self, action: Action) -> Effect | Hold:
        """Performs an action without sending any write. After a Hold, call `pass_as_read`, `commit` or `drop`."""
        await self.begin(action)
        return await self._proceed()

    async def probe(self, action: Action) -> Effect | Hold:
        """Tries a flagged action with all that it causes held. One that shows no write is taken back: an empty Hold."""
        await self.begin(action)
        execution = self._execution
        assert execution is not None
        attribution = execution.attribution
        attribution.probing = True
        hold = await execution.proceed()
        held = [paused.request for paused in attribution.held]
        if hold and (hold.dialog or any(each.method != "GET" or each.kind == "Document" for each in held)):
            return hold
        if not hold and (execution.error or attribution.routine):
            return await self._proceed()
        await self.drop("it was only tried")
        return Hold()

    async def begin(self, action: Action) -> None:
        previous = self._route[-2].url if len(self._route) > 1 else None
        document, typing = self._still_typed
        earlier = [*(typing if document == self.page.document else []), *self.steps_on_page]
        unsaved = self.unsaved.on(self.page).steps
        self._execution, self.place = Execution(self.driver, action, previous, self._bookmark, earlier, unsaved), None
        await self._execution.begin()

    async def _bookmark(self, steps: Sequence[Step]) -> Place:
        """Returns the place that those steps of the current action have led to, and remembers the way back to it."""
        before, page = self.acted_on, await self.driver.look()
        moves = [step for step in steps if step.op not in TABLE_OPS]
        place = Place.of(page, extend_route(self._route, moves, before, page))
        await self._rewinder.remember(place)
        return place

    def holding(self) -> Hold | None:
        """Returns what is held now, without the requests that the page has given up on."""
        return self._execution and self._execution.hold(self._execution.attribution.live)

    @property
    def holds_expired_code(self) -> bool:
        """Whether a held request has a one-time code that ran out while it waited, so the action has to be redone."""
        return self._execution is not None and self.driver.codes.expired(self._execution.attribution.live)

    async def pass_as_read(self, hold: Hold, read_by: ReadBy = "user") -> Effect | Hold:
        assert self._execution is not None
        await self.driver.gate.pass_held(self._execution.attribution, {each.key for each in hold.requests}, read_by)
        return await self._proceed()

    async def decline(self) -> Effect | Hold:
        """Aborts what is held, and lets the action go on. A collect stops short if its next page needed that."""
        assert self._execution is not None
        await self._execution.tables.decline(everything=True)
        await self.driver.gate.block_held(self._execution.attribution.held, INCIDENTAL, may_read=False)
        return await self._proceed()

    def stop_after(self, steps: int | None) -> None:
        """Leaves out the later steps of the action that has begun."""
        if self._execution and steps is not None:
            self._execution.stop_after(steps)

    async def commit(self, write: Write | None = None) -> Effect | Hold:
        """Sends the writes of the action that has begun. Returns a Hold if something comes up that was not decided on.

        That is a dialog, a request that the verdict does not let out, or the first requests of the last step.
        With no `write`, the caller itself has decided on all that the action sends.
        """
        execution = self._execution
        assert execution is not None
        if execution.tables.home is not None:
            return await self.decline()
        attribution = execution.attribution
        if attribution.held and not execution.action.irreversible:
            execution.stop_after(len(execution.done))
        attribution.checking = write is not None and not (attribution.has_written and execution.in_last_step)
        self.driver.connections.prepare(self.driver.tabs.current.target)
        with suppress(PlaywrightError):
            await self.driver.gate.commit(attribution, write or Write(by="user"))
        return await self._proceed()

    @property
    def sent(self) -> list[RedactedRequest]:
        return self._execution.sent if self._execution else []

    @property
    def typed(self) -> dict[str, str]:
        return self._execution.typed(self._execution.attribution.sent) if self._execution else {}

    async def drop(self, why: str) -> None:
        """Abandons the current action, and takes back what it has stored. The page itself is left as it is."""
        if self._execution is None:
            return
        execution, self._execution = self._execution, None
        attribution = execution.attribution
        is_undone = (attribution.holding or attribution.probing) and not attribution.sent
        with suppress(PlaywrightError):
            await self.driver.gate.drop(why)
        await execution.tables.abandon(why)
        self.driver.dialogs.answer = None
        await self.driver.settle(timers=False)
        if is_undone:
            self._has_dropped_write = await take_back(execution)
        self.driver.take_notices()

    async def leave_nothing(self) -> None:
        """Drops what is held in a browser whose storage and workers outlast the run."""
        with suppress(PlaywrightError, BrowserOutage, StepError):
            await self.drop("the run stopped")
            await self.driver.interception.cancel_retries(self.driver.page)
            if self._has_dropped_write:  # Its owner may go on using the page.
                await self.driver.load(self.driver.page.url, discard=True)

    async def _proceed(self) -> Effect | Hold:
        execution = self._execution
        assert execution is not None
        hold = await execution.proceed()
        self.driver.codes.note_sent(execution.attribution.sent)
        if hold:
            return hold
        said = await execution.end()
        if home := execution.tables.home:
            return await self._after_collect(execution, home, said)
        effect = await effect_of(execution, said, self._route, self.rejections)
        self._execution = None
        if effect.sent:
            unsent = [step for step in (*execution.earlier, *execution.done) if effect.typed.get(str(step.element))]
            self._still_typed = execution.before.document, unsent
            self._written_from = execution.before.document, execution.before.url
        await self._arrive(effect.place, after_write=bool(effect.sent))
        return effect

    async def _after_collect(self, execution: Execution, home: Place, said: list[str]) -> Effect:
        """Returns to where the collect began, since no URL or step may lead to where it has ended."""
        self._execution = None
        said += self.driver.take_notices()
        await move_mouse_away(self.driver.page)
        if await self._rewinder.go_to(home) is None:
            said.append("The browser could not return to where the collect began")
            home = Place.of(self.page)
        self.driver.take_notices()
        tables = [entry.name for entry in execution.tables.saved]
        return Effect(await self._arrive(home), said, bool(execution.error), True, tables=tables, told=said)
