"""WebArena-Infinity's task format. A task file lies in its app's folder, beside the server and the checkers."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...core.config.start import checked_task
from ...core.errors import UsageError
from ..sites.infinity import NAME, SERVER
from ..tasks import Checks, Task

TASKS = "real-tasks.json"


class Entry(BaseModel, coerce_numbers_to_str=True):
    id: str
    instruction: str
    verify: str
    difficulty: str = ""


def task_files(folder: Path) -> list[Path]:
    """Returns the task files of one app's folder, a folder of apps or the whole clone, and none of any other path."""
    found = (sorted(folder.glob(pattern)) for pattern in (TASKS, f"*/{TASKS}", f"apps/*/{TASKS}"))
    return next(filter(None, found), [])


def app_of(task_file: Path) -> Path:
    folder = task_file.parent.resolve()
    if not (folder / SERVER).is_file():
        raise UsageError(f"{task_file} holds tasks of WebArena-Infinity, so it has to lie beside its app's {SERVER}")
    return folder


def convert(fields: dict[str, Any], app: Path) -> Task:
    entry = Entry.model_validate(fields)
    checker = (app / entry.verify).resolve()
    if not (checker.is_relative_to(app) and checker.is_file()):
        raise UsageError(f"its checker {entry.verify} is no file in the app's folder")
    return Task(
        id=f"{app.name}.{entry.id}",
        site=app.name,
        text=checked_task(entry.instruction),
        url=f"__{NAME.upper()}__/",
        checks=Checks(checker=entry.verify),
        hosted=NAME,
        app=app,
        difficulty=entry.difficulty,
    )
