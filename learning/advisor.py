"""The two questions that a walk puts to a model, if it has one."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from .. import prompts
from ..core.config.settings import Settings
from ..core.errors import ModelOutage, OutOfBudget
from ..core.pages.changes import MOST_CHANGES
from ..core.pages.observation import Observation
from ..core.pages.rendering import render
from ..core.secrets.secrets import Secrets
from ..core.text import one_line, shorten
from ..prompts.schemas import Prediction, Texts
from ..tools.model.client import Models, Prompt
from ..tools.model.meter import Meter
from .state import WalkState

Reply = TypeVar("Reply", bound=BaseModel)
LINK_PAGE_TOKENS = 1000
LONGEST_CHANGE = 300
MOST_FAILURES = 3


class Description(BaseModel):
    changes: Texts


class Advisor:
    """Asks the evaluator's model, since the world's may be the one that this data is to train."""

    def __init__(self, settings: Settings, state: WalkState, secrets: Secrets) -> None:
        meter = Meter(settings, state.usage, lambda usage: setattr(state, "usage", usage))
        self.models, self._failures = Models(settings, meter, scrub=secrets.scrub), 0
        self._stop: ModelOutage | OutOfBudget | None = None

    def check(self) -> None:
        """Raises the error that has to end the walk. One bad reply costs only its own step."""
        if self._stop is not None:
            raise self._stop

    async def only_reads(self, page: Observation, cause: str, url: str) -> bool | None:
        """Returns whether a GET leaves the site as it is, or None with no answer."""

        def build(budget: int) -> Prompt:
            shown = prompts.Fenced(render(page, min(budget, LINK_PAGE_TOKENS)))
            return Prompt(*prompts.render("link", page=shown, cause=cause, url=shorten(url, 500)))

        reply = await self._ask(Prediction, build)
        return reply and reply.read_only

    async def describe(self, before: Observation, action: str, after: Observation) -> list[str] | None:
        """Returns what changed in the model's words, or None with no answer."""

        def build(budget: int) -> Prompt:
            pages = {"before": prompts.Fenced(render(before, budget)), "after": prompts.Fenced(render(after, budget))}
            return Prompt(*prompts.render("change", action=action, marked=before.document == after.document, **pages))

        reply = await self._ask(Description, build)
        return reply and [shorten(one_line(each), LONGEST_CHANGE) for each in reply.changes[:MOST_CHANGES]]

    async def _ask(self, schema: type[Reply], build: Callable[[int], Prompt]) -> Reply | None:
        if self._stop is not None:
            return None
        try:
            reply = await self.models.ask("evaluator", schema, build)
        except (ModelOutage, OutOfBudget) as error:
            self._failures += 1
            if isinstance(error, OutOfBudget) or self._failures >= MOST_FAILURES:
                self._stop = error
            return None
        self._failures = 0
        return reply
