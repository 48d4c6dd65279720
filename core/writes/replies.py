"""Whether a server's reply says that a write failed, whatever its HTTP status."""

import json
import re
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from ..pages.observation import Locator, Observation
from ..text import quoted, words
from .guesses import ENDS_SESSION, FAILED_STATE, REJECTION, SIGN_IN
from .requests import SOCKET, Request

SIGNED_OUT = "It redirected to the sign-in page, so the session may have expired"
MOST_MESSAGES = 3
LONGEST_LINE = 200
LONGEST_REPLY = 1_000_000
_JSON = re.compile(r"application/(?:[\w.-]+\+)?json\b|text/json\b")
_FLAGS = ("ok", "success", "successful", "succeeded")
_JSEND = {"status", "message", "code", "data"}  # all that its envelope has, unlike a record with a status
_STATES = ("status", "result", "code", "statusCode")
_ERRORS = ("errors", "error", "userErrors")
_WORDS = ("message", "msg", "detail", "error_description", "errorMessage", "reason", *_ERRORS)


class Reply(NamedTuple):
    """What the server has answered to a request."""

    status: int | None = None
    is_file: bool = False  # It is a stored file, so the request was no command.
    is_html: bool = False  # It is a page, or a part of one.
    location: str = ""  # where it redirects to
    error: str = ""  # the server's message, if it reports a failure
    doubt: str = ""  # what it says that may mean a failure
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
    error = error_in_reply(request, status, location, body)
    return Reply(
        status,
        is_html="html" in headers.get("content-type", "").lower() and not body.lstrip().startswith(("{", "[")),
        location=location,
        error=error,
        doubt="" if error or (status or 0) >= 300 else _doubt(request, body),
        retry_after=seconds_to_wait(headers.get("retry-after", "")),
    )


def error_in_reply(request: Request, status: int | None, location: str, body: str) -> str:
    """Returns the server's message if the reply reports a failure, else "". `body` is empty if it was not read."""
    if location and _is_sign_in_page(location) and not _concerns_session(request.url):
        return SIGNED_OUT
    if (status or 0) >= 400:
        reply = _parsed(body)
        return _message(reply) or (body.strip() if reply is not None or "<" not in body else "")
    return "; ".join(filter(None, map(_error, _reports(request, body))))


def _doubt(request: Request, body: str) -> str:
    """Returns what in a reply sounds like a failure, or "". It may as well be the state of a record."""
    for said in _reports(request, body):
        for name in _STATES:
            if FAILED_STATE.fullmatch(str(said.get(name))):
                return f"{name}: {said[name]}" + (f", {quoted(message)}" if (message := _message(said)) else "")
    return ""


def seconds_to_wait(retry_after: str) -> float | None:
    """Returns the wait that a `Retry-After` header asks for, which is in seconds or is a date."""
    with suppress(ValueError):
        until = None if retry_after.isdecimal() else parsedate_to_datetime(retry_after).timestamp()
        return float(retry_after) if until is None else max(0, until - time.time())
    return None


def _parsed(body: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)


def _reports(request: Request, body: str) -> list[dict[str, Any]]:
    """Returns the reply's objects. What comes back as it was sent, as `success: false` may, reports nothing."""
    reply = _parsed(body)
    if (
        request.method == SOCKET
        and isinstance(reply, dict)
        and str(reply.get("id")) != dict(request.fields).get("id", "None")
    ):
        return []
    sent = {(name.rpartition(".")[2], value) for name, value in request.fields}
    objects = (each for each in (reply if isinstance(reply, list) else [reply]) if isinstance(each, dict))
    return [{name: value for name, value in each.items() if (name, _as_text(value)) not in sent} for each in objects]


def _error(said: dict[str, Any]) -> str:
    flags = [said[name] for name in _FLAGS if isinstance(said.get(name), bool)]
    is_jsend = said.keys() <= _JSEND and said.get("status") in ("error", "fail")
    if False in flags or is_jsend:
        return _message(said) or json.dumps(said, ensure_ascii=False)
    if flags or str(said.get("status", said.get("result"))).lower() in ("ok", "success"):
        return ""
    data = said.get("data")
    results = list(data.values()) if isinstance(data, dict) else [data]
    if any(said.get(name) for name in _ERRORS) and all(result in (None, False) for result in results):
        return _message(said) or json.dumps(said, ensure_ascii=False)
    # GraphQL puts a mutation's own report inside its result. Errors beside a result are warnings.
    return "; ".join(filter(None, (_error(_report_in(result)) for result in results if _report_in(result))))


def _report_in(result: Any) -> dict[str, Any]:
    return {name: result[name] for name in (*_FLAGS, *_WORDS) if name in result} if isinstance(result, dict) else {}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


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


def error_on_page(
    before: Observation,
    after: Observation,
    control: Locator | None,
    marked: Sequence[str],
    values: Collection[str],
    earlier: Collection[str],
) -> str:
    """Returns the messages with which a page rejects the form that was just sent, or "".

    `marked` are the texts that the page styles as errors, `values` what was sent, and `earlier` the messages of
    earlier failures, which count again although they were on the page before.
    """
    old, known = words(" ".join(line.text for line in before.lines)), words(" ".join(earlier))
    own = [text for text in map(words, values) if text]
    form_is_back = control is not None and any(
        (line.role, line.locator.name) == (control.role, control.name) for line in after.elements.values()
    )
    if form_is_back:
        lines = [line.text for line in after.lines if line.id is None and len(line.text) <= LONGEST_LINE]
        found = [*(text for text in marked if len(words(text).split()) > 1), *filter(REJECTION.search, lines)]
    else:
        found = list(filter(REJECTION.search, marked))

    def is_news(text: str) -> bool:
        said = words(text)
        echoed = any(said in value or (REJECTION.search(value) and value in said) for value in own)
        return not echoed and (said not in old or said in known)

    messages: list[str] = []
    for text in filter(is_news, found):
        if not any(words(each) in words(text) or words(text) in words(each) for each in messages):
            messages.append(text)
    return "; ".join(messages[:MOST_MESSAGES])
