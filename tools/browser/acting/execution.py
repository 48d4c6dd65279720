"""Executes one action step by step. The execution pauses while the gate holds one of its requests."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame

from ....core.actions import TABLE_OPS, TYPING_OPS, Action, Step, control_key
from ....core.errors import StepError
from ....core.hosts import same_site
from ....core.text import shorten
from ....core.writes.hold import Hold
from ....core.writes.redacted import MOST_FIELDS, RedactedRequest
from ....core.writes.served import Form
from ....core.writes.typed import Typed, compare
from ...background import wait_until
from ...gate.attribution import FLAGGED, Attribution
from ...gate.commands import command_in
from ...gate.paused import Paused
from .. import page_scripts
from ..collecting.steps import Bookmark, TableSteps
from ..driver import Driver
from ..interception.interception import in_frames
from . import dialogs, forms, one_time_codes, ops
from .autosave import AutosaveWait

# One click often sends several requests, and a decision should see them all.
GATHER_SECONDS, MOST_GATHERINGS = 0.15, 6
ARRIVAL_SECONDS = 2
# A page learns that its popup has closed by asking every now and then.
CLOSING_SECONDS, OPENER_SECONDS = 0.5, 2
STEP_SECONDS = 3
LONGEST_TABLE_ERROR = 4000


@dataclass
class Execution:
    driver: Driver
    action: Action
    previous_url: str | None
    bookmark: Bookmark
    earlier: Sequence[Step] = ()  # the steps since the page was loaded
    unsaved: Sequence[Step] = ()  # those from before its last commit whose edits may still be sent
    done: list[Step] = field(default_factory=list)
    error: str = ""
    _frame: Frame | None = None
    _typed: list[Typed] = field(default_factory=list)
    _other_forms: list[list[str]] = field(default_factory=list)  # for each step, see Hold
    _form: Form | None = None  # the one that the step uses, where a row or a permit is compared with it
    _in_step: bool = False
    _opener_waited: bool = False

    def __post_init__(self) -> None:
        self.before, self.tab = self.driver.snapshot.page, self.driver.tabs.current
        self.downloads_before, self._steps_to_do = self.driver.documents.count, len(self.action.steps)
        control = control_key(self.action, self.before)
        self.attribution = Attribution(control, self.before.url, flagged=self.action.irreversible)
        self._autosave = AutosaveWait(self.driver, self.attribution, self.before)
        typed = {step.value for step in self.action.steps if step.op in TYPING_OPS and step.value}
        self.driver.gate.redactor.typed |= typed
        self.tables = TableSteps(self.driver, self.action, self.attribution, self.bookmark)

    async def begin(self) -> None:
        gate = self.driver.gate
        await gate.judging.wait()  # No tab answers while its load waits for a verdict.
        await in_frames(self.driver.snapshot.frames, "begin")
        await self.driver.in_flight.wait(ARRIVAL_SECONDS)
        self.driver.in_flight.forget()
        gate.missed.on_action()
        self.driver.traffic.forget()
        gate.redactor.hide([])
        gate.attribution = self.attribution

    def stop_after(self, steps: int) -> None:
        self._steps_to_do = min(steps, self._steps_to_do)

    @property
    def in_last_step(self) -> bool:
        return len(self.done) >= self._steps_to_do

    @property
    def steps_done(self) -> int:
        """How many steps a request is put down to. If the first one has failed, nothing else can have caused it."""
        return max(len(self.done), 1)

    async def proceed(self) -> Hold | None:
        """Runs until the page has settled and returns None, or until the gate holds something and returns that."""
        work = asyncio.create_task(self._steps())
        try:
            while not work.done():
                self.attribution.caught.clear()
                await self.tables.decline()
                if self.attribution.holding:
                    # The held request may be the page's own, and a step that is cut off would count as done.
                    await wait_until(self._step_is_over, STEP_SECONDS)
                    await self._gather(work)
                    await self.tables.decline()
                    if self.attribution.holding:
                        break
                caught = asyncio.create_task(self.attribution.caught.wait())
                try:
                    await asyncio.wait([work, caught], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    caught.cancel()
            if work.done():
                work.result()
        finally:
            work.cancel()
        for paused in self.attribution.held:
            paused.shown = True
        return self.hold(self.attribution.held)

    async def _gather(self, work: asyncio.Task[None]) -> None:
        for _ in range(MOST_GATHERINGS):
            count = len(self.attribution.held)
            await asyncio.wait([work], timeout=GATHER_SECONDS)
            if len(self.attribution.held) == count:
                return

    def _step_is_over(self) -> bool:
        """Returns whether the current step has returned, or is done and blocked by a held dialog or page load."""
        loading = any(paused.request.kind == "Document" for paused in self.attribution.held)
        return not self._in_step or loading or self.attribution.dialog is not None

    async def _steps(self) -> None:
        driver, steps = self.driver, self.action.steps
        if self.tables.running:
            await self._finish_table_step()
        if self.done:
            await self._settle()
        while not (self.in_last_step or self.error or self.attribution.holding):
            step = steps[len(self.done)]
            if self.done and not await self._still_on_the_page():
                break
            if step.op in ("click", "press") and len(self.done) == len(steps) - 1:
                await one_time_codes.renew(driver)
            if any(line.locator.password for line in self.before.elements.values()):
                redactor = driver.gate.redactor
                redactor.hide(redactor.passwords.union(*await in_frames(driver.snapshot.frames, "passwords")))
            if len(self.done) == len(steps) - 1:
                self._typed = await forms.typed_for(driver, self.earlier, steps)
            self._other_forms.append(await self._edited_elsewhere(step))
            if self.action.row or driver.gate.bounds.needs_forms:
                self._form = await forms.as_served(driver, step, [*self.unsaved, *self.earlier])
            self._describe(step)
            self.done.append(step)  # First, since a step that is held never returns.
            ids_hold = self.action.document == self.before.document
            if step.op in TABLE_OPS:
                self.tables.start(step, self.done[:-1], ids_hold)
                await self._finish_table_step()
                continue
            self._in_step = True
            try:
                again = len(self.done) > 1 and self.done[-2].target == step.target
                self._frame = await ops.perform(driver, step, ids_hold, self.previous_url, again)
            except StepError as error:
                self.done.pop()
                self.error = f"Could not {step}: {shorten(driver.secrets.scrub(str(error)), 300)}"
            finally:
                self._in_step = False
            await self._settle()
        if not (self.error or self.attribution.holding):
            await self._autosave.run(self.done, self._frame, self._settle)

    async def _edited_elsewhere(self, step: Step) -> list[str]:
        """Returns the names of the edited fields outside the step's form. A page that is held cannot be asked."""
        steps = (*self.unsaved, *self.earlier, *self.done) if step.op in ("click", "press", "select") else ()
        fields = [each.element for each in steps if each.element and (each.before is not None or each.op != "click")]
        sent = await forms.sent_by(self.driver, step.element, fields[-MOST_FIELDS:]) if fields else {}
        return [name for name, is_sent in sent.items() if is_sent is False]

    def _describe(self, step: Step) -> None:
        """Tells the gate what it needs to know of the step that comes next."""
        attribution, control = self.attribution, step.element if step.op in ("click", "press") else None
        attribution.link, attribution.command = control.href if control else "", command_in(control, self.before)
        entered = " ".join(each.value or "" for each in (*self.earlier, *self.done, step))
        has_code = any(f"{{{{{name}}}}}" in entered for name in self.driver.secrets.codes)
        attribution.has_password = any(self.driver.gate.redactor.passwords) or has_code

    async def _finish_table_step(self) -> None:
        try:
            await self.tables.finish()
        except StepError as error:
            why = shorten(self.driver.secrets.scrub(str(error)), LONGEST_TABLE_ERROR)
            self.error = f"Could not {self.done.pop().op}: {why}"

    @property
    def steps_to_repeat(self) -> list[Step]:
        """The steps that lead to the page again. Going back must not collect or query once more."""
        return [step for step in self.done if step.op not in TABLE_OPS]

    async def _still_on_the_page(self) -> bool:
        if not any(step.element for step in self.action.steps[len(self.done) :]):
            return True
        with suppress(PlaywrightError):
            return await page_scripts.call(self.driver.page.main_frame, "currentDocument") == self.before.document
        return False

    async def _settle(self) -> None:
        while True:
            await self._replies()
            await self.driver.settle(self._frame, timers=self.in_last_step)
            if await self.driver.writes_arrived() or await self._waited_for_opener():
                continue
            if all(paused.answered.is_set() for paused in self.attribution.sent):
                return

    async def _waited_for_opener(self) -> bool:
        """Gives a popup that has sent a write time to close, and its opener time to carry on."""
        popup, sent = self.tab, len(self.attribution.sent)
        if popup.opener is None or not sent or self._opener_waited:
            return False
        self._opener_waited = True
        await wait_until(popup.page.is_closed, CLOSING_SECONDS)
        await wait_until(lambda: len(self.attribution.sent) > sent or not popup.page.is_closed(), OPENER_SECONDS)
        return True

    async def _replies(self) -> None:
        try:
            async with asyncio.timeout(self.driver.options.load_timeout):
                for paused in self.attribution.sent:
                    await paused.answered.wait()
        except TimeoutError:
            for paused in self.attribution.sent:
                paused.answered.set()
            await self.driver.waiter.stop_loading()

    def hold(self, held: list[Paused]) -> Hold | None:
        attribution, dialog = self.attribution, self.attribution.dialog
        if not held and dialog is None:
            return None
        distinct = sorted({paused.request.key: paused for paused in held}.values(), key=self._rank)
        if attribution.probing:  # A spinner's picture is held with the write, and is no part of it.
            distinct = [paused for paused in distinct if paused.mark != FLAGGED] or distinct
        unclear = not (dialog or attribution.committing or attribution.probing)
        requests = list(map(self._redacted, distinct))
        # A flagged action's tracking may come before the request that has its text.
        is_early = attribution.committing and all(paused.is_incidental(self.before.url) for paused in held)
        typed = self.typed([*attribution.sent, *held]) if held and not is_early else {}
        return Hold(
            requests=requests,
            steps_done=self.steps_done if held else None,
            dialog=shorten(self.driver.secrets.scrub(dialogs.describe(dialog)), 500) if dialog else "",
            may_be_read=unclear and all(each.nature != "write" for each in requests),
            paging=self.tables.home is not None,
            mismatches={name: how for name, how in typed.items() if how},
            other_forms=self._other_forms[self.steps_done - 1] if self._other_forms else [],
            has_password=attribution.has_password,
        )

    def _rank(self, paused: Paused) -> tuple[bool, ...]:
        request, page = paused.request, self.before.url
        return request.method == "GET", paused.is_incidental(page), not same_site(request.url, page)

    def typed(self, requests: Sequence[Paused]) -> dict[str, str]:
        """Returns by field how the requests differ from what was typed, or "" where they do not."""
        scrub, redactor = self.driver.secrets.scrub, self.driver.gate.redactor
        sent = [redactor.without_secrets(paused.request) for paused in requests] if self._typed else []
        fields = [(name, scrub(value)) for each in sent for name, value in each.query + each.fields]
        fields = [(name, value) for name, value in fields if value not in redactor.passwords]
        page = " ".join(f"{line.text} {line.value or ''}" for line in self.before.lines)
        return compare(self._typed, fields, page) if sent else {}

    @property
    def sent(self) -> list[RedactedRequest]:
        return list(map(self._redacted, self.attribution.written))

    def _redacted(self, paused: Paused) -> RedactedRequest:
        return self.driver.gate.redactor.whole(paused, self._form and (self._form, self.before))

    async def end(self) -> list[str]:
        """Ends the action at the gate, and returns a message if a step failed or was left out."""
        await self.driver.gate.drop("it came after the action had ended")
        self.driver.dialogs.answer = None
        for rejections in await in_frames(self.driver.snapshot.frames, "takeRejections"):
            for rejection in rejections:
                self.driver.notify(f"The browser would not submit the form: {rejection}")
        left = Action(steps=self.action.steps[len(self.done) :])
        undone = f"The page moved on or wrote early, so these steps were not done: {left}" if left.steps else ""
        return [*filter(None, [self.error or undone]), *self.tables.report()]
