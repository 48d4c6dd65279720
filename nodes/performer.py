"""Performs the selected action behind the gate, also in a browser that has not seen its page."""

import asyncio
from contextlib import suppress

from ..core.errors import Lost
from ..core.pages.observation import Observation
from ..core.state import State
from ..core.writes import approvals
from ..core.writes.carrying import EditedPage
from ..core.writes.hold import Hold
from ..core.writes.record import FURTHER, Write
from ..core.writes.typed import edits_in
from ..tools.browser.session import Effect
from ..tools.files import checksum
from ..tools.gate.rules import repeated
from .context import Run

# An editor may never save what is typed while it starts. An action that is redone waits for no model's reply.
STARTING_SECONDS = 2
_OF_ITS_STEPS = ("steps_done", "action", "steps", "element", "control", "inputs", "openers", "about", "record", "edits")


class Performer:
    """What `simulate`, `dream`, `approve` and `commit` do in the browser for one action. It sends no write."""

    def __init__(self, state: State, run: Run) -> None:
        self._browser, self._journal, self._uploads = run.browser, run.journal, run.settings.upload
        self._action, self._may_repeat, self._place = state.edge.action, state.edge.may_repeat, state.origin
        self._id, self._held = state.simulation.id, state.simulation.write
        self._known_commits = state.known_commits

    async def perform(self) -> Effect | Hold:
        """Returns what the action did, or the write that the gate holds."""
        await self._browser.reach(self._place)
        self._browser.simulating = self._id
        return await self._browser.traced("try", self._action, self._browser.attempt(self._action))

    async def probe(self) -> Effect | Hold:
        """Returns the write of a flagged action with its requests, or with none if it cannot be made to show them."""
        self._browser.simulating = self._id
        outcome = await self._browser.traced("try", self._action, self._browser.probe(self._action))
        if outcome == Hold():
            await self._browser.restore(self._place)
        return outcome

    async def go_on(self, write: Write) -> Effect | Hold:
        """Finishes an action whose held request passes without a commit, or is left unsent."""
        if not self.still_holds(write):
            again = await self.perform()
            if isinstance(again, Effect) or not again.matches(write):
                return again
        passes = write.state in ("read", "routine")
        work = self._browser.pass_as_read(write, write.read_by) if passes else self._browser.decline()
        return await self._browser.traced("read", self._action, work)

    def still_holds(self, write: Write) -> bool:
        """Returns whether this browser holds all of the write. A page may give up on a request while it waits."""
        now = self._browser.holding()
        if self._browser.simulating != self._id or now is None or self._browser.holds_expired_code:
            return False
        # The page's own retry stands for the request that it gave up on.
        needed, held = ({request.loose_key for request in each.requests} for each in (write, now))
        return now.dialog == write.dialog and needed <= held

    async def describe(self, hold: Hold) -> Write:
        """Returns the action as a held write on the page at hand, with the files that it would send."""
        browser, before, sent = self._browser, self._held, self._journal.writes
        action, page = self._action.first(hold.steps_done), browser.acted_on
        write = self._on_page(self.edited_page(), hold)
        write.id = before.id + FURTHER if before else self._id
        write.row, rest = action.row, self._action.rest
        write.move = self._journal.loops[write.row.loop].move if write.row else rest.move if rest else ""
        write.confirmed, write.may_repeat = before.confirmed if before else [], self._may_repeat
        write.leaves_for, write.outside = action.leaves_for, browser.acts_outside(action)
        others = [each for each in sent if each.id != self._id]
        write.writes_before, write.sent_before = len(sent), len(repeated(write, others))
        last = others[-1] if others else None
        write.sign_in = not write.leaves_for and approvals.looks_like_sign_in(write, page, browser.secrets.codes, last)
        steps = [*(step for leg in self._place.route for step in leg.steps), *action.steps]
        attached = " | ".join(step.value or "" for step in steps if step.op == "upload")
        files = [path for path in self._uploads if path.name in attached]
        write.files = {path.name: await asyncio.to_thread(checksum, path) for path in files}
        if browser.place and action.steps and (control := action.steps[-1].element):
            write.elsewhere = await browser.in_other_forms(control)
        return write

    def edited_page(self) -> EditedPage:
        page = self._browser.acted_on
        return EditedPage(page, self._browser.steps_on_page, self._browser.unsaved.on(page))

    def _on_page(self, edited: EditedPage, hold: Hold) -> Write:
        action = self._action.first(hold.steps_done)
        write = approvals.describe(action, edited.page, edited.steps, hold)
        write.record, write.edits = edited.in_words(action, hold, self._browser.driver.gate.redactor.scrub)
        return write

    def as_sent(self, write: Write, steps_done: int | None, edited: EditedPage) -> Write:
        """Returns a commit as the work of those steps, with the edits that all its requests have carried."""
        hold = Hold(requests=write.requests, steps_done=steps_done, other_forms=write.other_forms)
        accepted, action = write.state in ("sent", "unknown"), self._action.first(steps_done)
        self._browser.unsaved = edited.left_by(action, hold, accepted, self._browser.page)
        told = self._on_page(edited, hold)
        return write.model_copy(update={name: getattr(told, name) for name in _OF_ITS_STEPS})

    async def held_write(self) -> Write:
        """Returns the simulation's write. If only its requests are known, its page has to tell the rest."""
        write = self._held
        assert write is not None
        if write.control:
            return write
        try:
            await self._browser.reach(self._place)
        except Lost:
            if not write.requests:  # Only the unchanged page shows what a flagged action would send.
                raise
        return (await self.describe(write)).becomes(write.state, id=write.id, by=write.by)

    def sent_on_another_branch(self, write: Write) -> str:
        """Returns the write that this one would repeat after a fork, or "". Only the user can allow that.

        That goes for an earlier task's write too, unless it was surely sent and the model means to repeat it.
        """
        journal = self._journal
        if journal.find(self._id):
            return ""
        unknown = [each for each in journal.writes if each.id not in self._known_commits]
        unmeant = ("unknown",) if self._action.repeat else ("unknown", "sent")
        others = [each for each in journal.earlier if each.outcome in unmeant]
        others += journal.inherited + unknown if journal.may_fork else []
        foreign = [each for each in others if not each.is_routine]
        return str(next(reversed(repeated(write, foreign)), ""))

    async def rebuild(self, write: Write, anew: bool = False) -> None:
        """Looks for a page with the write's control and values. One with other values serves, to be asked about."""
        action = self._action.first(write.steps_done)
        # A form that came back under the URL that it was sent to is found again under the one that it came from.
        came_back = any(each.state == "failed" and each.landed == write.page for each in self._journal.writes)
        urls = [write.page, *(leg.url for leg in self._place.route if came_back)]

        def has_control(page: Observation) -> bool:
            return approvals.can_be_repeated(action, page, urls)

        def has_values(page: Observation) -> bool:
            return has_control(page) and not approvals.changed_values(write, approvals.values_of(action, page))

        for fits in (has_values, has_control):
            with suppress(Lost):
                return await self._browser.reach(self._place, fits, anew)
        raise Lost(f"Its page could not be restored, so this write has not been sent yet: {action}")

    async def hold_again(self, granted: Write) -> Effect | Hold | None:
        """Gets the browser to hold the granted write, if need be by rebuilding the page and acting again.

        Returns None once it does, and otherwise what the action led to instead.
        """
        is_unchecked = bool(granted.amounts) and self._browser.is_stale
        may_cost_more = is_unchecked and (await self.describe(granted)).amounts == granted.amounts
        if not may_cost_more and self.still_holds(granted) and (await self.describe(granted)).files == granted.files:
            return None
        await self.rebuild(granted, anew=may_cost_more)
        if not granted.repeats and self.sent_on_another_branch(granted):
            return granted
        if self._action.irreversible and (granted.confirmed or all(each.method == "GET" for each in granted.requests)):
            now = await self.describe(Hold(dialog=granted.dialog, steps_done=granted.steps_done))
            if approvals.differences(granted.model_copy(update={"requests": []}), now):
                return Hold()
            self._browser.simulating = self._id
            return await self._browser.begin(self._action)
        return await self._redo_and_compare(granted)

    async def _redo_and_compare(self, granted: Write) -> Effect | Hold | None:
        """Stored bytes are never sent. The action is done again, and has to make the request that was approved."""
        if isinstance(again := await self._redo(), Effect):
            return again
        if again.dialog in granted.confirmed and not again.requests:  # Its request is checked once it exists.
            granted = granted.model_copy(update={"requests": [], "dialog": again.dialog})
            again = again.model_copy(update={"steps_done": granted.steps_done})
        now, page = await self.describe(again), self._browser.acted_on
        if not approvals.differences(granted, now):
            return None
        if not (suspects := approvals.possible_nonces(granted, now, page)):
            return again
        # A field that changes once more while the page stays the same is new at each load, and says nothing.
        await self.rebuild(granted, anew=True)
        if isinstance(third := await self._redo(), Effect):
            return third
        latest, last_page = await self.describe(third), self._browser.acted_on
        nonces = suspects & approvals.possible_nonces(now, latest, last_page)
        covered = approvals.same_subject(page, last_page) and not approvals.differences(granted, latest, nonces)
        return None if covered else third

    async def _redo(self) -> Effect | Hold:
        if edits_in(self._action.steps[-1:]):
            await asyncio.sleep(STARTING_SECONDS)
        return await self.perform()
