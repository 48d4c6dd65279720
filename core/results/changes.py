"""Draws up a run's account of changes from its journal, its events and its result."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from ..writes.record import Write
from ..writes.redacted import RedactedRequest, deciding
from ..writes.requests import SOCKET
from . import causes
from .account import Account, Change, Kind
from .blocked import Blocked
from .held_actions import HeldAction, held_actions
from .result import Result
from .unsent import lacking, made_good, summary
from .values import values_of, without_tokens
from .wording import control_name, parse_steps

_IMAGE = re.compile(r"\(image: [^)]*\) ")
ALLOWED_BY = {"auto": "sent without asking", "ask": "approved when asked", "permit": "sent under a permit"}


def account_of(journal: Iterable[Any], events: Iterable[Any], result: Result | None) -> Account:
    """Returns what a run sent, what the site refused, what was not sent and what is unknown.

    `journal` and `events` are the lines of writes.jsonl and events.jsonl. A run that was killed has no result.
    """
    entries, held = _Journal.of(journal), held_actions(events)
    if result and len(result.writes) > sum(write.outcome != "local" for write in entries.writes):
        entries.take_writes_from(result)  # The journal is gone, or the disk was full.
    changes = _Listing(entries, held, result).changes()
    return Account(
        changes=[each for each in changes if not each.sign_in],
        sign_ins=[each for each in changes if each.sign_in],
        blocked=[Blocked.model_validate(each) for each in result.blocked] if result else entries.blocked,
        reads=list(dict.fromkeys(entries.reads)),
        routine=list(dict.fromkeys(entries.routine)),
        permits=entries.permits,
        damaged=entries.damaged,
    )


class _Stamp(BaseModel):
    kind: str
    time: float | None = None
    permit: str = ""
    why: str = ""


@dataclass
class _Journal:
    commits: dict[str, Write] = field(default_factory=dict)
    times: dict[str, float | None] = field(default_factory=dict)  # by a write's id
    unsent: dict[str, tuple[Write, float | None]] = field(default_factory=dict)  # by id
    routine: list[str] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    permits: Counter[str] = field(default_factory=Counter)
    damaged: bool = False

    @classmethod
    def of(cls, lines: Iterable[Any]) -> "_Journal":
        journal = cls()
        for line in lines:
            try:
                journal._add(_Stamp.model_validate(line), line)
            except ValidationError:
                journal.damaged = True
        return journal

    def _add(self, stamp: _Stamp, line: Any) -> None:
        if stamp.kind == "commit":
            write = Write.model_validate({"id": None} | line)  # One with no id is damaged.
            self.commits[write.id] = write
            self.times.setdefault(write.id, stamp.time)
        elif stamp.kind == "unsent":
            write = Write.model_validate(line)
            self.unsent.setdefault(write.id, (write, stamp.time))
        elif stamp.kind == "routine":
            self.routine.append(f"{(request := RedactedRequest.model_validate(line)).method} {request.endpoint}")
        elif stamp.kind == "maybe_read":
            self.blocked.append(Blocked.model_validate(line))
        elif stamp.kind == "permit":
            self.permits[stamp.permit] += 1
        elif stamp.kind == "read" and not stamp.why:  # One with a reason passed by a rule.
            request = RedactedRequest.model_validate(line)
            self.reads.append(f"{request.method} {request.endpoint}")

    @property
    def writes(self) -> list[Write]:
        return [write for write in self.commits.values() if write.outcome != "withdrawn"]

    def take_writes_from(self, result: Result) -> None:
        listed = ({"id": str(number), "page": "", "control": ""} | each for number, each in enumerate(result.writes))
        self.commits = {write.id: write for write in map(Write.model_validate, listed)}


class _Listing:
    """Pairs each entry of the journal with its action, so that no write is listed twice and none is left out."""

    def __init__(self, journal: _Journal, held: list[HeldAction], result: Result | None) -> None:
        self._journal, self._writes, self._held, self._result = journal, journal.writes, held, result
        self._listed: set[int] = set()

    def changes(self) -> list[Change]:
        changes = [change for number in range(len(self._writes)) if (change := self._committed(number))]
        changes += [self._kept_back(unsent, time) for unsent, time in self._journal.unsent.values()]
        waiting = self._pending()
        left = (each for each in self._held if each.event not in self._listed)
        changes += [self._dropped(each) for each in left if causes.was_kept_back(each)]
        known = {each.action for each in (*changes, *waiting) if each.kind != "sent"}
        changes += [_from_result(each) for each in self._missing() if each["action"] not in known]
        return sorted(changes, key=lambda each: float("inf") if each.event is None else each.event) + waiting

    def _missing(self) -> list[dict[str, Any]]:
        return self._result.unsent if self._result else []

    def _take(self, fits: Callable[[HeldAction], object], again: bool = False) -> HeldAction | None:
        """Returns the first unlisted action that fits. With `again`, failing that, the last listed one."""
        fitting = [each for each in self._held if fits(each)]
        found = next((each for each in fitting if each.event not in self._listed), None)
        if found:
            self._listed.add(found.event)
        return found or (fitting[-1] if again and fitting else None)

    def _committed(self, number: int) -> Change | None:
        write = self._writes[number]
        # A run that was cut off inside `commit` has the journal's entry, and no event with its id.
        held = self._take(lambda each: each.write_id == write.id) or self._take(
            lambda each: each.approved and each.action == write.action and not _names_one_of(each, self._writes)
        )
        is_made_good = made_good(write, self._writes)
        if write.state == "routine" or (write.outcome == "local" and write.unfinished and is_made_good):
            return None  # It sent only what is routine, or opened a dialog, whose own button is listed.
        kind, why = causes.of_write(write)
        why += f" {causes.MADE_GOOD}" if kind == "failed" and is_made_good else ""
        on_socket = any(each.method == SOCKET for each in write.requests)
        why = " ".join(filter(None, [why, causes.NO_REPLY_EXPECTED * on_socket, *write.typed.values()]))
        change = _change(kind, write.action, write.page, write.requests, held, why)
        change.site_said, change.sign_in, change.time = (
            write.message,
            write.is_routine,
            self._journal.times.get(write.id),
        )
        change.allowed_by = ALLOWED_BY.get(held.policy, "") if held and write.requests and held.approved else ""
        return change

    def _kept_back(self, unsent: Write, time: float | None) -> Change:
        refused = unsent.state == "refused"
        held = self._take(lambda each: refused and each.approved is False and each.action == unsent.action, again=True)
        why = causes.of_refusal(unsent.why) if refused else f"The browser blocked it: {unsent.why}."
        is_made_good = made_good(unsent, self._writes)
        why += f" {causes.MADE_GOOD}" if is_made_good else ""
        change = _change("unsent", unsent.action, unsent.page, lacking(unsent), held, why)
        change.time = time
        if not is_made_good and (permit := summary(unsent).get("permit")):
            change.permits_needed = [permit]
        return change

    def _dropped(self, held: HeldAction) -> Change:
        if held.left:
            return _change("unknown", held.action, held.page, held.hold.requests, held, causes.ENTRY_LOST)
        why, model_said = causes.of_dropping(held)
        change = _change("unsent", held.action, held.page, held.hold.requests, held, why)
        change.model_said = model_said
        return change

    def _pending(self) -> list[Change]:
        pending = (self._result and self._result.pending) or {}
        if "action" not in pending or pending.get("blocked"):  # A question is no change.
            return []
        held = next((each for each in reversed(self._held) if each.action == pending["action"]), None)
        self._listed |= {held.event} if held else set()
        requests = [RedactedRequest.model_validate(each) for each in pending.get("requests", [])]
        kind, why = ("unsent", causes.DRY_RUN) if pending.get("dry_run") else ("waiting", causes.WAITING)
        change = _change(kind, pending["action"], pending.get("url", ""), requests, held, why)
        change.model_expects = pending.get("prediction", "")
        change.permits_needed = pending.get("permits", []) if pending.get("permit") else []  # with the sign-in's
        return [change]


def _names_one_of(held: HeldAction, writes: Sequence[Write]) -> bool:
    return any(write.id == held.write_id for write in writes)


def _from_result(unsent: dict[str, Any]) -> Change:
    requests = [RedactedRequest.model_validate(unsent)] if unsent.get("method") else []
    return _change("unsent", unsent["action"], "", requests, None, causes.of_refusal(unsent["reason"]))


def _change(
    kind: Kind, action: str, page: str, requests: Sequence[RedactedRequest], held: HeldAction | None, why: str
) -> Change:
    steps, requests = parse_steps(action), deciding(requests, page)
    values, hidden = values_of(action, [each for each in requests if each.method != "GET"] or requests)
    request_name = f"{requests[0].method} {requests[0].endpoint}" if requests else action
    return Change(
        kind=kind,
        action=action,
        title=control_name(action) if steps or not requests else f"A request of the page's own, {request_name}",
        near=_IMAGE.sub("", steps[-1].context) if steps else "",
        page=without_tokens(page),
        values=values,
        hidden=hidden,
        why=why,
        aim=held.aim if held else "",
        requests=[each.model_copy(update={"url": without_tokens(each.url)}) for each in requests],
        event=held.event if held else None,
    )
