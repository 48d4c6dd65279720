"""The policy of `mcp --steps`: each action comes from another agent, and no model of ours is asked anything."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...core.actions import Action, Step, ground
from ...core.errors import Lost
from ...core.pages.observation import Observation
from ...core.planning import Mode
from ...core.results.result import Ending
from ...core.state import Assessment, Proposal, State
from ...core.text import one_line, shorten
from ...core.writes.hold import Hold, needing_permits
from ...core.writes.redacted import RedactedRequest
from ...core.writes.requests import Request
from ...tools.browser.session import Effect
from ...tools.gate.rules import still_blocked
from .protocol import Dream, Judgement, Policy, PolicyContext

LONGEST_INTENT = 300
PAGELESS_OPS = {"goto", "query"}  # mean the same whatever page is showing
STALE = "the page is no longer the one that these steps were written for. Use the numbers of the page below"
NO_AGENT = "This run is driven by an agent over MCP. Tell that agent to look at the page and go on"
NOT_ALLOWED = "The user did not let the blocked requests pass"


@dataclass
class Move:
    """One call of the agent's. With no steps it looks at the page."""

    intent: str
    steps: list[Step] = field(default_factory=list)
    irreversible: bool = False
    repeat: bool = False
    ending: Ending | None = None
    delivered: list[str] = field(default_factory=list)
    unblocks: bool = False  # It has the user asked about the requests that the gate has kept back.
    page: Observation | None = None  # the last that the agent had been shown when it made the call
    known_writes: frozenset[str] = frozenset()  # the ids of those that it had been told of by then
    cancelled: bool = False
    held: list[RedactedRequest] = field(default_factory=list)  # the write that it came to last


@dataclass
class Outcome:
    status: Literal["done", "failed", "not done"]
    happened: list[str]


# Takes the outcome of the last move, if there was one, and waits for the next.
NextMove = Callable[[Outcome | None], Awaitable[Move]]


class CallingAgentPolicy(Policy):
    """The agent proposes and nothing more: it gives no dream and clears no read, so each write goes to `approve`.

    With no `next_move`, as when a person resumes the run at a terminal, it ends the run after the action at hand.
    """

    counts_stalls = False  # When to give up is the agent's decision.
    reconsiders = False  # `finish` ends the task.

    def __init__(self, context: PolicyContext, next_move: NextMove | None = None) -> None:
        self._context, self._browser, self._next_move = context, context.browser, next_move
        bounds = context.browser.driver.gate.bounds
        bounds.names_permits, bounds.repeats_routine = True, False
        self._move: Move | None = None
        self._outcome: Outcome | None = None
        self._notices: list[str] = []

    async def analyze(self, state: State, notices: list[str]) -> Assessment:
        if self._next_move is None:
            return Assessment(u_plan=0, ending=Ending(status="interrupted", reason=NO_AGENT))
        self._notices += notices
        move = await self._next_move(self._last_outcome(state))
        while move.unblocks and not self._can_unblock(state):
            move = await self._next_move(Outcome("not done", ["There is no blocked request to ask the user about."]))
        self._move, self._outcome = move, None
        # The graph asks about blocked requests when a run is about to give up for want of them.
        ending = Ending(status="failed", reason=NOT_ALLOWED) if move.unblocks else move.ending
        if ending:
            self._outcome = Outcome("done", ["The user let blocked requests pass, and the page was loaded anew."])
        return Assessment(u_plan=0, estimated=False, ending=ending, delivered=move.delivered)

    def _last_outcome(self, state: State) -> Outcome | None:
        if self._move is None:
            return None
        if (outcome := self._outcome) is None:  # It never reached `evaluate`, and the search has noted why.
            episode = state.history[-1]
            outcome = Outcome("not done", episode.failed or [episode.outcome])
        notices, self._notices = self._notices, []
        return Outcome(outcome.status, [*outcome.happened, *notices])

    def _can_unblock(self, state: State) -> bool:
        journal = self._context.journal
        patterns = {each.pattern for each in still_blocked(self._browser.driver.gate.bounds, journal)}
        asks = self._context.settings.writes == "ask" and not journal.trusted
        return asks and not patterns <= set(state.asked_about)

    async def plan(self, state: State, mode: Mode) -> list[str]:
        intent = self._context.record.scrub(one_line(self._move.intent)) if self._move else ""
        return [shorten(intent, LONGEST_INTENT) or "(nothing)"]

    async def propose(self, state: State) -> list[Proposal]:
        if (move := self._move) is None or move.cancelled:
            return []
        action = ground(move.steps, self._browser.page, self._browser.ops)
        action.problem = STALE if self._is_stale(move, action) else action.problem
        action.irreversible = move.irreversible and bool(action.steps)
        # A call made before an earlier one had answered cannot mean to repeat what that one sent.
        action.repeat = move.repeat and all(write.id in move.known_writes for write in self._context.journal.writes)
        return [Proposal(action=action, confidence=1)]

    def _is_stale(self, move: Move, action: Action) -> bool:
        """Returns whether the steps may mean something else on this page than on the one that the agent saw."""
        seen, page = move.page, self._browser.page
        if seen is page or {step.op for step in move.steps} <= PAGELESS_OPS:
            return False
        if seen is None or ground(move.steps, seen, self._browser.ops).key != action.key:
            return True
        return seen.document != page.document and (seen.url, seen.fingerprint) != (page.url, page.fingerprint)

    async def evaluate(self, state: State, effect: Effect, happened: list[str], failure: str) -> Judgement:
        told = happened if state.edge.action.steps else effect.said
        if write := self._context.journal.find(state.simulation.id):  # The agent is shown the journal's own line on it.
            told = [*effect.said, *filter(None, write.typed.values())]
        self._outcome = Outcome("failed" if failure else "done", told)
        # With a lookahead the page is not observed again, which would lose the marks on what has changed.
        ahead = Assessment(u_plan=0, view=effect.place.view)
        return Judgement(10, shorten(" ".join(happened), 200), subgoal_done=True, as_expected=True, lookahead=ahead)

    def precedent(self, state: State, hold: Hold) -> Dream | None:
        if move := self._move:
            if move.cancelled:
                raise Lost("Not sent: the call was cancelled")
            if not move.steps:
                raise Lost("Not sent: the page made a request by itself while it was only looked at")
            move.held = needing_permits(hold.requests, self._browser.acted_on.url)
        # A collect's request is put to the user as a read. Only the user can make it one.
        return Dream(f"No model has checked this. The calling agent says: {state.subgoal}", reads=hold.paging)

    async def imagine(self, state: State, actions: Sequence[tuple[Action, Hold]], may_pass: bool) -> list[Dream]:
        return [Dream("", reason="There is no model to imagine it") for _ in actions]

    async def reads(self, request: Request) -> bool | None:
        return None
