"""The commands with which a run goes on, whole and quoted, so that each can be pasted as it stands."""

from typing import NamedTuple

from ...core import shell
from ...core.results.result import Result
from ...core.writes.approval_text import Pending, offered
from ...tools import step_runs
from ...tools.follow_ups import last_of
from .records import Records

CHECKPOINTS = "checkpoints.sqlite"
_REMEMBERING = {
    "read": ("It only reads: remember that", "--only-reads"),
    "routine": ("It is routine: always allow it", "--is-routine"),
}
_RARE = {"--only-reads", "--is-routine", "--then"}


class Command(NamedTuple):
    does: str
    line: str
    usual: bool  # The others are folded away.


def commands_of(records: Records, is_row: bool) -> list[Command]:
    """Returns the commands. A run that a graph keeps has none, nor has one that a later task has followed."""
    folder = records.folder.path
    if not (folder / CHECKPOINTS).exists() or last_of(folder) != folder:
        return []
    pending = records.result and records.result.pending
    choices = _answers(pending) if pending else [] if (folder / step_runs.NAME).exists() else _sequels(records.result)
    choices = [each for each in choices if not (is_row and "--then" in each[1:2])]
    resume = ("webuncertainty", "resume", str(folder))
    return [Command(does, shell.command(*resume, *flags), _RARE.isdisjoint(flags[:1])) for does, *flags in choices]


def _sequels(result: Result | None) -> list[tuple[str, ...]]:
    if result is None or result.status == "interrupted":
        return [("Go on",)]
    if result.blocked and result.status != "done":
        return [("Allow the blocked requests listed below", "--as-sorted")]
    return [("Follow it up: add a task in quotes", "--then")]


def _answers(pending: Pending) -> list[tuple[str, ...]]:
    if "question" in pending:
        choices = [(f"Choose {each}", "--answer", each) for each in pending.get("choices", [])]
        return [*choices, ("Answer: add your words in quotes", "--answer")]
    refuse = "Refuse", "--reject", "Do not do this"
    if pending.get("blocked"):
        return [("Accept this, and remember it", "--as-sorted"), ("Accept it for this run", "--approve"), refuse]
    first = "the first write of each row" if pending.get("rows", [])[1:] else "the first write"
    permits = [word for each in pending.get("permits", []) for word in ("--permit", each)]
    return [
        *([("Go on under these permits", *permits)] if permits else []),
        *([("Approve the whole job", "--job")] if pending.get("job") else []),
        (f"Approve only {first}" if pending.get("job") else "Approve", "--approve"),
        refuse,
        *(_REMEMBERING[key] for key in offered(pending) if key in _REMEMBERING),
    ]
