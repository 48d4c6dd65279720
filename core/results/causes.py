"""Why a write ended as it did, as a sentence for the person whose account it is."""

from ..writes.reasons import ALREADY_SENT, MAYBE_SENT, USER_REFUSED, WRITES_DENIED
from ..writes.record import GATEWAY_STATUSES, Write
from ..writes.requests import SOCKET
from .account import Kind
from .wording import capitalized

LATER_TRY = "A later try was sent."
NO_REPLY_EXPECTED = "It went over a live connection, which gives no reply to check."
WAITING = "Nothing of it has left the browser."
DRY_RUN = "This was a dry run, which stops before its first change."
LOOK_FIRST = "It may or may not have taken effect, so look at the site before you try again."
ARRIVED = "No reply settled it, and a look at the site showed that it had arrived."
NOT_ARRIVED = "No reply settled it, and a look at the site showed that it had not arrived."
ENTRY_LOST = f"It was carried out, and the journal has lost what came of it. {LOOK_FIRST}"
# What a person is told in place of the reasons that are worded for the model.
_REFUSALS = {
    WRITES_DENIED: "This run was not allowed to change anything.",
    USER_REFUSED: "Approval was refused.",
    ALREADY_SENT: "The same change had been sent already.",
    MAYBE_SENT: "The same change had been sent already, with an unknown outcome.",
}


def of_commit(write: Write, was_sent_later: bool) -> tuple[Kind, str]:
    """Returns how a commit is listed, and why."""
    kind, cause = _outcome(write)
    later = LATER_TRY if kind in ("failed", "lost") and was_sent_later else ""
    no_reply = NO_REPLY_EXPECTED if any(each.method == SOCKET for each in write.requests) else ""
    return kind, " ".join(filter(None, [cause, later, no_reply, *write.typed.values()]))


def _outcome(write: Write) -> tuple[Kind, str]:
    if write.outcome == "local":
        return "unsent", "It was done on the page, and nothing left the browser."
    if write.arrived is not None:
        return ("sent", ARRIVED) if write.arrived else ("lost", NOT_ARRIVED)
    if write.outcome == "unknown":
        gave_up = write.status in GATEWAY_STATUSES
        cause = f"A server on the way gave up waiting (HTTP {write.status})." if gave_up else "No reply was seen."
        cause = f"{capitalized(write.message)}." if write.message else cause
        return "unknown", f"{cause} {LOOK_FIRST}"
    if write.outcome == "failed":
        return "failed", _failure(write)
    if write.unfinished:
        return "unknown", f"Only a part of it was sent. {LOOK_FIRST}"
    return "sent", ""


def _failure(write: Write) -> str:
    status, requests = write.status or 0, write.counted
    if status >= 500:
        cause = f"The site failed with an error (HTTP {status}). It may still have taken effect."
    else:
        cause = f"The site turned it down (HTTP {status})." if status >= 400 else "The site's reply reported a problem."
    passed = sum(not each.failed and each.method != "GET" for each in requests)
    partly = passed and any(each.failed for each in requests)
    return f"{cause} Of its {len(requests)} requests, {passed} met no error." if partly else cause


def of_refusal(reason: str) -> str:
    """Returns the sentence for a reason that a node gave. What a person said in refusing is kept."""
    if (said := reason.removeprefix(f"{USER_REFUSED}: ")) != reason:
        return f"Approval was refused: “{said}”"
    return _REFUSALS.get(reason) or f"{capitalized(reason).rstrip('.')}."


def of_unsent(write: Write, committed: bool, is_last: bool) -> str:
    """Returns why a write that the journal does not list never left."""
    if committed:
        return "It stopped before any request left the browser."
    if write.why:
        return of_refusal(write.why)
    if write.state == "dropped":
        return "The agent expected a wrong result, and dropped it."
    if is_last:
        return "It was still held in the browser where the record ends."
    if write.state == "granted":
        return "It was approved, and then could not be done as it was approved."
    return "The agent went on without it."
