"""The writes of a run that is not open, read from its folder."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import ValidationError

from ..core.errors import UsageError
from ..core.results.account import Account, Note
from ..core.results.blocked import Blocked
from ..core.results.changes import last_write_events, list_changes
from ..core.results.look import Look
from ..core.results.result import Result
from ..core.writes.record import Write
from .gate.journal import NAME, Journal, Noted
from .run_folder import RunFolder


def writes_in(folder: RunFolder) -> list[Write]:
    """Returns the commits that were carried out, oldest first."""
    return Journal(folder.lines(NAME)).writes


def account_in(run_dir: Path, result: Result | None = None) -> Account:
    """Returns what a run changed. If its folder has become unreadable, that comes from the result alone."""
    try:
        folder = RunFolder(run_dir)
        return account_of(folder.lines(NAME), folder.lines("events.jsonl"), result)
    except (OSError, UsageError):
        return account_of([], [], result) if result else Account(damaged=True)


def account_of(lines: Iterable[Any], events: Iterable[Any], result: Result | None) -> Account:
    """Returns what a run changed, from the lines of its journal and its events. A damaged line is left out."""
    journal, notes, damaged = Journal(), [], False
    for line in lines:
        try:
            if line["kind"] in get_args(Noted):
                notes.append(Note.model_validate(line))
            else:
                journal.take({"id": None} | line)  # A write with no id is damaged.
        except (ValidationError, KeyError, TypeError):
            damaged = True
    changes = list_changes(journal.writes, journal.unsent, last_write_events(events), result)
    return Account(
        changes=[each for each in changes if not each.sign_in],
        sign_ins=[each for each in changes if each.sign_in],
        writes=journal.writes,
        blocked=list(map(Blocked.model_validate, result.blocked) if result else journal.blocked.values()),
        notes=notes,
        permits=journal.permits_used,
        look=Look.of(result),
        damaged=damaged,
    )


def inherit(folder: RunFolder, writes: list[Write], kind: Literal["inherited", "earlier"] = "inherited") -> None:
    """Copies into a new run's journal what an abandoned branch of its thread has sent, or the runs that it follows."""
    for at, write in enumerate(writes, 1):
        folder.append(NAME, {"kind": kind, "time": time.time(), **write.model_dump(mode="json")}, at == len(writes))
