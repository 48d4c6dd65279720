"""Puts a question to a model: fills the template from the state and the page, and reads the reply."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel

from ... import prompts
from ...core import repeats
from ...core.config.options import ModelRole, Role
from ...core.pages.on_the_way import views_of
from ...core.pages.rendering import render
from ...core.pages.since import render_since
from ...core.state import Setback, State
from ...tools.model.client import Prompt
from ...tools.model.sampling import overlapped
from ...tools.tables.catalog import describe
from .conversation import Conversation, Untold
from .protocol import PolicyContext

Reply = TypeVar("Reply", bound=BaseModel)
T = TypeVar("T")
Writer = Callable[[int, Conversation, Untold], Prompt]
Question = Literal["candidate", "outcome", "future", "way", "answer"]
ROLES: dict[Question, Role] = {
    "candidate": "actor",
    "outcome": "evaluator",
    "future": "evaluator",
    "way": "analyst",
    "answer": "analyst",
}
AFTER: dict[Setback, str] = {
    "": "",
    "step": "a step has failed",
    "check": "a check of the site has failed",
    "ending": "the model's ending is in doubt",
}
PLANNING = ("plan_explicit", "plan_implicit", "turn")  # the templates that show the site profile's routes and map


@dataclass(frozen=True)
class Answer(Generic[Reply]):
    reply: Reply
    by_strong: bool = False  # The strong model also answers unasked, in place of a reply that is of no use.
    build: Callable[[int], Prompt] | None = None  # its prompt, for more samples. A computed reply has none.


class Prompter:
    def __init__(self, context: PolicyContext) -> None:
        self.context, self.settings, self.models = context, context.settings, context.models
        self.browser, self.journal, self.record = context.browser, context.journal, context.record

    async def ask(self, role: ModelRole, template: str, schema: type[Reply], state: State, **values: Any) -> Reply:
        return (await self.answer(role, template, schema, state, **values)).reply

    async def answer(
        self, role: ModelRole, template: str, schema: type[Reply], state: State, **values: Any
    ) -> Answer[Reply]:
        build = await self.prompt(template, state, self.settings.vision, **values)
        reply, exchange = await self.models.exchange(role, schema, build)
        return Answer(reply, exchange.role == "strong", build)

    async def prompt(self, template: str, state: State, with_image: bool, **values: Any) -> Callable[[int], Prompt]:
        """Returns the prompt as a function of the page's budget, which the client lowers if the context overflows."""
        write = await self._writer(template, state, with_image, values)
        return lambda budget: write(budget, Conversation(), Untold())

    async def converse(
        self, so_far: Conversation, role: ModelRole, template: str, schema: type[Reply], state: State, **values: Any
    ) -> tuple[Answer[Reply], Conversation]:
        """Returns the answer to one more message, and the conversation with both."""
        write, page = await self._writer(template, state, self.settings.vision, values), self.browser.page
        endpoint, kept, untold = self.models.endpoint(role), so_far, Untold()

        def build(budget: int) -> Prompt:
            nonlocal kept, untold
            kept = so_far.continued((budget, self.browser.returns, state.attempt_number), endpoint.history_tokens)
            return write(budget, kept, untold := Untold(kept.told))

        reply, exchange = await self.models.exchange(role, schema, build)
        answer = Answer(reply, exchange.role == "strong", build)
        return answer, kept.with_exchange(exchange.prompt.user, exchange.reply, page, untold.now | kept.told)

    async def _writer(self, template: str, state: State, with_image: bool, given: dict[str, Any]) -> Writer:
        page, writes, looked_at = self.browser.page, self.journal.writes, given.get("looked_at", [])
        image = await self.browser.picture(marks=self.settings.vision) if with_image else None
        tables = describe(await asyncio.to_thread(self.browser.driver.tables.current))
        for table in tables:
            self.record.saw(f"the table {table.entry.name}", table.evidence)
        values = {
            "state": state.updated(state.with_notes([self.context.replay.note])),
            "task_text": prompts.Fenced(state.task),
            "today": date.today().strftime("%A %Y-%m-%d"),
            "options": self.settings,
            "site_notes": self.context.site_notes,
            "memory": self.context.memory.show() if template in PLANNING else None,
            "ops": self.browser.ops,
            "secrets": self.placeholders,
            "writes": repeats.listed(writes),
            "loops": self.journal.loops_in_words(state.each and state.each.row),
            "approved": [each for each in self.journal.approvals if each.commit_id != state.simulation.id],
            "refusals": self.journal.refusals,
            "tables": tables,
            "has_image": image is not None,
        } | given

        def write(budget: int, so_far: Conversation, untold: Untold) -> Prompt:
            views = views_of(looked_at, so_far.page, budget)
            for each in looked_at[: len(views)]:
                self.record.saw(each.url, render(each, budget), each.lines)
            self.record.saw(page.url, whole := render(page, budget), page.lines)
            last = looked_at[len(views) - 1] if views else so_far.page
            changes = last and render_since(last, page, budget)
            shown = {"page": prompts.Fenced(changes or whole), "shows_changes": bool(changes)}
            shown |= {"views": list(map(prompts.Fenced, views)), "unshown": len(looked_at) - len(views)}
            texts = prompts.render(template, opening=not so_far.messages, untold=untold, **shown, **values)
            return Prompt(*texts, image=image, earlier=so_far.messages, goes_on=bool(so_far.setting))

        return write

    def role_or_strong(self, role: Role, reason: str) -> ModelRole:
        """Returns the strong model's role if there is one and a reason to ask it, which is recorded."""
        return self.models.hand_over(reason) if reason and self.settings.strong_model else role

    def guard(self, state: State, role: Role) -> ModelRole:
        """Returns who judges a write. The weaker model does not overrule the stronger, since a rejection is final."""
        return self.role_or_strong(role, "the write to be checked is its own" if state.by_strong else "")

    @property
    def placeholders(self) -> list[str]:
        return sorted({"{{" + secret.name + "}}" for secret in self.browser.secrets.all})

    async def probability(self, state: State, question: Question, stated: float, **values: Any) -> float:
        """Returns `stated`, or with `--confidence-source tokens` how likely the model is to answer yes."""
        if self.settings.confidence_source != "tokens" or (question == "future" and state.by_strong):
            return stated
        build = await self.prompt("probe", state, self.settings.vision, question=question, **values)
        measured = await self.models.chance(ROLES[question], build)
        self.record.extend("chances", {"question": question, "words": stated, "tokens": measured})
        if measured is None:
            warning = "The model gives no token probabilities for its answer, so its stated confidence is used"
            self.record.warn_once(warning)
        return stated if measured is None else measured

    async def each(self, calls: Iterable[Callable[[], Awaitable[T]]]) -> list[T]:
        """Makes independent model calls: one after another under the paper's profile, and overlapped otherwise."""
        if self.settings.profile == "paper":
            return [await call() for call in calls]
        return await overlapped(call() for call in calls)
