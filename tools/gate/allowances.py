"""Approvals that reach beyond one write.

A yes to a row's write allows that step's write for the later rows, once each. The answer "this job" also allows what
the steps that were shown with it go on to send.
"""

from ...core.loops import Cells
from ...core.replay.rows import beyond
from ...core.writes.job import Job, unshown_in
from ...core.writes.record import Write
from .journal import Journal

SENT_BEFORE = "this row has already sent its write"
UNCOMPARED = "it has not been compared"


def job_with(write: Write, journal: Journal) -> Job | None:
    """Returns the approved job that has the write's step, and its row if it has one."""
    cells = journal.loops[write.row.loop].rows[write.row.index] if write.row else None
    jobs = (journal.jobs[each] for each in reversed(journal.approved_jobs))
    return next((job for job in jobs if job.has(write, cells)), None)


def beyond_job(write: Write, job: Job, journal: Journal) -> str:
    """Returns why the approval of a job does not cover a write that one of its steps has caused, or ""."""
    if (first := journal.decision(job.id)) is None or first.state != "granted":
        return "the job's first write was not sent"
    if write.state != "sending":
        return unshown_in(write, first)
    compared = journal.find(write.commit_id)  # The gate gives only the keys. What it has held is in the journal by now.
    known = {each.key for each in compared.requests} if compared else set()
    return "" if all(each.key in known for each in write.requests) else UNCOMPARED


def is_approved_move(move: str, journal: Journal) -> bool:
    return any(part.move == move for each in journal.approved_jobs for part in journal.jobs[each].parts)


def rows_asked_about(write: Write, journal: Journal) -> list[Cells]:
    """Returns the rows that a yes to the write covers, its own first. Only a step's first yes covers any."""
    row = write.row
    if row is None or write.paging or journal.allowed_rows.get((row.loop, row.step), row.index) != row.index:
        return []
    return journal.loops[row.loop].rows[row.index :]


def approved_for_rows(write: Write, journal: Journal) -> Write | None:
    """Returns the write of an earlier row that the user has approved for this one too, once it has been sent."""
    row = write.row
    if row is None or (index := journal.allowed_rows.get((row.loop, row.step), row.index)) >= row.index:
        return None
    approved = (each for each in _writes_of(write, index, journal) if each.by in ("user", "job"))
    return next((each for each in approved if each.outcome in ("sent", "local")), None)


def beyond_approval(write: Write, approved: Write, journal: Journal) -> str:
    """Returns why the approval of an earlier row does not cover the write, or ""."""
    assert write.row is not None
    loop, own = journal.loops[write.row.loop], _writes_of(write, write.row.index, journal)
    if write.repeats or any(each.id != write.commit_id for each in own):
        return SENT_BEFORE
    known = {request.key: request for each in own for request in each.requests}
    if write.state == "sending":  # The gate gives only the keys. What it has held is in the journal by now.
        if any(each.key not in known for each in write.requests):
            return UNCOMPARED
        write = write.model_copy(update={"requests": [known[each.key] for each in write.requests]})
    if len(known.keys() | {each.key for each in write.requests}) > len(approved.requests):
        return "it makes more requests than the one that was allowed"
    return beyond(write, approved, loop)


def is_confirmed(write: Write, journal: Journal) -> bool:
    """Returns whether these are the first requests behind a row's dialog that the user has said yes to."""
    if write.row is None or write.dialog or not write.confirmed or journal.find(write.commit_id):
        return False
    asked = (each for each in journal.approvals if each.by == "user" and each.commit_id == write.commit_id)
    return any(each.dialog in write.confirmed for each in asked)


def _writes_of(write: Write, index: int, journal: Journal) -> list[Write]:
    """Returns what that row of the write's loop has sent at the write's step."""
    assert write.row is not None
    point = write.row.loop, index, write.row.step
    return [each for each in journal.writes if each.row and (each.row.loop, each.row.index, each.row.step) == point]
