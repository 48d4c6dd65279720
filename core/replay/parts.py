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
    is_state: bool

    @property
    def values(self) -> dict[str, str]:
        return self.address | self.body


def parts_of(request: RedactedRequest, as_state: bool = False, labelled: Collection[str] = ()) -> Parts:
    """Returns a request's parts. Those of a whole state are what it changes, wherever in their lists that stands.

    The `labelled` fields have their option's words in place of its code.
    """
    url = urlsplit(request.url)
    segments = (NUMBERED.sub("", unquote(part)) for part in url.path.split("/"))
    address = {f"part {number} of the path": part for number, part in enumerate(segments) if part}
    address |= {f"?{name}": value for name, value in parse_qsl(url.query)}
    if not as_state:
        labels = {name: request.served.labels[name] for name in labelled if name in request.fields}
        return Parts(address, request.fields | labels, dict.fromkeys(request.served.own, "own"), False)
    parts, seen = Parts(address, {}, {}, True), Counter[str]()
    for name, value, kind in _of_state(request.changes):
        seen[name := re.sub(r"\d+", "#", name)] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        parts.body[name] = value
        parts.kinds.update({} if kind == "value" else {name: kind})
    return parts


def _of_state(changes: list[Change]) -> Iterator[tuple[str, str, Part]]:
    for each in changes:
        if each.after is None or each.before == each.after:
            how = "removed" if each.after is None else "of the record"
            yield f"{each.field} ({how})", each.label or each.before or "", each.part
            continue
        yield each.field, each.label or each.after, each.part
        if each.before is not None and each.part == "value":
            yield f"{each.field} (before)", each.before, "name"
    # One cell may have a person's first and last name.
    yield NAMES, " ".join(each.before or "" for each in changes if each.part == "name"), "name"


def both(recorded: RedactedRequest, request: RedactedRequest) -> tuple[Parts, Parts]:
    """Returns the parts of two requests, each in the form that both can give."""
    as_state = bool(recorded.changes and request.changes)
    labelled = recorded.served.labels.keys() & request.served.labels.keys()
    return parts_of(recorded, as_state, labelled), parts_of(request, as_state, labelled)


def kind_of_name(name: str) -> str:
    """Returns a part's name without the count that sets it apart from others of that name."""
    return re.sub(r" \(\d+\)$", "", name)
