"""A run folder's files as typed records. What a crash has damaged is left out, and the reader is told."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from ...core.actions import Step
from ...core.config.options import SearchOptions
from ...core.results.evidence import SeenText
from ...core.results.result import Check, Result, Usage
from ...core.results.wording import capitalized, plain_action
from ...core.tree import Ref
from ...core.uncertainty import Branch
from ...core.writes.record import Write
from ...tools import recordings
from ...tools.gate import journal
from ...tools.run_folder import RunFolder
from ...tools.run_writes import account_of
from ...tools.tables.catalog import TableEntry

T = TypeVar("T")


class DrawnEdge(BaseModel):
    """A candidate action, as a `conactu` event begins it and the `mcts` event ends it."""

    action: str
    steps: list[Step] = []
    confidence: float = 0
    prior: float = 0
    eu: float = 0
    au: float = 0
    n: int = 0
    q: float = 0
    child: int | None = None
    closed: bool = False
    branch: Branch | None = None
    score: float | None = None
    reason: str = ""
    imagined: float | None = None
    prediction: str = ""

    @property
    def words(self) -> str:
        return plain_action(self.steps) or capitalized(self.action)


class Page(BaseModel):
    edges: list[DrawnEdge] = []


class Event(BaseModel):
    """A line of events.jsonl. Each node sets a few of these."""

    node: str
    line: int = 0  # its index in the file
    seconds: float = 0
    time: float | None = None  # since the epoch
    calls: list[str] = []
    screenshot: str | None = None
    quote_pictures: list[tuple[str, str]] = []  # each quote beyond the screen, and its picture
    url: str | None = None
    stopped: str | None = None
    went_back: str | None = None
    warning: str | None = None

    status: str | None = None
    remaining: str | None = None
    question: str | None = None
    answer: str | None = None
    confidence: float | None = None
    again: bool | None = None  # another attempt follows
    withdrawn: str | None = None  # why the ending went to the strong model
    chosen: int | None = None  # the attempt that gave the result
    handed_over: str | None = None
    u_plan: float | None = None
    mode: str | None = None
    subgoal: str | None = None
    plan: list[str] = []
    outcome: str | None = None
    tree: list[Page] | None = None
    path: list[Any] = []  # N and Q after `backprop`

    at: Ref | None = None
    eu: float = 0
    au: float = 0
    candidates: list[DrawnEdge] | None = None
    happened: list[str] = []
    notes: list[str] = []
    score: float | None = None
    reason: str | None = None
    failure: str | None = None  # what is known to have gone wrong
    said: str | None = None  # the model's own reason
    branch: Branch | None = None
    reward: float | None = None
    child: int | None = None

    held: Write | None = None
    write: Write | None = None
    prediction: str | None = None
    imagined: float | None = None
    read: bool = False

    verified: bool | None = None
    checks: list[Check] = []
    pages: list[str] = []  # the addresses that `verify` loaded


class ModelCall(Usage):
    """A line of calls.jsonl."""

    calls: int = 1
    id: str
    role: str
    model: str = ""
    reply_schema: str = Field(default="", alias="schema")
    prompt: dict[str, str] = Field(default_factory=dict)
    earlier: int = 0  # exchanges of its conversation that came before the prompt
    reply: str = ""
    problem: str = ""


class Records:
    def __init__(self, path: Path) -> None:
        folder = self.folder = RunFolder(path)
        self.damaged: set[str] = set()  # names of files
        self.search = self._parsed("run.json", SearchOptions.model_validate, folder.spec.settings) or SearchOptions()
        events, writes = list(folder.lines("events.jsonl")), list(folder.lines(journal.NAME))
        parsed = (self._parsed("events.jsonl", Event.model_validate, each) for each in events)
        self.events = [event.model_copy(update={"line": line}) for line, event in enumerate(parsed) if event]
        self.pages = self._lines("pages.jsonl", SeenText.model_validate)
        self.calls = self._lines("calls.jsonl", ModelCall.model_validate)
        self.tables = [each for each in self._lines("tables.jsonl", TableEntry.model_validate) if not each.unreadable]
        self.result = self._current_result()
        self.account = account_of(writes, events, self.result)
        if self.account.damaged:
            self.damaged.add(journal.NAME)
        self.usage = self.result.usage if self.result else self._parsed("usage.json", folder.usage) or Usage()
        times = [event.time - event.seconds for event in self.events if event.time]
        times += [line["time"] for line in writes if isinstance(line, dict) and "time" in line]
        self.began: float | None = min(times, default=None)  # seconds since the epoch

    def _current_result(self) -> Result | None:
        """Returns the result, unless the run has been resumed and has gone on since it was stored."""
        result = self._parsed("result.json", self.folder.result)
        going = [each for each in self.events[-1:] if each.node != "conclude" or each.again or each.withdrawn]
        return None if result and going and going[0].seconds > result.usage.seconds else result

    @cached_property
    def replayed_lines(self) -> int:
        """How many lines of the events followed a recorded path, before any model took over."""
        if not (self.folder.path / recordings.NAME).exists():
            return 0
        end = self.events[-1].line + 1 if self.events else 0
        return next((event.line for event in self.events if event.handed_over), end)

    @property
    def only_replayed(self) -> bool:
        return bool(self.replayed_lines) and not (self.calls or self.usage.calls)

    @property
    def seconds(self) -> float:
        return max((event.seconds for event in self.events), default=0)

    def _lines(self, name: str, parse: Callable[[Any], T | None]) -> list[T]:
        return [record for line in self.folder.lines(name) if (record := self._parsed(name, parse, line))]

    def _parsed(self, name: str, parse: Callable[..., T], *given: Any) -> T | None:
        try:
            return parse(*given)
        except ValidationError:
            self.damaged.add(name)
            return None
