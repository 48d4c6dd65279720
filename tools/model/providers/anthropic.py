"""Anthropic's Messages API."""

import os
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, SystemMessage
from pydantic import SecretStr

from ....core.config.providers import ANTHROPIC
from ....core.config.settings import Settings
from ..addresses import Address, home_address
from ..dialects import USUAL_CAP, Dialect
from ..extra_body import merging_hook
from ..messages import as_messages
from ..schema import strict_schema
from .adapter import NO_KEY, Adapter, Close, ModelRequest, http_options, init_model, timeout


class AnthropicAdapter(Adapter):
    provider, class_name, package, seller = ANTHROPIC, "ChatAnthropic", "langchain_anthropic", "anthropic"
    takes_any_schema = False

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, Close]:
        import anthropic

        async def drop_custom_headers(request: Any) -> None:
            """The SDK adds these to every request, and they often hold a gateway's key."""
            for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines():
                request.headers.pop(line.partition(":")[0].strip(), None)

        trusted = address.key or address.url == home_address(ANTHROPIC).url
        hooks = {"request": [merging_hook(settings.extra_body), *([] if trusted else [drop_custom_headers])]}
        client = anthropic.DefaultAsyncHttpxClient(event_hooks=hooks, **http_options())
        chat = init_model(
            address,
            base_url=address.url.removesuffix("/v1"),
            api_key=SecretStr(address.key or NO_KEY),
            timeout=timeout(settings),
            max_retries=0,
            http_async_client=client,
            anthropic_proxy=None,
        )
        return chat, client.aclose

    def dialect(self, chat: BaseChatModel) -> Dialect:
        return Dialect(("json_schema", "text"), cache=True)

    def first_cap(self, chat: BaseChatModel, address: Address) -> int:
        return USUAL_CAP  # The API requires one, and LangChain's for a model that it does not know is too low to think.

    def prepare(self, chat: Any, request: ModelRequest) -> tuple[Any, list[BaseMessage]]:
        """The changes are arguments of the call, since a copy of the model would open a client of its own."""
        dialect, arguments = request.dialect, {}
        if request.schema and dialect.format == "json_schema":
            arguments["output_config"] = {"format": {"type": "json_schema", "schema": strict_schema(request.schema)}}
        if dialect.cap:
            arguments["max_tokens"] = dialect.cap
        if not dialect.temperature:
            arguments["temperature"] = None
        messages = as_messages(request.prompt, dialect.system)
        if dialect.cache and isinstance(messages[0], SystemMessage):
            # Only the system text recurs. A mark after the page would pay to store what is never read again.
            block = {"type": "text", "text": request.prompt.system, "cache_control": {"type": "ephemeral"}}
            messages[0] = SystemMessage([block])
        return chat.bind(**arguments), messages
