"""`verdict`: what may happen to a write. It is asked when the write is held, and again as each request leaves."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.pages.observation import stable_url
from ...core.results.blocked import Blocked
from ...core.writes.approvals import differences
from ...core.writes.hold import needing_permits
from ...core.writes.reasons import ALREADY_SENT, MAYBE_SENT
from ...core.writes.record import Decider, Write, WriteState
from ...core.writes.redacted import RedactedRequest
from ...core.writes.requests import NEVER_READS
from ...core.writes.states import touched_by
from .allowances import approved_for_rows, beyond_approval, beyond_job, is_confirmed, job_with, rows_asked_about
from .bounds import Bounds
from .journal import Journal


class Verdict(NamedTuple):
    state: WriteState  # read, routine, dropped, refused or granted, or held for the user's answer
    by: Decider = ""
    why: str = ""
    permits: Sequence[str] = ()  # those that sending it uses up


def verdict(write: Write, bounds: Bounds, journal: Journal) -> Verdict:
    """Returns the state that a write may take. A grant by `auto` or a permit is for one that has passed its dream."""
    trusts_model = write.read_by == "model" and model_clears_reads(bounds, journal)
    cleared = write.may_be_read and (write.read_by == "user" or trusts_model)
    writing = [each for each in write.requests if not _is_read(each, bounds, cleared)]
    if write.requests and not write.dialog and all(_passes(each, bounds) for each in writing):
        return Verdict("routine", "routine") if writing else Verdict("read")
    if write.paging:  # A collect sends no write, so the user can only say that this is none.
        return Verdict("held")
    others = [each for each in journal.writes if each.id != write.commit_id]
    if why := why_refused(write, journal) or _why_repeat(write, others):
        return Verdict("dropped", why=why)
    mode, most = mode_of(bounds, journal), bounds.max_writes
    # Only its request can show whether a flagged action is routine, and a grant by permit sends no other.
    if write.sign_in and not (write.requests or write.dialog or write.outside or write.by == "user"):
        return Verdict("granted", "auto" if mode == "auto" else "permit")
    made = [each for each in others if each.is_change]
    if most is not None and len(made) >= most:
        return Verdict("refused", "bounds", f"the run may make no more than {most} write{'' if most == 1 else 's'}")
    if mode != "deny" and (write.by == "user" or _is_approved(write, journal) or is_confirmed(write, journal)):
        return Verdict("granted", "user")
    if mode != "deny" and (by := _allowed_with_another(write, bounds, journal)):
        return Verdict("granted", by)
    if not write.repeats:
        if mode == "auto" and not bounds.dry_run:
            return Verdict("granted", "auto")
        if (permits := _permits(write, writing, bounds, journal)) is not None:
            return Verdict("granted", "permit", permits=permits)
    if mode == "deny" and (write.by == "user" or not bounds.dry_run):
        return Verdict("refused", "bounds", _why_denied(write, bounds, journal))
    return Verdict("held")


def _allowed_with_another(write: Write, bounds: Bounds, journal: Journal) -> Decider:
    """Returns which answer about an earlier write covers this one. In a dry run, a plain yes covers no later row."""
    job = job_with(write, journal)
    if approved := approved_for_rows(write, journal):
        counts = job or (mode_of(bounds, journal) == "ask" and not bounds.dry_run)
        return "each" if counts and not beyond_approval(write, approved, journal) else ""
    is_first = write.row is None or bool(rows_asked_about(write, journal))
    return "job" if job and is_first and not beyond_job(write, job, journal) else ""


def mode_of(bounds: Bounds, journal: Journal) -> str:
    """Returns `auto`, `ask` or `deny`. The user's answer "all" turns `ask` into `auto`."""
    return "auto" if journal.trusted and bounds.writes == "ask" else bounds.writes


def model_clears_reads(bounds: Bounds, journal: Journal) -> bool:
    """Returns whether the model's word lets a request pass as a read."""
    unbounded = mode_of(bounds, journal) == "auto" and not bounds.dry_run and bounds.max_writes != 0
    return bounds.reads == "model" if bounds.reads else unbounded


def _is_read(request: RedactedRequest, bounds: Bounds, cleared: bool) -> bool:
    if (request.acts_as or request.method) in NEVER_READS:
        return False
    return request.nature == "safe" or any(map(request.fits, bounds.read)) or (cleared and request.nature != "write")


def still_unsent(bounds: Bounds, journal: Journal) -> list[Write]:
    """Returns the unsent writes, without those that the user has since called reads or routine."""

    def passes_now(write: Write) -> bool:
        return bool(write.requests) and all(_passes(each, bounds) for each in write.main_requests)

    return [each for each in journal.unsent if not passes_now(each)]


def still_blocked(bounds: Bounds, journal: Journal) -> list[Blocked]:
    """Returns the requests that a page may need, and that no pattern covers yet."""
    blocked = (each for each in journal.blocked.values() if not any(map(each.request.fits, bounds.ignore)))
    return [each for each in blocked if not _passes(each.request, bounds)]


def _passes(request: RedactedRequest, bounds: Bounds) -> bool:
    return _is_read(request, bounds, cleared=False) or any(map(request.fits, bounds.routine))


def _permits(write: Write, writing: list[RedactedRequest], bounds: Bounds, journal: Journal) -> list[str] | None:
    """Returns the permits under which a write is committed, or None.

    A flagged action has no request yet. It is performed with none, and each request that it makes is asked about.
    """
    if write.leaves_for or write.outside:
        return None
    if not writing:
        to_see_it = bounds.writes == "deny" and (bounds.names_permits or bool(bounds.routine))
        return [] if bounds.has_permits_left(journal.permits_used) or to_see_it or bounds.dry_run else None
    own = [each for each in writing if not _passes(each, bounds)]
    return None if bounds.dry_run else bounds.assign_permits(needing_permits(own, write.page), journal.permits_used)


def _why_denied(write: Write, bounds: Bounds, journal: Journal) -> str:
    if write.leaves_for:
        return f"it would take text to {write.leaves_for}, a host that the user did not name"
    if not bounds.permit:
        return bounds.why_denied
    none_left = not write.requests and not bounds.has_permits_left(journal.permits_used)
    used_up = none_left or any(map(bounds.permits_matching, write.requests))
    return "the permits for such writes are used up" if used_up else "no permit allows it"


def standing_approval(write: Write, journal: Journal) -> Write | None:
    """Returns the user's earlier approval of the same control or request, if its write has not left."""
    granted = (each for each in journal.approvals if each.by == "user" and each.id != write.id)
    return next((each for each in granted if each.same_aim(write)), None)


def _is_approved(write: Write, journal: Journal) -> bool:
    standing = None if write.repeats or write.state == "sending" else standing_approval(write, journal)
    return standing is not None and not differences(standing, write)


def _why_repeat(write: Write, others: Sequence[Write]) -> str:
    """Returns why a write is dropped as a repeat that nobody has asked for, or ""."""
    earlier = [] if write.repeats else repeated(write, others)
    binding = [each for each in earlier if each.outcome == "unknown" or each is earlier[-1]]
    if unwanted := next((each for each in reversed(binding) if each.id not in write.may_repeat), None):
        return MAYBE_SENT if unwanted.outcome == "unknown" else ALREADY_SENT
    return ""


def why_refused(write: Write, journal: Journal) -> str:
    """Returns how an earlier refusal closes the write, or ""."""
    for no in journal.refusals:
        if no.id != write.id and (no.same_control(write) or {each.key for each in no.main_requests[:1]} & write.keys):
            return f"This was refused, and stays closed for the whole run: {no.why}"
    return ""


def _is_other_row(write: Write, earlier: Write) -> bool:
    """Returns whether an `each` was told to do something else for the two, and their requests bear that out."""
    if write.row is None or earlier.row is None or write.row.key == earlier.row.key or write.keys & earlier.keys:
        return False
    if _are_alike(write, earlier):  # What tells them apart may be a nonce that no rule knows.
        return False
    return write.row.loop == earlier.row.loop or earlier.outcome != "unknown"


def _is_about_another(write: Write, earlier: Write) -> bool:
    """Returns whether the two save an application's whole state, and change other things in it.

    One control there may serve whichever record is selected. A flagged action is decided once its request is held.
    """
    now, then = (touched_by([one for each in of.main_requests for one in each.changes]) for of in (write, earlier))
    only_saves = earlier.state == "sent" and then and all(each.changes for each in earlier.main_requests)
    if not only_saves or write.outside or write.keys & earlier.keys:
        return False
    return not write.requests or bool(now and not now <= then)


def _are_alike(write: Write, other: Write) -> bool:
    return bool({each.loose_key for each in write.main_requests} & {each.loose_key for each in other.main_requests})


def repeated(write: Write, writes: Sequence[Write]) -> list[Write]:
    """Returns those of the writes that this one would repeat. Where an outcome is unknown, a near match counts."""
    if write.state == "sending":  # A page may follow each of its writes with the same request, which is no repeat.
        return [each for each in writes if {first.key for first in each.main_requests[:1]} & write.keys]
    writes = [each for each in writes if not (_is_other_row(write, each) or _is_about_another(write, each))]
    held, endpoints = write.main_requests, {request.endpoint for each in writes for request in each.requests}

    def is_same(earlier: Write) -> bool:
        if earlier.outcome == "local" and earlier.unfinished:
            return False  # It only opened a dialog.
        if earlier.same_control(write) or earlier.keys & write.keys:
            return True
        # The form may hold a nonce that no rule knows, and may have come back under the URL that it was sent to.
        pages = {stable_url(earlier.page), stable_url(write.page)}
        same_form = (len(pages) == 1 or pages & endpoints) and write.same_form(earlier)
        flagged_enter = not held and write.is_by_key and earlier.outcome != "local"
        if same_form and (flagged_enter or _are_alike(write, earlier)):
            return True
        if earlier.outcome != "unknown":
            return False
        if held and earlier.requests:
            return bool({each.endpoint for each in held} & {each.endpoint for each in earlier.main_requests})
        return len(pages) == 1 or bool(same_form)

    return [each for each in writes if is_same(each)]
