"""What a request changes, where an application sends its whole state each time."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import groupby, islice
from typing import Any, Literal

from pydantic import BaseModel

from ..text import as_data, quoted
from .bodies import flatten
from .guesses import AMOUNT_NAME

MOST_NAMES, MOST_REFERENCES = 3, 2
MOST_CHANGES = 300
DISTINCT = 0.8  # the share of a list's records that a field has to tell apart to name them
CLOCK_SECONDS = 300
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
LONGEST_SHOWN = 300
_RECORD = re.compile(r"((?:.*?\.)??\d+)\.")  # the start of a field's name, up to its place in the outermost list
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

    @property
    def is_count(self) -> bool:
        """Whether a number has gone up or down by one."""
        numbers = [int(each) for each in (self.before, self.after) if each and re.fullmatch(r"[0-9]{1,9}", each)]
        return len(numbers) == 2 and abs(numbers[0] - numbers[1]) == 1 and not AMOUNT_NAME.search(self.field)


def in_brief(changes: Sequence[Change]) -> str:
    """Returns the changes record by record, without the clocks, the new ids and the empty fields of a new record."""
    telling = [each for each in changes if each.before is not None or each.after not in ("", "null", "[]", "{}")]
    telling = [each for each in telling if each.part != "own" or each.after is None] or changes
    groups = []
    for record, group in groupby(telling, lambda each: found[1] if (found := _RECORD.match(each.field)) else ""):
        parts = ", ".join(_in_words(each.field.removeprefix(f"{record}."), each) for each in group)
        groups.append(f"{as_data(record)}: {parts}" if record else parts)
    return "; ".join(groups)


def touched_by(changes: Sequence[Change]) -> set[tuple[str, str]]:
    """Returns what a save is about: its records' ids, or else the values that come or go and the fields set."""
    real = [each for each in changes if each.part in ("id", "value")]

    def subject(change: Change) -> tuple[str, str]:
        is_set = change.part == "value" and change.before is not None and change.after is not None
        return re.sub(r"\b\d+\b", "#", change.field), "" if is_set else change.before or change.after or ""

    return set(map(subject, [each for each in real if each.part == "id"] or real))


def _in_words(name: str, change: Change) -> str:
    value = quoted(change.label or (change.before if change.after is None else change.after) or "", LONGEST_SHOWN)
    if change.before == change.after:
        return f"{as_data(name)} is {value}"
    if change.before is None or change.after is None:
        return f"{as_data(name)} {'removed' if change.after is None else 'added'} {value}"
    return f"{as_data(name)} {quoted(change.before, 60)} → {value}"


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
        """Returns the first differences, with each record's naming fields before its changes. Raises RecursionError."""
        return _without_tallies(list(islice(self._between("", self._old, self._new), MOST_CHANGES)))

    def _between(self, path: str, old: Any, new: Any) -> Iterator[Change]:
        if old == new:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            for key in new | old:
                inner = f"{path}.{key}" if path else key
                record = old.get(key, ...)
                if record != new.get(key, ...) and isinstance(record, dict) and re.search(r"\d", key):
                    yield Change(field=inner, before=key, after=key, part="id")
                    yield from self._naming(inner, record, _records([*old.values()]), key=None)
                yield from self._between(inner, record, new.get(key, ...))
        elif isinstance(old, list) and isinstance(new, list):
            yield from self._in_list(f"{path}." if path else "", old, new)
        else:
            then, now = ({} if each is ... else dict(flatten({path or "body": each})) for each in (old, new))
            yield from (self._change(name, then.get(name), now.get(name)) for name in now | then)

    def _in_list(self, path: str, old: list[Any], new: list[Any]) -> Iterator[Change]:
        key, records = _id_field(old, new), _records(old)
        if key is None and len(old) == len(new) and records:
            for at, (then, now) in enumerate(zip(old, new, strict=True)):
                yield from self._in_record(f"{path}{at}", then, now, records, key)
            return
        before, after = (_positions(each, key) for each in (old, new))
        added = [at for identity, at in after.items() if identity not in before]
        for at in (at for identity, at in before.items() if identity not in after):
            is_record = isinstance(old[at], dict)
            gone = self._naming(f"{path}{at}", old[at], records, key) if is_record else []
            for each in gone or self._between(f"{path}{at}", old[at], ...):
                yield each.model_copy(update={"after": None, "part": "own" if added and not is_record else each.part})
        for identity, at in after.items():
            if identity in before:
                yield from self._in_record(f"{path}{at}", old[before[identity]], new[at], records, key)
        for at in added:
            ids = [f"{path}{at}.{name}" for name in _new_ids(new[at], records, key)]
            for each in self._between(f"{path}{at}", ..., new[at]):
                yield each.model_copy(update={"part": "own", "label": ""}) if each.field in ids else each
        kept = [before[identity] for identity in after if identity in before]
        if kept != sorted(kept):
            yield Change(field=f"{path}(order)", before="as it was", after=" ".join(map(str, kept)))

    def _in_record(self, path: str, old: Any, new: Any, others: list[Record], key: str | None) -> Iterator[Change]:
        if old != new and isinstance(old, dict):
            yield from self._naming(path, old, others, key)
        yield from self._between(path, old, new)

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


def _without_tallies(changes: list[Change]) -> list[Change]:
    """Returns the changes with the counts that follow another record's change, as a folder's does, marked as such."""
    real = [each.field for each in changes if each.before != each.after and not each.is_count]

    def is_tally(change: Change) -> bool:
        record = _RECORD.match(change.field)
        return bool(real) and not (record and any(field.startswith(record[0]) for field in real))

    kept = (each for each in changes if each.before != each.after or not (_RECORD.match(each.field) and is_tally(each)))
    return [each.model_copy(update={"part": "own"}) if each.is_count and is_tally(each) else each for each in kept]


def _new_ids(record: Any, others: list[Record], key: str | None) -> Iterator[str]:
    """Yields the fields of a new record that the application has numbered."""
    for name, value in record.items() if isinstance(record, dict) else ():
        numbers = [each[name] for each in others if isinstance(each.get(name), int)]
        is_next = len({*numbers}) == len(others) > 0 and value == max(numbers) + 1
        if is_next or (name == key and re.fullmatch(r"\S*\d\S*", str(value))):
            yield name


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
