"""What an action did, kept so that a replay can tell whether it does the same again."""

import re
from typing import Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from ..actions import Action
from ..pages.observation import Locator, Observation
from ..planning import page_kind
from ..results.evidence import words
from ..text import digest, without_clocks_and_tokens
from ..writes.record import Write
from ..writes.redacted import Hold, RedactedRequest
from .expected import Expected
from .mentions import substitute as substitute
from .records import Record

MOST_LINES = 4


class RecordedOutcome(BaseModel):
    url: str  # where it led
    seconds: float  # on the run's clock, before the model saw the outcome
    appeared: list[str] = []  # after a write, the first lines that were not there before
    alerts: int = 0
    noted: bool = False  # the model took notes on the page that followed
    holds: dict[str, bool] = {}  # by signature, all that the gate held, and whether it passed as a read
    write: str | None = None
    status: int | None = None
    may_lack: int = 0  # how many lines of `appeared` may be about values that this replay leaves empty

    @classmethod
    def of(
        cls, before: Observation | None, page: Observation, write: Write | None, holds: dict[str, bool], seconds: float
    ) -> Self:
        outcome = cls(url=page.url, seconds=seconds, holds=holds, alerts=sum(line.fleeting for line in page.lines))
        if write and before:
            outcome.write, outcome.status, outcome.appeared = write.id, write.status, _appeared(before, page)
        return outcome


class RecordedAction(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    subgoal: str
    action: Action
    prediction: str = ""
    outcome: RecordedOutcome = Field(
        validation_alias=AliasChoices("outcome", "footprint"), serialization_alias="footprint"
    )
    read_first: bool = False  # the page before it holds a part of the answer
    copied: list[str] = []  # typed values that came from a page
    requests: list[RedactedRequest] = []  # of its write, as recorded
    sign_in: bool = False
    expected: list[Expected] = []  # of those requests in this replay
    records: list[Record] = []  # the elements that new values name
    rivals: list[Locator] = []  # if one of these is still there, its name was not an echo of the old value
    new_values: list[str] = []  # those of its steps that are not the recorded ones
    doubt: str = ""  # why the agent takes over here
    allowed: bool = False  # the user has allowed its write for every row of a batch


class PathEntry(BaseModel):
    """A line of a run's `path.jsonl`, from which a replay is made."""

    attempt: int
    actions: list[RecordedAction] = []  # those of a subgoal that stood
    repeatable: bool = True  # False if nothing from here on may be repeated without the model
    noted: bool = False  # the analyst took notes on the page
    delivered: list[str] | None = None  # what the analyst claims that the user has been given
    chosen: bool = False  # this attempt gave the result


class Parameter(BaseModel):
    """A value that a replay changes, in the form in which one step carries it."""

    move: int
    where: str
    old: str
    new: str


class Recording(BaseModel):
    moves: list[RecordedAction]
    complete: bool  # the moves alone carry out the task
    reads: bool  # the answer is information from the site
    confidence: float
    delivered: list[str] = []
    changed: bool = False  # it has new values
    verdicts: dict[str, bool] = {}  # by shape, whether a request that no action caused only reads
    task: str = ""
    parameters: list[Parameter] = []
    in_batch: bool = False
    sign_in_controls: list[Locator] | None = None  # if it leaves out a sign-in, what shows only while signed out

    @property
    def doubt(self) -> str:
        return next((move.doubt for move in self.moves if move.doubt), "")

    def preview(self) -> list[str]:
        """Returns what will differ from the recorded run."""
        lines = [f"Action {each.move + 1}, {each.where}: {each.old} → {each.new}" for each in self.parameters]
        doubts = [(number, move.doubt) for number, move in enumerate(self.moves, 1) if move.doubt]
        lines += [f"The model will take over at action {number}: {doubt}" for number, doubt in doubts[:1]]
        return [f"Task: {self.task}", *lines] if self.changed and self.task else []


def signature(hold: Hold) -> str:
    """Returns a digest that is equal for the same requests and dialog with other values."""
    requests = {(each.method, page_kind(each.url), *sorted(map(_generic, each.fields))) for each in hold.requests}
    return digest(sorted(requests), bool(hold.dialog))


def _generic(text: str) -> str:
    return re.sub(r"\d[\d.,]*", "0", words(without_clocks_and_tokens(text)))


def _appeared(before: Observation, after: Observation) -> list[str]:
    old = {line.text for line in before.lines}
    new = [line for line in after.lines if line.id is None and line.text not in old and words(line.text)]
    return [line.text[:300] for line in sorted(new, key=lambda line: not line.fleeting)[:MOST_LINES]]


def departure(recorded: RecordedOutcome, outcome: RecordedOutcome, page: Observation, changed: bool) -> str:
    """Returns how an outcome differs from the recorded one, or "". `changed` says that the replay has new values."""
    status, wrote = outcome.status, bool(outcome.write)
    if wrote != bool(recorded.write):
        return "it sent a write, unlike before" if wrote else "it sent no write, unlike before"
    if (status or 0) // 100 != (recorded.status or 0) // 100:
        return f"the server answered {status or 'nothing'}, and before it answered {recorded.status or 'nothing'}"
    then, now = (page_kind(url).partition("#")[0].split("/") for url in (recorded.url, page.url))
    # A new value may well lead to another item's page, in the same section of the site.
    if (then != now and not (changed and len(then) == len(now) > 4 and then[:4] == now[:4])) or (
        page.status or 0
    ) >= 400:
        return f"it led to {page.url}, and before it led to {recorded.url}"
    shown = [f" {_generic(line.text[:300])} " for line in page.lines]
    missing = [text for text in recorded.appeared if not any(_shows(line, text) for line in shown)]
    if missing and not _only_left_out(missing, recorded, outcome):
        return f"the page does not show this, as it did before: {missing[0]}"
    return "the page shows an alert, unlike before" if wrote and outcome.alerts > recorded.alerts else ""


def _only_left_out(missing: list[str], recorded: RecordedOutcome, outcome: RecordedOutcome) -> bool:
    """Returns whether a write was redirected to a page with the other lines in order, and none in between."""
    kept = [text for text in recorded.appeared if text not in missing]
    if len(missing) > min(recorded.may_lack, len(kept)) or recorded.appeared[-1] in missing:
        return False
    pairs = zip(outcome.appeared, kept, strict=False)
    in_order = sum(_shows(f" {_generic(line)} ", text) for line, text in pairs) == len(kept)
    return in_order and (outcome.status or 0) // 100 == 3


def _shows(line: str, text: str) -> bool:
    """Returns whether the line holds the text, in which an ellipsis stands for any words."""
    return all(f" {part} " in line for part in map(_generic, text.split("…")) if part)
