"""Requests as the user, the model and the journal see them: scrubbed, and never as bytes that could be resent."""

import re
from urllib.parse import urlencode

from pydantic import BaseModel

from ..actions import Step
from ..secrets.secrets import HIDDEN, PLACEHOLDER
from ..text import as_data, quoted, shorten
from .guesses import is_token
from .nature import Nature
from .patterns import parse
from .requests import Request
from .served import Served
from .states import Change, in_brief

MOST_FIELDS = 60
LONGEST_VALUE = 2000
LONGEST_MESSAGE = 300
MORE = "…"  # the name under which it says how many fields were left out
ADDRESS = "(the address)"
# What the gate compares requests by, which means nothing to a reader.
FOR_COMPARING = {"key", "loose_key", "operation", "checksums", "nature", "acts_as", "matches", "differs"}
FOR_COMPARING |= {"permit", "read_pattern", "retry_after", "changes", "served", "pinned"}
PARAMETER = re.compile(r'(?<=[?&])([^?=&#\s]{1,200})=([^&#\s"]*)')


def without_tokens(text: str) -> str:
    """Returns a URL, or a text with URLs in it, with the value of each token in a query hidden."""

    def shown(pair: re.Match[str]) -> str:
        is_hidden = pair[2] and is_token(pair[1], pair[2]) and not PLACEHOLDER.fullmatch(pair[2])
        return f"{pair[1]}={HIDDEN}" if is_hidden else pair[0]

    return PARAMETER.sub(shown, text)


class RedactedRequest(BaseModel):
    method: str
    url: str
    fields: dict[str, str] = {}
    key: str = ""
    loose_key: str = ""
    operation: str | None = None  # None stands for any
    checksums: dict[str, str] = {}  # of every value but random nonces, since `fields` hides and cuts some
    nature: Nature = "unclear"  # A GET that looks like a command is unclear too.
    acts_as: str = ""  # its method, or the one that a field or header puts in its place
    matches: dict[str, bool] = {}  # for each of the user's patterns, whether the request itself matched it
    differs: dict[str, tuple[str | None, str | None]] = {}  # by field, the value last sent there and this one's
    changes: list[Change] = []  # the same with the records that it is in, if the body is a whole state
    served: Served = Served()  # only in an `each`, in a dry run, and where a permit asks for it
    pinned: list[tuple[str, str]] | None = None  # in a dry run, the fields that an exact permit names
    permit: str = ""  # the pattern that would permit it
    read_pattern: str = ""  # the pattern that would let it pass as a read, or as routine
    beacon: bool = False
    status: int | None = None
    error: str = ""  # what the reply said, if it said that the write failed
    retry_after: float | None = None  # the seconds that it asked to wait

    @property
    def endpoint(self) -> str:
        return self.url.partition("?")[0]

    @property
    def failed(self) -> bool:
        return bool(self.error) or (self.status or 0) >= 400

    def as_request(self) -> Request:
        """Returns a likeness of the request that patterns can be tried on. It is never sent."""
        whole = {name for name, _ in self.pinned or []} | ({MORE} if self.pinned else set())
        fields = [*(self.pinned or []), *(each for each in self.fields.items() if each[0] not in whole)]
        return Request(self.method, self.url, urlencode(fields).encode(), "application/x-www-form-urlencoded")

    def fits(self, pattern: str) -> bool:
        """Returns whether it matches a pattern. One that came after the request was held is tried on its likeness."""
        if pattern in self.matches:
            return self.matches[pattern]
        return pattern in (self.permit, self.read_pattern) or parse(pattern).matches(self.as_request(), self.served.own)

    def same_operation(self, other: "RedactedRequest") -> bool:
        names = self.operation, other.operation
        return (self.method, self.endpoint) == (other.method, other.endpoint) and (
            None in names or len(set(names)) == 1
        )

    @property
    def line(self) -> str:
        return f"{self.method} {as_data(shorten(without_tokens(self.url), 200))}"

    def describe(self, longest: int = 600) -> str:
        if self.changes and MORE in self.fields:
            return f"{self.line} with the page's whole state, changed in {in_brief(self.changes)}"
        fields = ", ".join(f"{as_data(name)}={quoted(value, longest)}" for name, value in self.fields.items())
        return f"{self.line} with {fields}" if fields else self.line


def redacted_step(step: Step) -> Step:
    """Returns the step as it may be stored: with no password, and with a long text cut."""
    if step.value is None:
        return step
    hidden = step.may_be_password and not PLACEHOLDER.fullmatch(step.value)
    return step.model_copy(update={"value": HIDDEN if hidden else shorten(step.value, LONGEST_VALUE)})
