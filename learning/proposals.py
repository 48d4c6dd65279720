"""Decides which of the requests that a walk kept back to propose as `read` or `ignore` patterns."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel

from ..core.writes import guesses
from ..core.writes.nature import nature_of
from ..core.writes.requests import SAFE_METHODS, Request

MOST_PROPOSALS = 40
TRACKS = guesses.any_of(
    "log logs metrics stats collect events event errors perf vitals impression impressions csp presence"
)


class PatternProposal(BaseModel):
    kind: Literal["read", "ignore"]
    why: str


def propose(request: Request, page_url: str, page_kind: str, control: str | None) -> PatternProposal | None:
    """Returns the proposal, if any. `control` names what was used before the request, or is None if nothing was."""
    if request.method in SAFE_METHODS:
        return None
    path = urlsplit(request.url).path
    named = [*path.split("/")[-3:], *(value for name, value in request.fields if guesses.OPERATION_FIELD.search(name))]
    if any(map(guesses.may_write, [*named, control or ""])):
        return None
    tracks = request.kind == "Ping" or TRACKS.fullmatch(guesses.words_of(path.rstrip("/").rpartition("/")[2]))
    if request.kind != "Document" and (tracks or guesses.is_telemetry(request.url, page_url)):
        return PatternProposal(kind="ignore", why=f"looks like tracking, on {page_kind}")
    if nature_of(request) != "unclear":
        return None
    if control is None:
        return PatternProposal(kind="read", why=f"{page_kind} sends it unprompted, and may need the reply")
    if any(map(guesses.asks_to_read, [*named, control])):
        return PatternProposal(kind="read", why=f"named like a read, on {page_kind}")
    return None
