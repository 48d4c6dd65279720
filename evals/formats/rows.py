"""The rows of a CSV, JSON or JSON Lines file, or of a folder with a JSON file for each task."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import UsageError
from ...core.names import spelling

MOST_BYTES = 50_000_000
MOST_TASKS = 100_000
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
OWN_FIELDS = ("task", "url", "answer", "id", "site", "read_only")
_OWN = {spelling(name): name for name in OWN_FIELDS}


@dataclass
class Row:
    where: str
    fields: dict[str, Any]
    number: int = 0  # among the tasks
    problem: str = ""


def read_rows(path: Path) -> list[Row]:
    rows = list(_folder(path) if path.is_dir() else _file(path))
    if len(rows) > MOST_TASKS:
        raise UsageError(f"{path} holds {len(rows):,} tasks, and the limit is {MOST_TASKS:,}")
    for number, row in enumerate(rows, 1):
        row.number = number
    return rows


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"{path} is over the limit of {MOST_BYTES // 1_000_000} MB: split it")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f'{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, "CSV UTF-8")') from None


def read_json(path: Path) -> Any:
    return _parsed(read_text(path), path)


def _parsed(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}: line {error.lineno} is not valid JSON: {error.msg}") from None


def _name(text: str) -> str:
    return _OWN.get(spelling(text)) or re.sub(r"[\s-]+", "_", text.strip().lower())


def _row(where: str, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(where, {}, problem="it is not a JSON object")
    fields = {_name(name): each for name, each in value.items()}
    twice = [_name(name) for name, each in value.items() if fields[_name(name)] != each]
    return Row(where, fields, problem=f"it gives {twice[0]} twice" if twice else "")


def _folder(path: Path) -> Iterator[Row]:
    def naturally(file: Path) -> list[str]:
        return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", file.name)]

    for file in sorted(path.glob("*.json"), key=naturally):
        # WebArena keeps lists of all its tasks beside the single files.
        if not isinstance(value := read_json(file), list):
            yield _row(file.name, value)


def _file(path: Path) -> Iterator[Row]:
    text = read_text(path)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith(("{", "[")):
        return _json_lines(text) if _is_lines(text, path) else _json(text, path)
    return _table(text, path)


def _is_lines(text: str, path: Path) -> bool:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if lines and lines[0].startswith("{") and lines[0].endswith("}"):
        return len(lines) > 1
    return path.suffix.lower() != ".json" and not (lines and (lines[0] == "{" or lines[0].startswith("[")))


def _json(text: str, path: Path) -> Iterator[Row]:
    value = _parsed(text, path)
    if isinstance(value, dict):
        value = _row("", value).fields.get("tasks", value)
    for number, each in enumerate(value if isinstance(value, list) else [value], 1):
        yield _row(f"item {number}", each)


def _json_lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield _row(f"line {number}", json.loads(line))
        except json.JSONDecodeError as error:
            yield Row(f"line {number}", {}, problem=f"it is not valid JSON: {error.msg}")


def _table(text: str, path: Path) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    above, separator, names = _header(lines, path)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise UsageError(f"{path}: line {above + 1} names the column {twice[0]} twice")
    reader = csv.reader(lines[above + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    start = above + 2
    try:
        for cells in reader:
            where, start = f"line {start}", above + 2 + reader.line_num
            filled = [cell for cell in cells if cell.strip()]
            remark = len(filled) == 1 and cells[0].startswith("#")
            if filled and not remark and [_name(cell) for cell in filled] != [name for name in names if name]:
                extra = any(cell.strip() for cell in cells[len(names) :])
                problem = f"it has more cells than the header: put quotes around a text that holds {separator!r}"
                # A row that ends early has its last columns all the same, unless they are the two that it needs.
                blanks = [""] * len(names) * ({"task", "url"} <= set(names[: len(cells)]))
                named = (name or f"column {number}" for number, name in enumerate(names, 1))
                yield Row(where, dict(zip(named, cells + blanks, strict=False)), problem=problem * extra)
    except csv.Error as error:
        raise UsageError(f"{path}: line {start} is not valid CSV, perhaps for a stray quote: {error}") from None


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names the columns, which also shows the separator. A title may stand above it."""
    for index, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            if {"task", "url"} <= set(names := [_name(cell) for cell in cells]):
                return index, separator, names
    raise UsageError(f"{path} has no header that names the columns task and url")
