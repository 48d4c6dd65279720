"""Writes as the user, the model and the journal see them: scrubbed, and never as bytes that could be resent."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from .hosts import same_site
from .requests import Request, is_token
from .secrets import PLACEHOLDER, SHORTEST, Secret, Secrets
from .text import as_data, one_line, quoted, shorten

MOST_FIELDS = 60
LONGEST_VALUE = 2000
HIDDEN = "(hidden)"
_PASSWORD_NAME = re.compile(r"passw|pwd|(?<![a-z])pass(?![a-z])|secret|cookie|session|api_?key", re.IGNORECASE)
# A proxy gave up waiting, which says nothing about what the server behind it did.
GATEWAY_STATUSES = {408, 502, 504, 522, 524}

Outcome = Literal["sent", "failed", "unknown", "withdrawn"]


class Shown(BaseModel):
    method: str
    url: str
    fields: dict[str, str] = {}
    key: str = ""
    status: int | None = None

    @classmethod
    def of(cls, request: Request, secrets: Secrets, passwords: Collection[str] = ()) -> "Shown":
        """`passwords` are the values of the page's password fields, which may be sent under any name."""
        typed = Secrets([Secret("password", "", each) for each in passwords if len(each.strip()) >= SHORTEST])

        def scrub(text: str) -> str:
            return typed.scrub(secrets.scrub(text), HIDDEN)

        def clean(text: str) -> str:
            # Twice, because invisible characters can break a secret up.
            return scrub(one_line(scrub(text)))

        named = [*request.headers, *_uncut(request, secrets).fields]
        fields: dict[str, str] = {}
        for name, raw in named[:MOST_FIELDS]:
            value = clean(raw)
            private = raw in passwords or _PASSWORD_NAME.search(name) or is_token(name, raw)
            if value and private and not PLACEHOLDER.fullmatch(value):
                value = HIDDEN
            name, value = shorten(clean(name), 100), shorten(value, LONGEST_VALUE)
            fields[name] = f"{fields[name]}, {value}" if name in fields else value
        if len(named) > MOST_FIELDS:
            fields["…"] = f"{len(named) - MOST_FIELDS} more fields"
        return cls(method=request.method, url=clean(request.url), fields=fields, key=request.key)

    @property
    def line(self) -> str:
        return f"{self.method} {as_data(shorten(self.url, 200))}"

    def describe(self, longest: int = 600) -> str:
        fields = ", ".join(f"{as_data(name)}={quoted(value, longest)}" for name, value in self.fields.items())
        return f"{self.line} with {fields}" if fields else self.line


def _uncut(request: Request, secrets: Secrets) -> Request:
    """A page that does not encode a secret lets its `&` or `=` cut it into fields, where no pattern would find it."""
    if request.json is not None or "multipart/" in request.content_type.lower():
        return request
    return replace(request, body=secrets.scrub(request.text).encode())


class Hold(BaseModel):
    """What stopped an action at the gate. An action that the model flagged is stopped before it has either."""

    requests: list[Shown] = []  # the one that matters most comes first
    dialog: str = ""
    may_be_read: bool = False  # no rule says that it writes, so the model may clear it

    def matches(self, other: "Hold") -> bool:
        return self.dialog == other.dialog and {r.key for r in self.requests} == {r.key for r in other.requests}


class Write(BaseModel):
    """A commit. It is on disk as `unknown` before anything leaves the browser."""

    id: str
    action: str
    page: str
    control: str
    outcome: Outcome = "unknown"
    requests: list[Shown] = []
    sign_in: bool = False
    landed: str | None = None  # the URL that the browser showed afterwards

    @property
    def status(self) -> int | None:
        return max(
            (request.status for request in own_requests(self.requests, self.page) if request.status), default=None
        )

    def __str__(self) -> str:
        sent = "; ".join(
            request.line + (f" answered HTTP {request.status}" if request.status else "")
            for request in self.requests[:4]
        )
        told = {
            "sent": "SENT",
            "failed": "SENT, and the server refused it or failed",
            "unknown": "OUTCOME UNKNOWN: it may or may not have taken effect",
            "withdrawn": "not sent",
        }
        return f"{self.action}{f' ({sent})' if sent else ''}: {told[self.outcome]}"


def own_requests(requests: Sequence[Shown], page_url: str) -> list[Shown]:
    """The requests to the page's own site, if there are any: a third party's analytics do not decide an outcome."""
    return [request for request in requests if same_site(request.url, page_url)] or list(requests)


def outcome_of(requests: Sequence[Shown], page_url: str) -> Outcome:
    statuses = [request.status for request in own_requests(requests, page_url) if request.method != "WS"]
    if any(status is None or status in GATEWAY_STATUSES for status in statuses):
        return "unknown"
    return "failed" if any(status and status >= 400 for status in statuses) else "sent"


def unmended_failure(writes: Sequence[Write]) -> Write | None:
    """A failed write that no later one made good: the last of all, or a server error whose endpoint never worked."""

    def endpoints(write: Write) -> set[str]:
        return {request.url.partition("?")[0] for request in write.requests}

    for index, write in enumerate(writes):
        later = [each for each in writes[index + 1 :] if each.outcome != "failed"]
        if (write.status or 0) >= 500:
            later = [each for each in later if endpoints(each) & endpoints(write)]
        if write.outcome == "failed" and not later:
            return write
    return None
