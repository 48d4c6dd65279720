"""Why a write ended as it did, as a sentence for the person whose account it is."""

from ..writes.record import GATEWAY_STATUSES, Write
from .account import Kind
from .held_actions import NOT_SENT, HeldAction
from .wording import capitalized

MADE_GOOD = "A later try was sent."
NO_REPLY_EXPECTED = "It went over a live connection, which gives no reply to check."
WAITING = "Nothing of it has left the browser."
DRY_RUN = "This was a dry run, which stops before its first change."
LOOK_FIRST = "It may or may not have taken effect, so look at the site before you try again."
ENTRY_LOST = f"It was carried out, and the journal has lost what came of it. {LOOK_FIRST}"
_REJECTED_DREAM = f"{NOT_SENT}, since its predicted outcome is wrong: "
_REFUSALS = {
    "writes are not allowed in this run": "This run was not allowed to change anything",
    "the user said no": "Approval was refused",
    "the same write was already sent": "The same change had been sent already",
    "it may have taken effect already": "The same change had been sent already, with an unknown outcome",
}


def of_write(write: Write) -> tuple[Kind, str]:
    """Returns how a commit is listed, and why."""
    if write.outcome == "local":
        return "unsent", "It was done on the page, and nothing left the browser."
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
    return cause + f" Of its {len(requests)} requests, {passed} met no error." * bool(partly)


def of_refusal(reason: str) -> str:
    """Returns the sentence for a reason that a node gave. What a person said in refusing is kept."""
    for start, sentence in _REFUSALS.items():
        if reason.startswith(start):
            said = reason.removeprefix(start)
            return f"{sentence}: “{said[2:]}”" if said.startswith(": ") else f"{sentence}."
    return f"{capitalized(reason).rstrip('.')}."


def was_kept_back(held: HeldAction) -> bool:
    """Whether an action that the journal lacks is a write that never left, and was no read after all."""
    passed = held.read or held.hold.paging or (held.performed and not held.write_id)
    return bool(held.action) and not passed


def of_dropping(held: HeldAction) -> tuple[str, str]:
    """Returns why an action that the journal lacks was not sent, and what the model said of it."""
    if held.dropped_for.startswith(_REJECTED_DREAM):
        return "The agent expected a wrong result, and dropped it.", held.dropped_for.removeprefix(_REJECTED_DREAM)
    if held.dropped_for:
        return of_refusal(held.dropped_for.removeprefix(f"{NOT_SENT}: ")), ""
    if held.write_id:
        return "It stopped before any request left the browser.", ""
    if not held.search_ended:
        return "It was still held in the browser where the record ends.", ""
    if held.approved:
        return "It was approved, and then could not be done as it was approved.", ""
    return "The agent went on without it.", ""
