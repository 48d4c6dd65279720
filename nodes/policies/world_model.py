"""WebDreamer's simulation: a world model predicts an action's future, and the evaluator scores the prediction."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean

from ... import prompts
from ...core.actions import Action
from ...core.config.options import Role
from ...core.errors import ModelOutage, OutOfBudget
from ...core.pages.rendering import render
from ...core.state import Assessment, State
from ...core.text import one_line, shorten
from ...core.writes.hold import Hold
from ...core.writes.offers import Offer, Opinion
from ...core.writes.requests import Request
from ...prompts import trained
from ...prompts.schemas import Evaluation, Fit, NextStep, Prediction, Refinement, Sorting
from ...prompts.turn import Foresight
from ...tools.model.client import Prompt
from ...tools.model.trained import trained_page_tokens
from .prompting import Prompter
from .protocol import Dream, Policy

COMPLETE, ON_TRACK, INCORRECT = 10, 6, 0
LONGEST_PREDICTION = 1000
MOST_VERDICTS = 20  # A page must not be able to spend the run's budget.
Future = list[tuple[str, str]]  # actions, each with its predicted changes


class WorldModel(Prompter, Policy):
    """The part of a policy that predicts."""

    _verdicts = 0

    async def trained_page_tokens(self) -> int | None:
        """Returns how much of a page the world model sees, if it is one that `train` made."""
        if "world" not in self.settings.role_model:
            return self.settings.world_page_tokens
        return await asyncio.to_thread(trained_page_tokens, self.settings)

    async def judge_of_requests(self) -> Role:
        """Returns the role that says whether a request reads. Prose carries no such verdict."""
        return "evaluator" if self.settings.world_prose or await self.trained_page_tokens() else "world"

    async def _confirmed(self, reads: bool, ask: Callable[[Role], Awaitable[Prediction]]) -> bool:
        """Returns the world model's verdict of a read only if the evaluator shares it, where they are two models.

        Nothing tells a served model that was fine-tuned from any other, and such a model's verdict is noise.
        """
        named = self.settings.role_model
        apart = named.get("world") not in (None, named.get("evaluator", self.settings.model))
        if not reads or not apart or self.models.is_small("evaluator"):
            return reads
        return (await ask("evaluator")).read_only

    async def reads(self, request: Request) -> bool | None:
        if self._verdicts >= MOST_VERDICTS:
            return None
        self._verdicts += 1
        driver = self.browser.driver
        hold, url = Hold(requests=[driver.gate.redactor.plain(request)]), driver.page.url
        texts = prompts.render("background", url=self.record.scrub(url), hold=hold)
        ask = partial(self.models.ask, schema=Prediction, build=lambda _: Prompt(*texts))
        reads = (await ask(judge := await self.judge_of_requests())).read_only
        return await self._confirmed(reads, ask) if judge == "world" else reads

    async def opinions(self, state: State, offers: Sequence[Offer], stop: str) -> dict[int, Opinion]:
        values = {"task": state.task, "url": self.browser.page.url, "offers": offers, "stop": stop}
        system, user = prompts.render("sorting", **values)
        prompt = Prompt(system, self.record.scrub(user))
        with suppress(ModelOutage, OutOfBudget):  # The user can sort them without.
            if not self.models.is_small("evaluator"):
                return (await self.models.ask("evaluator", Sorting, lambda _: prompt)).by_index()
        return {}

    async def rivals_that_fit(self, state: State, rivals: Sequence[Action]) -> list[int]:
        role = self.role_or_strong("evaluator", "several records may fit")
        with suppress(ModelOutage):  # With no opinion, each of them may be meant.
            if not self.models.is_small(role):
                reply = await self.ask(role, "fit", Fit, state, moves=[state.edge.proposed, *rivals])
                return [index for index in range(len(rivals)) if reply.means_one and index + 2 in reply.fitting]
        return await super().rivals_that_fit(state, rivals)

    async def refine(self, state: State, actions: Sequence[Action]) -> list[int]:
        reply = await self.ask("actor", "refine", Refinement, state, actions=actions)
        return [index for index in range(len(actions)) if index + 1 in reply.keep]

    async def imagine(self, state: State, actions: Sequence[tuple[Action, Hold]], may_pass: bool) -> list[Dream]:
        return await self.each([partial(self._dream, state, action, hold, may_pass) for action, hold in actions])

    async def _dream(self, state: State, action: Action, hold: Hold, may_pass: bool) -> Dream:
        """Returns the mean over the samples. It is a read only if every sample says so."""
        sample = partial(self._sample, state, action, hold)
        dreams = await self.each([partial(sample, may_pass)] * self.settings.dream_samples)
        if all(dream.reads for dream in dreams) or all(dream.incidental for dream in dreams):
            return dreams[0]
        again = await self.each([partial(sample, False) for dream in dreams if dream.reads])
        dreams = [dream for dream in dreams if not dream.reads] + again
        while self.wants_another_sample(dreams):
            dreams.append(await sample(False))
        return replace(min(dreams, key=lambda dream: dream.score), score=fmean(dream.score for dream in dreams))

    def wants_another_sample(self, dreams: list[Dream]) -> bool:
        return False

    async def predict_and_score(self, state: State, action: Action, hold: Hold) -> Foresight | None:
        """Returns a prediction with its score, if the policy gets both from one call."""
        return None

    def foreseen_in(self, reply: Foresight) -> Assessment | None:
        """Returns what such a reply says of the time after the action."""
        return None

    async def _sample(self, state: State, action: Action, hold: Hold, may_pass: bool) -> Dream:
        in_full = self.settings.simulate == "dream"
        reply = None if await self.trained_page_tokens() else await self.predict_and_score(state, action, hold)
        if reply:
            changes, reads = _in_words(reply), reply.read_only
        else:
            changes, reads = await self._predict(state, str(action), hold, [], may_pass)
        if reads and may_pass:
            return Dream(changes, reads=True)
        future = [(str(action), changes)]
        while in_full and len(future) < self.settings.horizon:
            step = await self.ask("actor", "next_step", NextStep, state, future=future, hold=hold)
            if not step.action.strip():
                break
            future.append((step.action, (await self._predict(state, step.action, hold, future, False))[0]))
        ahead = self.foreseen_in(reply) if reply and reply.score >= self.settings.tau else None
        incidental = reply is not None and reply.incidental
        values = {"future": future, "hold": hold}
        reply = reply or await self.ask(self.guard(state, "evaluator"), "dream_evaluator", Evaluation, state, **values)
        score = round(10 * await self.probability(state, "future", reply.score / 10, **values), 9)
        looks_like_read = reads and hold.may_be_read
        score = _grade(score) if in_full else score
        return Dream(
            changes, score, reply.reason, lookahead=ahead, looks_like_read=looks_like_read, incidental=incidental
        )

    async def _predict(self, state: State, action: str, hold: Hold, future: Future, judge: bool) -> tuple[str, bool]:
        values = {"action": action, "hold": hold, "future": future}
        ask = partial(self.ask, template="world", schema=Prediction, state=state, **values)
        if await self.judge_of_requests() == "world":
            reply = await ask("world")
            return _in_words(reply), await self._confirmed(reply.read_only and (judge or hold.may_be_read), ask)
        reads = judge and (await ask("evaluator")).read_only
        if page_tokens := await self.trained_page_tokens():
            prose = await self._ask_trained(action, future, page_tokens)
        else:
            prose = await self.models.say("world", await self.prompt("world_prose", state, True, **values))
        return shorten(one_line(prose), LONGEST_PREDICTION), reads

    async def _ask_trained(self, action: str, future: Future, page_tokens: int) -> str:
        page = self.record.scrub(render(self.browser.page, self.settings.page_tokens))
        system, user = trained.question(page, action, page_tokens, future)
        if not self.models.is_small("world"):
            return await self.models.say("world", lambda _: Prompt(system, user))
        turns = [("system", system), ("human", user)]
        return await self.models.embedded("world").write("world", turns, trained.reply_limit(page_tokens))


def _in_words(prediction: Prediction) -> str:
    return shorten("; ".join(prediction.changes), LONGEST_PREDICTION)


def _grade(score: float) -> int:
    """Returns the paper's grade. It rounds down, since a doubtful write must not be rounded past the threshold."""
    return COMPLETE if score >= COMPLETE - 1 else ON_TRACK if score >= ON_TRACK else INCORRECT
