"""A request as the named values by which it is compared with another."""

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from ..writes.guesses import AMOUNT_NAME
from ..writes.redacted import RedactedRequest
from ..writes.states import Change, Part

NUMBERED = re.compile(r"^[a-zA-Z]{3,}[-_]?(?=\d+$)")  # the word in a URL's issue7


class Parts(NamedTuple):
    address: dict[str, str]
    body: dict[str, str]
    kinds: dict[str, Part]  # of those in the body that are no plain values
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
        return Parts(address, request.fields | labels, dict.fromkeys(request.served.own, "own"), False)
    parts, seen = Parts(address, {}, {}, True), Counter[str]()
    for change in _without_tallies(request.changes):
        seen[name := _name_of(change)] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        parts.body[name] = change.label or (change.before if change.after is None else change.after) or ""
        if (kind := "own" if _is_count(change) else change.part) != "value":
            parts.kinds[name] = kind
    return parts


def both(recorded: RedactedRequest, request: RedactedRequest) -> tuple[Parts, Parts]:
    as_state = bool(recorded.changes and request.changes)
    return parts_of(recorded, as_state), parts_of(request, as_state)


def kind_of_name(name: str) -> str:
    """Returns a part's name without the count that sets it apart from others of that name."""
    return re.sub(r" \(\d+\)$", "", name)


def _name_of(change: Change) -> str:
    is_name = change.before == change.after
    suffix = " (of the record)" if is_name else " (removed)" if change.after is None else ""
    return re.sub(r"\d+", "#", change.field) + suffix


def _is_count(change: Change) -> bool:
    numbers = [int(each) for each in (change.before, change.after) if each and re.fullmatch(r"[0-9]{1,9}", each)]
    return len(numbers) == 2 and abs(numbers[0] - numbers[1]) == 1 and not AMOUNT_NAME.search(change.field)


def _without_tallies(changes: list[Change]) -> list[Change]:
    """Returns the changes without the names of records that only keep count of another's change, as a folder does."""
    real = [each.field for each in changes if each.before != each.after and not _is_count(each)]

    def is_tally(naming: Change) -> bool:
        return not any(field.startswith(f"{naming.field.rpartition('.')[0]}.") for field in real)

    return [each for each in changes if each.before != each.after or not (real and is_tally(each))]
