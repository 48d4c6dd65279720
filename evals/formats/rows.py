"""The rows of a CSV, XLSX, JSON or JSON Lines file, or of a folder with a JSON file for each task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import UsageError
from ...core.names import spelling
from ...tools.tables.files.reading import ZIP, sheet_in
from ...tools.tables.files.text import decoded, is_json, is_json_lines, json_lines, parsed_json, read_bytes, read_json

MOST_TASKS = 100_000
OWN_FIELDS = ("task", "url", "answer", "id", "site", "read_only")
_OWN = {spelling(name): name for name in OWN_FIELDS}


@dataclass
class TaskRow:
    where: str
    fields: dict[str, Any]
    number: int = 0  # among the tasks
    problem: str = ""


def read_rows(path: Path) -> list[TaskRow]:
    rows = list(_folder(path) if path.is_dir() else _file(path))
    if len(rows) > MOST_TASKS:
        raise UsageError(f"{path} holds {len(rows):,} tasks, and the limit is {MOST_TASKS:,}")
    for number, row in enumerate(rows, 1):
        row.number = number
    return rows


def _name(text: str) -> str:
    return _OWN.get(spelling(text)) or re.sub(r"[\s-]+", "_", text.strip().lower())


def _row(where: str, value: Any) -> TaskRow:
    if not isinstance(value, dict):
        return TaskRow(where, {}, problem="it is not a JSON object")
    fields = {_name(name): each for name, each in value.items()}
    twice = [_name(name) for name, each in value.items() if fields[_name(name)] != each]
    return TaskRow(where, fields, problem=f"it gives {twice[0]} twice" if twice else "")


def _folder(path: Path) -> Iterator[TaskRow]:
    def naturally(file: Path) -> list[str]:
        return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", file.name)]

    for file in sorted(path.glob("*.json"), key=naturally):
        # WebArena keeps lists of all its tasks beside the single files.
        if not isinstance(value := read_json(file), list):
            yield _row(file.name, value)


def _file(path: Path) -> Iterator[TaskRow]:
    content = read_bytes(path)
    if content.startswith(ZIP) or not is_json(text := decoded(content, path)[0], path):
        yield from _table(path, content)
    elif is_json_lines(text, path):
        for number, value, problem in json_lines(text):
            yield TaskRow(f"line {number}", {}, problem=problem) if problem else _row(f"line {number}", value)
    else:
        value = parsed_json(text, path)
        value = _row("", value).fields.get("tasks", value)
        for number, each in enumerate(value if isinstance(value, list) else [value], 1):
            yield _row(f"item {number}", each)


def _table(path: Path, content: bytes) -> Iterator[TaskRow]:
    sheet = sheet_in(content, path, expected=("task", "url"))
    names = [_name(header) or f"column {number}" for number, header in enumerate(sheet.header.cells, 1)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"{path}: {sheet.header.where} names the column {twice[0]} twice")
    for line in sheet.rows:
        yield TaskRow(line.where, dict(zip(names, line.cells, strict=True)), problem=line.problem)
