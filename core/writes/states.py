"""What a request changes, where an application sends its whole state each time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from ..text import as_data, quoted
from .bodies import flatten

MOST_NAMES, MOST_REFERENCES = 3, 2
DISTINCT = 0.8  # the share of a list's records that a field has to tell apart to name them
CLOCK_SECONDS = 300
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
Record = dict[str, Any]
# `id` and `name` tell which record is meant. `own` is the application's bookkeeping, such as a clock or a new id.
Part = Literal["value", "id", "name", "own"]


class Change(BaseModel):
    """A field that differs from the body before, or one that names its record. None stands for no such field."""

    field: str
    before: str | None = None
    after: str | None = None
    part: Part = "value"
    label: str = ""  # the name of the record whose id the value is

    def __str__(self) -> str:
        value = quoted(self.after or self.before or "", 200) + (f" ({quoted(self.label, 60)})" if self.label else "")
        if self.before == self.after:
            return f"{as_data(self.field)} is {value}"
        if None in (self.before, self.after):
            return f"{as_data(self.field)} {'removed' if self.after is None else 'added'}: {value}"
        return f"{as_data(self.field)}: {quoted(self.before or '', 60)} → {value if self.after else quoted('')}"


def is_now(value: str, now: float) -> bool:
    """Returns whether the value is the present time, in ISO form or as seconds or milliseconds since 1970."""
    if re.fullmatch(r"\d{10}(?:\d{3}|\.\d+)?", value):
        return abs(int(value[:10]) - now) <= CLOCK_SECONDS
    with suppress(ValueError, OverflowError, OSError):
        return ":" in value and abs(datetime.fromisoformat(value).timestamp() - now) <= CLOCK_SECONDS
    return False


class Comparison:
    """Two JSON documents. A list's records are paired by their ids, since one that joins or leaves moves the rest."""

    def __init__(self, old: Any, new: Any, now: float) -> None:
        self._old, self._new, self._now = old, new, now

    def changes(self) -> list[Change]:
        """Returns what differs, with each record's naming fields before its changes. Raises RecursionError."""
        return list(self._between("", self._old, self._new))

    def _between(self, path: str, old: Any, new: Any) -> Iterator[Change]:
        if old == new:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            for key in new | old:
                inner = f"{path}.{key}" if path else key
                found = list(self._between(inner, old.get(key, ...), new.get(key, ...)))
                if found and re.search(r"\d", key) and isinstance(record := old.get(key), dict):
                    yield Change(field=inner, before=key, after=key, part="id")
                    yield from self._naming(inner, record, _records([*old.values()]), key=None)
                yield from found
        elif isinstance(old, list) and isinstance(new, list):
            yield from self._in_list(f"{path}." if path else "", old, new)
        else:
            then, now = ({} if each is ... else dict(flatten({path or "body": each})) for each in (old, new))
            yield from (self._change(name, then.get(name), now.get(name)) for name in now | then)

    def _in_list(self, path: str, old: list[Any], new: list[Any]) -> Iterator[Change]:
        key = _id_field(old, new)
        if key is None and len(old) == len(new) and _records(old):
            for at, (then, now) in enumerate(zip(old, new, strict=True)):
                yield from self._in_record(f"{path}{at}", then, now, _records(old), key)
            return
        before, after = (_positions(each, key) for each in (old, new))
        added = [at for identity, at in after.items() if identity not in before]
        for at in (at for identity, at in before.items() if identity not in after):
            is_record = isinstance(old[at], dict)
            gone = self._naming(f"{path}{at}", old[at], _records(old), key) if is_record else []
            for each in gone or self._between(f"{path}{at}", old[at], ...):
                yield each.model_copy(update={"after": None, "part": "own" if added and not is_record else each.part})
        for identity, at in after.items():
            if identity in before:
                yield from self._in_record(f"{path}{at}", old[before[identity]], new[at], _records(old), key)
        for at in added:
            for each in self._between(f"{path}{at}", ..., new[at]):
                is_new_id = each.field == f"{path}{at}.{key}" and bool(re.fullmatch(r"\S*\d\S*", each.after or ""))
                yield each.model_copy(update={"part": "own", "label": ""}) if is_new_id else each
        kept = [before[identity] for identity in after if identity in before]
        if kept != sorted(kept):
            yield Change(field=f"{path}(order)", before="as it was", after=" ".join(map(str, kept)))

    def _in_record(self, path: str, old: Any, new: Any, others: list[Record], key: str | None) -> list[Change]:
        found = list(self._between(path, old, new))
        return [*self._naming(path, old, others, key), *found] if found and isinstance(old, dict) else found

    def _naming(self, path: str, record: Record, others: list[Record], key: str | None) -> list[Change]:
        """Returns the fields that tell a record from the others, and its references to records of other lists."""
        names = _naming_fields(record, others)[:MOST_NAMES]
        references = [name for name, value in record.items() if name not in names and self._label(value)]
        first = key or next(iter(names), None)
        return [
            Change(field=f"{path}.{name}", before=text, after=text, part="id" if name == first else "name", label=label)
            for name in dict.fromkeys([*filter(None, [key]), *names, *references[:MOST_REFERENCES]])
            for text, label in [(str(record[name]), "" if name == first else self._label(record[name]))]
        ]

    def _change(self, field: str, before: str | None, after: str | None) -> Change:
        is_own = is_now(after or "", self._now)
        label = self._label(before if after is None else after)
        return Change(field=field, before=before, after=after, part="own" if is_own else "value", label=label)

    def _label(self, value: Any) -> str:
        return self._labels.get(value, "") if isinstance(value, str) else ""

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The names of the records in the document's own lists, by id. A bare number may be the id in any list."""
        labels = {}
        for records in map(_records, self._old.values() if isinstance(self._old, dict) else []):
            if records and (key := _id_field(records, [])):
                names = (name for name in _naming_fields(records[0], records) if name != key)
                name = next((name for name in names if isinstance(records[0][name], str)), None)
                named = (each for each in records if name in each and re.fullmatch(r"\D+\d.*", str(each[key])))
                labels |= {each[key]: str(each[name]) for each in named if name}
        return labels


def _records(items: Any) -> list[Record]:
    return items if isinstance(items, list) and all(isinstance(each, dict) for each in items) else []


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool) and not _DAY.match(str(value))


def _id_field(*lists: list[Any]) -> str | None:
    """Returns the first field in which all the records of each list differ, if there is one."""

    def tells_apart(name: str, items: list[Any]) -> bool:
        return len({each[name] for each in _records(items) if _is_plain(each.get(name))}) == len(items)

    first = next((each for items in lists for each in _records(items)), {})
    return next((name for name in first if all(tells_apart(name, items) for items in lists)), None)


def _naming_fields(record: Record, others: list[Record]) -> list[str]:
    plain = (name for name, value in record.items() if _is_plain(value))
    return [name for name in plain if len({str(each.get(name)) for each in others}) >= DISTINCT * len(others)]


def _positions(items: list[Any], key: str | None) -> dict[tuple[str, int], int]:
    """Returns where each item stands, by its id or else its content, and by how many equal ones came before it."""
    positions, seen = {}, dict[str, int]()
    for at, item in enumerate(items):
        identity = json.dumps(item[key] if key else item, sort_keys=True)
        seen[identity] = seen.get(identity, 0) + 1
        positions[identity, seen[identity]] = at
    return positions
