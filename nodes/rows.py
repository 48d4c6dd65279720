"""Holds a later row of an `each` against the first, whose writes were dreamt. At a difference the model takes over."""

from ..core.replay.outcomes import Repetition
from ..core.replay.recording import RecordedOutcome, signature
from ..core.replay.rows import how_it_differs, how_outcome_differs
from ..core.state import State
from ..core.writes.hold import Hold
from ..core.writes.record import Write
from .context import Run


def checked_writes(write: Write, run: Run) -> list[Write]:
    """Returns the writes of the first row of its loop that has written and is finished. With none, it is dreamt."""
    if write.row is None:
        return []
    loop, finished = write.row.loop, run.journal.finished[write.row.loop]
    writes = [(each.row.index, each) for each in run.journal.writes if each.row and each.row.loop == loop]
    first = next((index for index, _ in writes if index in finished), None)
    return [each for index, each in writes if index == first]


def _first_outcome(state: State) -> RecordedOutcome | None:
    row = state.edge.action.row
    return state.each.outcomes.get(row.step) if state.each and row else None


def was_read(state: State, write: Write) -> bool:
    """Returns whether the same requests have passed as reads at this step of an earlier row."""
    return (first := _first_outcome(state)) is not None and first.holds.get(signature(write), False)


def shows_no_request(state: State) -> bool:
    """Returns whether the selected step is a flagged one that was seen to make its requests only once committed."""
    return (first := _first_outcome(state)) is not None and signature(Hold()) in first.holds


def difference(state: State, run: Run, write: Write) -> str:
    """Returns how a row's write differs from the checked one, or "", also where there is none to compare it with."""
    if write.row is None or not (checked := checked_writes(write, run)):
        return ""
    if not (write.requests or write.dialog) and shows_no_request(state):
        return ""  # They are compared then.
    return how_it_differs(write, run.journal.loops[write.row.loop], checked)


def other_outcome(state: State, run: Run, write: Write | None, outcome: RecordedOutcome) -> str:
    """Returns how the outcome of a row's step differs from the first row's, or ""."""
    row, first = state.edge.action.row, _first_outcome(state)
    if row is None or first is None or (first_write := run.journal.find(first.write or "")) is None:
        return ""
    if write is None:
        return "it sent nothing, where the first row sent a write"
    now = Repetition(outcome, write, run.browser.before, run.browser.after)
    return how_outcome_differs(now, first_write, first, run.journal.loops[row.loop])


def outcomes_with(state: State, outcome: RecordedOutcome) -> dict[int, RecordedOutcome]:
    """Returns the loop's outcomes by step, with the selected action's if it is the first to have held something."""
    row, known = state.edge.action.row, state.each.outcomes if state.each else {}
    return {row.step: outcome} | known if row and (outcome.holds or outcome.write) else known
