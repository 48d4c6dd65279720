"""All that a node asks of a model. A policy decides nothing about writes: the nodes and the gate do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ...core.actions import Action
from ...core.config.result_schema import Data
from ...core.config.settings import Settings
from ...core.planning import Mode
from ...core.results.result import Ending
from ...core.state import Assessment, Proposal, ReplayProgress, State
from ...core.verification.findings import Findings
from ...core.verification.pages import FreshPage
from ...core.verification.sought import Changes
from ...core.verification.weighing import without_model
from ...core.writes.hold import Hold
from ...core.writes.offers import Offer, Opinion
from ...core.writes.requests import Request
from ...tools.browser.run_browser import RunBrowser
from ...tools.browser.session import Effect
from ...tools.gate import Journal
from ...tools.model.client import Models
from ...tools.recorder import Recorder
from ...tools.site_profiles.memory import SiteMemory


@dataclass(frozen=True)
class PolicyContext:
    """What a policy is made with. It reads the browser's page and the journal, and changes neither."""

    settings: Settings
    models: Models
    browser: RunBrowser
    journal: Journal
    record: Recorder
    can_ask: bool  # whether a question can be put to the user
    output_schema: type[Data] | None
    site_notes: str
    memory: SiteMemory
    replay: ReplayProgress = field(default_factory=ReplayProgress)


@dataclass
class Judgement:
    """How well an action that was performed serves the subgoal."""

    score: float
    reason: str
    subgoal_done: bool = False
    notes: list[str] = field(default_factory=list)
    as_expected: bool = False  # The outcome was known beforehand, so it is progress even if nothing is new.
    lookahead: Assessment | None = None  # what comes next if the action stands
    plan: list[str] = field(default_factory=list)  # with a lookahead, the subgoals after this one
    unconfirmed: str = ""  # what speaks against its write, although the server reported no failure


@dataclass
class Dream:
    """The predicted outcome of an action, and how well that would serve the task."""

    prediction: str
    score: float = 0
    reason: str = ""
    reads: bool = False  # It may pass as a read, and has no score.
    lookahead: Assessment | None = None  # what comes next once its whole move has gone well
    looks_like_read: bool = False
    incidental: bool = False  # The page sends it for its own sake, and the task does as well without.


class Policy(Protocol):
    """A policy has to implement the first six methods. A subclass of this one inherits the rest."""

    compares_rivals: bool = True  # A flagged action is always imagined along with its flagged siblings.
    counts_stalls: bool = True  # The run gives up after a few subgoals without progress.
    reconsiders: bool = True  # It is asked again if a look at the site contradicts its ending.

    async def analyze(self, state: State, notices: list[str]) -> Assessment:
        """Returns where the task stands. `notices` tell what has happened on the page since the last action."""
        ...

    async def plan(self, state: State, mode: Mode) -> list[str]:
        """Returns the subgoals in order, at least one. Of an implicit plan only the first counts."""
        ...

    async def propose(self, state: State) -> list[Proposal]:
        """Returns distinct candidate actions for the selected node, on whose page the browser is."""
        ...

    async def evaluate(self, state: State, effect: Effect, happened: list[str], failure: str) -> Judgement:
        """Scores the selected action. With a `failure`, the node keeps the score under the threshold."""
        ...

    async def imagine(self, state: State, actions: Sequence[tuple[Action, Hold]], may_pass: bool) -> list[Dream]:
        """Returns a dream for each action with what it holds. Only with `may_pass` can one be cleared as a read."""
        ...

    async def reads(self, request: Request) -> bool | None:
        """Returns whether a request that no action caused only reads, or None for no verdict, which blocks it."""
        ...

    async def opinions(self, state: State, offers: Sequence[Offer], stop: str) -> dict[int, Opinion]:
        """Returns by index what it thinks of the patterns to be offered. `stop` is what the agent has just said."""
        return {}

    async def rivals_that_fit(self, state: State, rivals: Sequence[Action]) -> list[int]:
        """Returns the indexes of the moves on other records that the task may mean in place of the selected one."""
        return list(range(len(rivals)))

    async def refine(self, state: State, actions: Sequence[Action]) -> list[int]:
        """Returns the indexes of the actions that are worth imagining, under `--simulate dream`."""
        return list(range(len(actions)))

    def where_to_look(self, changes: Changes, loaded: Collection[str]) -> list[str] | None:
        """Returns the addresses at which the changes have to show, or None for the usual ones among the `loaded`."""
        return None

    async def verify(self, state: State, ending: Ending, pages: Sequence[FreshPage], changes: Changes) -> Findings:
        """Returns what the pages, which have been loaded anew, show of the task and of those writes."""
        return without_model(ending.evidence if ending.status == "done" else [], pages, changes)

    def quotes_pages(self) -> bool:
        """Returns whether its endings are somebody's claims, which count for less unless they quote a page."""
        return True

    async def confidence(self, state: State, ending: Ending) -> float:
        return ending.confidence

    async def summarize(self, state: State, ending: Ending) -> str:
        """Returns what the next attempt is told of this one, under `--retry summary`."""
        return ending.reason

    async def extract(self, state: State, ending: Ending) -> Data | None:
        """Returns the answer in the caller's schema, or None if the policy cannot put it into one."""
        return None

    def precedent(self, state: State, hold: Hold) -> Dream | None:
        """Returns what is known of a held write that needs no dream, such as a replay's, and otherwise None."""
        return None

    def objection(self, state: State, hold: Hold) -> str:
        """Returns why the requests that a commit has gone on to make are not the intended ones, if they are not."""
        return ""

    def on_failure(self, reason: str) -> None:
        """Hears that the selected action was not accepted."""
        return None
