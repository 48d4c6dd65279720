"""The folder of a run whose actions come from another agent: its mark, and which writes that agent was told of."""

import json
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..core.config.settings import Settings
from ..core.errors import UsageError
from ..core.writes.record import Write
from .files import write_private
from .gate import journal
from .run_folder import RunFolder
from .run_writes import writes_in

NAME = "steps.json"
IN_DOUBT_SECONDS = 3600
# One action is performed for each call, and stands. The agent sets its own limits, and its pauses count as the run's
# time. These are not stored, so that a replay of the run has a model's usual search, dreams and budgets.
OVERRIDES = {
    "search": "reactive",
    "simulate": "browser",
    "max_expansions": 1,
    "max_subgoals": 1_000_000_000,
    "timeout": 1e9,
    "reads": "rules",
    "attempts": 1,
    "calibration": None,
    "result_schema": None,
}


def is_by_steps(folder: RunFolder) -> bool:
    return (folder.path / NAME).exists()


def for_steps(settings: Settings) -> Settings:
    return settings.model_copy(update=OVERRIDES)


def note_told(folder: RunFolder, write_ids: Collection[str]) -> None:
    """Marks the run as one by steps, and stores which of its writes the agent has been told of."""
    write_private(folder.path / NAME, json.dumps({"told": sorted(write_ids)}))


def writes_in_doubt(runs_dir: Path) -> list[Write]:
    """Returns the recent writes of other runs by steps whose outcome their agent does not know.

    A client that loses its server starts another, and its agent then tries the last call again.
    """
    found = []
    for mark in sorted(runs_dir.glob(f"*/{NAME}")):
        with suppress(FileNotFoundError, UsageError):  # It has no journal, or is being deleted.
            if time.time() - (mark.parent / journal.NAME).stat().st_mtime < IN_DOUBT_SECONDS:
                told, writes = _told(mark), writes_in(RunFolder(mark.parent))
                found += [write for write in writes if write.id not in told or write.outcome == "unknown"]
    return [write for write in found if write.is_change]


def _told(mark: Path) -> list[str]:
    try:
        return json.loads(mark.read_bytes())["told"]
    except ValueError:
        return []
