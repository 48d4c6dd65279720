"""The fast profile's policy: one reply judges an action and also answers for the nodes that come next."""

from contextlib import suppress
from typing import Any

from ...core import tree as trees
from ...core.actions import Action
from ...core.errors import OutOfBudget
from ...core.planning import Mode
from ...core.results.result import Ending
from ...core.state import Assessment, Proposal, State
from ...core.writes.hold import Hold
from ...prompts.schemas import Evaluation, Foresight
from ...prompts.turn import Turn
from .per_role import PerRolePolicy
from .protocol import Judgement

WHAT_REMAINS = "Do what remains of the task"


class MergedPolicy(PerRolePolicy):
    """After a surprise, and wherever a lookahead does not fit the page, each role gets a call of its own."""

    async def assess(self, state: State, notices: list[str]) -> Assessment:
        assessed, place = state.lookahead, self.browser.place
        if notices or assessed is None or place is None or assessed.view != place.view:
            if state.surprised:
                return await super().assess(state, notices)
            turn = await self._turn(state, told=notices)
            assessed = self._lookahead(turn, turn.subgoals)
            assessed.notes = turn.notes
        if assessed.ending and await self._is_hasty(assessed.ending):
            notes = assessed.notes or []
            with suppress(OutOfBudget):  # An unsure answer is better than none.
                second = await super().assess(state.updated(state.with_notes(notes)), notices)
                return second.model_copy(update={"notes": [*notes, *(second.notes or [])]})
        return assessed

    async def _is_hasty(self, ending: Ending) -> bool:
        """Returns whether an ending is doubtful enough to ask the analyst. Further attempts are such a check too."""
        if self.settings.attempts > 1 or self.settings.search == "reactive":
            return False
        if ending.confidence < self.settings.confidence_threshold:
            return True
        # A model that imagines having done the task is sure of it, but can quote no page.
        quotes = await self.record.find_quotes(ending.evidence, self.journal.writes)
        return bool(quotes) and not any(quote.found for quote in quotes)

    async def plan(self, state: State, mode: Mode) -> list[str]:
        return state.lookahead.plan if state.lookahead else await super().plan(state, mode)

    async def candidates(self, state: State) -> list[Proposal]:
        return state.proposed_ahead or await super().candidates(state)

    async def judge(self, state: State, happened: list[str]) -> Judgement:
        turn = await self._turn(
            state, action=state.edge.action, happened=happened, failures=trees.failures(state.tree, None)
        )
        if turn.score is None:
            return await self.evaluation(state, happened)
        judged = await self.evaluation(
            state, happened, Evaluation(**turn.model_dump(include=set(Evaluation.model_fields)))
        )
        judged.plan = turn.subgoals or state.plan
        judged.lookahead = self._lookahead(turn, judged.plan if turn.subgoal_done else [state.subgoal, *judged.plan])
        return judged

    async def _turn(self, state: State, **values: Any) -> Turn:
        planning, delta = self.settings.planning, self.settings.delta
        lengths = {"adaptive": f"Name just one if uncertainty is over {delta:g}.", "implicit": "Name just one."}
        fixed = {"can_ask": self.context.can_ask, "plan_length": lengths.get(planning, "Name them all.")}
        blank = {"told": [], "action": None, "happened": [], "failures": []}
        return await self.ask("actor", "turn", Turn, state, **fixed | blank | values)

    def _lookahead(self, turn: Turn, plan: list[str]) -> Assessment:
        """`plan` begins with the subgoal that the turn's candidates serve."""
        assert self.browser.place is not None
        ahead = {"view": self.browser.place.view, "plan": plan or [WHAT_REMAINS], "remaining": "; ".join(plan)}
        proposals = self.grounded([move.candidate() for move in turn.candidates])
        return self.assessment(turn.analysis()).model_copy(update=ahead | {"proposals": proposals, "notes": None})

    async def predict_and_score(self, state: State, action: Action, hold: Hold) -> Foresight | None:
        settings = self.settings
        one_step = settings.simulate != "dream" or settings.horizon == 1
        if one_step and not settings.world_prose and "world" not in settings.role_model:
            return await self.ask("world", "foresight", Foresight, state, action=action, hold=hold)
        return None
