"""The paper's policy: one model call for each role."""

from collections.abc import Sequence

from ...core import tree as trees
from ...core.actions import Step, ground
from ...core.config.result_schema import Data
from ...core.planning import Mode
from ...core.results.result import DONE, Ending
from ...core.state import Assessment, Proposal, State
from ...core.text import shorten
from ...core.uncertainty import is_close_call
from ...core.verification.findings import Findings
from ...core.verification.pages import FreshPage
from ...core.verification.sought import Changes
from ...prompts.schemas import Analysis, Candidate, Candidates, Evaluation, Plan, Subgoal, Summary
from ...tools.browser.session import Effect
from .extracting import extract
from .prompting import AFTER
from .proposing import ActorReply, Proposer
from .protocol import Dream, Judgement
from .verifying import ask_verifier
from .world_model import WorldModel

GONE = (404, 410)


class PerRolePolicy(Proposer, WorldModel):
    async def analyze(self, state: State, notices: list[str]) -> Assessment:
        assessed = await self.assess(state, notices)
        if not (assessed.ending or assessed.question or state.limit_reached(self.settings.max_subgoals)):
            noted = state.updated(state.with_notes(assessed.notes or []))
            way = await self.probability(noted, "way", 1 - assessed.u_plan)
            return assessed.model_copy(update={"u_plan": 1 - way})
        return assessed

    async def assess(self, state: State, notices: list[str]) -> Assessment:
        role = self.role_or_strong("analyst", AFTER[state.setback])
        answer = await self.answer(role, "analyst", Analysis, state, told=notices, can_ask=self.context.can_ask)
        return self.assessment(answer.reply).model_copy(update={"by_strong": answer.by_strong})

    async def take_notes(self, state: State) -> list[str]:
        notes = (await self.ask("analyst", "analyst", Analysis, state, told=[], can_ask=False)).notes
        self.record.detail(notes=notes)
        return notes

    def assessment(self, reply: Analysis) -> Assessment:
        assessed = Assessment(u_plan=reply.uncertainty, remaining=reply.remaining, notes=reply.notes)
        assessed.criteria = reply.criteria
        if reply.status == "continue":
            assessed.question = reply.question.strip() if self.context.can_ask else ""
            return assessed
        why_not = reply.remaining or reply.answer or "The task cannot be done here"
        assessed.delivered = list(reply.delivered)
        assessed.ending = Ending(
            status=reply.status,
            reason=DONE if reply.status == "done" else why_not,
            answer=reply.answer,
            confidence=reply.confidence,
            evidence=reply.evidence,
        )
        return assessed

    async def plan(self, state: State, mode: Mode) -> list[str]:
        if mode == "explicit":
            return (await self.ask("planner", "plan_explicit", Plan, state)).subgoals
        return [(await self.ask("planner", "plan_implicit", Subgoal, state)).subgoal]

    async def actor_reply(self, state: State, handover: str) -> ActorReply:
        role, failures = self.role_or_strong("actor", handover), trees.failures(state.tree, state.node)
        answer = await self.answer(role, "actor", Candidates, state, failures=failures)

        async def more(count: int) -> list[list[Proposal]]:
            assert answer.build is not None
            samples = await self.models.samples(role, Candidates, answer.build, count)
            return [self.grounded(each.candidates) if each else [] for each in samples]

        return ActorReply(self.grounded(answer.reply.candidates), answer.by_strong, more if answer.build else None)

    def grounded(self, candidates: list[Candidate]) -> list[Proposal]:
        """Returns the candidates, tied to the page that the model has just seen."""
        proposals, browser = [], self.browser
        for candidate in candidates:
            action = ground([Step(**step.model_dump()) for step in candidate.steps], browser.page, browser.ops)
            action.irreversible = candidate.irreversible and bool(action.steps)
            action.repeat = candidate.repeat
            proposals.append(Proposal(action=action, confidence=candidate.confidence))
        return proposals

    async def evaluate(self, state: State, effect: Effect, happened: list[str], failure: str) -> Judgement:
        settings = self.settings
        if settings.profile == "fast" and settings.search != "reactive" and (why := self._sure_failure(state, effect)):
            return Judgement(0, why)
        return await self.judge(state, effect, happened)

    async def judge(self, state: State, effect: Effect, happened: list[str]) -> Judgement:
        if self.settings.search == "reactive":  # It has no evaluator: the analyst looks after each action.
            return Judgement(self.settings.tau, shorten(" ".join(happened), 200), subgoal_done=True)
        return await self.evaluation(state, happened)

    async def evaluation(self, state: State, happened: list[str], reply: Evaluation | None = None) -> Judgement:
        """Returns the evaluator's judgement, asking for it unless `reply` gives it."""
        steps = [step for each in (*state.edge.passed, state.edge) for step in each.action.steps]
        values = {"action": state.edge.action.model_copy(update={"steps": steps}), "happened": happened}
        reply = reply or await self.ask("evaluator", "evaluator", Evaluation, state, **values)
        score = round(10 * await self.probability(state, "outcome", reply.score / 10, **values), 9)
        return Judgement(score, reply.reason, reply.subgoal_done, reply.notes)

    def _sure_failure(self, state: State, effect: Effect) -> str:
        """Returns why an action has failed, if that takes no evaluator. The outcome of a write always gets one."""
        action, page = state.edge.action, self.browser.page
        if state.simulation.committed or state.edge.passed or not action.steps:
            return ""
        if effect.failed and not effect.changed:
            return "Nothing changed"
        if page.status in GONE and page.document != action.document and page.url != state.node.place.url:
            return f"It led to {page.url}, which does not exist (HTTP {page.status})"
        last = action.steps[-1]
        pressed = last.op == "click" and last.element and last.element.role in ("link", "button")
        return "The click changed nothing on the page" if pressed and not effect.changed and not effect.said else ""

    def wants_another_sample(self, dreams: list[Dream]) -> bool:
        # An embedded model's score is computed, and would come out the same.
        may_differ = self.settings.simulate == "browser" and not self.models.is_small("evaluator")
        return may_differ and is_close_call([dream.score for dream in dreams], self.settings.tau)

    async def verify(self, state: State, ending: Ending, pages: Sequence[FreshPage], changes: Changes) -> Findings:
        if self.models.is_small("evaluator"):  # It writes no JSON.
            return await super().verify(state, ending, pages, changes)
        findings = await ask_verifier(self.context, state, pages, changes)
        if self.settings.strong_model and findings.claims("fails"):  # A false alarm invites the same write again.
            return await ask_verifier(
                self.context, state, pages, changes, self.role_or_strong("evaluator", AFTER["check"])
            )
        return findings

    async def confidence(self, state: State, ending: Ending) -> float:
        return await self.probability(state, "answer", ending.confidence, ending=ending)

    async def summarize(self, state: State, ending: Ending) -> str:
        return (await self.ask("analyst", "summary", Summary, state, ending=ending)).summary

    async def extract(self, state: State, ending: Ending) -> Data | None:
        schema = self.context.output_schema
        return schema and await extract(self, state, ending, schema)
