"""Writes the pattern for a request, so that nobody has to write one by hand.

A pattern that is too narrow costs one more question, and one that is too wide lets a write through. So in doubt it
is narrow.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import unquote

from ..hosts import host_of
from .guesses import HANDLER, OPERATION_FIELD, READING_PATH, is_token
from .operations import Call, calls
from .patterns import CHECKSUM, LONGEST_PATTERN, NAME, SEGMENT, checksum, escaped, field_names, parse, top_level_names
from .requests import SOCKET, Request

LONGEST_VALUE = 300
IsPrivate = Callable[[str], bool]
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|(?=.*\d)(?=.*[a-z])[a-z0-9]{20,}", re.I)
_PART = re.compile(r"^\d+\.(?=\D)")  # the number of a part of a socket message


def read_pattern(request: Request, home: str, is_private: IsPrivate, scrubbed: Request | None = None) -> str:
    """Returns a pattern for the same read on other records. It holds no text for which `is_private` is true."""
    return _pattern(request, scrubbed or request, home, is_private, reads=True)


def permit_pattern(request: Request, home: str, is_private: IsPrivate, scrubbed: Request | None = None) -> str:
    """Returns a pattern for the same operation on the same record. `home` is the start URL, whose host is left out."""
    return _pattern(request, scrubbed or request, home, is_private, reads=False)


def _pattern(request: Request, scrubbed: Request, home: str, is_private: IsPrivate, reads: bool) -> str:
    """Writes it from the copy without secrets. Returns "" if no such pattern matches the request itself."""
    host, _, path = scrubbed.endpoint.partition("://")[2].partition("/")

    def segment(text: str) -> str:
        varies = _RANDOM_ID.fullmatch(text) or (reads and text.isdecimal()) or (text and is_private(unquote(text)))
        return SEGMENT if varies else re.sub(r"[*\[{]", r"[\g<0>]", text)

    named_host = "" if host_of(request.url) == host_of(home) else host.replace("[", "[[]")
    address = f"{request.real_method} {named_host}/{'/'.join(map(segment, path.split('/')))}"
    body = _body(scrubbed, is_private, reads)
    for text in (body is not None and f"{address} {body}".strip(), f"{address} {CHECKSUM}={checksum(request)}"):
        if text and len(text) <= LONGEST_PATTERN and _fits(text, request):
            return text
    return ""


def _fits(text: str, request: Request) -> bool:
    try:
        return parse(text).matches(request)
    except ValueError:  # An unusual method.
        return False


def _body(request: Request, is_private: IsPrivate, reads: bool) -> str | None:
    """Returns the part that names the operation, or None if only the very same body is known to be that operation."""
    made = calls(request)
    if all(call.graphql for call in made):
        roots = sorted({root for call in made if call.graphql for root in call.graphql.roots})
        return "|".join(roots) if roots and "..." not in roots else None
    if any(is_private(value) or len(value) > LONGEST_VALUE for call in made for _, value in call.named_by):
        return None
    values: dict[str, dict[str, None]] = defaultdict(dict)  # each name's values, once and in order
    for name, value in (field for call in made for field in _pinned(call, request, is_private, reads)):
        values[_PART.sub("", name)][escaped(value)] = None
    parts = [f"{name}={'|'.join(each)}" for name, each in values.items()]
    is_named, on_socket = all(call.named_by for call in made), request.method == SOCKET
    if on_socket and not is_named and not isinstance(request.json, dict):
        return None
    names = sorted(field_names(request))
    # Two buttons of one form differ in nothing but the names that they send.
    if not is_named and (on_socket or (not READING_PATH.search(request.endpoint) if reads else names)):
        if any(map(is_private, [*names, *top_level_names(request)])):
            return None
        parts.append("{" + ",".join(names) + "}")
    return " ".join(parts)


def _pinned(call: Call, request: Request, is_private: IsPrivate, reads: bool) -> list[tuple[str, str]]:
    def selects(name: str, value: str) -> bool:
        if reads and value.startswith("/") and (name, value) in request.query:  # One script may serve every route.
            return True
        name, switch = _PART.sub("", name) if call.on_socket else name, reads and value in ("true", "false")
        return bool(HANDLER.fullmatch(name) or ("." not in name and (switch or OPERATION_FIELD.search(name))))

    also = [(name, value) for name, value in call.fields if selects(name, value) and len(value) <= LONGEST_VALUE]
    also = [(name, value) for name, value in also if not is_private(value) and not is_token(name, value)]
    return [field for field in (*call.named_by, *also) if NAME.fullmatch(field[0])]
