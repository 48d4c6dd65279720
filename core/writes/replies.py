"""Whether a reply says that a write failed: by its status, its protocol or its markup, and never by its prose."""

import json
import re
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from ..pages.observation import Locator, Observation
from ..text import words
from .guesses import ENDS_SESSION, SIGN_IN
from .operations import calls
from .requests import SOCKET, Request

SIGNED_OUT = "It redirected to the sign-in page, so the session may have expired"
MOST_MESSAGES, LONGEST_REFUSAL = 3, 300
LONGEST_REPLY = 1_000_000
_JSON = re.compile(r"application/(?:[\w.-]+\+)?json\b|text/json\b")
_FLAGS = ("ok", "success")
# Where the message is, once a reply is known to report a failure.
_WORDS = ("message", "msg", "detail", "error_description", "errorMessage", "reason", "errors", "error")


class Reply(NamedTuple):
    """What the server has answered to a request."""

    status: int | None = None
    is_file: bool = False  # It is a stored file, so the request was no command.
    is_html: bool = False  # It is a page, or a part of one.
    location: str = ""  # where it redirects to
    error: str = ""  # the server's message, if it reports a failure
    retry_after: float | None = None


def is_worth_reading(status: int, headers: Mapping[str, str]) -> bool:
    """Returns whether a reply's body may report a failure. Reading delays it, so one that may stream is not read."""
    kind, length = headers.get("content-type", "").lower(), headers.get("content-length", "")
    is_short = int(length) <= LONGEST_REPLY if length.isdecimal() else bool(_JSON.match(kind))
    is_text = bool(_JSON.match(kind)) or kind.startswith(("text/plain", "text/html"))
    return is_short and is_text and not 300 <= status < 400


def reply_to_write(request: Request, status: int | None, headers: Mapping[str, str], body: str) -> Reply:
    """Returns what a reply says of a write. A socket's has no status. The names of `headers` are in lower case."""
    location = ""
    with suppress(ValueError):  # The browser will not follow it either.
        location = urljoin(request.url, headers.get("location", "")) if 300 <= (status or 0) < 400 else ""
    return Reply(
        status,
        is_html="html" in headers.get("content-type", "").lower() and not body.lstrip().startswith(("{", "[")),
        location=location,
        error=error_in_reply(request, status, location, body),
        retry_after=seconds_to_wait(headers.get("retry-after", "")),
    )


def error_in_reply(request: Request, status: int | None, location: str, body: str) -> str:
    """Returns the server's message if the reply reports a failure, else "". `body` is empty if it was not read."""
    if location and _is_sign_in_page(location) and not _concerns_session(request.url):
        return SIGNED_OUT
    reply = _parsed(body)
    if (status or 0) >= 400:
        return _message(reply) or (body.strip() if reply is not None or "<" not in body else "")
    return "; ".join(_message(each) or json.dumps(each, ensure_ascii=False) for each in _failures(request, reply))


def seconds_to_wait(retry_after: str) -> float | None:
    """Returns the wait that a `Retry-After` header asks for, which is in seconds or is a date."""
    with suppress(ValueError):
        until = None if retry_after.isdecimal() else parsedate_to_datetime(retry_after).timestamp()
        return float(retry_after) if until is None else max(0, until - time.time())
    return None


def _parsed(body: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)


def _failures(request: Request, reply: Any) -> list[dict[str, Any]]:
    """Returns the objects of a reply that report a failure. A batch of calls is answered by a list."""
    sent = dict(request.fields)
    if request.method == SOCKET and isinstance(reply, dict) and str(reply.get("id")) != sent.get("id", "None"):
        return []
    if isinstance(reply, dict) and _denies(request, reply):
        return [reply]
    objects = (each for each in (reply if isinstance(reply, list) else [reply]) if isinstance(each, dict))
    return [each for each in objects if _is_rpc_error(request, each) or _is_graphql_error(request, each)]


def _denies(request: Request, reply: dict[str, Any]) -> bool:
    """Returns whether `ok` or `success` is false. One that comes back as it was sent is a field of the record."""
    echoed = {name.rpartition(".")[2] for name, value in request.fields if value == "false"}
    return any(reply.get(name) is False and name not in echoed for name in _FLAGS)


def _is_rpc_error(request: Request, reply: dict[str, Any]) -> bool:
    """Returns whether it is an error of JSON-RPC, whose version 1 does not name itself."""
    call = request.json if isinstance(request.json, dict) else {}
    is_rpc = "jsonrpc" in reply or "jsonrpc" in call or call.keys() == {"method", "params", "id"}
    return is_rpc and bool(reply.get("error"))


def _is_graphql_error(request: Request, reply: dict[str, Any]) -> bool:
    """Returns whether a GraphQL operation failed, which leaves its result null. Beside results, it has been run."""
    data = reply.get("data")
    if not reply.get("errors") or (isinstance(data, dict) and data and None not in data.values()):
        return False
    return any(call.graphql or any("persistedQuery" in name for name, _ in call.fields) for call in calls(request))


def _message(said: Any) -> str:
    if isinstance(said, list):
        return "; ".join(filter(None, map(_message, said[:MOST_MESSAGES])))
    if not isinstance(said, dict):
        return said if isinstance(said, str) else ""
    for each in (said[name] for name in _WORDS if said.get(name)):
        by_field = isinstance(each, dict) and "; ".join(f"{name}: {_message(text)}" for name, text in each.items())
        if message := _message(each) or by_field:
            return message
    return ""


def _is_sign_in_page(url: str) -> bool:
    parts = urlsplit(url).path.lower().strip("/").split("/")[-2:]
    return bool(SIGN_IN.fullmatch(parts[-1].partition(".")[0].removeprefix("wp-"))) or parts[-1:] == ["sso"]


def _concerns_session(text: str) -> bool:
    return bool(SIGN_IN.search(text) or ENDS_SESSION.search(text))


def sent_to_sign_in(before: Observation, after: Observation, control: Locator | None, url: str) -> bool:
    """Returns whether a write led to a sign-in form that was not there before, as when a session has expired."""
    had, has = (sum(line.locator.password for line in page.elements.values()) for page in (before, after))
    named = any(line.role == "button" and SIGN_IN.search(line.text) for line in after.elements.values())
    expected = _concerns_session(f"{url} {urlsplit(before.url).path} {control.name if control else ''}")
    return (had, has) == (0, 1) and named and not expected


def refusal_on_page(before: Observation, after: Observation) -> str:
    """Returns what is new on a page that came with a status of 400 to 499, if it is short enough to be a message."""
    if not 400 <= (after.status or 0) < 500:
        return ""
    old = {line.text for line in before.lines}
    new = [line for line in after.lines if line.id is None and line.text and line.text not in old]
    said = "; ".join(line.text.lstrip("# ") for line in [line for line in new if line.fleeting] or new)
    return said if len(said) <= LONGEST_REFUSAL else ""


def error_on_page(
    before: Observation,
    after: Observation,
    control: Locator | None,
    marked: Sequence[str],
    values: Collection[str],
    earlier: Collection[str],
) -> str:
    """Returns the messages with which a page rejects the form that has come back, or "".

    `marked` are the texts that the page styles as errors, `values` what was sent, and `earlier` the messages of
    earlier failures, which count again although they were on the page before.
    """
    if control is None or not any(
        (line.role, line.locator.name) == (control.role, control.name) for line in after.elements.values()
    ):
        return ""
    old, known = words(" ".join(line.text for line in before.lines)), words(" ".join(earlier))
    own = list(map(words, values))

    def is_news(text: str) -> bool:
        said = words(text)
        # One word may be the badge of a record's state.
        return " " in said and not any(said in value for value in own) and (said not in old or said in known)

    messages: list[str] = []
    for text in filter(is_news, marked):
        if not any(words(each) in words(text) or words(text) in words(each) for each in messages):
            messages.append(text)
    return "; ".join(messages[:MOST_MESSAGES])
