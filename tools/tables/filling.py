"""Fills a list in the caller's schema from the rows of a SELECT, so that the model does not retype them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...core.names import spelling
from .columns import Value, as_text

Schema = dict[str, Any]
DEEPEST = 8
TRUTHS = {"1": True, "true": True, "yes": True, "y": True, "0": False, "false": False, "no": False, "n": False}


def with_list(data: Any, at: str, columns: Sequence[str], rows: Sequence[Sequence[Value]], root: Schema) -> Any:
    """Returns the data with the rows as the list at that dotted path. Raises ValueError if there is no such list."""
    path = [key for key in re.split(r"[./]", at.removeprefix("$")) if key]
    if path[:1] == ["data"] and "data" not in _properties(root, root):
        path = path[1:]
    schema = root
    for key in path:
        schema = _properties(schema, root).get(key, {})
    if not (lists := [each for each in _forms(schema, root) if "array" in _types(each)]):
        raise ValueError(f"the schema has no list at {at!r}")
    items = lists[0].get("items", {})
    paths = [_path(column, items, root) for column in columns]
    is_plain = len(columns) == 1 and not any("object" in _types(each) for each in _forms(items, root))
    values = [_converted(row[0], items, root) if is_plain else _item(paths, row, root) for row in rows]
    return _with_value(data, path, values)


def _with_value(data: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return value
    holder = data if isinstance(data, dict) else {}
    return holder | {path[0]: _with_value(holder.get(path[0]), path[1:], value)}


def _forms(schema: Any, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """Yields the schema and each one that it refers to or offers as an alternative."""
    if not isinstance(schema, dict) or depth > DEEPEST:
        return
    yield schema
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        yield from _forms(target, root, depth + 1)
    for each in (*schema.get("anyOf", []), *schema.get("oneOf", []), *schema.get("allOf", [])):
        yield from _forms(each, root, depth + 1)


def _types(schema: Schema) -> list[str]:
    implied = "object" if "properties" in schema else "array" if "items" in schema else []
    kind = schema.get("type", implied)
    return [kind] if isinstance(kind, str) else kind


def _properties(schema: Any, root: Schema) -> Schema:
    return {name: inner for each in _forms(schema, root) for name, inner in each.get("properties", {}).items()}


def _path(column: str, schema: Any, root: Schema) -> tuple[list[str], Any, bool]:
    """Returns the keys that a column such as `address.city` names in an item, their schema, and if it is required."""
    keys, required = [], False
    is_own = spelling(column) in map(spelling, _properties(schema, root))
    for part in [column] if is_own else column.split("."):
        properties = _properties(schema, root)
        key = part if part in properties else {spelling(name): name for name in properties}.get(spelling(part), part)
        required = any(key in each.get("required", []) for each in _forms(schema, root))
        keys, schema = [*keys, key], properties.get(key, {})
    return keys, schema, required


def _item(paths: Sequence[tuple[list[str], Any, bool]], row: Sequence[Value], root: Schema) -> Any:
    item: Any = {}
    for (keys, schema, required), value in zip(paths, row, strict=True):
        if (converted := _converted(value, schema, root)) is not None or required:
            item = _with_value(item, keys, converted)
    return item


def _converted(value: Value, schema: Any, root: Schema) -> Any:
    """Returns the value as the type that the schema asks for, where nothing is lost by that."""
    kinds, text = {kind for each in _forms(schema, root) for kind in _types(each)}, as_text(value)
    if not text:
        return "" if "string" in kinds and (value == "" or "null" not in kinds) else None if kinds else value
    if isinstance(value, str) and ("string" in kinds or not kinds):
        return value
    if "boolean" in kinds and text.lower() in TRUTHS:
        return TRUTHS[text.lower()]
    if kinds <= {"string", "null"} and kinds:
        return text
    with suppress(ValueError):
        return json.loads(text)
    return value
