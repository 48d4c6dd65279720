"""Follows a recorded path in place of asking the model. At the first difference the model takes over for good."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property

from ...core.actions import Action, ground
from ...core.config.result_schema import Data
from ...core.errors import Lost
from ...core.pages.rendering import render
from ...core.planning import Mode
from ...core.replay.expected import unexpected, unlike
from ...core.replay.outcomes import Repetition, departure
from ...core.replay.read_back import addresses_of, read_back
from ...core.replay.recording import RecordedAction, Recording, signature
from ...core.replay.relocating import relocated
from ...core.results.result import Ending
from ...core.results.wording import counted
from ...core.state import Assessment, Proposal, State
from ...core.verification.findings import Findings, doubt
from ...core.verification.pages import FreshPage
from ...core.verification.sought import Changes
from ...core.writes.hold import Hold
from ...core.writes.offers import Offer, Opinion
from ...core.writes.requests import Request
from ...tools.browser.session import Effect
from .per_role import PerRolePolicy
from .protocol import Dream, Judgement, Policy, PolicyContext

NOT_VERIFIED = "the recorded run was not verified"


class ReplayPolicy(Policy):
    def __init__(self, context: PolicyContext, recording: Recording, make_model: Callable[[], PerRolePolicy]) -> None:
        self._context, self._recording, self._make_model = context, recording, make_model
        self._browser, self._journal, self._record = context.browser, context.journal, context.record
        self._progress = context.replay

    @cached_property
    def _model(self) -> PerRolePolicy:
        """The policy that takes over. It is made at first use, since a replay that never differs needs no key."""
        return self._make_model()

    def _due(self) -> RecordedAction | None:
        """Returns the recorded action that is being repeated or comes next, unless the model has taken over."""
        moves, done = self._recording.moves, self._progress.moves
        return moves[done] if done < len(moves) and not self._progress.handed_over else None

    def _hand_over(self, why: str, tell_model: bool = False) -> None:
        self._progress.handed_over = True
        self._progress.note = f"The replay of an earlier run stopped here: {why}" if tell_model else ""
        self._record.detail(handed_over=why)

    async def analyze(self, state: State, notices: list[str]) -> Assessment:
        if self._progress.handed_over:
            return await self._model.analyze(state, notices)
        due, page = self._due(), self._browser.page
        self._record.saw(page.url, render(page, self._context.settings.page_tokens), page.lines)
        if not state.history and (preview := self._recording.preview()):
            self._record.detail(preview=preview)
        must_read = self._recording.reads and due and due.read_first and not due.doubt
        notes = await self._model.take_notes(state) if must_read else []
        assessed = await self._next() or await self._model.analyze(state.updated(state.with_notes(notes)), notices)
        return assessed.model_copy(update={"notes": [*notes, *(assessed.notes or [])]}) if notes else assessed

    async def _next(self) -> Assessment | None:
        """Returns what the recording says for this page, or hands over to the model."""
        due, page, repeated = self._due(), self._browser.page, self._recording.moves[: self._progress.moves]
        if len(self._journal.writes) != sum(bool(each.outcome.write) for each in repeated):
            return self._hand_over("a write was sent whose outcome was not checked")
        if due is None:
            return self._end()
        if due.doubt:
            return self._hand_over(due.doubt, tell_model=True)
        if unseen := [check.claim for check in await self._record.find_quotes(due.copied, []) if not check.found]:
            return self._hand_over(f"{unseen[0]} was copied from a page that no longer shows it")
        if isinstance(found := relocated(due, page), str):
            return self._hand_over(found, tell_model=True)
        if (action := ground(found.steps, page, self._browser.ops)).problem:
            return self._hand_over(action.problem, tell_model=True)
        for step in action.steps:
            step.whole = step.op == "click" and step.target is None and step.value in due.new_values
        self._progress.records += found.about
        action.irreversible, action.repeat = due.action.irreversible, due.action.repeat
        action.tables = due.action.tables
        assert self._browser.place is not None
        view, proposals = self._browser.place.view, [Proposal(action=action, confidence=1)]
        return Assessment(u_plan=0, estimated=False, view=view, plan=[due.subgoal], proposals=proposals)

    def _end(self) -> Assessment | None:
        recording = self._recording
        if recording.reads or not recording.complete:
            return self._hand_over("the answer is read afresh" if recording.complete else "the path ends here")
        reason = f"The recorded path of {counted(len(recording.moves), 'action')} was repeated, with the same outcome"
        ending = Ending(status="done", reason=reason, confidence=recording.confidence)
        return Assessment(u_plan=0, ending=ending, delivered=recording.delivered)

    async def plan(self, state: State, mode: Mode) -> list[str]:
        return state.lookahead.plan if state.lookahead else await self._model.plan(state, mode)

    async def propose(self, state: State) -> list[Proposal]:
        if self._progress.handed_over or not state.proposed_ahead:
            return await self._model.propose(state)
        self._record.detail(proposed=1)
        return state.proposed_ahead

    async def evaluate(self, state: State, effect: Effect, happened: list[str], failure: str) -> Judgement:
        if not ((due := self._due()) and (outcome := state.edge.outcome)):
            return await self._model.evaluate(state, effect, happened, failure)
        write, browser = self._journal.find(state.simulation.id), self._browser
        now = Repetition(outcome, write, browser.before, browser.after, self._progress.records)
        differences = (departure(self._recording, each, now) for each in (due, *due.variants))
        difference = min(differences, key=lambda each: (each.refutes, bool(each.what)))
        if difference.refutes:
            return await self._refuted(state, effect, happened, difference.what)
        if why := failure or difference.what:
            self._hand_over(why, tell_model=bool(write))
            return await self._model.evaluate(state, effect, happened, failure)
        self._progress.moves += 1
        return Judgement(10, "It went as in the recorded run", subgoal_done=True, as_expected=True)

    async def _refuted(self, state: State, effect: Effect, happened: list[str], why: str) -> Judgement:
        """Returns the judgement of a write that the server has answered as before, and the page has not."""
        self._hand_over(why, tell_model=True)
        return replace(await self._model.evaluate(state, effect, happened, ""), unconfirmed=why)

    def precedent(self, state: State, hold: Hold) -> Dream | None:
        if (due := self._due()) is None:
            return None
        if why := self.objection(state, hold):
            due.doubt = why
            raise Lost(f"Not sent: {why}")  # which drops the request, so that no dream can pass it
        if (reads := due.variant_for(hold).outcome.holds.get(signature(hold))) is None:
            return self._hand_over("the action makes other requests than before")
        return Dream(due.prediction, reads=reads)

    def objection(self, state: State, hold: Hold) -> str:
        if (due := self._due()) is None:
            return ""
        due = due.variant_for(hold)
        fields = (text for line in self._browser.acted_on.lines for text in (line.field_name, line.value) if text)
        shown = [*fields, *(each.new for each in due.expected), *self._progress.records]
        # An allowance is for the very same request, so the user is asked about any other.
        other_word = "" if due.allowed else unlike(hold.requests, due.requests, shown)
        return unexpected(hold.requests, due.requests, due.expected) or other_word

    def on_failure(self, reason: str) -> None:
        if self._due():
            self._hand_over(reason)

    async def reads(self, request: Request) -> bool | None:
        recorded = self._recording.verdicts.get(request.shape)
        return await self._model.reads(request) if recorded is None else recorded

    async def opinions(self, state: State, offers: Sequence[Offer], stop: str) -> dict[int, Opinion]:
        return await self._model.opinions(state, offers, stop)

    def _is_read_back(self, changes: Changes) -> bool:
        """Returns whether the changes are the recording's, so that no model has to check them."""
        recording, progress = self._recording, self._progress
        is_repeated = progress.moves == len(recording.moves) and len(changes) == len(recording.writes)
        return not progress.handed_over or (recording.complete and is_repeated)

    def where_to_look(self, changes: Changes, loaded: Collection[str]) -> list[str] | None:
        return addresses_of(self._recording.expected_lines, changes, loaded) if self._is_read_back(changes) else None

    async def verify(self, state: State, ending: Ending, pages: Sequence[FreshPage], changes: Changes) -> Findings:
        recording = self._recording
        if not self._is_read_back(changes):
            return await self._model.verify(state, ending, pages, changes)
        findings = read_back(recording.expected_lines, pages, changes, recording.other_cells)
        findings.checks += [] if recording.verified else [doubt(NOT_VERIFIED).as_check()]
        return findings

    def quotes_pages(self) -> bool:
        return self._progress.handed_over

    async def confidence(self, state: State, ending: Ending) -> float:
        return await self._model.confidence(state, ending) if self._progress.handed_over else ending.confidence

    async def imagine(self, state: State, actions: Sequence[tuple[Action, Hold]], may_pass: bool) -> list[Dream]:
        return await self._model.imagine(state, actions, may_pass)

    async def rivals_that_fit(self, state: State, rivals: Sequence[Action]) -> list[int]:
        return await self._model.rivals_that_fit(state, rivals)

    async def refine(self, state: State, actions: Sequence[Action]) -> list[int]:
        return await self._model.refine(state, actions)

    async def summarize(self, state: State, ending: Ending) -> str:
        return await self._model.summarize(state, ending)

    async def extract(self, state: State, ending: Ending) -> Data | None:
        return await self._model.extract(state, ending)
