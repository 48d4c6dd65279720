"""What a run knows, grouped by how long it lives. It is checkpointed as plain JSON: no page, cookie or secret."""

from collections.abc import Iterable
from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from .actions import Action
from .place import Place
from .planning import Mode
from .results.attempts import Attempt
from .results.blocked import Blocked
from .results.result import Ending
from .text import one_line, shorten
from .tree import Edge, Node, Ref, Tree
from .uncertainty import Branch
from .writes.gate_memory import GateMemory
from .writes.record import Write

MOST_NOTES = 100
LONGEST_NOTE = 1000
MOST_EPISODES = 8
MOST_REMEMBERED = 50
MOST_CLOSED = 200
MOST_STALLS = 3
RECENT_SIMULATIONS = 10


class Episode(BaseModel):
    """How one subgoal went."""

    subgoal: str
    outcome: str
    did: list[str] = []
    failed: list[str] = []


class Proposal(BaseModel):
    action: Action
    confidence: float


class Assessment(BaseModel):
    """Where the task stands. A policy may add the plan and the proposals that it would give next on the same view."""

    u_plan: float
    remaining: str = ""
    ending: Ending | None = None
    delivered: list[str] = []
    question: str = ""
    notes: list[str] | None = None
    estimated: bool = True  # False if u_plan is known, so that it is not smoothed
    view: str = ""
    plan: list[str] = []  # the first is the subgoal that the proposals serve
    proposals: list[Proposal] = []


class TaskState(BaseModel):
    """Lasts for the whole task, through all attempts."""

    text: str
    url: str = ""
    subgoals: int = 0
    answers: list[tuple[str, str]] = []  # each question that the user has answered, with the answer
    attempts: list[Attempt] = []  # those before this one
    warned: list[str] = []  # writes that the model tried to repeat, and was then told about
    sent: list[str] = []  # the writes that this line of checkpoints knows of
    gate: GateMemory = GateMemory()
    asked_about: list[str] = []  # patterns of blocked requests that the user has been shown
    handed_over: bool = False  # from a replay to the model
    result: dict[str, object] | None = None

    @property
    def attempt_number(self) -> int:
        return len(self.attempts) + 1

    @property
    def doubted_answers(self) -> list[str]:
        return list(dict.fromkeys(each.ending.answer for each in self.attempts if each.ending.answer))


class AttemptState(BaseModel):
    """Lasts for one attempt at the task. A new attempt knows none of it."""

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
    question: str = ""
    ending: Ending | None = None
    delivered: list[str] = []  # what the ending claims to have given the user
    blocked: list[Blocked] = []  # requests to ask the user about, before the ending stands
    reload: bool = False  # the page has to be loaded anew, since more of its requests pass now

    lookahead: Assessment | None = None  # what a reply has already said for the nodes that come next
    surprised: bool = False  # the last subgoal did not go as expected
    replayed: int = 0  # actions of a recording that have been repeated
    replayed_records: list[str] = []  # what the pages have said of the records that those acted on

    def add_notes(self, notes: Iterable[str]) -> None:
        written = (shorten(one_line(note), LONGEST_NOTE) for note in notes)
        self.notes = list(dict.fromkeys([*self.notes, *filter(None, written)]))[-MOST_NOTES:]

    def close(self, keys: Iterable[str], why: str) -> None:
        self.closed = dict(list((self.closed | dict.fromkeys(keys, shorten(why, 300))).items())[-MOST_CLOSED:])


class SubgoalState(BaseModel):
    """Lasts for the search of one subgoal."""

    text: str = ""
    plan: list[str] = []  # the subgoals after it
    tree: Tree = Tree(nodes=[])
    cursor: Ref | None = None
    steer: Ref | None = None  # where the last branch sends the next selection
    proposed: list[Edge] = []  # on their way from `expand` to `conactu`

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
    def path(self) -> list[Edge]:
        """The actions that led to the selected node."""
        return self.tree.path(self.node.parent) if self.cursor else []


class SimulationState(BaseModel):
    """Lasts for one selected action, on its way from `simulate` to a branch."""

    id: str = Field(default_factory=lambda: uuid4().hex[:12])  # also names its write in the journal
    next: Literal["simulate", "dream", "approve", "commit"] | Branch = "simulate"
    write: Write | None = None  # what is held
    holds: dict[str, bool] = {}  # by signature, all that was decided on, and whether it passed as a read
    dreams: int = 0
    chosen: bool = False  # it was the best of the imagined candidates
    committed: bool = False
    reached: Place | None = None  # None if the action changed nothing
    subgoal_done: bool = False
    as_expected: bool = False
    reward: float = 0


class State(BaseModel):
    task: TaskState
    attempt: AttemptState
    subgoal: SubgoalState
    simulation: SimulationState

    @property
    def proposed_ahead(self) -> list[Proposal]:
        """The lookahead's proposals, if they were made on the selected node's view and it has no candidates yet."""
        ahead, node = self.attempt.lookahead, self.subgoal.node
        return ahead.proposals if ahead and ahead.view == node.place.view and not node.expanded else []

    def limit_reached(self, max_subgoals: int) -> Ending | None:
        """Returns the ending of a run that may not begin another subgoal."""
        if self.attempt.stalls >= MOST_STALLS:
            return Ending(status="failed", reason=f"{MOST_STALLS} subgoals in a row made no progress.")
        if self.task.subgoals >= max_subgoals:
            return Ending(status="budget", reason=f"The limit of {max_subgoals} subgoals was reached.")
        return None
