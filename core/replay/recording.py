"""What an action did, kept so that a replay can tell whether it does the same again."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, InstanceOf

from ..actions import Action, Step
from ..pages.observation import Line, Locator, Observation
from ..planning import page_kind
from ..results.result import Check
from ..text import digest, words
from ..verification.pages import FreshPage
from ..verification.sought import Changes
from ..writes.hold import Hold
from ..writes.record import Write
from ..writes.redacted import MORE, RedactedRequest
from .expected import Expected, unexplained
from .read_back import ExpectedLine
from .records import LONGEST_LINE, Anchor, Record, generic

MOST_LINES, MOST_TEXTS = 4, 80


class RecordedOutcome(BaseModel):
    url: str  # where it led
    seconds: float  # on the run's clock, before the model saw the outcome
    appeared: list[str] = []  # after a write, the first lines that were not there before
    texts: list[str] = []  # more of them, with the controls, if the write is a row's of an `each`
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
            alerts_first = sorted(new_lines(before.lines, page.lines), key=lambda line: not line.fleeting)
            outcome.appeared = [line.text[:LONGEST_LINE] for line in alerts_first if line.id is None][:MOST_LINES]
            outcome.texts = [line.text[:LONGEST_LINE] for line in alerts_first[:MOST_TEXTS] if write.row]
            outcome.write, outcome.status = write.id, write.status
        return outcome


class Aftermath(BaseModel):
    """What the page was like after the recorded write, with the new values where it had the old ones."""

    texts: list[str]  # all its lines
    values: list[str]  # the old and the new ones, and what the pages said of the recorded record
    shown: list[str] = []  # those new values whose old ones it brought up
    listed: Anchor | None = None  # a line that it brought up with all of them
    control: Record | None = None  # the one that sent it, as it was left
    control_is_gone: bool = False


class RecordedAction(BaseModel):
    """One action of a path. A run records it as far as `outcome`, and the rest is worked out for a replay."""

    subgoal: str
    action: Action
    prediction: str = ""
    outcome: RecordedOutcome
    before: list[Line] = Field(default=[], exclude=True)  # the page that it began on, if that is known
    after: list[Line] = Field(default=[], exclude=True)  # the page after its write, if that is known
    read_first: bool = False  # the page before it holds a part of the answer
    copied: list[str] = []  # typed values that came from a page
    requests: list[RedactedRequest] = []  # of its write, as recorded
    sign_in: bool = False
    expected: list[Expected] = []  # of those requests in this replay
    records: list[Record] = []  # what has to be true of its elements
    anchors: list[Anchor] = []  # the lines of its page that have to show a value
    untouched: list[Record] = []  # the controls that were right as they stood
    aftermath: Aftermath | None = None
    rivals: list[Locator] = []  # if one of these is still there, its name was not an echo of the old value
    new_values: list[str] = []  # those of its steps that are not the recorded ones
    doubt: str = ""  # why the agent takes over here
    allowed: bool = False  # the user has allowed its write for every row of a batch
    variants: list["RecordedAction"] = []  # the same write as other rows made it, with other requests or outcomes

    @property
    def makes_a_change(self) -> bool:
        """Whether it writes, and does not just sign in."""
        return bool(self.outcome.write) and not self.sign_in

    def add_doubt(self, why: str) -> None:
        self.doubt = self.doubt or why

    @property
    def outline(self) -> list[tuple[str, ...]]:
        """What its steps do, whatever their values and their record."""
        controls = ((step.op, step.element or Locator(role="", name="")) for step in self.action.steps)
        return [(op, control.role, control.field or control.name) for op, control in controls]

    def variant_for(self, hold: Hold) -> "RecordedAction":
        """Returns the recording of this write that made such requests."""
        return next((each for each in (self, *self.variants) if signature(hold) in each.outcome.holds), self)

    def record_of(self, locator: Locator) -> Record:
        return next((each for each in self.records if each.locator == locator), None) or Record(locator=locator)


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


class SiteLook(NamedTuple):
    """The recorded run's last look at the site."""

    pages: list[FreshPage]
    changes: Changes
    checks: list[Check]
    links: set[str]  # where the pages led before its first change


class Recording(BaseModel):
    moves: list[RecordedAction]
    complete: bool  # the moves alone carry out the task
    reads: bool  # the answer is information from the site
    confidence: float
    delivered: list[str] = []
    verified: bool = False
    look: InstanceOf[SiteLook] | None = Field(default=None, exclude=True)
    expected_lines: list[ExpectedLine] = []  # what `look` comes to with the new values
    changed: bool = False  # it has new values
    verdicts: dict[str, bool] = {}  # by shape, whether a request that no action caused only reads
    task: str = ""
    parameters: list[Parameter] = []
    in_batch: bool = False
    other_cells: list[str] = []  # of the batch's nearest rows, which a list may show
    sign_in_controls: list[Locator] | None = None  # if it leaves out a sign-in, what shows only while signed out

    @property
    def doubt(self) -> str:
        return next((move.doubt for move in self.moves if move.doubt), "")

    @property
    def writes(self) -> list[RecordedAction]:
        return [move for move in self.moves if move.makes_a_change]

    @property
    def steps(self) -> list[Step]:
        return [step for move in self.moves for step in move.action.steps]

    def preview(self) -> list[str]:
        """Returns what will differ from the recorded run."""
        lines = [f"Action {each.move + 1}, {each.where}: {each.old} → {each.new}" for each in self.parameters]
        doubts = [(number, move.doubt) for number, move in enumerate(self.moves, 1) if move.doubt]
        lines += [f"The model will take over at action {number}: {doubt}" for number, doubt in doubts[:1]]
        return [f"Task: {self.task}", *lines] if self.changed and self.task else []


def signature(hold: Hold) -> str:
    """Returns a digest that is equal for the same requests and dialog with other values."""
    # Which fields of a whole state are on record depends on what it changes.
    names = ([] if each.changes and MORE in each.fields else each.fields for each in hold.requests)
    named = zip(hold.requests, names, strict=True)
    requests = {(each.method, page_kind(each.url), *sorted(map(generic, fields))) for each, fields in named}
    return digest(sorted(requests), bool(hold.dialog))


def beyond_allowance(requests: list[RedactedRequest], move: RecordedAction) -> str:
    """Returns how the requests differ from all those that the user has allowed for every row, or ""."""
    allowed = [each for each in (move, *move.variants) if each.allowed]
    differences = [unexplained(requests, each.requests, each.expected) for each in allowed]
    return differences[0] if all(differences) else ""


def ends_of(step: Step) -> tuple[Locator | None, Locator | None]:
    return step.element, step.destination


def new_lines(before: Sequence[Line], after: Sequence[Line]) -> list[Line]:
    """Returns the lines with words whose text was not on the page before."""
    old = {line.text for line in before}
    return [line for line in after if line.text not in old and words(line.text)]
