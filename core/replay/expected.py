"""Checks a replay's request against the recorded one: where that had an old value, this has to have the new."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from ..hosts import host_of
from ..names import spelling
from ..planning import page_kind
from ..text import one_line, quoted
from ..values.formats import readings, same_value
from ..values.mentions import free_mentions, is_short, substitute
from ..writes.guesses import OPERATION_FIELD, looks_like_money
from ..writes.redacted import HIDDEN, LONGEST_VALUE, MORE, RedactedRequest
from .parts import Parts, both, kind_of_name, parts_of

Requests = Sequence[RedactedRequest]
_WORD = re.compile(r"[A-Za-z][a-z]*(?:[-_][a-z]+)*|[A-Z]+(?:_[A-Z]+)*")  # as a program spells a state or an action
_ID = re.compile(r"[\w-]*\d[\w-]*")
_RANDOM_ID = re.compile(r"(?=.*\d)[\w-]{16,}")


class Expected(BaseModel):
    """A value that a request has to hold, and the one that the recorded request held."""

    old: str
    new: str
    field: str = ""  # the name of the form's field that it was entered in
    chosen: bool = False  # from a list of options
    everywhere: bool = False  # the old value may not stay in any part of the request
    exact: bool = False  # where the old value went letter for letter, so has the new
    optional: bool = False  # It may account for a change, and the request need not hold it.


def unexpected(requests: Requests, recorded: Requests, expected: Sequence[Expected]) -> str:
    """Returns how the requests differ from what was meant, or ""."""
    for request in requests:
        pairs = (both(each, request, _values(expected)) for each in _alike(recorded, request, expected))
        problems = [_first_problem(then.values, now.values, expected) for then, now in pairs]
        if problems and all(problems):
            return problems[0]
    return ""


def unexplained(requests: Requests, recorded: Requests, expected: Sequence[Expected], any_id: bool = False) -> str:
    """Returns how the requests differ from the recorded ones by more than the new values and the record's own, or "".

    With `any_id`, an id needs no word from the page, as long as the recorded one had none.
    """
    writes = [each for each in requests if each.method != "GET"] or requests
    if len(writes) > len(recorded):
        return "it makes more requests than the one that was allowed"
    changes = [each for each in expected if each.old != each.new]
    for request in writes:
        alike = [each for each in _alike(recorded, request, changes) if host_of(each.url) == host_of(request.url)]
        problems = [_other_change(each, request, changes, any_id) for each in alike]
        if all(problems):
            return problems[0] if problems else f"{request.line} is not the request that was allowed"
    return unexpected(requests, recorded, expected)


def unlike(requests: Requests, recorded: Requests, shown: Collection[str]) -> str:
    """Returns a word that has changed in a request although nothing in `shown` accounts for it, or "".

    `shown` are the new values, and the names and values of the page's fields. Ids and tokens differ anyway.
    """
    accounted = {spelling(each) for each in shown}
    for then, now in (both(each, request) for request in requests for each in _alike(recorded, request)):
        for name, old in then.values.items() if then.is_state or then.values.keys() == now.values.keys() else ():
            new = old if name in now.kinds else now.values.get(name, old)
            are_words = old != new and _WORD.fullmatch(old) and _WORD.fullmatch(new)
            if are_words and not {spelling(name), spelling(new)} & accounted:
                return f"the request has {quoted(new)} as {name}, and the recorded one had {quoted(old)}"
    return ""


def is_carried(value: str, field: str, requests: Requests) -> bool:
    """Returns whether a request has the field, or the value that was typed into it, if only its start among markup."""
    start = " ".join(value.split()[:2])
    parts = [part for request in requests for part in parts_of(request).values.values()]
    named = any(field in request.fields or field in request.checksums for request in requests)
    return named or any(_is(part, value) or free_mentions(part, start) for part in parts)


def _other_change(recorded: RedactedRequest, request: RedactedRequest, changes: list[Expected], any_id: bool) -> str:
    then, now = both(recorded, request, _values(changes))
    if _has_other_fields(then, now, {*recorded.served.optional, *request.served.optional}):
        return "the request has other fields than the one that was allowed"
    if _differs_out_of_sight(recorded, request, now):
        return "the request is too long to be compared with the one that was allowed"
    olds, news, one_sided = then.values, now.values, then.body.keys() ^ now.body.keys()
    pairs = {name: (olds.get(name, ""), news.get(name, "")) for name in olds | news if name not in one_sided}
    kinds = {name: kind for name, kind in now.kinds.items() if then.kinds.get(name) == kind}
    # An application may copy what a record has, as into the record's history.
    own = [Expected(old=olds[name], new=news[name]) for name, kind in kinds.items() if kind == "name" and olds[name]]
    causes = {name: _causes(name, *pair, olds, changes) for name, pair in pairs.items() if pair[0] != pair[1]}
    has_cell = any(found and not any(each.exact for each in found) for found in causes.values())
    is_named, ids = any(_names(*pairs[name], changes) for name in kinds if kinds[name] != "own"), set[str]()
    for name, (old, new) in pairs.items():
        kind, is_hidden_id = kinds.get(name), kinds.get(name) == "id" and new == HIDDEN
        # A number that both pages show in one place may be an amount. A single digit is there by chance.
        is_shown = len(old + new) > 2 and recorded.served.shows_as(request.served, name)
        if (old == new and not is_hidden_id) or causes.get(name) or (kind == "id" and is_named):
            continue
        if (kind in ("own", "name") and not is_shown) or (not kind and _is_copy(name, old, new, own)):
            continue
        # What is left can only be the record's id. A body has one, and needs none if it has the row's own cell.
        ids.add(new)
        is_id = kind == "id" or (_are_ids(name, old, new) and (name in now.address or not now.is_state))
        is_id &= (len(ids) == 1 or name in now.address) and not any(_is(old, each.old) for each in changes)
        is_free = any_id and old not in recorded.served.linked and (name in now.address or kind == "id" or not has_cell)
        is_spare = has_cell and (is_shown or not (name in now.address or kind == "id"))
        if not (is_id and (is_free or (new in request.served.linked and not is_spare))):
            return f"the request has {quoted(new, 80)} as {name}, and the one that was allowed had {quoted(old, 80)}"
    return ""


def _values(expected: Sequence[Expected]) -> list[tuple[str, ...]]:
    return [(each.old, each.new) for each in expected if each.old != each.new]


def _names(old: str, new: str, changes: list[Expected]) -> bool:
    """Returns whether a record's name has an old value in the recorded request, and its new one in this."""
    are_same = (_is(old, each.old) and _is(new, each.new) for each in changes)
    return any(are_same) or any(_holds(old, each.old) and _holds(new, each.new) for each in changes)


def _is_copy(name: str, old: str, new: str, own: list[Expected]) -> bool:
    return not looks_like_money(name, new) and not is_short(old) and bool(_causes(name, old, new, {}, own))


def _has_other_fields(then: Parts, now: Parts, optional: set[str]) -> bool:
    """Returns whether the bodies differ in their names. A state's bookkeeping may be less, or more of the same."""
    loose = {name for each in (then, now) for name, kind in each.kinds.items() if each.is_state and kind != "id"}
    unknown = {kind_of_name(name) for name in now.body if now.kinds.get(name) != "name"} - then.body.keys()
    return bool((then.body.keys() ^ now.body.keys()) - loose - optional or (now.is_state and unknown))


def _differs_out_of_sight(recorded: RedactedRequest, request: RedactedRequest, now: Parts) -> bool:
    """Returns whether the requests may differ in a value that their records have cut or left out."""
    cut = {name for name, value in now.body.items() if name == MORE or len(value) >= LONGEST_VALUE - 1}
    if not cut or now.is_state or not (recorded.checksums and request.checksums):
        return bool(cut - now.kinds.keys())
    one, other = recorded.checksums, request.checksums
    known = (now.body.keys() - cut) | ({*recorded.served.own} & {*request.served.own})
    return any(one.get(name) != other.get(name) for name in one | other if name not in known and name[:1] not in "?(")


def _causes(name: str, old: str, new: str, recorded: dict[str, str], changes: list[Expected]) -> list[Expected]:
    """Returns the new values that account for a part's change."""
    coded = [each for each in changes if each.chosen and each.field == name]
    own = [each for each in changes if each.field == name or each.field not in recorded]
    whole = [each for each in own if _is(old, each.old) and _is(new, each.new)]
    within = [each for each in changes if not is_short(each.old)]
    if coded or whole or one_line(substitute(old, {each.old: each.new for each in within})) != new:
        return coded or whole
    return [each for each in within if free_mentions(old, each.old)]


def _are_ids(name: str, *values: str) -> bool:
    is_id = all(_ID.fullmatch(each) and not looks_like_money(name, each) for each in values)
    return is_id and not OPERATION_FIELD.search(name)


def _alike(recorded: Requests, request: RedactedRequest, changes: Sequence[Expected] = ()) -> list[RedactedRequest]:
    """Returns the recorded requests to the same endpoint, which may have another id or a new value in its path."""

    def is_same(old: str, new: str) -> bool:
        are_random = _RANDOM_ID.fullmatch(old) and _RANDOM_ID.fullmatch(new)
        is_value = any(_is(old, each.old) and _is(new, each.new) for each in changes)
        return page_kind(old) == page_kind(new) or bool(are_random) or is_value

    def segments(url: str) -> list[str]:
        return [page_kind(urlsplit(url).netloc), *map(unquote, urlsplit(url).path.split("/"))]

    own = segments(request.url)
    same_depth = (each for each in recorded if each.method == request.method and len(segments(each.url)) == len(own))
    return [each for each in same_depth if all(map(is_same, segments(each.url), own))]


def _first_problem(then: dict[str, str], now: dict[str, str], expected: Sequence[Expected]) -> str:
    for each in expected:
        if not each.optional and (name := _wrong_part(then, now, each)) is not None:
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

    whole = [name for name in holders if _is(then[name], old)]
    if holders and not any(map(has_new, places := [own] if own in holders else whole or holders)):
        return places[0]
    stale = (name for name in holders if _is(now.get(name, ""), old) or _holds(now.get(name, ""), old))
    return next((name for name in stale if expected.everywhere and not has_new(name)), None)


def _is(value: str, meant: str) -> bool:
    return same_value(value, meant) or (not readings(meant) and spelling(value) == spelling(meant) != "")


def _holds(value: str, meant: str) -> bool:
    return not is_short(meant) and bool(free_mentions(value, meant))
