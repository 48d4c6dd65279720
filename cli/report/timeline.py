"""A run's steps in the order of time, each with its change, its model calls and the cause of its outcome."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.results.account import HEADINGS, Account, Change
from .stages import EventGroup, Stage, TriedAction


class StepOutcome(NamedTuple):
    """What came of a step, in a word and with its cause."""

    kind: str  # gives it its colour
    words: str
    cause: str  # from the record; empty where the model's score is the cause
    model_said: str = ""


class Timeline:
    def __init__(self, stages: Sequence[Stage], account: Account, replayed_lines: int) -> None:
        self._replayed_lines = replayed_lines
        self.steps = [tried for stage in stages for tried in stage.steps]
        self._by_line = {event.line: tried for tried in self.steps for event in tried.events}
        for change in (*account.changes, *account.sign_ins):
            if tried := self.step_of(change):
                tried.changes.append(change)
        # A reply may serve several nodes. It belongs to the first.
        self.callers: dict[str, EventGroup] = {}
        for stage in stages:
            uses = [(stage.calls, stage), *((each.proposed_in + each.calls, each) for each in stage.steps)]
            for calls, part in [*uses, *((each.proposed_in, stage) for each in stage.actions)]:
                self.callers |= {call: part for call in calls if call not in self.callers}

    def is_replayed(self, part: EventGroup) -> bool:
        """Returns whether the part began on a recorded path, and no model had a say in it."""
        return bool(part.events) and part.events[0].line < self._replayed_lines and not part.calls

    def step_of(self, change: Change) -> TriedAction | None:
        return None if change.event is None else self._by_line.get(change.event)

    def outcome(self, tried: TriedAction) -> StepOutcome:
        edge, happened, said = tried.edge, tried.last("happened"), tried.last("said") or ""
        if changes := tried.changes:
            return StepOutcome(changes[0].kind, HEADINGS[changes[0].kind], changes[0].why, said)
        if (failure := tried.last("failure")) and edge.branch != "accept":
            return StepOutcome("failed", "Did not work", failure, said)
        if edge.branch == "accept":
            return StepOutcome("accept", "Repeated" if self.is_replayed(tried) else "Helped", "", said)
        if edge.score is not None:
            return (
                StepOutcome("plain", "No help", "", said) if happened else StepOutcome("plain", "Skipped", edge.reason)
            )
        if edge.imagined is not None:
            return StepOutcome("plain", "Only imagined", "Its outcome was imagined, and not seen.", edge.reason)
        if tried.events:
            return StepOutcome("unfinished", "Cut short", tried.last("stopped") or "The record has no outcome for it.")
        cause = "It was closed without a try." if edge.closed else "It was proposed, and never selected."
        return StepOutcome("plain", "Not tried", cause)

    def way_back(self, stage: Stage, tried: TriedAction) -> str:
        """Returns where the search went back to before this step, or "" if it went on from the one before."""
        if not tried.step or tried is stage.steps[0]:
            return ""
        previous, parent = self.steps[tried.step - 2], stage.leading_to(tried.page)
        if previous is parent or (previous.page == tried.page and not previous.last("happened")):
            return ""
        return f"Back on the page of step {parent.step}" if parent else "Back where this goal began"
