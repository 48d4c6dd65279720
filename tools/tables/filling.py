"""Fills a list in the caller's schema from the rows of a SELECT, so that the model does not retype them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...core.names import spelling
from .columns import Value, as_text

DEEPEST = 8
TRUTHS = {"1": True, "true": True, "yes": True, "y": True, "0": False, "false": False, "no": False, "n": False}


class _Schema:
    """A part of a JSON Schema, merged with each one that it refers to or offers as an alternative."""

    def __init__(self, part: Any, root: dict[str, Any]) -> None:
        self.root, self.types, self.required = root, set[str](), set[str]()
        self.properties: dict[str, Any] = {}
        self.items: Any = None
        self._merge(part, 0)

    def _merge(self, part: Any, depth: int) -> None:
        if not isinstance(part, dict) or depth > DEEPEST:
            return
        kind = part.get("type", "object" if "properties" in part else "array" if "items" in part else [])
        self.types.update([kind] if isinstance(kind, str) else kind)
        self.required.update(part.get("required", []))
        self.properties |= part.get("properties", {})
        self.items = self.items or part.get("items")
        target = self.root if "$ref" in part else None
        for key in part.get("$ref", "").split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        for each in (target, *part.get("anyOf", []), *part.get("oneOf", []), *part.get("allOf", [])):
            self._merge(each, depth + 1)

    def inner(self, key: str) -> "_Schema":
        return _Schema(self.properties.get(key), self.root)

    def place_of(self, column: str) -> tuple[list[str], "_Schema", bool]:
        """Returns the keys that a column such as `address.city` names, their schema, and whether it is required."""
        names = {spelling(name): name for name in self.properties}
        first, _, rest = (column, "", "") if spelling(column) in names else column.partition(".")
        key = first if first in self.properties else names.get(spelling(first), first)
        keys, schema, required = self.inner(key).place_of(rest) if rest else ([], self.inner(key), key in self.required)
        return [key, *keys], schema, required

    def converted(self, value: Value) -> Any:
        """Returns the value as the type that the schema asks for, where nothing is lost by that."""
        kinds, text = self.types, as_text(value)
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


def with_list(data: Any, at: str, columns: Sequence[str], rows: Sequence[Sequence[Value]], root: dict[str, Any]) -> Any:
    """Returns the data with the rows as the list at that dotted path. Raises ValueError if there is no such list."""
    path, schema = [key for key in re.split(r"[./]", at.removeprefix("$")) if key], _Schema(root, root)
    if path[:1] == ["data"] and "data" not in schema.properties:
        path = path[1:]
    for key in path:
        schema = schema.inner(key)
    if "array" not in schema.types:
        raise ValueError(f"the schema has no list at {at!r}")
    item = _Schema(schema.items, root)
    is_plain = len(columns) == 1 and "object" not in item.types
    places = [([], item, True)] if is_plain else list(map(item.place_of, columns))
    items: list[Any] = []
    for row in rows:
        items.append({})
        for (keys, inner, required), value in zip(places, row, strict=True):
            if (converted := inner.converted(value)) is not None or required:
                items[-1] = _with_value(items[-1], keys, converted)
    return _with_value(data, path, items)


def _with_value(data: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return value
    holder = data if isinstance(data, dict) else {}
    return holder | {path[0]: _with_value(holder.get(path[0]), path[1:], value)}
