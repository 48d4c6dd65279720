"""What the gate holds of an action, and which of those requests are the write itself."""

from collections.abc import Sequence

from pydantic import BaseModel

from .guesses import is_telemetry
from .redacted import RedactedRequest


class Hold(BaseModel):
    """The requests or dialog that stopped an action at the gate. Empty for a flagged action, which stops earlier."""

    requests: list[RedactedRequest] = []  # the one that matters most comes first
    steps_done: int | None = None  # how many of the action's steps led to the requests; None with no request
    dialog: str = ""
    may_be_read: bool = False  # no rule says that it writes, so the model may clear it
    paging: bool = False  # a collect caused it, so it passes as a read or not at all
    mismatches: dict[str, str] = {}  # by field, how the requests differ from what was typed into it
    other_forms: list[str] = []  # the edited fields that are known to be outside the last step's form or dialog
    sent_before: int = 0  # how often this run has sent the same write
    leaves_for: str = ""  # the host that the action would take text to, if the user never named it
    has_password: bool = False  # a password or a one-time code has been entered on its page

    def matches(self, other: "Hold") -> bool:
        return self.dialog == other.dialog and {r.key for r in self.requests} == {r.key for r in other.requests}


def main_requests(requests: Sequence[RedactedRequest], page_url: str) -> list[RedactedRequest]:
    """Returns the requests that a write is named and known by: all but telemetry, unless that leaves none."""
    return [each for each in requests if not each.beacon and not is_telemetry(each.url, page_url)] or list(requests)


def needing_permits(requests: Sequence[RedactedRequest], page_url: str) -> list[RedactedRequest]:
    """Returns the held requests that are the write. A page load that only waits behind them is not."""
    main = main_requests(requests, page_url)
    return [each for each in main if each.method != "GET"] or main
