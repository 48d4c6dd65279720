"""The fast profile's policy: one reply judges an action and also answers for the nodes that come next."""

from collections.abc import Sequence
from contextlib import suppress

from ...core import tree as trees
from ...core.actions import Action
from ...core.errors import OutOfBudget
from ...core.pages.observation import Observation
from ...core.planning import Mode
from ...core.results.result import DONE, Ending
from ...core.state import Assessment, Proposal, State
from ...core.verification.sought import only_reports_a_change
from ...core.writes.hold import Hold
from ...prompts.schemas import Evaluation
from ...prompts.turn import Foresight, Move, Turn
from ...tools.browser.session import Effect
from .conversation import Conversation
from .prompting import AFTER
from .proposing import ActorReply
from .protocol import Dream, Judgement
from .turns import TurnTaker

NOT_PERFORMED = "The last reply is in doubt, so none of its moves was made. Decide anew."
NO_PAGE = Observation("", "", [])


class MergedPolicy(TurnTaker):
    compares_rivals = False
    _dreams = _earlier_dreams = Conversation()  # apart from the turns, since a provider's cache is for one schema

    async def assess(self, state: State, notices: list[str]) -> Assessment:
        unused, place = self._take_unused(), self.browser.place
        assessed = state.lookahead or unused
        handover = AFTER[state.setback]
        if notices or assessed is None or place is None or not self._holds(assessed, place.view, handover):
            turn = await self._turn(state, handover, told=notices)
            assessed = self._lookahead(turn, turn.subgoals)
            assessed.notes = turn.notes
        if await self._is_hasty(assessed):
            notes = assessed.notes or []
            with suppress(OutOfBudget):  # An unsure answer is better than none.
                second = await super().assess(state.updated(state.with_notes(notes)), notices)
                self._turns = Conversation()  # It ends with an ending that may have been withdrawn.
                return second.model_copy(update={"notes": [*notes, *(second.notes or [])]})
        return assessed

    def _holds(self, ahead: Assessment, view: str, handover: str) -> bool:
        """Returns whether what a reply has said beforehand is for this view, and from the model whose turn it is."""
        return ahead.view == view and (ahead.by_strong or not (handover and self.settings.strong_model))

    async def _is_hasty(self, assessed: Assessment) -> bool:
        """Returns whether an ending is doubtful enough to ask the analyst, and has no other check ahead of it."""
        if (ending := assessed.ending) is None or self.settings.attempts > 1 or self.settings.search == "reactive":
            return False
        if self.settings.strong_model:  # It gives the second opinion, once the ending has been checked.
            return False
        if only_reports_a_change(ending, assessed.delivered, self.journal.writes):
            return False
        if ending.confidence < self.settings.confidence_threshold:
            return True
        # A model that imagines having done the task is sure of it, but can quote no page.
        quotes = await self.record.find_quotes(ending.evidence, self.journal.writes) if ending.status == "done" else []
        return bool(quotes) and not any(quote.found for quote in quotes)

    def _take_unused(self) -> Assessment | None:
        unused, self._unused = self._unused, None
        return unused

    async def plan(self, state: State, mode: Mode) -> list[str]:
        return state.lookahead.plan if state.lookahead else await super().plan(state, mode)

    async def actor_reply(self, state: State, handover: str) -> ActorReply:
        unused = self._take_unused()
        ahead = state.lookahead if state.proposed_ahead else unused
        lacks_samples = self._last_turn is None and self.settings.uses_votes  # The run has been resumed since.
        if ahead is None or lacks_samples or not self._holds(ahead, state.node.place.view, handover):
            told = [NOT_PERFORMED] if handover and handover != AFTER[state.setback] else []
            turn = await self._turn(state, handover, told=told, failures=trees.failures(state.tree, state.node))
            ahead = self._lookahead(turn, [state.subgoal, *state.plan])
            ahead.notes = turn.notes
        # An ending waits for `judge`, which is given the page as it stands and ends the search there.
        self._unused = ahead if ahead.ending or ahead.question else None
        proposals = [Proposal(action=Action(), confidence=1)] if self._unused else ahead.proposals
        said = {"notes": ahead.notes or [], "criteria": ahead.criteria}
        more = None if self._unused else self._more_samples
        return ActorReply([each.model_copy(update=said) for each in proposals], ahead.by_strong, more)

    async def judge(self, state: State, effect: Effect, happened: list[str]) -> Judgement:
        ahead = self._take_unused()
        if ahead and not ahead.proposals and not state.edge.action.steps and ahead.view == effect.place.view:
            return Judgement(10, "There is nothing more to try", lookahead=ahead.model_copy(update={"notes": None}))
        values = {"happened": happened, "on_the_page": effect.said[len(effect.told) :]}
        values |= {"action": state.edge.performed, "failures": trees.failures(state.tree, None)}
        turn = await self._turn(state, AFTER["step"] if _has_failed(effect) else "", **values)
        if turn.score is None:
            return await self.evaluation(state, happened)
        reply = Evaluation(**turn.model_dump(include=set(Evaluation.model_fields)))
        judged = await self.evaluation(state, happened, reply)
        judged.plan = turn.subgoals or state.plan
        judged.lookahead = self._lookahead(turn, judged.plan if turn.subgoal_done else [state.subgoal, *judged.plan])
        if self.settings.search != "reactive":
            self._unused = self._after_failure(state, effect, turn)
        return judged

    def _after_failure(self, state: State, effect: Effect, turn: Turn) -> Assessment | None:
        """Returns what a reply with a low score has said for the page from which the search goes on."""
        stays = state.simulation.committed or not (effect.changed or state.edge.via)
        if not (self._is_low(turn) or (stays and _has_failed(effect))):
            return None
        assert self._last_turn is not None
        self._last_turn.later_on = None if stays else self._numbered(state)
        ahead = self._lookahead(turn, [state.subgoal, *state.plan], self._last_turn.later_on)
        ahead.view = (effect.place if state.simulation.committed else state.node.place).view
        ahead.proposals = [each for each in ahead.proposals if not each.action.problem]
        gives_up = ahead.question or (ahead.ending and ahead.ending.status == "impossible")
        return ahead if gives_up or (ahead.proposals and not ahead.ending) else None

    def _numbered(self, state: State) -> Observation:
        """Returns the page whose numbers a move may use once the selected one is undone. Another load reuses them."""
        rest, page = state.edge.proposed.rest, self.browser.page
        return page if rest and rest.document == page.document else NO_PAGE

    async def imagine(self, state: State, actions: Sequence[tuple[Action, Hold]], may_pass: bool) -> list[Dream]:
        self._earlier_dreams = self._dreams  # No sample may see another's reply.
        dreams = await super().imagine(state, actions, may_pass)
        self._unused = self._unused if all(dream.score < self.settings.tau for dream in dreams) else None
        return dreams

    async def predict_and_score(self, state: State, action: Action, hold: Hold) -> Foresight | None:
        settings = self.settings
        one_step = settings.simulate != "dream" or settings.horizon == 1
        if not one_step or settings.world_prose or "world" in settings.role_model:
            return None
        own = state.edge.action
        is_selected = settings.simulate != "dream" and action.key == own.first(hold.steps_done).key
        values = {"ops": self._ops, "action": action, "hold": hold, "passed": state.edge.passed if is_selected else []}
        values["later"] = Action(steps=own.steps[len(action.steps) :] + own.later if is_selected else [])
        so_far = self._earlier_dreams
        role = self.guard(state, "world")
        answer, self._dreams = await self.converse(so_far, role, "foresight", Foresight, state, **values)
        reply = answer.reply
        # The move after a failure is voted on, and this reply is no sample of a turn.
        is_rejected = is_selected and reply.score < settings.tau and not reply.read_only and not settings.uses_votes
        self._unused = self._instead(state, reply.next) if is_rejected and reply.next and reply.next.steps else None
        return reply

    def _instead(self, state: State, move: Move) -> Assessment | None:
        """Returns the move that a dream has named in place of the one that it rejects."""
        if (proposal := self._proposal(move, self._numbered(state))).action.problem:
            return None
        ahead = Assessment(u_plan=state.u_plan, view=state.node.place.view, plan=[state.subgoal], proposals=[proposal])
        return ahead.model_copy(update={"by_strong": state.by_strong})

    def foreseen_in(self, reply: Foresight) -> Assessment | None:
        ahead = Assessment(u_plan=0, estimated=False, goes_on=True)
        if reply.next and reply.next.steps:
            proposal = self._proposal(reply.next, self.browser.page)
            # A write is voted on, which takes a turn to draw samples of.
            ahead.proposals = [] if self.settings.uses_votes and proposal.action.is_flagged else [proposal]
        elif reply.done:
            ahead.ending = Ending(status="done", reason=DONE, answer=reply.done, confidence=reply.score / 10)
            ahead.delivered = ["write"]
        return ahead if ahead.proposals or ahead.ending else None


def _has_failed(effect: Effect) -> bool:
    return effect.failed or bool(effect.rejection) or any(request.failed for request in effect.sent)
