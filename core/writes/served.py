"""What a page vouches for in a request: the fields that it served itself, and the ids that it gave the control."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import BaseModel

from ..pages.observation import Observation
from ..values.formats import same_value
from ..values.mentions import literals
from .guesses import MONEY, OPERATION_FIELD, looks_like_money
from .requests import Request
from .states import Change, is_now


class Form(NamedTuple):
    """The form of the control that a step uses, as it stood just before the step."""

    untouched: dict[str, list[str]]  # by name, the values of the fields that are as they were when it was first shown
    hidden: list[str]  # the names of the fields that no user sees
    options: dict[str, dict[str, str]]  # for each list or group of radio buttons that a step has set, labels by value
    addresses: list[str]  # the page's, and the attributes of the control and of all that is around it


class Served(BaseModel):
    """What the page has shown about the values of a request."""

    own: list[str] = []  # the fields that are sent as they were served, or that hold the present time
    labels: dict[str, str] = {}  # by field, the option that its value stands for
    linked: list[str] = []  # the ids in it that the page has given the control
    shown: list[str] = []  # the numbers in it that are in the page's text and in no field that a user sees


def served_in(
    request: Request, changes: list[Change], form: Form, page: Observation, now: float, scrub: Callable[[str], str]
) -> Served:
    """Returns what the form and its page say of the request. They vouch for no amount and no operation."""
    sent: dict[str, list[str]] = defaultdict(list)
    for name, value in request.fields:
        sent[name].append(value.replace("\r\n", "\n"))
    text = " ".join(line.text for line in page.lines)
    sums, numbers = [number for each in MONEY.findall(text) for number in literals(each)], set(re.findall(r"\d+", text))
    served = Served()
    for name, values in sent.items():
        own = name if name in form.untouched or name in form.options else name.rpartition(".")[2]
        last, is_seen = values[-1], own in form.untouched and own not in form.hidden
        is_money = looks_like_money(name, last) or any(same_value(last, each) for each in sums)
        # A hidden word is an operation or a state, and no record's own text.
        is_operation = OPERATION_FIELD.search(name) or not (is_seen or not last or re.search(r"[\d/]", last))
        if is_now(last, now) or (form.untouched.get(own) == values and not (is_money or is_operation)):
            served.own.append(scrub(name))
        if last in numbers and not is_seen and not changes:
            served.shown.append(scrub(last))
        if all(each in form.options.get(own, {}) for each in values):
            served.labels[scrub(name)] = scrub(" | ".join(form.options[own][each] for each in values))
    given = {each for address in form.addresses for each in _ids(address)}
    values = [each.before or "" for each in changes if each.part == "id"] or [each[-1] for each in sent.values()]
    served.linked = sorted(scrub(each) for each in given & {*_ids(request.url), *values})
    return served


def _ids(text: str) -> set[str]:
    return {*re.findall(r"[\w-]*\d[\w-]*", text := unquote(text)), *re.findall(r"\d+", text)}
