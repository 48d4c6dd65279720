"""The tables in a JSON or JSON Lines file. A nested object becomes columns, and a nested list stays JSON."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ....core.errors import UsageError
from ..table import clean_cell, snake_case, unused_name
from .layout import lay_out
from .sheet import Sheet, SheetLine, names_all
from .text import Scrub, is_json_lines, json_lines, parsed_json

DEEPEST = 4


def json_sheets(text: str, path: Path, expected: Collection[str], scrub: Scrub) -> dict[str, Sheet]:
    """Returns a sheet for the file's list, or by key for each list of objects in it that has the expected keys."""
    if is_json_lines(text, path):
        lines = list(json_lines(text))
        if bad := next((line for line in lines if line.problem), None):
            raise UsageError(f"line {bad.number}: {bad.problem}")
        sheets = {"": _sheet({f"line {line.number}": line.value for line in lines}, scrub)}
    else:
        value = parsed_json(text, path)
        lists = dict(_lists(value, "", 0)) or {"": _as_records(value)}
        sheets = {
            name: _sheet({f"item {at}": item for at, item in enumerate(items, 1)}, scrub)
            for name, items in lists.items()
        }
    if fitting := {name: sheet for name, sheet in sheets.items() if names_all(sheet.header.cells, expected)}:
        return fitting
    raise UsageError(f"it has no list whose items have the keys {' and '.join(expected)}")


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


def _sheet(items: dict[str, Any], scrub: Scrub) -> Sheet:
    if not all(isinstance(item, list) for item in items.values()):
        names: dict[str, str] = {}
        return Sheet.of_records({where: _record(item, names, scrub) for where, item in items.items()})
    lines = (SheetLine(where, [scrub(_text(cell)) for cell in item]) for where, item in items.items())
    filled = [line for line in lines if line.filled]
    return lay_out(filled, (), ".") if filled else Sheet.of_records({})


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
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "" if value is None else clean_cell(text)
