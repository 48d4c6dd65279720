"""The policy for an embedded model, which scores a few choices after a short prompt in place of writing JSON."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from ....core.actions import Action
from ....core.config.options import ModelRole, Role
from ....core.config.result_schema import Data
from ....core.pages.observation import stable_url
from ....core.pages.rendering import render
from ....core.results.result import Ending
from ....core.state import State
from ....core.text import quoted, shorten
from ....core.tree import Edge
from ....core.writes.hold import Hold
from ....core.writes.requests import Request
from ....prompts.schemas import Analysis, Candidate, Candidates, Evaluation, Plan, Prediction, ProposedStep, Subgoal
from ..per_role import PerRolePolicy
from ..prompting import ROLES, Answer, Question, Reply
from .legal_actions import FINISH, LegalAction, worded
from .scorer import GLANCE, PLAUSIBLE, Scorer, page_texts

MOST_STEPS_TOLD = 20
TIE = 0.6  # A step that is as likely as its best rival scores the default tau.


class SmallModelPolicy(PerRolePolicy):
    """Builds each role's reply from token probabilities. A role that a large model fills is asked as usual."""

    async def answer(
        self, role: ModelRole, template: str, schema: type[Reply], state: State, **values: Any
    ) -> Answer[Reply]:
        answers = {
            "analyst": self._analysis,
            "actor": self._candidates,
            "evaluator": self._evaluation,
            "world": self._prediction,
            "dream_evaluator": self._dream_evaluation,
            "data": self._data,
            **dict.fromkeys(("plan_explicit", "plan_implicit"), self._plan),
        }
        if template not in answers or not self.models.is_small(role):
            return await super().answer(role, template, schema, state, **values)
        page = self.browser.page
        self.record.saw(page.url, render(page, self.settings.page_tokens), page.lines)
        return Answer(await answers[template](state, schema=schema, **values))

    async def probability(self, state: State, question: Question, stated: float, **values: Any) -> float:
        small = self.models.is_small(ROLES[question])  # Its replies are made from token probabilities already.
        return stated if small else await super().probability(state, question, stated, **values)

    async def reads(self, request: Request) -> bool | None:
        return None if self.models.is_small(await self.judge_of_requests()) else await super().reads(request)

    @property
    def _in_words(self) -> bool:
        return self.settings.confidence_source == "words"

    async def _analysis(self, state: State, **_: Any) -> Analysis:
        scorer, page = self._scorer(state, "analyst"), self.browser.page
        best, chance = (await self._open_actions(scorer))[0]
        if best != FINISH:
            sure = await scorer.approval(str(best), in_words=True) if self._in_words else chance
            return Analysis(status="continue", uncertainty=1 - sure)
        if not self.journal.writes and (subject := await scorer.unseen_subject(page)):
            return Analysis(status="continue", remaining=f"find {quoted(subject)}")
        answer = await scorer.answer(page)
        sure = await scorer.approval(str(best), " | ".join(page_texts(page, GLANCE)), self._in_words)
        confidence = sure if self._in_words else sure * chance
        return Analysis(status="done", uncertainty=0, answer=answer, evidence=[answer], confidence=confidence)

    async def _plan(self, state: State, schema: type, **_: Any) -> Plan | Subgoal:
        """Returns the task as the one subgoal. Writing is slow, and a small model's subgoals are worse than that."""
        return Plan(subgoals=[state.task]) if schema is Plan else Subgoal(subgoal=state.task)

    async def _candidates(self, state: State, **_: Any) -> Candidates:
        scorer, settings, proposed = self._scorer(state, "actor"), self.settings, []
        tried = {_worded(edge.action) for edge in state.node.edges if edge.score is not None or edge.failed}
        rated = await self._open_actions(scorer)
        best = rated[0][1]
        plausible = [each for each in rated if each[1] >= min(PLAUSIBLE, best) and str(each[0]) not in tried]
        for legal, chance in plausible[: 1 if settings.search == "reactive" else settings.candidates]:
            # Chances that add up to 1 would read as ignorance wherever two actions compete. This keeps their ratios.
            sure = await scorer.approval(str(legal), in_words=True) if self._in_words else chance / math.sqrt(best)
            step = ProposedStep(op=legal.op, target=legal.line and legal.line.id, value=legal.value)
            steps = [] if legal == FINISH else [step]
            proposed.append(Candidate(steps=steps, confidence=sure, irreversible=await scorer.is_lasting(legal)))
        return Candidates(candidates=proposed)

    async def _evaluation(self, state: State, action: Action, **_: Any) -> Evaluation:
        scorer, page, edge = self._scorer(state, "evaluator"), self.browser.page, state.edge
        shows = " | ".join(page_texts(page, GLANCE, bool(action.steps) and page.document == action.document))
        only_fills = bool(action.steps) and all(step.op in ("type", "select") for step in action.steps)
        rivals = [rival for rival in state.node.edges if rival.untried]
        evaluation = await self._scored(scorer, edge, rivals, "" if only_fills else shows)
        if state.simulation.committed:  # It was weighed before it was sent, and the server's answer is checked by rule.
            evaluation.score = max(evaluation.score, edge.imagined or 0)
        scorer.done += map(worded, action.steps)
        evaluation.subgoal_done = not action.steps or (await self._open_actions(scorer))[0][0] == FINISH
        return evaluation

    async def _prediction(self, state: State, action: str, hold: Hold, **_: Any) -> Prediction:
        """Returns what is known without the model, which is not trusted to clear a request as a read."""
        sent = [f"It sends {request.describe(100)}" for request in hold.requests[:2]]
        confirmed = [f"It confirms: {hold.dialog}"] if hold.dialog else []
        return Prediction(changes=confirmed + sent or [f"It does what it says: {action}"])

    async def _dream_evaluation(self, state: State, future: Sequence[tuple[str, str]], **_: Any) -> Evaluation:
        """Scores a write against all its rivals, so that it does not pass because a better one was refused."""
        scorer, edges = self._scorer(state, "evaluator"), state.node.edges
        edge = next((edge for edge in reversed(edges) if str(edge.action) == future[0][0]), None) or state.edge
        if subject := await scorer.unseen_subject(self.browser.page):
            return Evaluation(score=0, reason=f"The task is about {quoted(subject)}, which nothing here names")
        return await self._scored(scorer, edge, [rival for rival in edges if rival.action.key != edge.action.key], "")

    async def _data(self, state: State, schema: type[Data], ending: Ending, **_: Any) -> Data:
        """Returns the typed result. The model is not offered the field for what is missing, which it would fill."""
        fields = {"data": {"anyOf": schema.wire_schema["properties"]["data"]["anyOf"][:1]}}
        offered = schema.wire_schema | {"properties": fields, "required": ["data"], "additionalProperties": False}
        filled = await self._scorer(state, "analyst").shape(self.browser.page, ending.answer, offered)
        try:
            return schema.model_validate_json(filled)
        except ValidationError as error:
            return schema(missing=f"the model's reply does not fit it ({error.errors()[0]['msg']})")

    async def _scored(self, scorer: Scorer, edge: Edge, rivals: Sequence[Edge], shows: str) -> Evaluation:
        """Scores the model's yes against its yes to the best rival, since both depend much on the task's wording."""
        approval = await scorer.approval(_worded(edge.action), shows, self._in_words)
        if self._in_words:
            return Evaluation(score=10 * approval, reason=f"The model rates it {10 * approval:.0f} of 10")
        rival = max((each for each in rivals if each is not edge), key=lambda each: each.confidence, default=None)
        its_confidence, its_approval = PLAUSIBLE, 0.5
        if rival:
            its_confidence, its_approval = rival.confidence, await scorer.approval(_worded(rival.action))
        right = TIE * edge.confidence * approval * (1 - its_approval)
        wrong = (1 - TIE) * its_confidence * its_approval * (1 - approval)
        compared = f", and {its_approval:.0%} to {rival.action}" if rival else ""
        score = round(10 * right / ((right + wrong) or 1), 1)
        return Evaluation(score=score, reason=f"The check gives it {approval:.0%}{compared}")

    async def _open_actions(self, scorer: Scorer) -> list[tuple[LegalAction, float]]:
        """Returns the legal actions with their chances, apart from writes that were already made from this page."""
        page = self.browser.page
        here = [write for write in self.journal.writes if stable_url(write.page) == stable_url(page.url)]
        sent = [write.action for write in here if write.requests or write.outcome == "sent"]
        rated = await scorer.next_moves(page, self.settings.page_tokens)
        return [(move, chance) for move, chance in rated if not any(each.endswith(str(move.step)) for each in sent)]

    def _scorer(self, state: State, role: Role) -> Scorer:
        taken = [*state.history, *(edge.action for edge in state.path)]
        done = [worded(step) for each in taken for step in each.steps][-MOST_STEPS_TOLD:]
        return Scorer(self.models.embedded(role), shorten(state.task, 2000), done, self.placeholders)


def _worded(action: Action) -> str:
    return ", ".join(map(worded, action.steps)) or str(FINISH)
