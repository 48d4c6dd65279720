"""The writes of a run that is not open, read from its folder."""

import time
from pathlib import Path

from ..core.errors import UsageError
from ..core.results.account import Account
from ..core.results.changes import account_of
from ..core.results.result import Result
from ..core.writes.record import Write
from .gate.journal import NAME, Journal
from .run_folder import RunFolder


def writes_in(folder: RunFolder) -> list[Write]:
    return Journal(folder.lines(NAME)).writes


def account_in(run_dir: Path, result: Result | None = None) -> Account:
    """Returns what a run changed. If its folder has become unreadable, that comes from the result alone."""
    try:
        folder = RunFolder(run_dir)
        return account_of(folder.lines(NAME), folder.lines("events.jsonl"), result)
    except (OSError, UsageError):
        return account_of([], [], result)


def inherit(folder: RunFolder, writes: list[Write]) -> None:
    """Copies into a new run's journal the writes that an abandoned branch of its thread has sent."""
    for write in writes:
        folder.append(NAME, {"kind": "inherited", "time": time.time(), **write.model_dump(mode="json")}, True)
