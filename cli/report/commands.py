"""The commands with which a run goes on, whole and quoted, so that each can be pasted as it stands."""

from typing import NamedTuple

from ...core import shell
from ...core.writes.approval_text import offered
from ...tools import step_runs
from .records import Records

CHECKPOINTS = "checkpoints.sqlite"
_REMEMBERING = {
    "read": ("It only reads: remember that", "--only-reads"),
    "routine": ("It is routine: always allow it", "--is-routine"),
}


class Command(NamedTuple):
    does: str
    line: str
    usual: bool = True


def commands_of(records: Records) -> list[Command]:
    """Returns the commands. A run that has ended has none, nor has one that a graph keeps."""
    result, folder = records.result, records.folder.path
    pending = (result and result.pending) or {}
    if (result and result.status != "interrupted") or not (folder / CHECKPOINTS).exists():
        return []

    def resume(does: str, *flags: str, usual: bool = True) -> Command:
        return Command(does, shell.command("webuncertainty", "resume", str(folder), *flags), usual)

    if not pending:
        return [] if (folder / step_runs.NAME).exists() else [resume("Go on")]
    if "question" in pending:
        return [resume("Answer: add your words in quotes", "--answer")]
    first = "the first write of each row" if pending.get("rows", [])[1:] else "the first write"
    permits = [word for each in pending.get("permits", []) for word in ("--permit", each)]
    return [
        *([resume("Go on under these permits", *permits)] if permits else []),
        *([resume("Approve the whole job", "--job")] if pending.get("job") else []),
        resume(f"Approve only {first}" if pending.get("job") else "Approve", "--approve"),
        resume("Refuse", "--reject", "Do not do this"),
        *(resume(*_REMEMBERING[key], usual=False) for key in offered(pending)),
    ]
