"""The job that is shown with a write: the rest of its move, and the move that its dream has named as the next."""

import asyncio

from ..core import loops, moves
from ..core.actions import TABLE_OPS, Action, Step
from ..core.errors import StepError
from ..core.loops import Cells
from ..core.state import State
from ..core.writes.job import Job, Part, hides_text
from ..core.writes.record import Write
from ..tools.gate.allowances import rows_asked_about
from .context import Run
from .moving import rows_of

PASSWORD_AHEAD = "a later step may type a password, which is not shown"
ROWS_UNKNOWN = "the rows of a later step are not known yet"


async def job_after(write: Write, state: State, run: Run) -> Job:
    """Returns what the run means to do after the write. It has no parts if a yes to the write leaves nothing to do."""
    job, action, journal = Job(id=write.id), state.edge.action, run.journal
    if write.paging or not write.move or (write.row and not rows_asked_about(write, journal)):
        return job
    later = next_move(state)
    try:
        if write.row:
            steps = journal.loops[write.row.loop].steps
            has_more = moves.acts(steps[write.row.step + 1 :]) or later is not None
            _add(job, write.move, steps if has_more else [], rows_asked_about(write, journal), run)
        else:
            await _add_move(job, write.move, action.steps[len(write.steps) :] + action.later, run)
        if later and later.rest:
            await _add_move(job, later.rest.move, later.steps + later.later, run)
    except StepError as error:
        job.beyond = str(error)
    shown = {change for each in (*journal.writes, write) for change in each.changes.items()}
    job.entered = {field: value for field, value in state.entered.items() if (field, value) not in shown}
    job.expects = state.criteria
    return job


def next_move(state: State) -> Action | None:
    """Returns the move that the latest dream has named, if it may write."""
    action = state.foreseen.proposals[0].action if state.foreseen and state.foreseen.proposals else None
    return action if action and not action.problem and moves.acts(action.steps + action.later) else None


async def _add_move(job: Job, move: str, steps: list[Step], run: Run) -> None:
    """Raises StepError at the first steps that cannot be shown."""
    at = next((at for at, step in enumerate(steps) if step.op == moves.EACH), len(steps))
    _add(job, move, steps[:at], [], run)
    if at == len(steps):
        return
    source = (steps[at].value or "").strip()
    try:
        if not source.startswith("[") and any(step.op in TABLE_OPS for step in steps):
            raise StepError(ROWS_UNKNOWN)
        rows, caveat = await asyncio.to_thread(rows_of, source, run)
        rows = loops.checked(rows)
    except StepError:
        raise StepError(ROWS_UNKNOWN) from None
    if caveat:
        raise StepError(f"rows of a later step may be missing: {caveat}")
    _add(job, move, steps[at + 1 :], rows, run)


def _add(job: Job, move: str, steps: list[Step], rows: list[Cells], run: Run) -> None:
    if any(hides_text(step, run.browser.acted_on) for step in steps):
        raise StepError(PASSWORD_AHEAD)
    if moves.acts(steps):
        words = [run.record.scrub(step.in_full()) for step in steps if step.op not in moves.PASSIVE_OPS]
        job.parts.append(Part(move=move, steps=words, rows=rows))
