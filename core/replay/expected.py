"""Checks a replay's request against the recorded one: where that had an old value, this has to have the new."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import BaseModel

from ..hosts import host_of
from ..names import spelling
from ..planning import page_kind
from ..text import one_line, quoted
from ..values.formats import readings, same_value
from ..values.mentions import free_mentions, is_short, substitute
from ..writes.redacted import HIDDEN, LONGEST_VALUE, RedactedRequest

Requests = Sequence[RedactedRequest]
NUMBERED = re.compile(r"^[a-zA-Z]{3,}[-_]?(?=\d+$)")  # the word in a URL's issue7
_WORD = re.compile(r"[A-Za-z][a-z]*(?:[-_][a-z]+)*|[A-Z]+(?:_[A-Z]+)*")  # as a program spells a state or an action


class Expected(BaseModel):
    """A value that a request has to hold, and the one that the recorded request held."""

    old: str
    new: str
    field: str = ""  # the name of the form's field that it was entered in
    chosen: bool = False  # from a list of options
    everywhere: bool = False  # the old value may not stay in any part of the request
    exact: bool = False  # where the old value went letter for letter, so has the new


def unexpected(requests: Requests, recorded: Requests, expected: Sequence[Expected]) -> str:
    """Returns how the requests differ from what was meant, or ""."""
    for request in requests:
        problems = [_first_problem(_parts(each), _parts(request), expected) for each in _alike(recorded, request)]
        if problems and all(problems):
            return problems[0]
    return ""


def unexplained(requests: Requests, recorded: Requests, expected: Sequence[Expected]) -> str:
    """Returns how the requests differ from the recorded ones by more than the new values, or ""."""
    writes = [each for each in requests if each.method != "GET"] or requests
    if len(writes) > len(recorded):
        return "it makes more requests than the one that was allowed"
    for request in writes:
        alike = [each for each in _alike(recorded, request) if host_of(each.url) == host_of(request.url)]
        problems = [_other_change(each, request, expected) for each in alike]
        if all(problems):
            return problems[0] if problems else f"{request.line} is not the request that was allowed"
    return unexpected(requests, recorded, expected)


def unlike(requests: Requests, recorded: Requests, shown: Collection[str]) -> str:
    """Returns a word that has changed in a request although nothing in `shown` accounts for it, or "".

    `shown` are the new values, and the names and values of the page's fields. Ids and tokens differ anyway.
    """
    accounted = {spelling(each) for each in shown}
    for then, now in ((_parts(each), _parts(request)) for request in requests for each in _alike(recorded, request)):
        for name, old in then.items() if then.keys() == now.keys() else ():
            are_words = old != now[name] and _WORD.fullmatch(old) and _WORD.fullmatch(now[name])
            if are_words and not {spelling(name), spelling(now[name])} & accounted:
                return f"the request has {quoted(now[name])} as {name}, and the recorded one had {quoted(old)}"
    return ""


def is_carried(value: str, field: str, requests: Requests) -> bool:
    """Returns whether a request has the field, or the value that was typed into it, if only its start among markup."""
    start = " ".join(value.split()[:2])
    parts = [part for request in requests for part in _parts(request).values()]
    named = any(field in request.fields or field in request.checksums for request in requests)
    return named or any(_is(part, value) or free_mentions(part, start) for part in parts)


def _other_change(recorded: RedactedRequest, request: RedactedRequest, expected: Sequence[Expected]) -> str:
    if recorded.fields.keys() != request.fields.keys():
        return "the request has other fields than the one that was allowed"
    if "…" in request.fields or any(len(value) >= LONGEST_VALUE - 1 for value in request.fields.values()):
        return "the request is too long to be compared with the one that was allowed"
    then, now = _parts(recorded), _parts(request)
    changes = [each for each in expected if each.old != each.new]
    for name in then | now:
        old, new = then.get(name, ""), now.get(name, "")
        coded = any(each.chosen and each.field == name for each in changes)
        own = any(
            _is(old, each.old) and _is(new, each.new) and (each.field == name or each.field not in then)
            for each in changes
        )
        within = {each.old: each.new for each in changes if not is_short(each.old)}
        if old != new and not (coded or own or one_line(substitute(old, within)) == new):
            return f"the request has {quoted(new, 80)} as {name}, and the one that was allowed had {quoted(old, 80)}"
    return ""


def _alike(recorded: Requests, request: RedactedRequest) -> list[RedactedRequest]:
    return [
        each for each in recorded if each.method == request.method and page_kind(each.url) == page_kind(request.url)
    ]


def _parts(request: RedactedRequest) -> dict[str, str]:
    url = urlsplit(request.url)
    parts = (NUMBERED.sub("", unquote(part)) for part in url.path.split("/"))
    path = {f"part {number} of the path": part for number, part in enumerate(parts) if part}
    return path | {f"?{name}": value for name, value in parse_qsl(url.query)} | request.fields


def _first_problem(then: dict[str, str], now: dict[str, str], expected: Sequence[Expected]) -> str:
    for each in expected:
        if (name := _wrong_part(then, now, each)) is not None:
            return f"the request has {quoted(now.get(name, ''), 80)} as {name}, where {quoted(each.new, 80)} was meant"
    return ""


def _wrong_part(then: dict[str, str], now: dict[str, str], expected: Expected) -> str | None:
    old, new, own = expected.old, expected.new, expected.field
    holders = [name for name, value in then.items() if _is(value, old) or _holds(value, old)]
    if own in then and own not in holders:  # It goes as a code, so all that is known is whether it should change.
        changed = now.get(own) != then[own]
        wrong = changed and expected.chosen if same_value(old, new) else not changed
        return own if wrong and then[own] != HIDDEN else None

    def has_new(name: str) -> bool:
        value = now.get(name, "")
        if expected.exact and then[name] == one_line(old):
            return value == one_line(new)
        return _is(value, new) if _is(then[name], old) else not new or bool(free_mentions(value, new))

    if holders and not any(map(has_new, [own] if own in holders else holders)):
        return own if own in holders else holders[0]
    stale = (name for name in holders if _is(now.get(name, ""), old) or _holds(now.get(name, ""), old))
    return next((name for name in stale if expected.everywhere and not has_new(name)), None)


def _is(value: str, meant: str) -> bool:
    return same_value(value, meant) or (not readings(meant) and spelling(value) == spelling(meant) != "")


def _holds(value: str, meant: str) -> bool:
    return not is_short(meant) and bool(free_mentions(value, meant))
