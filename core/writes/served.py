"""What a page vouches for in a request: the fields that it served itself, and the ids that it gave the control."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from ..pages.observation import Observation
from ..pages.site_map import url_pattern
from ..text import digest
from ..values.formats import readings, same_value
from ..values.mentions import literals
from .guesses import BOOKKEEPING, MONEY, OPERATION_FIELD, looks_like_money
from .requests import Request
from .states import Change, is_now

MOST_FIELDS = 500
_NUMBER = re.compile(r"-?\d[\d.,' ]{0,11}")
_IN_TEXT = re.compile(r"\d+(?:[.,' ]\d\d\d?(?!\d))*")  # Without its marks, 12.50 is the cents that a request has.


class Form(NamedTuple):
    """The form of the control that a step uses, as it stood just before the step."""

    untouched: dict[str, list[str]]  # by name, the values of the fields that are as they were when it was first shown
    hidden: list[str]  # the names of the fields that no user sees
    options: dict[str, dict[str, str]]  # for each list or group of radio buttons that a step has set, labels by value
    addresses: list[str]  # the page's, and the attributes of the control and of all that is around it
    replaced: list[str]  # the options that are chosen in the list that the step is about to set


class Served(BaseModel):
    """What the page has shown about the values of a request."""

    own: list[str] = []  # the fields that are sent as they were served, or that hold the present time
    labels: dict[str, str] = {}  # by field, the option that its value stands for
    # The hidden ones among those that only some records' forms have: the id of the next such page that it links to,
    # or the value that the step has just replaced.
    optional: list[str] = []
    linked: list[str] = []  # the ids in it that the page has given the control
    shown: dict[str, list[str]] = {}  # by field that no user sees, digests of the places where the page has its number

    def shows_as(self, other: "Served", field: str) -> bool:
        """Returns whether both pages show the field's number, and in the same place."""
        return not {*self.shown.get(field, [])}.isdisjoint(other.shown.get(field, []))


def served_in(
    request: Request, changes: list[Change], form: Form, page: Observation, now: float, scrub: Callable[[str], str]
) -> Served:
    """Returns what the form and its page say of the request. They vouch for no amount and no operation."""
    sent: dict[str, list[str]] = defaultdict(list)
    for name, value in request.fields:
        sent[name].append(value.replace("\r\n", "\n"))
    served, places = Served(), _numbers_on(page)
    neighbours = _neighbours(page)
    for name, values in list(sent.items())[:MOST_FIELDS]:
        own, last = name if name in form.untouched or name in form.options else name.rpartition(".")[2], values[-1]
        is_seen = own in form.untouched and own not in form.hidden
        # A hidden word is an operation or a state, and no record's own text.
        is_operation = OPERATION_FIELD.search(name) or not (is_seen or not last or re.search(r"[\d/]", last))
        # A hidden number may be an amount under a name in any language.
        is_known = is_seen or BOOKKEEPING.search(own) or last in (*neighbours, *form.replaced)
        may_be_money = _is_money(own, last, page) or (_NUMBER.fullmatch(last) and not is_known)
        is_served = form.untouched.get(own) == values and not (is_operation or may_be_money)
        served.own += [scrub(name)] if is_served or is_now(last, now) else []
        served.optional += [scrub(name)] if is_served and not is_seen and last in (*neighbours, *form.replaced) else []
        if last in places and not (is_seen or changes):
            served.shown[scrub(name)] = sorted(places[last])
        if all(each in form.options.get(own, {}) for each in values):
            served.labels[scrub(name)] = scrub(" | ".join(form.options[own][each] for each in values))
    given = {each for address in form.addresses for each in _ids(address)}
    values = [each.before or "" for each in changes if each.part == "id"] or [each[-1] for each in sent.values()]
    served.linked = sorted(scrub(each) for each in given & {*_ids(request.url), *values})
    return served


def _neighbours(page: Observation) -> set[str]:
    """Returns the ids of the other pages of its kind that a page links to."""
    kind = url_pattern(page.url)
    alike = (url for url in {line.href for line in page.lines} if url and url_pattern(url) == kind)
    return {each for url in alike for each in _ids(urlsplit(url).path)} - _ids(urlsplit(page.url).path)


def _is_money(field: str, value: str, page: Observation) -> bool:
    """Returns whether a number is named like an amount, or stands beside a currency in its label or on the page."""
    if not readings(value):
        return looks_like_money(field, value)
    labels = " ".join(line.text for line in page.lines if line.field_name == field)
    sums = (number for line in page.lines for each in MONEY.findall(line.text) for number in literals(each))
    has_currency = any(unicodedata.category(each) == "Sc" for each in labels)
    return has_currency or looks_like_money(f"{field} {labels}", value) or any(same_value(value, n) for n in sums)


def _numbers_on(page: Observation) -> dict[str, set[str]]:
    """Returns for each whole number in the page's text where it stands: in which cell, and between which words."""
    places = defaultdict(set)
    for line in (each for each in page.lines if not each.href):
        for column, cell in enumerate(line.text.split(" | ")):
            for found in _IN_TEXT.finditer(cell):
                before, after = cell[: found.start()].split()[-1:], cell[found.end() :].split()[:1]
                places[re.sub(r"\D", "", found[0])].add(digest(column, re.sub(r"\d", "", str([before, after])))[:6])
    return places


def _ids(text: str) -> set[str]:
    return {*re.findall(r"[\w-]*\d[\w-]*", text := unquote(text)), *re.findall(r"\d+", text)}
