"""The graph's state. It is checkpointed as plain JSON, and holds no page, cookie or secret."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from .actions import Action, Row, Step
from .place import Place
from .planning import Mode
from .replay.recording import RecordedOutcome
from .results.attempts import Attempt
from .results.blocked import Blocked
from .results.result import Ending
from .text import one_line, shorten
from .tree import Edge, Node, Ref, Tree
from .verification.findings import Findings
from .verification.sought import changes_among
from .writes.gate_memory import GateMemory
from .writes.offers import Offer
from .writes.record import Write

MOST_NOTES = 100
LONGEST_NOTE = 1000
MOST_REMEMBERED = 50
MOST_CLOSED = 200
MOST_STALLS = 3
MOST_CRITERIA = 30
Setback = Literal["", "step", "check", "ending"]


class Episode(BaseModel):
    """How one subgoal went."""

    subgoal: str
    outcome: str
    did: list[str] = []
    steps: list[Step] = []  # those of `did`
    failed: list[str] = []


class Proposal(BaseModel):
    action: Action
    confidence: float
    notes: list[str] = []  # that came in the same reply
    criteria: list[str] = []
    by_strong: bool = False  # The strong model has made it.


class Choice(BaseModel):
    """One of several records that fit the task."""

    label: str
    key: str = ""  # under which its move is ruled out if the user picks another


class Assessment(BaseModel):
    """Where the task stands. A policy may add the plan and the proposals that it would give next on the same view."""

    u_plan: float
    remaining: str = ""
    ending: Ending | None = None
    delivered: list[str] = []
    question: str = ""
    choices: list[Choice] = []  # if the question is which record is meant
    criteria: list[str] = []
    notes: list[str] | None = None
    by_strong: bool = False
    estimated: bool = True  # False if u_plan is known, so that it is not smoothed
    view: str = ""
    plan: list[str] = []  # the first is the subgoal that the proposals serve
    proposals: list[Proposal] = []
    goes_on: bool = False  # It is the rest of a move, or was foreseen with a write, so no policy is asked.


class LoopProgress(BaseModel):
    """Where an `each` stands while it runs."""

    row: Row
    outcomes: dict[int, RecordedOutcome] = {}  # by step, those of the first row that something was held for


class ReplayProgress(BaseModel):
    """How far a replay has followed its recording. The policy keeps it, and each step stores it."""

    moves: int = 0  # the recorded actions that have been repeated
    records: list[str] = []  # what the pages have said of the records that those acted on
    handed_over: bool = False  # to the model
    note: str = ""  # what the model is told about that

    def restore(self, stored: Self) -> None:
        self.moves, self.records = stored.moves, list(stored.records)
        self.handed_over, self.note = stored.handed_over, stored.note


class Simulation(BaseModel, frozen=True):
    """One selected action, on its way from `simulate` to a branch."""

    id: str = Field(default_factory=lambda: uuid4().hex[:12])  # also names its write in the journal
    write: Write | None = None  # what is held
    dreamt: bool = False  # That write has passed its dream.
    holds: dict[str, bool] = {}  # by signature, all that was decided on, and whether it passed as a read
    dreams: int = 0
    chosen: bool = False  # It was the best of the imagined candidates, or goes on with a move.
    told: list[str] = []  # what the browser has said during the move's earlier actions
    committed: bool = False
    reached: Place | None = None  # None if the action changed nothing
    subgoal_done: bool = False
    as_expected: bool = False
    reward: float = 0


class Update(TypedDict, total=False):
    """What a node returns: the fields of the state that it has changed."""

    subgoals: int
    answers: list[tuple[str, str]]
    attempts: list[Attempt]
    warned: list[str]
    known_commits: list[str]
    asked_about: list[str]
    gate: GateMemory
    replay: ReplayProgress
    result: dict[str, Any] | None
    place: Place | None
    notes: list[str]
    history: list[Episode]
    seen: list[str]
    stalls: int
    closed: dict[str, str]
    closed_links: list[str]
    remaining: str
    u_plan: float
    mode: Mode | None
    visited: list[str]
    failures: list[bool]
    setback: Setback
    by_strong: bool
    question: str
    choices: list[Choice]
    ending: Ending | None
    delivered: list[str]
    criteria: list[str]
    findings: Findings | None
    sent_back: bool
    blocked: list[Blocked]
    offers: list[Offer]
    reload: bool
    lookahead: Assessment | None
    foreseen: Assessment | None
    each: LoopProgress | None
    unjudged: list[str]
    entered: dict[str, str]
    subgoal: str
    plan: list[str]
    tree: Tree
    cursor: Ref | None
    steer: Ref | None
    proposed: list[Edge]
    simulation: Simulation


class SearchState(BaseModel, frozen=True):
    """The part of the state that lasts for the search of one subgoal."""

    subgoal: str = ""
    plan: list[str] = []  # the subgoals after it
    tree: Tree = Tree(nodes=[])
    cursor: Ref | None = None
    steer: Ref | None = None  # where the last branch sends the next selection
    proposed: list[Edge] = []  # on their way from `expand` to `conactu`
    simulation: Simulation = Field(default_factory=Simulation)

    @classmethod
    def blank(cls) -> Update:
        """Returns the update that sets all of this part back to its defaults."""
        return Update(**dict(cls()))

    @property
    def ref(self) -> Ref:
        assert self.cursor is not None
        return self.cursor

    @property
    def node(self) -> Node:
        return self.tree.nodes[self.ref.node]

    @property
    def edge(self) -> Edge:
        return self.tree.edge(self.ref)

    @property
    def origin(self) -> Place:
        """Where the selected action begins."""
        return self.edge.via or self.node.place

    @property
    def path(self) -> list[Edge]:
        """The actions that led to the selected node."""
        return self.tree.path(self.node.parent) if self.cursor else []

    def with_edge(self, **changes: Any) -> Update:
        return {"tree": self.tree.with_edge(self.ref, **changes)}

    def with_simulation(self, **changes: Any) -> Update:
        return {"simulation": self.simulation.model_copy(update=changes)}


class AttemptState(SearchState, frozen=True):
    """The part that lasts for one attempt at the task. A new attempt knows none of it."""

    place: Place | None = None  # where the run stands between subgoals
    notes: list[str] = []
    history: list[Episode] = []
    seen: list[str] = []  # views in which a subgoal began or ended
    stalls: int = 0  # subgoals in a row without progress
    closed: dict[str, str] = {}  # what may not be tried again, and why
    closed_links: list[str] = []  # those of `closed` that open again once the run has moved to another page

    remaining: str = ""
    u_plan: float = 1
    mode: Mode | None = None
    visited: list[str] = []  # the kind of page at each analysis
    failures: list[bool] = []  # of the latest simulations
    setback: Setback = ""  # what has failed, until the next action has been tried
    by_strong: bool = False  # The latest candidates, or the ending, are the strong model's.
    question: str = ""
    choices: list[Choice] = []
    ending: Ending | None = None
    delivered: list[str] = []  # what the ending claims to have given the user
    criteria: list[str] = []  # what will have to be true on the site, as it was said before the first write
    findings: Findings | None = None  # of the latest look at the site
    sent_back: bool = False  # `verify` has returned the task to the analyst, which it does only once.
    blocked: list[Blocked] = []  # requests to ask the user about, before the ending stands
    offers: list[Offer] = []  # the patterns that the question about them offers
    reload: bool = False  # The page has to be loaded anew, since more of its requests pass.

    lookahead: Assessment | None = None  # what a reply has already said for the nodes that come next
    foreseen: Assessment | None = None  # what a write's dream has said of the time when its move has gone well
    each: LoopProgress | None = None
    unjudged: list[str] = []  # what pages have shown after writes whose outcome no model has seen

    def with_notes(self, notes: Iterable[str]) -> Update:
        written = (shorten(one_line(note), LONGEST_NOTE) for note in notes)
        return {"notes": list(dict.fromkeys([*self.notes, *filter(None, written)]))[-MOST_NOTES:]}

    def with_criteria(self, criteria: Sequence[str], writes: Sequence[Write]) -> Update:
        """Returns the criteria, unless a change has been sent. Later ones could be fitted to what was done."""
        if not criteria or changes_among(writes):
            return {}
        return {"criteria": [shorten(one_line(each), LONGEST_NOTE) for each in criteria[:MOST_CRITERIA]]}

    def with_closed(self, keys: Iterable[str], why: str) -> Update:
        return {"closed": dict(list((self.closed | dict.fromkeys(keys, shorten(why, 300))).items())[-MOST_CLOSED:])}

    @property
    def proposed_ahead(self) -> list[Proposal]:
        """The lookahead's proposals, if they were made on the selected node's view and it has no candidates yet."""
        ahead, node = self.lookahead, self.node
        return ahead.proposals if ahead and ahead.view == node.place.view and not node.expanded else []


class State(AttemptState, frozen=True):
    """All that a run knows. A node reads it, and returns an update."""

    task: str
    url: str = ""
    subgoals: int = 0
    answers: list[tuple[str, str]] = []  # each question that the user has answered, with the answer
    attempts: list[Attempt] = []  # those before this one
    warned: list[str] = []  # what the model has been told once: the ids of writes that it repeated, and misfit names
    known_commits: list[str] = []  # Any other in the journal was made on a fork of the thread that was given up.
    asked_about: list[str] = []  # patterns of blocked requests that the user has been shown
    entered: dict[str, str] = {}  # by field, the latest values that were set, also by actions that were undone
    gate: GateMemory = GateMemory()
    replay: ReplayProgress = ReplayProgress()
    result: dict[str, Any] | None = None

    def updated(self, update: Update) -> Self:
        """Returns the state as it will be once a node has returned `update`."""
        return self.model_copy(update=update)

    def with_new_attempt(self, attempts: list[Attempt], place: Place) -> Update:
        replay = ReplayProgress(handed_over=self.replay.handed_over)
        return AttemptState.blank() | {"attempts": attempts, "place": place, "replay": replay}

    @property
    def attempt_number(self) -> int:
        return len(self.attempts) + 1

    @property
    def doubted_answers(self) -> list[str]:
        return list(dict.fromkeys(each.ending.answer for each in self.attempts if each.ending.answer))

    def limit_reached(self, max_subgoals: int, counts_stalls: bool = True) -> Ending | None:
        """Returns the ending of a run that may not begin another subgoal."""
        if counts_stalls and self.stalls >= MOST_STALLS:
            return Ending(status="failed", reason=f"{MOST_STALLS} subgoals in a row made no progress.")
        if self.subgoals >= max_subgoals:
            return Ending(status="budget", reason=f"The limit of {max_subgoals} subgoals was reached.")
        return None
