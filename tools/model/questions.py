"""One question to a model, through its retries and re-asks. Every reply is counted and logged here."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from ...core.config.options import Role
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
logger = logging.getLogger(__name__)


class NoLogprobs(Exception):
    """The endpoint refuses a request for log probabilities."""


@dataclass
class RoleModel:
    """A role's model, with the run's meter and log."""

    role: Role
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

    async def call(self, chat: Any, messages: Sequence[Any], prompt: Prompt, name: str) -> tuple[Exchange, BaseMessage]:
        """Returns the reply to one request, and its entry for the log. Raises a Fault."""
        endpoint, started = self.endpoint, time.monotonic()
        with self.meter.request():
            try:
                async with asyncio.timeout(None if endpoint.small else endpoint.settings.model_timeout):
                    reply = await chat.ainvoke(messages, RunnableConfig(run_name=self.role, tags=[TAG_NOSTREAM]))
            except Exception as error:  # noqa: BLE001 - each chat model raises its own provider's errors
                raise diagnose(error, parsed_by_us=endpoint.address is not None) from None
        if not isinstance(reply, BaseMessage):
            raise Fault("other", f"it returned a {type(reply).__name__}, where a chat model returns a message")
        tokens = count_tokens(prompt, reply)
        cost = endpoint.price(tokens) if endpoint.price else None
        self.meter.add(tokens.input, tokens.output, cost, tokens.estimated)
        text, seconds = self.clean(endpoint.text(reply)), time.monotonic() - started
        figures = (tokens.input, tokens.output, seconds, cost, tokens.cache_read, tokens.reasoning)
        return Exchange(self.role, endpoint.name, name, prompt, text, *figures), reply


@dataclass
class ModelQuestion:
    model: RoleModel
    schema: Schema
    build: Callable[[int], Prompt]  # makes the prompt from the tokens that the page may take
    logprobs: bool = False
    correction: str = ""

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
        raise model.outage(f"gave no usable reply in {1 + REASKS} tries", problem)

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
                obtained = await self._request(dialect, page_tokens)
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
        return obtained

    async def _request(self, dialect: Dialect, page_tokens: int) -> tuple[Exchange, BaseMessage]:
        model, endpoint, built, outline = self.model, self.model.endpoint, self.build(page_tokens), ""
        if self.schema and (dialect.format not in ("json_schema", "tool") or endpoint.ignores_schema):
            outline = describe_schema(self.schema)
        prompt = replace(
            built, system=model.clean(built.system, outline), user=model.clean(built.user, self.correction)
        )
        chat = endpoint.prepare(dialect, self.schema)
        if self.logprobs:
            chat = chat.bind(logprobs=True, top_logprobs=ALTERNATIVES)
        messages = as_messages(prompt, dialect.system, endpoint.for_the_cache if dialect.cache else str)
        exchange, reply = await model.call(chat, messages, prompt, self.schema.__name__ if self.schema else "")
        if problem := broken_off(reply):
            exchange.problem = problem
            model.log(exchange)
            raise Fault("busy", problem)
        return exchange, reply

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
