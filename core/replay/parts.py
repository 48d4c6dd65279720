"""A request as the named values by which it is compared with another."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from ..writes.redacted import RedactedRequest
from ..writes.states import Change, Part

NUMBERED = re.compile(r"^[a-zA-Z]{3,}[-_]?(?=\d+$)")  # the word in a URL's issue7
NAMES = "the names of its record"


class Parts(NamedTuple):
    address: dict[str, str]
    body: dict[str, str]
    kinds: dict[str, Part]  # of those in the body that are no plain values
    labels: dict[str, str]  # the words that some of them stand for, as an option's value or a record's id does
    is_state: bool

    @property
    def values(self) -> dict[str, str]:
        return self.address | self.body


def parts_of(request: RedactedRequest, as_state: bool = False) -> Parts:
    """Returns a request's parts. Those of a whole state are what it changes, wherever in their lists that stands."""
    url = urlsplit(request.url)
    segments = (NUMBERED.sub("", unquote(part)) for part in url.path.split("/"))
    address = {f"part {number} of the path": part for number, part in enumerate(segments) if part}
    address |= {f"?{name}": value for name, value in parse_qsl(url.query)}
    if not as_state:
        labels = {name: label for name, label in request.served.labels.items() if name in request.fields}
        return Parts(address, dict(request.fields), dict.fromkeys(request.served.own, "own"), labels, False)
    parts, seen = Parts(address, {}, {}, {}, True), Counter[str]()
    for name, value, kind, label in _of_state(request.changes):
        seen[name := re.sub(r"\d+", "#", name)] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        parts.body[name] = value
        parts.kinds.update({} if kind == "value" else {name: kind})
        parts.labels.update({name: label} if label else {})
    return parts


def _of_state(changes: list[Change]) -> Iterator[tuple[str, str, Part, str]]:
    for each in changes:
        if each.after is None or each.before == each.after:
            how = "removed" if each.after is None else "of the record"
            yield f"{each.field} ({how})", each.before or "", each.part, each.label
            continue
        yield each.field, each.after, each.part, each.label
        if each.before is not None and each.part == "value":
            yield f"{each.field} (before)", each.before, "name", ""
    # One cell may have a person's first and last name.
    yield NAMES, " ".join(each.before or "" for each in changes if each.part == "name"), "name", ""


def both(
    recorded: RedactedRequest, request: RedactedRequest, values: Collection[tuple[str, ...]] = ()
) -> tuple[Parts, Parts]:
    """Returns the parts of two requests. Codes give way to their labels, unless they are a pair of `values`."""
    as_state = bool(recorded.changes and request.changes)
    then, now = parts_of(recorded, as_state), parts_of(request, as_state)
    for name in then.labels.keys() & now.labels.keys():
        codes = then.body[name], now.body[name]
        given = (each for each in (codes, tuple(NUMBERED.sub("", code) for code in codes)) if each in values)
        then.body[name], now.body[name] = next(given, (then.labels[name], now.labels[name]))
    return then, now


def kind_of_name(name: str) -> str:
    """Returns a part's name without the count that sets it apart from others of that name."""
    return re.sub(r" \(\d+\)$", "", name)
