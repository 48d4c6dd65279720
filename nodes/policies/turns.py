"""The fast profile's turn: asking for one, and reading it as an assessment with proposals."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from ...core import moves
from ...core import tree as trees
from ...core.actions import Op
from ...core.pages.observation import Observation
from ...core.rivals import WHICH
from ...core.state import Assessment, Choice, Proposal, State
from ...prompts.turn import Move, Turn
from .conversation import Conversation
from .per_role import PerRolePolicy
from .prompting import AFTER, Answer

WHAT_REMAINS = "Do what remains of the task"


@dataclass
class AskedTurn:
    answer: Answer[Turn]
    later_on: Observation | None = None  # the page that its numbers are from, if its action is undone


class TurnTaker(PerRolePolicy):
    _turns = Conversation()
    _unused: Assessment | None = None  # what the last reply has said for a page that the search has yet to be at
    _last_turn: AskedTurn | None = None

    def _is_low(self, turn: Turn) -> bool:
        return turn.score is not None and turn.score < self.settings.tau

    async def _turn(self, state: State, handover: str, **values: Any) -> Turn:
        """Returns the next turn. If the model reports a failure, the strong one takes that turn in its place."""
        self._unused = None
        blank = {"told": [], "action": None, "happened": [], "failures": []}
        planning, delta = self.settings.planning, self.settings.delta
        lengths = {"adaptive": f"Name just one if uncertainty is over {delta:g}.", "implicit": "Name just one."}
        fixed = {"can_ask": self.context.can_ask, "plan_length": lengths.get(planning, "Name them all.")}
        looked_at, self.browser.looked_at = self.browser.looked_at, []
        is_at_hand = bool(looked_at) and looked_at[-1] is self.browser.page
        values = fixed | blank | values | {"ops": self._ops, "looked_at": looked_at[:-1] if is_at_hand else looked_at}
        ask = partial(self.converse, self._turns, template="turn", schema=Turn, state=state, **values)
        answer, turns = await ask(self.role_or_strong("actor", handover))
        if self.settings.strong_model and (setback := self._setback_in(answer, values["action"])):
            answer, turns = await ask(self.role_or_strong("actor", setback))
        self._last_turn, turn = AskedTurn(answer), answer.reply
        own = {"note": turn.notes, "criterion": turn.criteria}
        own["did"] = own["failure"] = [trees.outcome_line(values["action"] or "", turn.reason)]
        self._turns = turns.knowing(own)
        return turn

    def _setback_in(self, answer: Answer[Turn], action: str | None) -> str:
        if answer.by_strong:
            return ""
        if (turn := answer.reply).end and turn.end.status == "impossible":
            return "the model has given up"
        return AFTER["step"] if action and self._is_low(turn) else ""

    @property
    def _ops(self) -> dict[str, Op]:
        return self.browser.ops | moves.MOVE_OPS

    def _lookahead(self, turn: Turn, plan: list[str], later_on: Observation | None = None) -> Assessment:
        """`plan` begins with the subgoal that the turn's candidates serve."""
        assert self.browser.place is not None and self._last_turn is not None
        ahead = self.assessment(turn.analysis())
        ahead.view, ahead.plan, ahead.remaining = self.browser.place.view, plan or [WHAT_REMAINS], "; ".join(plan)
        ahead.proposals, ahead.notes = self._proposals(turn, later_on), None
        ahead.by_strong = self._last_turn.answer.by_strong
        if turn.end and turn.end.status == "ask" and len(turn.end.choices) > 1:
            ahead.question, ahead.choices = turn.end.answer or WHICH, [Choice(label=each) for each in turn.end.choices]
        return ahead

    def _proposals(self, turn: Turn, later_on: Observation | None) -> list[Proposal]:
        return [] if turn.end else [self._proposal(move, later_on) for move in turn.candidates]

    def _proposal(self, move: Move, later_on: Observation | None) -> Proposal:
        """Returns a move from the page at hand, or one with the numbers of `later_on` to be looked up later."""
        page, ops = later_on or self.browser.page, self.browser.ops
        action = moves.as_move(move.steps, page, ops, move.write != "no", move.write == "again")
        return Proposal(action=action if later_on else moves.begun(action, page, ops), confidence=move.confidence)

    async def _more_samples(self, count: int) -> list[list[Proposal]]:
        """A sample that judges the last action the other way has its moves start from another page, so has no vote."""
        asked = self._last_turn
        assert asked is not None and asked.answer.build is not None
        samples = await self.models.samples("actor", Turn, asked.answer.build, count)
        alike = (each if each and self._is_low(each) == self._is_low(asked.answer.reply) else None for each in samples)
        return [self._proposals(each, asked.later_on) if each else [] for each in alike]
