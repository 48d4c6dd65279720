"""The tables in a JSON or JSON Lines file. A nested object becomes columns, and a nested list stays JSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....core.errors import UsageError
from ..lines import Line, Sheet
from ..table import check_size, clean_cell, snake_case, unused_name
from .layout import lay_out
from .text import Scrub, is_json_lines, json_lines, naming, parsed_json

DEEPEST = 4


def json_sheets(text: str, path: Path, scrub: Scrub) -> dict[str, Sheet]:
    """Returns a sheet for the file's list, or for each list of objects that its top object holds, by key."""
    if is_json_lines(text, path):
        lines = list(json_lines(text))
        if bad := next((line for line in lines if line.problem), None):
            raise UsageError(f"{path}: line {bad.number}: {bad.problem}")
        numbered = {"": [(f"line {line.number}", line.value) for line in lines]}
    else:
        value = parsed_json(text, path)
        lists = dict(_lists(value, "", 0)) or {"": _as_records(value)}
        numbered = {name: [(f"item {at}", item) for at, item in enumerate(items, 1)] for name, items in lists.items()}
    with naming(path):
        return {name: _sheet(items, scrub) for name, items in numbered.items()}


def _lists(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and (not depth or any(isinstance(item, dict | list) for item in value)):
        yield name, value
    elif isinstance(value, dict) and depth < DEEPEST:
        for key, inner in value.items():
            yield from _lists(inner, f"{name} {key}".strip(), depth + 1)


def _as_records(value: Any) -> list[Any]:
    """Returns a record for each entry of an object of objects, and else the value as the only record."""
    keyed = isinstance(value, dict) and len(value) > 1 and all(isinstance(inner, dict) for inner in value.values())
    return [{"key": key} | inner for key, inner in value.items()] if keyed else [value]


def _sheet(items: list[tuple[str, Any]], scrub: Scrub) -> Sheet:
    if items and all(isinstance(item, list) for _, item in items):
        lines = [Line(where, [scrub(_text(cell)) for cell in item]) for where, item in items]
        sheet = lay_out(filled, (), ".") if (filled := [line for line in lines if line.filled]) else _sheet([], scrub)
    else:
        names: dict[str, str] = {}
        records = [(where, _record(item, names, scrub)) for where, item in items]
        headers = list(dict.fromkeys(key for _, record in records for key in record))
        check_size(len(headers), len(records))
        rows = [Line(where, [record.get(key, "") for key in headers]) for where, record in records]
        sheet = Sheet(Line("the keys", headers), [row for row in rows if any(row.cells)])
    sheet.decimal_mark = "."
    return sheet


def _record(item: Any, names: dict[str, str], scrub: Scrub) -> dict[str, str]:
    """Returns the item's cells by column, so that `Name` in one item and `name` in the next are one column."""
    record: dict[str, str] = {}
    for key, value in _flat(item if isinstance(item, dict) else {"value": item}, "", 0):
        name = names.get(key) or names.setdefault(key, snake_case(scrub(key)) or "value")
        record[unused_name(name, record) if name in record else name] = scrub(_text(value))
    return record


def _flat(value: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and depth < DEEPEST:
            yield from _flat(inner, f"{prefix}{key} ", depth + 1)
        else:
            yield prefix + key, inner


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (
        "" if value is None else clean_cell(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    )
