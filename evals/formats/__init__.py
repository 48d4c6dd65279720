"""Task files: a user's own, WebArena's, WebArena-Infinity's and WebVoyager's. The fields of a file tell which it is."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import UsageError
from ...core.text import one_line
from ...core.validation import validating
from ..tasks import Task
from . import infinity, own, webarena, webvoyager
from .rows import OWN_FIELDS, TaskRow, read_rows

MOST_PROBLEMS = 10
logger = logging.getLogger(__name__)


@dataclass
class Sources:
    """What a task file leaves to whoever runs it."""

    addresses: dict[str, str] = field(default_factory=dict)  # by WebArena's name of a site, in lower case
    auth: Path = Path(".auth")
    references: Path | None = None
    seeds: int = 1  # episodes of each MiniWoB++ task


def load_tasks(path: Path, sources: Sources) -> list[Task]:
    """Returns the file's tasks. Raises UsageError that names every bad row, so that all can be fixed at once."""
    if apps := infinity.task_files(path):
        return [task for file in apps for task in load_tasks(file, sources)]
    rows = read_rows(path)
    if not rows:
        raise UsageError(f"{path} holds no tasks")
    convert, tasks, problems = _format(rows[0], path, sources), [], []
    for row in rows:
        try:
            if row.problem:
                raise UsageError(row.problem)
            with validating(""):
                tasks.append(convert(row))
        except UsageError as error:
            problems.append(f"{row.where}: {error}")
    problems += [f"the id {id!r} is used {n} times" for id, n in Counter(task.id for task in tasks).items() if n > 1]
    if len(problems) > MOST_PROBLEMS:
        problems[MOST_PROBLEMS:] = [f"and {len(problems) - MOST_PROBLEMS} more"]
    if problems:
        raise UsageError(f"{path}: " + "; ".join(map(one_line, problems)))
    if convert is own.convert and (unused := {name: None for row in rows for name in own.unused_fields(row.fields)}):
        known = ", ".join(OWN_FIELDS)
        logger.warning("%s: nothing is done with %s. The fields are %s", path, one_line(", ".join(unused)), known)
    return tasks


def _format(first: TaskRow, path: Path, sources: Sources) -> Callable[[TaskRow], Task]:
    if "intent" in first.fields and "task" not in first.fields:
        return lambda row: webarena.convert(row.fields, sources.addresses, sources.auth)
    if {"instruction", "verify"} <= first.fields.keys() and "task" not in first.fields:
        app = infinity.app_of(path)
        return lambda row: infinity.convert(row.fields, app)
    if "ques" in first.fields:
        references = webvoyager.read_references(sources.references, beside=path)
        return lambda row: webvoyager.convert(row.fields, references)
    return own.convert
