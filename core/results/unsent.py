"""Finds the writes that a run tried and the server never accepted, and corrects the model's ending by them."""

from collections.abc import Sequence
from typing import Any

from ..pages.observation import stable_url
from ..text import shorten
from ..writes.permits import as_flags
from ..writes.record import Write
from ..writes.redacted import RedactedRequest
from ..writes.typed import carries
from .result import Ending

# The most that is claimed for a task that rests on a write which the server never confirmed.
UNCONFIRMED_CONFIDENCE = 0.5
MOST_NAMED = 5


def why_missing(write: Write) -> tuple[str, str]:
    """Returns the `why` and the `reason` with which a result lists a write as unsent."""
    if write.state == "failed":
        return "failed", write.failure
    if write.unfinished:
        return "unfinished", "nothing left the browser" if write.outcome == "local" else "it stopped half way"
    if write.state == "granted":
        return "approved", "it was to be sent, and could not be done as it was decided"
    return "refused" if write.state == "refused" else "blocked", write.why


def unaccepted_requests(write: Write) -> list[RedactedRequest]:
    """Returns the requests of a missing write that the server has still to accept."""
    if write.state != "failed" and not write.unfinished:
        return write.main_requests
    # A page that rejects a form does not say which request it means.
    return [each for each in write.counted if each.failed] or write.main_requests[:1]


def summary(write: Write) -> dict[str, Any]:
    (why, reason), first = why_missing(write), next(iter(unaccepted_requests(write)), None)
    request = first.model_dump(include={"method", "url", "fields"}) if first else {}
    permit = {"permit": first.permit} if first and first.permit and why in ("refused", "blocked") else {}
    plain = {"action": write.action, "why": why, "reason": reason, "method": None, "url": write.page, "fields": {}}
    return plain | request | permit


def is_superseded(write: Write, writes: Sequence[Write]) -> bool:
    """Returns whether a later one of the run's `writes` has done what this one did not."""
    later = [each for each in writes[_place(write, writes) :] if each.state == "sent" and not each.unfinished]
    if requests := unaccepted_requests(write):
        sent = [request for each in later for request in each.requests]
        if write.edit and any(carries(each.as_request(), [write.edit]) for each in sent):
            return True
        return all(any(request.same_operation(each) for each in sent) for request in requests)
    if write.unfinished:  # Whichever control the dialog has, sends it.
        return any(not each.sign_in for each in later)
    here = (each for each in later if not write.page or stable_url(write.page) == stable_url(each.page))
    return any(write.same_sender(each) and write.same_record(each) for each in here)


def missing_writes(writes: Sequence[Write], kept_back: Sequence[Write]) -> list[Write]:
    """Returns the writes that failed, stopped or were kept back, and that no later one replaced, oldest first."""
    found = [*kept_back, *(each for each in writes if each.state == "failed" or each.unfinished)]
    found = [each for each in found if not is_superseded(each, writes)]
    missing = {(each.action, each.about, why_missing(each)[0]): each for each in found}
    return sorted(missing.values(), key=lambda each: _place(each, writes))


def _place(write: Write, writes: Sequence[Write]) -> int:
    """Returns how many of the writes are no later than this one."""
    return next((number for number, each in enumerate(writes, 1) if each is write), write.writes_before)


def unresolved_failure(writes: Sequence[Write]) -> Write | None:
    """Returns a failed write that rules out `done`: the run's last write, or a server error with no retry."""
    for number, write in enumerate(writes, 1):
        if write.state != "failed" or is_superseded(write, writes):
            continue
        retried = [each for each in writes[number:] if each.outcome in ("sent", "unknown") and not each.sign_in]
        if (write.status or 0) >= 500:
            failed = unaccepted_requests(write)[0]
            retried = [each for each in retried if any(map(failed.same_operation, each.requests))]
        if not retried:
            return write
    return None


def reconcile(ending: Ending, writes: Sequence[Write], missing: Sequence[Write], refusals: Sequence[Write]) -> Ending:
    """Returns the ending that the record supports."""
    ending = overruled(ending, writes, refusals)
    if ending.status == "done" and (unsaved := next((each for each in missing if each.edit), None)):
        ending = Ending(status="failed", reason=f"An edit was not saved ({unsaved.why}): {unsaved.action}")
    reasons = ((each.action, why_missing(each)[1]) for each in missing)
    doubts = [
        f"Not done: {shorten(action, 300)} ({reason})"
        for action, reason in reasons
        if action not in ending.reason or reason not in ending.reason
    ]
    if len(doubts) > MOST_NAMED:
        doubts[MOST_NAMED:] = [f"{len(doubts) - MOST_NAMED} more are listed as unsent"]
    unanswered = (write for write in writes if write.outcome == "unknown" and not write.message)
    if unknown := [write.action for write in unanswered if not write.is_routine]:
        doubts.append(f"No reply was seen to this write, so its outcome is unknown: {'; '.join(unknown)}")
    accepted = (write for write in writes if write.state == "sent" and not write.arrived)
    aside = (each for write in accepted for each in write.requests if not each.beacon)
    doubts += [f"{each.line} failed. If it only tracks, use --ignore" for each in aside if each.failed][:1]
    typed = {field: how for write in writes if write.state != "failed" for field, how in write.typed.items()}
    doubts += list(filter(None, typed.values()))[:MOST_NAMED]
    confidence = min(ending.confidence, UNCONFIRMED_CONFIDENCE) if doubts or missing else ending.confidence
    signing_in = (request for each in missing if each.sign_in and each.by == "bounds" for request in each.main_requests)
    if patterns := [request.read_pattern for request in signing_in if request.read_pattern]:
        doubts.append(f"If it only signs in, allow that and nothing else with {as_flags('--routine', patterns)}")
    if writes and writes[-1].outcome == "local" and not writes[-1].unfinished:
        doubts.append(f"Nothing left the browser with its last step: {writes[-1].action}")
    reason = ". ".join([ending.reason.rstrip("."), *doubts]) if doubts else ending.reason
    return ending.model_copy(update={"reason": reason, "confidence": confidence})


def overruled(ending: Ending, writes: Sequence[Write], refusals: Sequence[Write]) -> Ending:
    """Returns `failed` in place of an ending that a refused or failed write rules out."""
    for refusal in reversed(refusals if ending.status in ("done", "impossible", "failed") else []):
        later = [write for write in writes[refusal.writes_before :] if not write.sign_in]
        if (refusal.needed or ending.status != "done") and all(write.state == "failed" for write in later):
            reason = f"A write that the task needs was refused ({refusal.why}): {refusal.action}"
            return Ending(status="failed", reason=reason)
    if ending.status == "done" and (failed := unresolved_failure(writes)):
        return Ending(status="failed", reason=failed.failure_and_action)
    refuted = (each for each in writes if each.state == "unknown" and each.message and not is_superseded(each, writes))
    if ending.status == "done" and (write := next(refuted, None)):
        return Ending(status="failed", reason=f"Nothing confirms {write.action}: {write.message}")
    return ending
