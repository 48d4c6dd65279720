"""Lists a run's changes from the records of its writes: those in its journal, its events and its result."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from ..text import shorten
from ..writes.record import Write
from ..writes.redacted import without_tokens
from . import causes
from .account import Change, Kind
from .result import Result
from .unsent import is_superseded, summary, unaccepted_requests
from .values import transition, values_of
from .wording import control_name

ALLOWED_BY = {"auto": "sent without asking", "user": "approved when asked", "permit": "sent under a permit"}
ALLOWED_BY |= {"each": "approved with an earlier row", "job": "approved as a part of the job"}


class WriteEvent(BaseModel):
    """A write as an event has it. The journal lacks those that were dropped before anyone was asked."""

    write: Write
    event: int  # its index
    said: str = ""  # by the model
    committed: bool = False
    performed: bool = False  # its action went on to an outcome
    is_last: bool = False  # no other action was selected after it

    @property
    def has_left(self) -> bool:
        return self.write.outcome != "withdrawn"


def last_write_events(events: Iterable[Any]) -> list[WriteEvent]:
    """Returns the last word on each selected action that would write, oldest first."""
    simulations: list[list[WriteEvent]] = [[]]
    for index, event in enumerate(events):
        with suppress(ValidationError, KeyError, TypeError):  # A damaged event costs only its own part.
            if event["node"] in ("select", "analyze"):
                simulations.append([])
            for record in simulations[-1]:
                record.performed |= "happened" in event
            for key in filter(event.get, ("write", "held", "decided")):
                said = event.get("said", "")
                simulations[-1].append(WriteEvent(write=event[key], event=index, said=said, committed=key == "write"))
    for record in simulations[-1]:
        record.is_last = True
    # What has left the browser outweighs any further request that the action went on to make.
    return [max(reversed(each), key=lambda record: record.has_left) for each in simulations if each]


def list_changes(
    writes: Sequence[Write], unsent: Sequence[Write], records: Sequence[WriteEvent], result: Result | None
) -> list[Change]:
    """Returns each write once, oldest first. `writes` and `unsent` are the journal's. A killed run has no result."""
    if result and len(result.writes) > sum(write.outcome != "local" for write in writes):
        writes = list(_writes_from(result, records))  # The journal is gone, or the disk was full.
    listed = [(write, _committed(write, writes)) for write in writes if not _is_no_change(write, writes)]
    listed += [(write, _kept_back(write, writes)) for write in unsent]
    journalled = {write.commit_id for write in (*writes, *unsent)}
    others = [each for each in records if each.write.commit_id not in journalled and not _has_passed(each)]
    if waiting := _waiting(result, records):
        others = [each for each in others if each.has_left or each.event != waiting.event]
    events = {each.write.commit_id: each.event for each in records}
    changes = [change.model_copy(update={"event": events.get(write.commit_id)}) for write, change in listed]
    changes += [*map(_not_journalled, others), *([waiting] if waiting else [])]
    known = {change.action for change in changes if change.kind != "sent"}
    changes += [_missing(each) for each in (result.unsent if result else []) if each["action"] not in known]
    return sorted(changes, key=lambda change: math.inf if change.event is None else change.event)


def _writes_from(result: Result, records: Sequence[WriteEvent]) -> Iterator[Write]:
    sent = [each.write for each in records if each.write.outcome not in ("local", "withdrawn")]
    for number, listed in enumerate(result.writes):
        write = next((each for each in sent if each.action == listed["action"]), None)
        if write:
            sent.remove(write)
        known = {"id": write.id, "steps": write.steps} if write else {"id": str(number)}
        known |= {"state": listed["outcome"], "edits": listed.get("changes", []), "changes": {}}
        yield Write.model_validate(listed | known)


def _is_no_change(write: Write, writes: Sequence[Write]) -> bool:
    """Returns whether a commit sent only what is routine, or opened a dialog whose own button is listed."""
    return write.state == "routine" or (write.outcome == "local" and write.unfinished and is_superseded(write, writes))


def _has_passed(record: WriteEvent) -> bool:
    """Returns whether what was held turned out to be no write."""
    return record.write.state in ("read", "routine") or record.write.paging or record.performed


def _committed(write: Write, writes: Sequence[Write]) -> Change:
    change = _change(write, *causes.of_commit(write, is_superseded(write, writes)))
    change.site_said, change.sign_in = write.message if write.arrived is None else "", write.is_routine
    change.was_seen = bool(write.arrived)
    change.allowed_by = ALLOWED_BY.get(write.by, "") if write.requests else ""
    return change


def _kept_back(write: Write, writes: Sequence[Write]) -> Change:
    why = causes.of_refusal(write.why) if write.state == "refused" else f"The browser blocked it: {write.why}."
    change = _change(write.model_copy(update={"requests": unaccepted_requests(write)}), "unsent", why)
    if write.state == "dropped" and write.requests and not write.steps:
        change.title = f"A request of the page's own, {write.requests[0].method} {write.requests[0].endpoint}"
    if is_superseded(write, writes):
        change.why += f" {causes.LATER_TRY}"
    elif permit := summary(write).get("permit"):
        change.permits_needed = [permit]
    return change


def _not_journalled(record: WriteEvent) -> Change:
    write = record.write
    if record.has_left:
        return _change(write, "unknown", causes.ENTRY_LOST, record.event)
    change = _change(write, "unsent", causes.of_unsent(write, record.committed, record.is_last), record.event)
    change.model_said = "" if record.committed else record.said
    return change


def _waiting(result: Result | None, records: Sequence[WriteEvent]) -> Change | None:
    pending = (result and result.pending) or {}
    if "action" not in pending or pending.get("blocked"):  # A question is no change.
        return None
    record = next((each for each in reversed(records) if each.write.action == pending["action"]), None)
    held = record.write.model_dump(include={"steps", "record", "edits", "mismatches"}) if record else {}
    write = Write(action=pending["action"], page=pending.get("url", ""), requests=pending.get("requests", []), **held)
    kind, why = ("unsent", causes.DRY_RUN) if pending.get("dry_run") else ("waiting", causes.WAITING)
    change = _change(write, kind, why, record.event if record else None)
    change.model_expects = pending.get("prediction", "")
    change.permits_needed = pending.get("permits", []) if pending.get("permit") else []  # with the sign-in's
    return change


def _missing(unsent: dict[str, Any]) -> Change:
    write = Write.model_validate({"action": unsent["action"], "requests": [unsent] if unsent.get("method") else []})
    return _change(write, "unsent", causes.of_refusal(unsent["reason"]))


def _change(write: Write, kind: Kind, why: str, event: int | None = None) -> Change:
    requests, control = write.main_requests, write.steps[-1].element if write.steps else None
    values, hidden = values_of(write.steps, [each for each in requests if each.method != "GET"] or requests)
    # The request's own fields are shown only where the page's words do not tell what was sent.
    if (write.record or write.edits) and not any([*write.mismatches.values(), *write.typed.values()]):
        given = [step.value for step in write.steps if step.value and not write.edits]
        values, hidden = [(name, value) for name, value in values if value in given], 0
    changed = [edit for edit in write.edits if edit.before != edit.after or edit.sent is not None]
    edits = sorted(write.edits, key=lambda edit: edit not in changed)
    return Change(
        kind=kind,
        action=write.action,
        title=control_name(write.steps[-1]) if write.steps else write.action,
        record=write.record or (shorten(control.context, 60) if control else ""),
        edits=[(edit.field, transition(edit)) for edit in edits],
        changed=len(changed),
        page=without_tokens(write.page),
        values=values,
        hidden=hidden,
        why=why,
        requests=[each.model_copy(update={"url": without_tokens(each.url)}) for each in requests],
        event=event,
        row=write.row,
    )
