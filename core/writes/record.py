"""A write: one record with one state, from the moment that it is held to the server's answer.

held → read | routine | dropped | refused | granted → sending → sent | failed | unknown
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, computed_field

from ..actions import Row, Step
from ..hosts import same_site
from ..text import quoted
from .edits import Edit
from .hold import Hold, main_requests
from .offers import Offer
from .redacted import LONGEST_MESSAGE, RedactedRequest
from .requests import SOCKET

WriteState = Literal["held", "read", "routine", "dropped", "refused", "granted", "sending", "sent", "failed", "unknown"]
# Whose word put a write into its state. `bounds` are the settings that refuse one. `each` is the user's approval
# of an earlier row's write, and `job` that of the steps that were shown with an earlier write.
Decider = Literal["", "user", "each", "job", "permit", "auto", "routine", "bounds"]
ReadBy = Literal["", "model", "user"]  # who says that a request only reads
# What came of a commit. `local` was performed on the page and sent no request. `withdrawn` was not even performed.
Outcome = Literal["sent", "failed", "unknown", "local", "withdrawn"]
# A proxy gave up waiting, which says nothing about what the server behind it did.
GATEWAY_STATUSES = {408, 502, 504, 522, 524}
TOO_MANY_REQUESTS = 429
FURTHER = "+"  # is added to the id of each further write that one action comes to


class Write(Hold, BaseModel):
    id: str = ""
    state: WriteState = "held"
    by: Decider = ""
    why: str = ""  # it was dropped or refused
    action: str = ""
    steps: list[Step] = []  # of its action, redacted
    page: str = ""
    writes_before: int = 0  # how many had left when it was decided on
    move: str = ""  # the id of the move that it comes from
    row: Row | None = None  # in an `each`, the row and the step that it comes from

    # What tells it from other writes before its requests are known.
    element: str = ""  # a digest of the page and the control
    control: str = ""  # the same, with the page's values
    inputs: list[str] = []  # digests of the page's values, and of the steps that fill them in
    openers: list[str] = []  # the clicks that brought up the control, if it is in a dialog or a menu
    about: str = ""  # the page's words for the record

    # What it changes, in the page's words.
    record: str = ""
    edits: list[Edit] = []

    # What an approval covers.
    values: dict[str, str] = {}  # of all the page's fields
    elsewhere: list[str] = []  # the names in `values` that are known to belong to other forms
    changes: dict[str, str] = {}  # the values that the run has set
    amounts: list[str] = []  # the sums of money nearest to the control
    files: dict[str, str] = {}  # checksums, by name
    confirmed: list[str] = []  # the page's own questions that have been agreed to

    # What else its verdict rests on.
    read_by: ReadBy = ""
    may_repeat: list[str] = []  # the ids of the writes that the model knows of and means to send again
    repeats: str = ""  # the same write, as a branch of the thread that was given up has sent it
    outside: bool = False  # a user's op does it, outside the browser
    sign_in: bool = False  # It looks like one, which lets nothing out.
    needed: bool = True  # False if the model takes it for a read, or its task is over
    offers: list[Offer] = []  # in that case, the patterns that the question about it offers for the site's reads

    # What came of it.
    landed: str | None = None  # the URL that the browser showed afterwards
    message: str = ""  # the server's own words if it failed, or what speaks against it if its outcome is unknown
    arrived: bool | None = None  # what a look at the site has shown, where no reply had settled that
    unfinished: bool = False  # it stopped at a dialog or a further request
    typed: dict[str, str] = {}  # by field that was typed into, how the requests differed from that, or ""
    edit: str = ""  # the start of the typed text that a dropped autosave carried

    def becomes(self, state: WriteState, **changes: Any) -> Self:
        return self.model_copy(update={"state": state} | changes)

    @computed_field
    @property
    def outcome(self) -> Outcome:
        if self.state in ("sent", "failed", "unknown"):
            return self.state
        return "unknown" if self.state == "sending" else "withdrawn" if self.landed is None else "local"

    @property
    def commit_id(self) -> str:
        """The id under which all that its action sends is journalled."""
        return self.id.rstrip(FURTHER)

    @property
    def is_change(self) -> bool:
        """Whether a commit is among a result's `writes`: it is not routine, and did more than act on the page."""
        return self.outcome != "local" and not self.is_routine

    @property
    def is_open(self) -> bool:
        """Whether only the site can tell what came of it. A server can fail after it has done the work."""
        return not self.arrived and (self.outcome == "unknown" or self.arrived is False or (self.status or 0) >= 500)

    def looked_for(self, arrived: bool) -> Self:
        """Returns the write in the state that a look at the site gives it."""
        return self.becomes("sent" if arrived else "failed", arrived=arrived, message="" if arrived else self.message)

    @property
    def is_routine(self) -> bool:
        return self.by == "routine"

    @property
    def main_requests(self) -> list[RedactedRequest]:
        return main_requests(self.requests, self.page)

    @property
    def keys(self) -> set[str]:
        return {request.key for request in self.main_requests}

    @property
    def counted(self) -> list[RedactedRequest]:
        """The requests whose replies decide its outcome. On the page's own site that is all but beacons."""
        main = self.main_requests
        return [each for each in self.requests if each in main or (same_site(each.url, self.page) and not each.beacon)]

    @property
    def status(self) -> int | None:
        return max((request.status for request in self.counted if request.status), default=None)

    @property
    def is_throttled(self) -> bool:
        """Whether the server has put off all of it, so that nothing has taken effect."""
        return self.state == "failed" and {each.status for each in self.counted} == {TOO_MANY_REQUESTS}

    def answered(self, sent: Sequence[RedactedRequest]) -> Self:
        """Returns the write in the state that the replies to its requests give it."""
        write = self.becomes("sent", requests=list(sent))
        if any(each.method != SOCKET and each.status in (None, *GATEWAY_STATUSES) for each in write.counted):
            return write.becomes("unknown")
        if any(each.failed for each in write.counted):
            return write.becomes("failed", message=next((each.error for each in write.counted if each.error), ""))
        return write

    @property
    def last_step(self) -> str:
        """The step that sends it, in words."""
        return str(self.steps[-1]) if self.steps else self.action

    @property
    def is_by_key(self) -> bool:
        return bool(self.steps) and self.steps[-1].op == "press"

    def same_sender(self, other: "Write") -> bool:
        """Returns whether both may send one form: by the same control, or one of them by a key such as Enter."""
        return self.last_step == other.last_step or self.is_by_key or other.is_by_key

    def same_aim(self, other: "Write") -> bool:
        """Returns whether both use one control, whatever its values, or make the same request."""
        firsts = [{request.key for request in each.requests[:1]} for each in (self, other)]
        return (bool(self.element) and self.element == other.element) or bool(firsts[0] & firsts[1])

    def same_form(self, other: "Write") -> bool:
        """Returns whether both may send one form with the same values."""
        return bool(set(self.inputs) & set(other.inputs)) and self.same_sender(other) and self.same_record(other)

    def same_control(self, other: "Write") -> bool:
        same = bool(self.control) and self.control == other.control
        return (same or self._begins(other)) and self.same_record(other)

    def _begins(self, other: "Write") -> bool:
        """Returns whether the other's first steps sent this GET, which a flagged action sends without a hold."""
        own, others = ([step.meaning() for step in each.steps] for each in (self, other))
        by_get = {each.method for each in self.requests} == {"GET"} and not other.requests
        return by_get and self.page == other.page and 0 < len(own) < len(others) and own == others[: len(own)]

    def same_record(self, other: "Write") -> bool:
        """Returns False if one control is seen to serve two records, as the dialog that a list's rows share does."""
        deleted = [{each.endpoint for each in one.requests if each.acts_as == "DELETE"} for one in (self, other)]
        openers = [set(one.openers) for one in (self, other)]
        words = [set(one.about.split()) for one in (self, other)]
        return all(first <= second or second <= first for first, second in (deleted, openers, words))

    @property
    def failure(self) -> str:
        """The server's answer to a failed write, as a sentence."""
        if self.arrived is False:
            return "A look at the site has found no effect"
        answer = f"answered HTTP {self.status}" if self.status else "replied"
        return f"The server {answer}" + (f" with {quoted(self.message, LONGEST_MESSAGE)}" if self.message else "")

    @property
    def failure_and_action(self) -> str:
        return f"{self.failure} {'of' if self.arrived is False else 'to'}: {self.action}"

    def __str__(self) -> str:
        return self.action + self.aftermath

    @property
    def aftermath(self) -> str:
        """Its requests and what came of them, worded to follow its action."""
        ordered = sorted(self.requests, key=lambda request: not request.failed)
        lines = Counter(each.line + (f" answered HTTP {each.status}" if each.status else "") for each in ordered)
        sent = "; ".join(line if count == 1 else f"{line}, {count} times" for line, count in list(lines.items())[:4])
        message = f", saying {quoted(self.message, LONGEST_MESSAGE)}" if self.message else ""
        if self.state == "routine":
            return ": it sent only requests that the user allows as routine"
        if self.arrived is not None:
            found = "ARRIVED" if self.arrived else "DID NOT ARRIVE"
            return f"{f' ({sent})' if sent else ''}: a look at the site shows that it {found}"
        outcomes = {
            "sent": "SENT only in part" if self.unfinished else "SENT",
            "failed": f"SENT, and the server refused it or failed{message}",
            "unknown": "OUTCOME UNKNOWN: it may or may not have taken effect",
            "local": "done on the page only; nothing left the browser",
            "withdrawn": "not sent",
        }
        return f"{f' ({sent})' if sent else ''}: {outcomes[self.outcome]}"
