"""The way in to the models: each role's own, with every reply counted, every retry bounded and its syntax repaired."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel

from ...core.config.options import ModelRole
from ...core.config.settings import Settings
from ...core.errors import ModelOutage, UsageError
from ...core.results.result import Usage
from .embedded import Embedded
from .endpoint import Endpoint
from .logprobs import chance_of_yes, tokens_of
from .messages import Exchange, Prompt
from .meter import Meter
from .providers import connect
from .questions import ModelQuestion, NoLogprobs, NoUsableReply, RoleModel
from .replies import read_object, read_prose
from .sampling import sample

__all__ = ["Exchange", "Models", "Prompt"]

T = TypeVar("T", bound=BaseModel)


class Models:
    """Each role's model. Constructing it reads files and makes no request. `log` is called on the event loop."""

    def __init__(
        self,
        settings: Settings,
        meter: Meter,
        model: BaseChatModel | None = None,
        log: Callable[[Exchange], object] = lambda _: None,
        scrub: Callable[[str], str] = str,
        lazy: bool = False,
        on_handover: Callable[[str], object] = lambda _: None,
    ) -> None:
        """With `lazy`, no key or model is needed until the first question."""
        self._settings, self._meter, self._log, self._scrub = settings, meter, log, scrub
        self._on_handover = on_handover
        self._model, self._endpoints = model, {} if lazy else connect(settings, model)

    async def ask(self, role: ModelRole, schema: type[T], build: Callable[[int], Prompt]) -> T:
        """Returns the model's reply as `schema`. `build` makes the prompt from the tokens that the page may take."""
        return (await self.exchange(role, schema, build))[0]

    async def exchange(self, role: ModelRole, schema: type[T], build: Callable[[int], Prompt]) -> tuple[T, Exchange]:
        """Returns the same as `ask`, with the texts that were sent and received."""
        try:
            return await ModelQuestion(self._of_role(role), schema, build).answer(partial(read_object, schema=schema))
        except NoUsableReply:
            if role == "strong" or not self._settings.strong_model:
                raise
        return await self.exchange(self.hand_over("the model gave no usable reply"), schema, build)

    async def samples(
        self, role: ModelRole, schema: type[T], build: Callable[[int], Prompt], count: int
    ) -> list[T | None]:
        """Returns more replies to a prompt that has been answered once, with None for each that is of no use."""
        return await sample(self._of_role(role), schema, build, count)

    def hand_over(self, reason: str) -> ModelRole:
        """Returns the strong model's role, and counts the reason for which it is asked."""
        self._meter.spend(Usage(handovers=[reason]))
        self._on_handover(reason)
        return "strong"

    async def say(self, role: ModelRole, build: Callable[[int], Prompt]) -> str:
        return (await ModelQuestion(self._of_role(role), None, build).answer(read_prose))[0]

    async def chance(self, role: ModelRole, build: Callable[[int], Prompt]) -> float | None:
        """Returns how likely the model is to answer yes, or None if its endpoint does not tell, which is remembered."""
        if (endpoint := self.endpoint(role)).has_logprobs is False:
            return None
        try:
            exchange, reply = await ModelQuestion(self._of_role(role), None, build, logprobs=True).obtain()
        except NoLogprobs:
            endpoint.has_logprobs = False
            return None
        self._log(exchange)
        endpoint.has_logprobs = endpoint.has_logprobs or bool(tokens_of(reply))
        return chance_of_yes(reply) if endpoint.has_logprobs else None

    def endpoint(self, role: ModelRole) -> Endpoint:
        try:
            self._endpoints = self._endpoints or connect(self._settings, self._model)
        except UsageError as error:
            raise ModelOutage(f"The model is needed from here on. {error}") from None
        return self._endpoints[role]

    def is_small(self, role: ModelRole) -> bool:
        return self.endpoint(role).small

    def embedded(self, role: ModelRole) -> Embedded:
        return Embedded(role, self.endpoint(role), self._meter, self._log, self._scrub)

    @property
    def can_merge(self) -> bool:
        """Whether one model that can write a long reply fills every role but the world's."""
        actor = self.endpoint("actor")
        return not actor.small and all(self.endpoint(role) is actor for role in ("analyst", "planner", "evaluator"))

    async def aclose(self) -> None:
        for endpoint in set(self._endpoints.values()):
            await endpoint.aclose()

    def _of_role(self, role: ModelRole) -> RoleModel:
        return RoleModel(role, self.endpoint(role), self._meter, self._log, self._scrub)
