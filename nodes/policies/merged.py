"""The fast profile's policy: one reply judges an action and also answers for the nodes that come next."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...core import moves
from ...core import tree as trees
from ...core.actions import Action, Op
from ...core.errors import OutOfBudget
from ...core.pages.observation import Observation
from ...core.planning import Mode
from ...core.results.result import DONE, Ending
from ...core.state import Assessment, Proposal, State
from ...core.verification.sought import changes_among
from ...core.writes.hold import Hold
from ...prompts.schemas import Evaluation
from ...prompts.turn import Foresight, Move, Turn
from ...tools.browser.session import Effect
from .conversation import Conversation
from .per_role import PerRolePolicy
from .protocol import Dream, Judgement

WHAT_REMAINS = "Do what remains of the task"
NO_PAGE = Observation("", "", [])


class MergedPolicy(PerRolePolicy):
    compares_rivals = False
    # A provider's cache holds for one reply schema, so each has a conversation of its own.
    _turns = _dreams = _earlier_dreams = Conversation()
    _unused: Assessment | None = None  # what the last reply has said for a page that the search has yet to be at

    async def assess(self, state: State, notices: list[str]) -> Assessment:
        unused, place = self._take_unused(), self.browser.place
        assessed = state.lookahead or unused
        if notices or assessed is None or place is None or assessed.view != place.view:
            turn = await self._turn(state, told=notices)
            assessed = self._lookahead(turn, turn.subgoals)
            assessed.notes = turn.notes
        if await self._is_hasty(assessed):
            notes = assessed.notes or []
            with suppress(OutOfBudget):  # An unsure answer is better than none.
                second = await super().assess(state.updated(state.with_notes(notes)), notices)
                self._turns = Conversation()  # It ends with an ending that may have been withdrawn.
                return second.model_copy(update={"notes": [*notes, *(second.notes or [])]})
        return assessed

    async def _is_hasty(self, assessed: Assessment) -> bool:
        """Returns whether an ending is doubtful enough to ask the analyst, and has no other check ahead of it."""
        if (ending := assessed.ending) is None or self.settings.attempts > 1 or self.settings.search == "reactive":
            return False
        if ending.status == "done" and "answer" not in assessed.delivered and changes_among(self.journal.writes):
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

    async def candidates(self, state: State) -> list[Proposal]:
        ahead = self._take_unused()
        if state.proposed_ahead:
            return state.proposed_ahead
        if ahead is None or ahead.view != state.node.place.view:
            turn = await self._turn(state, failures=trees.failures(state.tree, state.node))
            ahead = self._lookahead(turn, [state.subgoal, *state.plan])
            ahead.notes = turn.notes
        # An ending waits for `judge`, which is given the page as it stands and ends the search there.
        self._unused = ahead if ahead.ending or ahead.question else None
        proposals = [Proposal(action=Action(), confidence=1)] if self._unused else ahead.proposals
        return [each.model_copy(update={"notes": ahead.notes or [], "criteria": ahead.criteria}) for each in proposals]

    async def judge(self, state: State, effect: Effect, happened: list[str]) -> Judgement:
        ahead = self._take_unused()
        if ahead and not ahead.proposals and not state.edge.action.steps and ahead.view == effect.place.view:
            return Judgement(10, "There is nothing more to try", lookahead=ahead.model_copy(update={"notes": None}))
        values = {"happened": happened, "on_the_page": effect.said[len(effect.told) :]}
        turn = await self._turn(state, action=state.edge.performed, failures=trees.failures(state.tree, None), **values)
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
        is_low = (turn.score or 0) < self.settings.tau
        has_failed = effect.failed or bool(effect.rejection) or any(request.failed for request in effect.sent)
        if not (is_low or (stays and has_failed)):
            return None
        ahead = self._lookahead(turn, [state.subgoal, *state.plan], None if stays else self._numbered(state))
        ahead.view = (effect.place if state.simulation.committed else state.node.place).view
        ahead.proposals = [each for each in ahead.proposals if not each.action.problem]
        gives_up = ahead.question or (ahead.ending and ahead.ending.status == "impossible")
        return ahead if gives_up or (ahead.proposals and not ahead.ending) else None

    def _numbered(self, state: State) -> Observation:
        """Returns the page whose numbers a move may use once the selected one is undone. Another load reuses them."""
        rest, page = state.edge.proposed.rest, self.browser.page
        return page if rest and rest.document == page.document else NO_PAGE

    async def _turn(self, state: State, **values: Any) -> Turn:
        self._unused = None
        blank = {"told": [], "action": None, "happened": [], "failures": []}
        planning, delta = self.settings.planning, self.settings.delta
        lengths = {"adaptive": f"Name just one if uncertainty is over {delta:g}.", "implicit": "Name just one."}
        fixed = {"can_ask": self.context.can_ask, "plan_length": lengths.get(planning, "Name them all.")}
        looked_at, self.browser.looked_at = self.browser.looked_at, []
        is_at_hand = bool(looked_at) and looked_at[-1] is self.browser.page
        values = fixed | blank | values | {"ops": self._ops, "looked_at": looked_at[:-1] if is_at_hand else looked_at}
        turn, turns = await self.converse(self._turns, "actor", "turn", Turn, state, **values)
        own = {"note": turn.notes, "criterion": turn.criteria}
        own["did"] = own["failure"] = [trees.outcome_line(values["action"] or "", turn.reason)]
        self._turns = turns.knowing(own)
        return turn

    @property
    def _ops(self) -> dict[str, Op]:
        return self.browser.ops | moves.MOVE_OPS

    def _lookahead(self, turn: Turn, plan: list[str], later_on: Observation | None = None) -> Assessment:
        """`plan` begins with the subgoal that the turn's candidates serve."""
        assert self.browser.place is not None
        ahead = {"view": self.browser.place.view, "plan": plan or [WHAT_REMAINS], "remaining": "; ".join(plan)}
        proposals = [] if turn.end else [self._proposal(move, later_on) for move in turn.candidates]
        return self.assessment(turn.analysis()).model_copy(update=ahead | {"proposals": proposals, "notes": None})

    def _proposal(self, move: Move, later_on: Observation | None) -> Proposal:
        """Returns a move from the page at hand, or one with the numbers of `later_on` to be looked up later."""
        page, ops = later_on or self.browser.page, self.browser.ops
        action = moves.as_move(move.steps, page, ops, move.write != "no", move.write == "again")
        return Proposal(action=action if later_on else moves.begun(action, page, ops), confidence=move.confidence)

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
        reply, self._dreams = await self.converse(so_far, "world", "foresight", Foresight, state, **values)
        is_rejected = is_selected and reply.score < settings.tau and not reply.read_only
        self._unused = self._instead(state, reply.next) if is_rejected and reply.next and reply.next.steps else None
        return reply

    def _instead(self, state: State, move: Move) -> Assessment | None:
        """Returns the move that a dream has named in place of the one that it rejects."""
        if (proposal := self._proposal(move, self._numbered(state))).action.problem:
            return None
        return Assessment(u_plan=state.u_plan, view=state.node.place.view, plan=[state.subgoal], proposals=[proposal])

    def foreseen_in(self, reply: Foresight) -> Assessment | None:
        ahead = Assessment(u_plan=0, estimated=False, goes_on=True)
        if reply.next and reply.next.steps:
            ahead.proposals = [self._proposal(reply.next, self.browser.page)]
        elif reply.done:
            ahead.ending = Ending(status="done", reason=DONE, answer=reply.done, confidence=reply.score / 10)
            ahead.delivered = ["write"]
        return ahead if ahead.proposals or ahead.ending else None
