"""Requests that the gate kept back although the page may need them, and what that means for a run's ending."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from ..writes.offers import Offer, exact_offer
from ..writes.permits import as_flags
from ..writes.redacted import RedactedRequest
from .result import Ending

MOST_NAMED = 10


class Blocked(BaseModel):
    method: str
    url: str
    fields: dict[str, str] = {}
    pattern: str
    setting: Literal["read", "routine"] = "read"  # the one that the pattern is suggested for
    why: str

    @property
    def request(self) -> RedactedRequest:
        return RedactedRequest(method=self.method, url=self.url, fields=self.fields, read_pattern=self.pattern)

    @property
    def offer(self) -> Offer:
        return exact_offer(self.request, self.setting)

    @property
    def flag(self) -> str:
        return as_flags(f"--{self.setting}", [self.pattern])


def with_blocked_hint(ending: Ending, blocked: Sequence[Blocked]) -> Ending:
    """Returns the ending of a run that gave up while the gate kept back what its pages asked for."""
    if not blocked or ending.status not in ("impossible", "failed", "budget"):
        return ending
    flags = " ".join(each.flag for each in blocked[:MOST_NAMED])
    harmless = "only read" if all(each.setting == "read" for each in blocked) else "are harmless"
    said = f"The gate blocked requests that the page may need. If they {harmless}, resume the run with {flags}"
    status = "failed" if ending.status == "impossible" else ending.status
    return Ending(status=status, reason=f"{ending.reason.rstrip('.')}. {said}")
