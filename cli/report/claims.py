"""What the model claimed at the end, with each quote looked up in the pages that it saw."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ...core.results.attempts import ANSWERED
from ...core.results.evidence import SeenText, find_quotes, is_on_screen, rows_with, sources_of
from ...core.results.result import Check
from ...prompts.schemas import Analysis
from ...prompts.turn import Turn
from ...tools.model.replies import BadReply, read_object
from .records import Records
from .stages import EventGroup, Stage

ROWS_AROUND = 3


@dataclass
class PlacedCheck:
    check: Check
    part: EventGroup | None = None  # the step on whose page a quote was seen
    picture: str | None = None  # one that shows it
    around: list[str] = field(default_factory=list)  # for want of one, the page's text before, with and after it


@dataclass
class Claim:
    status: str
    answer: str
    overruled: bool
    checks: list[PlacedCheck]


@dataclass
class AttemptSummary:
    stage: Stage  # its conclusion
    said: Analysis | None
    chosen: bool


def claim_of(records: Records, stages: Sequence[Stage]) -> Claim | None:
    """Returns the result's claim. A result that overrules the model drops its claim, so that is read from its reply."""
    if (result := records.result) is None or not (result.usage.calls or result.answer):  # A replay claims nothing.
        return None
    own = [check for check in result.checks if check.kind != "site"]
    if result.status in ANSWERED or own or result.answer:
        checks = own or _checked(result.evidence, records)
        return Claim(result.status, result.answer, False, _placed(checks, records, stages))
    analyses = [event for stage in stages[-1:] for event in stage.events if event.node == "analyze"]
    if result.status != "failed" or not analyses or (status := analyses[-1].status) not in ANSWERED:
        return None
    said = _said(stages[-1], records) or Analysis(status="done")
    checks = _placed(_checked(said.evidence, records), records, stages)
    return Claim(str(status), said.answer or said.remaining, True, checks)


def attempts_of(records: Records, stages: Sequence[Stage]) -> list[AttemptSummary]:
    """Returns what each attempt came to, or nothing for a run that made only one."""
    endings = [stage for stage in stages if stage.kind == "ending"]
    if not any(stage.last("again") for stage in endings):
        return []
    chosen = endings[-1].last("chosen")
    return [AttemptSummary(stage, _said(stage, records), stage.attempt == chosen) for stage in endings]


def _said(stage: Stage, records: Records) -> Analysis | None:
    """Returns the reply that a stage's analysis rests on."""
    ids = {call for event in stage.events if event.node == "analyze" for call in event.calls}
    for call in reversed(records.calls):
        if call.id in ids and not call.problem:
            with suppress(BadReply):
                merged = call.reply_schema == Turn.__name__
                return read_object(call.reply, Turn).analysis() if merged else read_object(call.reply, Analysis)
    return None


def _checked(quotes: Sequence[str], records: Records) -> list[Check]:
    return find_quotes(quotes, sources_of(records.pages, records.account.writes))


def _placed(checks: Sequence[Check], records: Records, stages: Sequence[Stage]) -> list[PlacedCheck]:
    return [_with_place(check, records, stages) for check in checks]


def _with_place(check: Check, records: Records, stages: Sequence[Stage]) -> PlacedCheck:
    there = (page for page in records.pages if page.url == check.where and check.kind == "quote")
    if not (holding := [page for page in there if find_quotes([check.claim], [page])[0].found]):
        return PlacedCheck(check)
    seen = min(holding, key=lambda page: (True, False, None).index(is_on_screen(check.claim, page)))
    part, own = (
        _where_seen(seen, records, stages),
        dict(pair for each in records.events for pair in each.quote_pictures),
    )
    if is_on_screen(check.claim, seen) is not False:
        return PlacedCheck(check, part, part.picture if part else None)
    if check.claim in own:
        return PlacedCheck(check, part, own[check.claim])
    rows, at = seen.text.split("\n")[:-1], rows_with(check.claim, seen)
    pieces = rows[max(at.start - ROWS_AROUND, 1) : at.start], rows[at.start : at.stop], rows[at.stop :][:ROWS_AROUND]
    return PlacedCheck(check, part, around=["\n".join(each) for each in pieces])


def _where_seen(seen: SeenText, records: Records, stages: Sequence[Stage]) -> EventGroup | None:
    """Returns the step that led to the page. One URL may show many pages, so time decides too."""
    # A page is recorded while a node runs, and that node's event when it ends.
    by = next((event.line for event in records.events if event.seconds >= round(seen.seconds, 3)), float("inf"))
    arrivals = [
        (bool(event.screenshot or event.happened), event.line, part)
        for stage in stages
        for part in (stage, *stage.steps)
        for event in part.events
        if event.url == seen.url and event.line <= by
    ]
    return max(arrivals, key=lambda arrival: arrival[:2])[2] if arrivals else None
