"""When the reply that proposes a write may also stand for its dream, and whether the request then bears it out."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from ..actions import FILLING_OPS, Action, form_values
from ..config.hosts import host_of
from ..config.secrets import HIDDEN, PLACEHOLDER
from ..pages.observation import Observation
from ..replay.mentions import akin, mentions
from ..text import quoted
from .guesses import MONEY
from .redacted import Hold, RedactedRequest, deciding

SURE = 0.9  # the least confidence
# Words of addresses and forms that say nothing about what is written.
_PLUMBING = "api v rpc ajax json graphql action submit save form post new edit index php login auth session on true"
_NAMES_A_RECORD = re.compile(r"(?:^|[^a-z])id$|[a-z]Id$|(?:^|_)(?:next|redirect(?:_?to|_?url)?)$")


def is_plain_write(action: Action, page: Observation, told: str) -> bool:
    """Returns whether all that the action enters was given by the user, on a page that shows no sum of money."""
    entered = [PLACEHOLDER.sub("", step.value or "").strip() for step in action.steps if step.op in FILLING_OPS]
    priced = any(MONEY.search(line.text) for line in page.lines)
    return not priced and all(mentions(told, value) for value in entered if value)


def unforeseen(hold: Hold, action: Action, page: Observation) -> str:
    """Returns what the held request does that the action's own prediction does not account for, or "".

    Each word of its address, and each field that the page does not show, has to be named by the prediction, the
    action's controls or the page's address.
    """
    requests = deciding(hold.requests, page.url)
    if len(requests) != 1:
        return "it sends more than one request" if requests else ""
    [request], shown = requests, form_values(action, page)
    if host_of(request.url) != host_of(page.url):
        return "it goes to another host"
    known = _words(" ".join([action.prediction, str(action), unquote(page.url), _PLUMBING, *shown, *shown.values()]))
    for part in _telling_parts(request, {" ".join(value.split()) for value in shown.values()}):
        if not all(any(akin(word, each) for each in known) for word in _words(part)):
            return f"its request has {quoted(part, 80)}"
    return ""


def _telling_parts(request: RedactedRequest, shown: set[str]) -> list[str]:
    address = urlsplit(request.url)
    parts = [part for part in unquote(address.path).split("/") if not part.isdecimal()]
    for name, value in [*parse_qsl(address.query), *request.fields.items()]:
        if value not in ("", HIDDEN, *shown) and not PLACEHOLDER.fullmatch(value) and not _NAMES_A_RECORD.search(name):
            parts.append(f"{name}={value}")
    return parts + ["DELETE"] * (request.method == "DELETE")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()))
