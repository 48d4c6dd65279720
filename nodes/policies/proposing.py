"""The candidates of an expansion: their confidences from the source in use, and the hand-over when EU is high."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from ...core.actions import Action
from ...core.state import Proposal, State
from ...core.uncertainty import conactu, is_above
from ...core.votes import is_same_move, tally
from .prompting import AFTER, Prompter

Rated = list[tuple[Action, float]]


@dataclass
class ActorReply:
    proposals: list[Proposal]  # with the confidences that it states
    by_strong: bool
    more: Callable[[int], Awaitable[list[list[Proposal]]]] | None  # draws that many more samples of it


class Proposer(Prompter):
    """The part of a policy that proposes."""

    async def actor_reply(self, state: State, handover: str) -> ActorReply:
        """Returns the actor's reply for the selected node. With a reason in `handover`, it is the strong model's."""
        raise NotImplementedError

    async def propose(self, state: State) -> list[Proposal]:
        """Returns the distinct actions, the likeliest first. The baselines are not told which that is."""
        reply = await self.actor_reply(state, AFTER[state.setback])
        rated, settings = await self._rated(state, reply), self.settings
        eu, limit = conactu([confidence for _, confidence in rated]).eu, settings.handover_threshold
        if settings.strong_model and not reply.by_strong and is_above(eu, limit):
            doubted, reply = rated, await self.actor_reply(state, f"the model is unsure (EU {eu:.2f}, over {limit:g})")
            rated = await self._rated(state, reply)
            agree = bool(doubted and rated) and is_same_move(doubted[0][0], rated[0][0], self.browser.page)
            self.record.detail(doubted={"eu": eu, "overruled": not agree})
        self.record.detail(by_strong=reply.by_strong)
        # The notes of a reply hold even if another sample has named the move.
        first = next(iter(reply.proposals), Proposal(action=Action(), confidence=0))
        changes = ({"action": action, "confidence": sure, "by_strong": reply.by_strong} for action, sure in rated)
        return [first.model_copy(update=each) for each in changes]

    async def _rated(self, state: State, reply: ActorReply) -> Rated:
        settings, samples = self.settings, [reply.proposals]
        if reply.more and not reply.by_strong and self._is_worth_a_vote(state, reply):
            samples += await reply.more(settings.samples - 1)
            self.record.detail(samples=len(samples))
        self.record.detail(proposed=sum(map(len, samples)))
        rated = tally([[(each.action, each.confidence) for each in sample] for sample in samples], self.browser.page)
        if settings.search != "mcts":
            return rated[: 1 if settings.search == "reactive" else settings.candidates]
        rated = _surest_first(rated)[: settings.candidates]
        if reply.by_strong:
            return rated
        ratings = [partial(self.probability, state, "candidate", stated, action=each) for each, stated in rated]
        return _surest_first(list(zip([action for action, _ in rated], await self.each(ratings), strict=True)))

    def _is_worth_a_vote(self, state: State, reply: ActorReply) -> bool:
        """Samples are drawn before a write, after a failure, and while the way ahead is uncertain."""
        is_uncertain = is_above((state.lookahead or state).u_plan, self.settings.delta)
        writes = any(each.action.is_flagged for each in reply.proposals)
        return self.settings.uses_votes and (writes or bool(state.setback) or is_uncertain)


def _surest_first(rated: Rated) -> Rated:
    return sorted(rated, key=lambda each: -each[1])
