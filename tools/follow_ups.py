"""What a run leaves for the task that follows it: its page, its session, its notes and its changes."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from ..core.place import Place
from ..core.results.recap import latest, recap
from ..core.results.result import Result
from ..core.writes.permits import parse_permit
from .files import write_private
from .gate.journal import NAME as JOURNAL
from .gate.journal import Journal
from .kept.ticket import withdraw
from .run_folder import RunFolder
from .run_writes import inherit, writes_in

CARRIED, FOLLOWED = "carried.json", ".followed"
Carried = dict[str, Any]  # a `place` and `notes`, as the state has them


def leave(folder: RunFolder, state: Mapping[str, Any]) -> None:
    """Stores where the run stands and what it has noted: first what it starts from, and then what it ends with."""
    write_private(folder.path / CARRIED, json.dumps({"place": state.get("place"), "notes": state.get("notes", [])}))


def left_in(folder: RunFolder) -> Carried:
    try:
        return json.loads((folder.path / CARRIED).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        raise UsageError(f"{folder.path / CARRIED} is damaged") from None


def carried_from(folder: RunFolder, result: Result) -> Carried:
    """Returns what a follow-up starts from."""
    left = left_in(folder)
    place = left.get("place") if result.status != "interrupted" else None
    notes = [*left.get("notes", []), *recap(folder.spec.task, result, writes_in(folder))]
    return {"place": place or Place.at(result.url or folder.spec.url).model_dump(mode="json"), "notes": latest(notes)}


def take_over(earlier: RunFolder, folder: RunFolder) -> None:
    """Gives a new run the earlier one's session, and the writes that it must not repeat by accident."""
    folder.spec.follows = earlier.path
    folder.save("run.json", folder.spec)
    with suppress(FileNotFoundError):
        shutil.copy2(earlier.path / "session.json", folder.path)
    journal = Journal(earlier.lines(JOURNAL))
    inherit(folder, [*journal.earlier, *journal.writes], "earlier")
    if not (earlier.path / "result.json").exists():  # Its browser holds what will not be answered now.
        withdraw(earlier.path)


def bounds_left(earlier: RunFolder) -> dict[str, Any]:
    """Returns what the run has left of its permits and of `max_writes`, since a follow-up renews neither."""
    journal, stored, permits = Journal(earlier.lines(JOURNAL)), earlier.spec.settings, []
    used, most = journal.permits_used, stored.get("max_writes")
    for permit in stored.get("permit", []):
        count, pattern = parse_permit(permit)
        spent = int(min(count, used[pattern]))
        used[pattern] -= spent
        if spent < count:
            permits.append(permit if count - spent == count else f"{count - spent} {pattern}")
    made = sum(each.is_change for each in journal.writes)
    return {"permit": permits, "max_writes": most and max(most - made, 0)}


def note_followed(earlier: RunFolder, folder: RunFolder) -> None:
    write_private(earlier.path / FOLLOWED, str(folder.path))


def last_of(run_dir: str | Path) -> Path:
    """Returns the folder of the run's latest follow-up, or its own if it has none."""
    chain = [Path(run_dir)]
    with suppress(OSError, UsageError, ValueError):
        while True:
            later = RunFolder(Path((chain[-1] / FOLLOWED).read_text("utf-8")))
            if later.spec.follows != chain[-1].resolve() or later.path in chain:  # It is a copy of that run's folder.
                break
            chain.append(later.path)
    return chain[-1]
