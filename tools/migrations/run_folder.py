"""Gives the files of a run folder of format 1 in the shapes of format 2, in memory or on disk.

Each step leaves a migrated line as it is, so a rewrite that was killed halfway can be read, and done again.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...core.writes.patterns import sort_reads
from ..files import json_lines, write_private
from .actions import steps_in
from .pages import performed_actions, with_readings
from .writes import journal_line, with_writes

Entry = dict[str, Any]
_CHANGED = ("writes.jsonl", "events.jsonl", "pages.jsonl", "path.jsonl", "views.jsonl")


def read_patterns(read: Sequence[str], routine: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns the `read` and `routine` patterns. Earlier releases stored the leave for a PUT or PATCH under `read`."""
    reads, storing, deleting = sort_reads(read)
    return reads + deleting, [*routine, *storing]


def settings(stored: Entry) -> Entry:
    """Returns the settings that still exist."""
    read, routine = read_patterns(stored.get("read", []), stored.get("routine", []))
    kept = {name: value for name, value in stored.items() if name != "share_dreams"}
    return kept | {"read": read, "routine": routine}


def rewrite(folder: Path) -> None:
    """Replaces each file that has changed. The caller holds the folder's lock, and raises its format afterwards."""
    for name in _CHANGED:
        if migrated := lines(folder, name):
            write_private(folder / name, "".join(f"{json.dumps(line)}\n" for line in migrated), durable=True)
    if (path := folder / "script.json").exists():
        write_private(path, json.dumps(with_moves(json.loads(path.read_bytes()))), durable=True)


def with_moves(stored: Entry, key: str = "moves") -> Entry:
    """Returns a record that lists recorded actions, each of whose outcome was stored as its `footprint`."""
    moves = ({"outcome": move.get("footprint")} | with_moves(move, "variants") for move in stored.get(key, []))
    return stored | {key: list(moves)}


def lines(folder: Path, name: str) -> list[Any]:
    """Returns the objects of a JSON Lines file. The path and the views are made from other files if there are none."""
    stored = list(json_lines(folder / name))
    match name:
        case "writes.jsonl":
            writes = (event.get("write") or event.get("decided", {}) for event in _events(folder))
            senders = {write["id"]: write["by"] for write in writes if write.get("by")}
            return _each(lambda line: journal_line(line, senders.get(line.get("id"), "")), stored)
        case "events.jsonl":
            return [*_events(folder), *(line for line in stored if not (isinstance(line, dict) and "node" in line))]
        case "pages.jsonl":
            return _each(with_readings, stored)
        case "path.jsonl":
            return _each(partial(with_moves, key="actions"), stored or list(_path(_events(folder))))
        case "views.jsonl" if not stored:
            calls, pages = _whole(folder / "calls.jsonl", "prompt"), _whole(folder / "pages.jsonl", "text")
            return list(performed_actions(_events(folder), calls, pages))
    return stored


def _each(migrate: Callable[[Entry], Entry], stored: Sequence[Any]) -> list[Any]:
    """Returns the migrated lines. A damaged one stays as it is, for its reader to report."""
    migrated = list(stored)
    for number, line in enumerate(stored):
        with suppress(KeyError, TypeError, AttributeError):
            migrated[number] = migrate(line)
    return migrated


def _whole(path: Path, key: str) -> list[Entry]:
    """Returns the lines that are not damaged, which their having that key shows."""
    return [line for line in json_lines(path) if isinstance(line, dict) and key in line]


def _events(folder: Path) -> list[Entry]:
    events = list(with_writes(_whole(folder / "events.jsonl", "node"), _whole(folder / "writes.jsonl", "id")))
    for candidate in (each for event in events for each in event.get("candidates", [])):
        candidate.setdefault("steps", steps_in(candidate["action"]))
    return events


def _path(events: Sequence[Entry]) -> Iterator[Entry]:
    """Yields the path of a run of the first release, which kept it in its events only."""
    attempt = 1
    for event in events:
        attempt += bool(event.get("again"))
        analysed = event["node"] == "analyze"
        yield {
            "attempt": event.get("chosen", attempt),
            "actions": event.get("trail", []),
            "repeatable": event["node"] != "ask_user" and not event.get("astray"),
            "noted": analysed and bool(event.get("notes")),
            "delivered": event.get("delivered", []) if analysed else None,
            "chosen": "chosen" in event,
        }
