"""Writes the permits for a dry run's requests: each holds for the same records and the same values."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from urllib.parse import quote

from ..hosts import host_of
from ..secrets.secrets import HIDDEN, PLACEHOLDER
from .bodies import Fields
from .guesses import is_nonce
from .patterns import CHECKSUM, LONGEST_PATTERN, NAME, SEGMENT, SERVED, checksum, digest_of, escaped, parse
from .redacted import RedactedRequest
from .requests import METHOD_OVERRIDES, Request

LONGEST_VALUE = 300  # A longer one is named by its digest.
_PLAIN_SEGMENT = re.compile(r"[\w.%~:@+-]+")
# A permit in parts: the method and host under "", the path's segments by position, and the fields by name.
Terms = dict[int | str, str]


def pinned_in(request: Request, shown: RedactedRequest, home: str, is_secret: Callable[[str, str], bool]) -> Fields:
    """Returns the fields that a permit has to name: all that the page has not served, or what a whole state changes."""
    changed = {each.field for each in shown.changes}
    fields = [
        (name, HIDDEN if is_secret(name, value) else digest_of(value) if len(value) > LONGEST_VALUE else value)
        for name, value in (*request.headers, *request.query, *request.fields)
        if not (is_nonce(name, value) or name in shown.served.own) and (name in changed or not changed)
    ]
    pattern = _spelt(_terms(shown.model_copy(update={"pinned": fields}), home))
    fits = len(pattern) <= LONGEST_PATTERN and _matches(pattern, request, shown.served.own)
    return fields if fits else [(CHECKSUM, checksum(request))]


def _matches(pattern: str, request: Request, served: Collection[str]) -> bool:
    try:
        return parse(pattern).matches(request, served)
    except ValueError:  # An unusual method.
        return False


def after_refresh(
    request: RedactedRequest, dropped: Sequence[RedactedRequest], typed: Collection[str]
) -> RedactedRequest:
    """Returns the request with leave for some fields to be empty, if its form has made requests that were dropped.

    Their replies might have drawn the form anew, without the values that its page and no step had put into it.
    """
    own = (each for each in dropped if each.served.own and each.endpoint != request.endpoint)
    earlier, pinned = {field for each in own for field in each.fields.items()}, request.pinned or []
    passing = [name for name, value in pinned if (name, value) in earlier and value not in typed]
    emptied = [(name, "") for name in passing if name not in request.served.labels and name not in METHOD_OVERRIDES]
    return request.model_copy(update={"pinned": pinned + emptied})


def unsteady(one: RedactedRequest, other: RedactedRequest, home: str) -> set[int | str]:
    """Returns the parts in which two tries of one step differ, such as a new draft's id. No permit can name those."""
    first, second = _terms(one, home), _terms(other, home)
    if (first[""], one.endpoint.count("/")) != (second[""], other.endpoint.count("/")):
        return set()
    return {key for key in first if second.get(key, first[key]) != first[key]} - {CHECKSUM}


def exact_permits(requests: Sequence[tuple[RedactedRequest, Collection[int | str]]], home: str) -> list[str]:
    """Returns the permits for the requests, each given with its unsteady parts. Those that differ in one part join."""
    alike: dict[tuple[int | str, ...], list[Terms]] = defaultdict(list)
    for request, left_open in requests:
        terms = _terms(request, home) | {key: SEGMENT if isinstance(key, int) else "*" for key in left_open}
        alike[tuple(terms)].append(terms)
    counts = Counter[str]()
    for group in alike.values():
        ways = (_joined(group, key) for key in group[0] if all(_can_join(key, each[key]) for each in group))
        counts += min([Counter(map(_spelt, group)), *ways], key=len)
    return [f"{count} {pattern}" for pattern, count in counts.items()]


def _can_join(key: int | str, glob: str) -> bool:
    return bool(_PLAIN_SEGMENT.fullmatch(glob)) if isinstance(key, int) else key not in ("", CHECKSUM, SERVED)


def _joined(group: list[Terms], key: int | str) -> Counter[str]:
    """Returns the patterns with their counts, if those that differ in just that part list its values."""
    lists: dict[str, list[list[Terms]]] = defaultdict(lambda: [[]])
    for terms in group:
        rest = _spelt(terms | {key: ""})
        if len(rest) + sum(len(each[key]) + 2 for each in (*lists[rest][-1], terms)) > LONGEST_PATTERN:
            lists[rest].append([])
        lists[rest][-1].append(terms)
    counts = Counter[str]()
    for same in (each for chunks in lists.values() for each in chunks if each):
        values = "|".join(dict.fromkeys(each[key] for each in same))
        glob = f"{{{values}}}" if isinstance(key, int) and "|" in values else values
        counts[_spelt(same[0] | {key: glob})] += len(same)
    return counts


def _terms(request: RedactedRequest, home: str) -> Terms:
    host, _, path = request.endpoint.partition("://")[2].partition("/")
    named_host = "" if host_of(request.url) == host_of(home) else host.replace("[", "[[]")
    terms: Terms = {"": f"{request.acts_as or request.method} {named_host}"}
    for at, segment in enumerate(path.split("/")):
        is_hidden = PLACEHOLDER.search(segment) or HIDDEN in segment
        terms[at] = SEGMENT if is_hidden else re.sub(r"[*\[{]", r"[\g<0>]", segment)
    globs: dict[str, dict[str, None]] = defaultdict(dict)
    for name, value in request.pinned or []:
        globs[name if NAME.fullmatch(name) else quote(name, safe="")]["*" if value == HIDDEN else escaped(value)] = None
    terms |= {name: "|".join(each) for name, each in globs.items()}
    return terms if request.changes or CHECKSUM in terms else terms | {SERVED: ""}


def _spelt(terms: Terms) -> str:
    path = "/".join(glob for key, glob in terms.items() if isinstance(key, int))
    fields = [key if key == SERVED else f"{key}={glob}" for key, glob in terms.items() if key and isinstance(key, str)]
    return " ".join([f"{terms['']}/{path}", *fields])
