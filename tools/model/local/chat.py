"""A Hugging Face model in this process, as a LangChain chat model."""

import asyncio
from collections.abc import Sequence
from importlib.util import find_spec
from threading import Event
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from ....core.errors import UsageError
from ...installation import install_command
from .grammars import json_grammar

if TYPE_CHECKING:
    from .engine import Engine

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_ROLES = {"system": "system", "ai": "assistant"}


def local_name(model: str) -> str | None:
    """Returns the Hugging Face name or folder that `local` or `local:NAME` stands for, or None for another model."""
    kind, colon, name = model.strip().partition(":")
    if kind != "local":
        return None
    if colon and not name.strip():
        raise UsageError("local: has no name after it: write local, or local:NAME for a Hugging Face model or folder")
    return name.strip() or DEFAULT_MODEL


class LocalChat(BaseChatModel):
    """`invoke` also takes `choices`, replies to weigh against each other, or an llguidance `grammar` to obey.

    The reply to `choices` is the likeliest, and its `response_metadata["probabilities"]` has the chance of each.
    A last `AIMessage` is continued.
    """

    model: str = DEFAULT_MODEL
    temperature: float = Field(default=0, ge=0)
    max_tokens: int = Field(default=512, ge=1)
    json_schema: dict[str, Any] | None = None  # that every written reply fits

    @property
    def _llm_type(self) -> str:
        return "webuncertainty-local"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self.model, "temperature": self.temperature, "max_tokens": self.max_tokens}

    def load(self) -> "Engine":
        """Downloads and loads the model, which otherwise happens at the first call."""
        if missing := [name for name in ("torch", "transformers", "llguidance") if not find_spec(name)]:
            raise UsageError(f"The embedded model needs {', '.join(missing)}: run {install_command('local')}")
        from .weights import load

        return load(self.model)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return self._reply(messages, Event(), stop, **kwargs)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        abandoned = Event()  # A thread cannot be cancelled, so it is told to give up.
        try:
            return await asyncio.to_thread(self._reply, messages, abandoned, stop, **kwargs)
        finally:
            abandoned.set()

    def _reply(
        self,
        messages: list[BaseMessage],
        abandoned: Event,
        stop: list[str] | None,
        *,
        choices: Sequence[str] = (),
        grammar: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> ChatResult:
        engine = self.load()
        prompt = engine.format([(_ROLES.get(message.type, "user"), message.text) for message in messages])
        if choices:
            reply = engine.weigh(prompt, choices, abandoned)
        else:
            grammar = json_grammar(self.json_schema) if self.json_schema and not grammar else grammar
            temperature = self.temperature if temperature is None else temperature
            reply = engine.write(prompt, grammar, max_tokens or self.max_tokens, temperature, abandoned)
        text = min((reply.text.partition(word)[0] for word in stop or ()), key=len, default=reply.text)
        usage = UsageMetadata(
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            total_tokens=reply.input_tokens + reply.output_tokens,
            input_token_details={"cache_read": reply.reused_tokens},
        )
        facts = {"model_name": self.model, "finish_reason": "stop" if reply.finished else "length"}
        facts |= {"probabilities": list(reply.probabilities)} if choices else {}
        message = AIMessage(text, usage_metadata=usage, response_metadata=facts)
        return ChatResult(generations=[ChatGeneration(message=message)])
