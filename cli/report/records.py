"""A run folder's files as typed records. What a crash has damaged is left out, and the reader is told."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError

from ...core.config.options import SearchOptions
from ...core.results.account import Account
from ...core.results.changes import account_of
from ...core.results.evidence import SeenText
from ...core.results.result import Result, Usage
from ...core.tree import Ref
from ...core.uncertainty import Branch
from ...core.writes.record import Write
from ...core.writes.redacted import Hold, RedactedRequest
from ...tools.gate import journal
from ...tools.run_folder import RunFolder
from ...tools.tables.catalog import TableEntry

T = TypeVar("T")


class Edge(BaseModel):
    """A candidate action, as a `conactu` event begins it and the `mcts` event ends it."""

    action: str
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


class Page(BaseModel):
    edges: list[Edge] = []


class Event(BaseModel):
    """A line of events.jsonl. Each node sets a few of these."""

    node: str
    line: int = 0  # its index in the file
    seconds: float = 0
    time: float | None = None  # since the epoch; older folders lack it
    calls: list[str] = []
    screenshot: str | None = None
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
    candidates: list[Edge] | None = None
    happened: list[str] = []
    notes: list[str] = []
    score: float | None = None
    reason: str | None = None
    branch: Branch | None = None
    reward: float | None = None
    child: int | None = None

    held: Hold | None = None
    prediction: str | None = None
    imagined: float | None = None
    read: bool = False
    policy: str | None = None
    approved: bool | None = None
    write: dict[str, Any] | None = None


class Call(BaseModel):
    id: str
    role: str
    model: str = ""
    reply_schema: str = Field(default="", alias="schema")
    prompt: dict[str, str] = {}
    reply: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    seconds: float = 0
    problem: str = ""


class Note(RedactedRequest):
    """A request that the gate blocked, dropped or let through as a read."""

    kind: Literal["blocked", "dropped", "read", "routine", "ignored"]
    why: str = ""


@dataclass
class Records:
    folder: RunFolder
    search: SearchOptions = field(default_factory=SearchOptions)
    events: list[Event] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    tables: list[TableEntry] = field(default_factory=list)
    pages: list[SeenText] = field(default_factory=list)
    result: Result | None = None
    account: Account = field(default_factory=Account)
    usage: Usage = field(default_factory=Usage)
    damaged: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, path: Path) -> Self:
        folder = RunFolder(path)
        self = cls(folder)
        self.search = self._parsed("run.json", SearchOptions.model_validate, folder.spec.settings) or self.search
        events = list(folder.lines("events.jsonl"))
        numbered = (each | {"line": line} if isinstance(each, dict) else each for line, each in enumerate(events))
        self.events = [
            event for each in numbered if (event := self._parsed("events.jsonl", Event.model_validate, each))
        ]
        self.pages = self._lines("pages.jsonl", SeenText.model_validate)
        self.calls = self._lines("calls.jsonl", Call.model_validate)
        entries = self._lines(journal.NAME, _journal_entry)
        self.writes = list({entry.id: entry for entry in entries if isinstance(entry, Write)}.values())
        self.notes = [entry for entry in entries if isinstance(entry, Note)]
        self.tables = [each for each in self._lines("tables.jsonl", TableEntry.model_validate) if not each.unreadable]
        result = self._parsed("result.json", folder.result)
        # A result stays in the folder when the run is resumed.
        going = [each for each in self.events[-1:] if each.node != "conclude" or each.again]
        went_on = result and going and going[0].seconds > result.usage.seconds
        self.result = None if went_on else result
        self.account = account_of(folder.lines(journal.NAME), events, self.result)
        self.usage = self.result.usage if self.result else self._parsed("usage.json", folder.usage) or self.usage
        return self

    @property
    def seconds(self) -> float:
        return max((event.seconds for event in self.events), default=0)

    @property
    def began(self) -> float | None:
        """Seconds since the epoch. An older folder has that only for its writes."""
        times = [event.time - event.seconds for event in self.events[:1] if event.time]
        return next(iter(times or [change.time for change in self.account.changes if change.time]), None)

    def _lines(self, name: str, parse: Callable[[Any], T | None]) -> list[T]:
        return [record for line in self.folder.lines(name) if (record := self._parsed(name, parse, line))]

    def _parsed(self, name: str, parse: Callable[..., T], *given: Any) -> T | None:
        try:
            return parse(*given)
        except ValidationError:
            self.damaged.add(name)
            return None


def _journal_entry(line: Any) -> Write | Note | None:
    kind = line.get("kind") if isinstance(line, dict) else None
    return (
        None
        if kind in ("trusted", "inherited", "unsent", "approval", "permit", "maybe_read")
        else (Write if kind == "commit" else Note).model_validate(line)
    )
