"""One question to a model, through its retries and re-asks. Every reply is counted and logged here."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.constants import TAG_NOSTREAM

from ...core.config.options import ModelRole
from ...core.errors import ModelOutage
from ...core.text import one_line, quoted, shorten
from .dialects import Dialect
from .endpoint import Endpoint, Schema
from .faults import Fault, diagnose
from .logprobs import ALTERNATIVES
from .messages import Exchange, Prompt, as_messages, broken_off, count_tokens, why_unusable
from .meter import Meter
from .replies import BadReply
from .retries import explain, wait_after
from .schema import describe_schema, is_users_own

T = TypeVar("T")
REASKS = 2
FEWEST_PAGE_TOKENS = 100
NOTICEABLE_WAIT = 10  # seconds
_OF_A_TRACE = ("callbacks", "tags", "metadata", "run_name")
logger = logging.getLogger(__name__)


class NoUsableReply(ModelOutage):
    """The model answers, and not as it is asked to."""


class NoLogprobs(Exception):
    """The endpoint refuses a request for log probabilities."""


@dataclass
class RoleModel:
    """A role's model, with the run's meter and log."""

    role: ModelRole
    endpoint: Endpoint
    meter: Meter
    log: Callable[[Exchange], object]
    scrub: Callable[[str], str]

    def clean(self, *parts: str) -> str:
        """Returns the parts as one text, without secrets or half of a surrogate pair, which UTF-8 cannot hold."""
        return self.scrub("\n\n".join(filter(None, parts))).encode(errors="replace").decode()

    def outage(self, sentence: str, detail: str) -> ModelOutage:
        detail = shorten(one_line(self.scrub(self.endpoint.without_key(detail))), 240)
        said = one_line(self.scrub(f"The model {self.endpoint.label} {sentence}"))
        return ModelOutage(f"{said} ({detail})" if detail else said)

    async def call(
        self, chat: Any, messages: Sequence[Any], prompt: Prompt, name: str, choices: int = 1
    ) -> tuple[Exchange, list[BaseMessage]]:
        """Returns the entry for the log of one request, and its replies: `choices` at most. Raises a Fault."""
        endpoint, started = self.endpoint, time.monotonic()
        with self.meter.request():
            try:
                async with asyncio.timeout(None if endpoint.small else endpoint.settings.model_timeout):
                    replies = await _invoke(chat, messages, self.role, choices)
            except Exception as error:  # noqa: BLE001 - each chat model raises its own provider's errors
                raise diagnose(error, parsed_by_us=endpoint.address is not None) from None
        if not isinstance(first := replies[0], BaseMessage):
            raise Fault("other", f"it returned a {type(first).__name__}, where a chat model returns a message")
        tokens = count_tokens(prompt, *replies)
        cost = endpoint.price(tokens) if endpoint.price else None
        self.meter.add(endpoint.name, tokens.input, tokens.output, cost, tokens.estimated)
        text, seconds = self.clean(*map(endpoint.text, replies)), time.monotonic() - started
        figures = (tokens.input, tokens.output, seconds, cost, tokens.cache_read, tokens.reasoning)
        return Exchange(self.role, endpoint.name, name, prompt, text, *figures), replies


async def _invoke(chat: Any, messages: Sequence[Any], role: ModelRole, choices: int) -> list[Any]:
    config = RunnableConfig(run_name=role, tags=[TAG_NOSTREAM])
    if choices == 1:
        return [await chat.ainvoke(messages, config)]
    # `ainvoke` would drop all but the first, and `agenerate` does not look for the trace that it belongs to.
    traced = {name: value for name, value in ensure_config(config).items() if name in _OF_A_TRACE}
    return [each.message for each in (await chat.agenerate([messages], n=choices, **traced)).generations[0]]


@dataclass
class ModelQuestion:
    model: RoleModel
    schema: Schema
    build: Callable[[int], Prompt]  # makes the prompt from the tokens that the page may take
    logprobs: bool = False
    correction: str = ""
    temperature: float | None = None  # in place of the model's own, if it takes one

    async def answer(self, read: Callable[[str], T]) -> tuple[T, Exchange]:
        """Returns what `read` makes of the reply. The model is asked again, and told why, if that is no use."""
        model, problem = self.model, ""
        for _ in range(1 + REASKS):
            exchange, reply = await self.obtain()
            try:
                return read(model.endpoint.text(reply)), exchange
            except BadReply as error:
                problem = exchange.problem = model.scrub(why_unusable(reply, str(error)))
            finally:
                model.log(exchange)
            model.endpoint.ignores_schema |= self.schema is not None
            self.correction = (
                f"Your last reply, {quoted(exchange.reply, 600)}, could not be used: {problem}. Reply again, in full."
            )
        raise NoUsableReply(str(model.outage(f"gave no usable reply in {1 + REASKS} tries", problem)))

    async def obtain(self) -> tuple[Exchange, BaseMessage]:
        """Returns one reply, after any retries. The endpoint's dialect is updated only once a request has succeeded."""
        endpoint = self.model.endpoint
        await endpoint.ready()
        first, page_tokens, retries = endpoint.dialect, endpoint.page_tokens, 0
        if is_users_own(self.schema) and not endpoint.takes_any_schema:
            first = replace(first, formats=("text",))
        dialect, kinds = first, []
        while True:
            try:
                exchange, [reply] = await self.request(dialect, page_tokens)
                break
            except Fault as fault:
                kinds.append(fault.kind)
                about_logprobs = self.logprobs and "logprob" in fault.detail.lower()
                if fault.kind == "refused" and kinds.count("refused") == 1 and not about_logprobs:
                    continue  # A refusal with no known reason often passes.
                if (plainer := dialect.without(fault, structured=self.schema is not None)) != dialect:
                    dialect = plainer
                elif fault.kind == "overflow" and (history := self.build(page_tokens).history_tokens):
                    endpoint.history_tokens = history // 2
                elif fault.kind == "overflow" and (fewer := self._fewer_than(page_tokens)):
                    page_tokens = fewer
                elif about_logprobs or (self.logprobs and fault.kind in ("refused", "format")):
                    raise NoLogprobs from None
                else:
                    await self._wait_or_give_up(fault, retries)
                    retries += 1
        self._remember(first, dialect, explained="format" in kinds)
        endpoint.page_tokens, endpoint.has_answered = min(endpoint.page_tokens, page_tokens), True
        return exchange, reply

    async def request(self, dialect: Dialect, page_tokens: int, choices: int = 1) -> tuple[Exchange, list[BaseMessage]]:
        """Returns the replies to one request, which is not tried again. Raises a Fault."""
        model, endpoint, built, outline = self.model, self.model.endpoint, self.build(page_tokens), ""
        if self.schema and (dialect.format not in ("json_schema", "tool") or endpoint.ignores_schema):
            outline = describe_schema(self.schema)
        prompt = replace(
            built, system=model.clean(built.system, outline), user=model.clean(built.user, self.correction)
        )
        chat = endpoint.prepare(replace(dialect, sampled_at=self.temperature), self.schema)
        if self.logprobs:
            chat = chat.bind(logprobs=True, top_logprobs=ALTERNATIVES)
        messages = as_messages(prompt, dialect.system, endpoint.for_the_cache if dialect.cache else str)
        exchange, replies = await model.call(
            chat, messages, prompt, self.schema.__name__ if self.schema else "", choices
        )
        if problem := broken_off(replies[0]):
            exchange.problem = problem
            model.log(exchange)
            raise Fault("busy", problem)
        return exchange, replies

    async def _wait_or_give_up(self, fault: Fault, retries: int) -> None:
        endpoint = self.model.endpoint
        if (wait := wait_after(fault, retries, endpoint)) is None:
            raise self.model.outage(explain(fault, endpoint), str(fault)) from None
        level = logging.WARNING if wait >= NOTICEABLE_WAIT else logging.INFO
        logger.log(level, "%s: %s, so trying again in %.0f s", endpoint.label, fault.kind, wait)
        await asyncio.sleep(wait)

    def _remember(self, first: Dialect, worked: Dialect, explained: bool) -> None:
        """Keeps the dialect that worked. A format is given up only if it was named, or failed two questions running."""
        endpoint, stepped_down, lasting = self.model.endpoint, worked.formats != first.formats, False
        if self.schema and not is_users_own(self.schema):  # A refusal of the user's schema says nothing about ours.
            lasting = stepped_down and (explained or endpoint.doubts_format)
            endpoint.doubts_format = stepped_down and not lasting
        if worked != first:
            endpoint.dialect = worked if lasting else replace(worked, formats=endpoint.dialect.formats)
        if first.temperature and not worked.temperature:
            endpoint.warn_of_temperature()

    def _fewer_than(self, page_tokens: int) -> int | None:
        """Returns the page's share, halved until the prompt is shorter for it, or None if it never is."""
        refused = self.build(page_tokens)
        while (page_tokens := page_tokens // 2) >= FEWEST_PAGE_TOKENS:
            if self.build(page_tokens) != refused:
                return page_tokens
        return None
