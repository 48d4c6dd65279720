"""How a run ended, in the words of the report's first screen."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from math import inf
from textwrap import dedent
from typing import Any, NamedTuple

from ...batches.template import ABOUT_CELLS
from ...core.results.account import Account
from ...core.results.result import DONE, Result
from ...core.results.wording import STATUS_WORDS, counted
from ...core.writes.approval_text import in_words, summary
from ...core.writes.permits import parse_permit

NO_RESULT = "This run has no result: it was killed, or is still going. Below is all that it has recorded."


class Question(NamedTuple):
    """The account of a waiting write, as the terminal gives it."""

    summary: dict[str, str]
    details: str
    edits: list[tuple[str, str]]  # the fields that it changes
    offers: dict[str, list[dict[str, Any]]]  # for blocked requests, by how they are sorted


def question_of(result: Result | None, account: Account) -> Question | None:
    if not (result and (pending := result.pending)) or "question" in pending:
        return None
    first = {name: line for name, line in summary(pending).items() if line}
    details = dedent("\n".join(in_words(pending, in_full=True)[len(first) :]))
    waiting = next((each for each in reversed(account.changes) if each.action == pending["action"]), None)
    sorts = groupby(pending.get("offers", []) if pending.get("blocked") else [], lambda offer: offer["sort"])
    edits = waiting.edits[: waiting.changed] if waiting else []
    return Question(first, details, edits, {sort: list(offers) for sort, offers in sorts})


def kept_until(result: Result | None) -> float | None:
    """Returns the time until which a waiting run's browser is kept, if that is still to come."""
    text = (result.pending or {}).get("kept_until") if result else None
    until = datetime.fromisoformat(text).timestamp() if text else 0
    return until if until > time.time() else None


def task_of(task: str) -> str:
    """Returns the task without what a batch adds to it for the model."""
    return task.removesuffix(ABOUT_CELLS).strip()


def status_of(result: Result | None) -> tuple[str, str]:
    """Returns the status and its words."""
    if result is None:
        return "unfinished", "Unfinished"
    if not (pending := result.pending):
        return result.status, STATUS_WORDS[result.status]
    waiting = "Waiting for an answer" if "question" in pending else "Waiting for approval"
    return result.status, "Dry run" if pending.get("dry_run") else waiting


def reason_of(result: Result | None, account: Account) -> str:
    """Returns the result's reason, with each write named as the list of changes names it."""
    if result is None:
        return NO_RESULT
    if result.pending and "question" not in result.pending:
        return ""
    reason = result.reason.removeprefix(DONE).removeprefix(". ")
    for change in sorted([*account.changes, *account.sign_ins], key=lambda each: -len(each.action)):
        reason = reason.replace(change.action, change.title)
    return f"{reason}." if reason[-1:].isalnum() else reason


def permits_of(given: Sequence[str], account: Account) -> dict[str, str]:
    """Returns for each permit's pattern how often it was used, and how often it may be if the run still has it."""
    allowed: dict[str, float] = {}
    for text in given:
        with suppress(ValueError):
            count, pattern = parse_permit(text)
            allowed[pattern] = allowed.get(pattern, 0) + count
    limits = {pattern: ", with no limit" if most == inf else f" of {most:.0f}" for pattern, most in allowed.items()}
    uses = dict.fromkeys(allowed, 0) | account.permits
    return {pattern: f"used {counted(count, 'time')}{limits.get(pattern, '')}" for pattern, count in uses.items()}
