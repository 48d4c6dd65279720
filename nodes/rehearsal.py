"""A dry run's look past its first write: the job's steps are taken with each write held, noted and dropped."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from uuid import uuid4

from ..core.actions import MOST_STEPS, TABLE_OPS, Action, Rest, Step
from ..core.pages.observation import Observation
from ..core.state import State
from ..core.writes.approvals import can_be_repeated, same_subject
from ..core.writes.hold import Hold, needing_permits
from ..core.writes.job import Preview
from ..core.writes.pinning import after_refresh, exact_permits, unsteady
from ..core.writes.record import Write
from ..core.writes.redacted import RedactedRequest
from ..tools.browser.session import Effect
from ..tools.gate import Journal
from ..tools.gate.asking import permits_for
from ..tools.gate.gate import PASSING
from .context import Run
from .job import next_move
from .moving import action_after, prepared
from .performer import Performer

DROPPED = "it was only tried in a dry run"
SIGNS_IN = "this write looks like a sign-in. Call it routine, and the dry run goes on"
UNPLANNED = "the model has not said that the task ends there"
SPARE_SECONDS = 30  # of the run's time, in which no further step is begun
MOST_DIALOGS = 5


async def rehearse(write: Write, state: State, run: Run) -> Preview:
    """Returns the permits for the job. Its first row is tried twice, to find the values that are new at each load."""
    assert run.bounds.dry_run  # That is what keeps a request behind a dialog from leaving.
    first = run.browser.acted_on
    whole, again = _Rehearsal(state, run, first), _Rehearsal(state, run, first, ends_with_row=True)
    if write.requests and not write.sign_in:
        await whole.take(write if Performer(state, run).still_holds(write) else None)
        await again.take(None)
        await _load_anew(state, run, first)
    tried = whole.requests or [(None, each) for each in _own(write)]
    firsts, home = dict(reversed(tried)), run.bounds.home
    loose = {key: unsteady(firsts[key], each, home) for key, each in again.requests if key in firsts}
    changes = [each for each in run.journal.writes if each.is_change]
    sent = [(None, one) for each in changes for one in _own(each)]
    # What a sign-in sends is secret or new each time, so its permit names no value.
    signing_in = [one for each in (*changes, write) if each.sign_in for one in _own(each)]
    exact = [(one, loose.get(key, ())) for key, one in sent + tried if one not in signing_in and one.pinned is not None]
    requests = [one for _, one in tried]
    return Preview(
        requests=len(tried),
        permits=[*permits_for(signing_in).values(), *exact_permits(exact, home)],
        open_permits=[*permits_for(one for _, one in sent + tried).values()],
        permitted=bool(tried) and run.bounds.assign_permits(requests, run.journal.permits_used) is not None,
        stop=run.record.scrub(SIGNS_IN if write.sign_in else whole.stop or ("" if state.foreseen else UNPLANNED)),
    )


def _own(write: Write) -> list[RedactedRequest]:
    return needing_permits(write.requests, write.page)


async def _load_anew(state: State, run: Run, first: Observation) -> bool:
    """Returns whether the browser is back where the selected action begins. Few applications load twice alike."""

    def fits(page: Observation) -> bool:
        return can_be_repeated(state.edge.action, page, [state.origin.url]) and same_subject(first, page)

    place = state.origin.model_copy(update={"id": uuid4().hex[:12]})
    return await run.browser.start_over(place, run.browser.start_url, fits)


@dataclass
class _Rehearsal:
    """One pass through the job, from the selected action on."""

    state: State
    run: Run
    first: Observation  # the page on which the write was met
    ends_with_row: bool = False  # An `each` ends with its first row.
    requests: list[tuple[object, RedactedRequest]] = field(default_factory=list)  # by a key for its step in any row
    stop: str = ""

    def __post_init__(self) -> None:
        journal = Journal()  # so that no row counts as done
        for loop in self.run.journal.loops.values():
            journal.begin_loop(loop)
        self._dropped: dict[str, list[RedactedRequest]] = defaultdict(list)  # by page load
        self._moving, self._next = replace(self.run, journal=journal), next_move(self.state)

    async def take(self, held: Hold | None) -> None:
        """Takes the steps as far as they go. `held` is what the selected action has already led to."""
        action = self.state.edge.action if held or await _load_anew(self.state, self.run, self.first) else None
        while action and not self.stop:
            outcome, held = held or await self._try(action), None
            if isinstance(outcome, Hold):
                await self._note_and_drop(action, outcome)
            elif outcome.failed:
                self.stop = f"a step has failed: {outcome.said[0]}"
                break
            left = outcome.left if isinstance(outcome, Effect) else action.steps[outcome.steps_done or MOST_STEPS :]
            if action := await self._after(action, left):
                self.stop = self._why_not(action)
        self.run.browser.looked_at.clear()

    async def _try(self, action: Action) -> Effect | Hold:
        browser = self.run.browser
        outcome = await (browser.probe(action) if action.irreversible else browser.attempt(action))
        for _ in range(MOST_DIALOGS):
            if isinstance(outcome, Hold) and outcome.dialog and not outcome.requests:
                outcome = await browser.commit(Write(by="permit"))
        return outcome

    async def _note_and_drop(self, action: Action, hold: Hold) -> None:
        browser, row = self.run.browser, action.row
        step = (self._moving.journal.loops[row.loop].move, row.step) if row else action.key
        own = needing_permits(hold.requests, browser.acted_on.url)
        own = [each for each in own if self.run.verdict(Write(requests=[each])).state not in PASSING]
        earlier, typed = self._dropped[browser.acted_on.document], browser.driver.gate.redactor.typed
        self.requests += [((step, at), after_refresh(each, earlier, typed)) for at, each in enumerate(own)]
        earlier += own
        await browser.drop(DROPPED)
        await browser.open("")

    async def _after(self, done: Action, left: list[Step]) -> Action | None:
        action = await action_after(_going_on(done, left), self._moving)
        if action and action.row and done.row and action.row.index > done.row.index and self.ends_with_row:
            action = None
        if action is None and (later := self._next):
            self._next, action = None, await action_after(_going_on(later, later.steps), self._moving)
        return action and prepared(action, self.state, self.run)

    def _why_not(self, action: Action) -> str:
        if self.run.browser.driver.seconds_left() < SPARE_SECONDS:
            return "the run's time is nearly up"
        makes_table = any(step.op in TABLE_OPS for step in action.steps)
        if action.leaves_for or self.run.browser.acts_outside(action) or makes_table:
            return f"a dry run does not try to {action.first(None)}"
        return action.problem


def _going_on(action: Action, left: list[Step]) -> Action:
    """Returns the action as one that is done, with those of its own steps still ahead."""
    rest = action.rest or Rest(document=action.document)
    flag = rest.irreversible or (action.irreversible and bool(left))
    rest = rest.model_copy(update={"steps": left + rest.steps, "irreversible": flag})
    return action.model_copy(update={"rest": rest})
