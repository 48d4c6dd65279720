"""Further replies to one prompt: in one request where the provider has `n`, and otherwise in parallel ones.

The first reply has put the prompt into the provider's cache by then.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

from ...core.errors import OutOfBudget
from ...core.votes import TEMPERATURE
from .faults import Fault
from .messages import Prompt
from .questions import ModelQuestion, RoleModel
from .replies import BadReply, read_object

T = TypeVar("T", bound=BaseModel)
R = TypeVar("R")


async def sample(model: RoleModel, schema: type[T], build: Callable[[int], Prompt], count: int) -> list[T | None]:
    """Returns `count` replies. One that cannot be read, or that the budget has no room for, is None."""
    await model.endpoint.ready()
    own = getattr(model.endpoint.chat, "temperature", None)  # None for a model that takes none, and samples anyway
    question = ModelQuestion(model, schema, build, temperature=None if own is None else max(own, TEMPERATURE))
    replies: list[BaseMessage | None] = [*await _together(question, count)]
    replies += await overlapped(_alone(question) for _ in range(count - len(replies)))
    return [reply and _read(model.endpoint.text(reply), schema) for reply in replies]


async def overlapped(calls: Iterable[Awaitable[R]]) -> list[R]:
    """Returns the results of calls that are made at once. The first error ends the others, and is raised as it is."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def _together(question: ModelQuestion, count: int) -> list[BaseMessage]:
    """Returns what one request with `n` gives. An endpoint that refuses or ignores it is not asked for it again."""
    endpoint, replies = question.model.endpoint, []
    if endpoint.has_n and count > 1:
        with suppress(Fault, OutOfBudget):
            exchange, replies = await question.request(endpoint.dialect, endpoint.page_tokens, count)
            question.model.log(exchange)
        endpoint.has_n = len(replies) > 1
    return replies[:count]


async def _alone(question: ModelQuestion) -> BaseMessage | None:
    with suppress(OutOfBudget):
        exchange, reply = await question.obtain()
        question.model.log(exchange)
        return reply
    return None


def _read(text: str, schema: type[T]) -> T | None:
    with suppress(BadReply):
        return read_object(text, schema)
    return None
