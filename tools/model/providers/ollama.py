"""Ollama's own API. Unlike its OpenAI-compatible one, it lets a request choose the context's size."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from ....core.config.providers import OLLAMA
from ....core.config.settings import Settings
from ....core.hosts import is_local
from ..addresses import Address
from ..dialects import Dialect
from ..extra_body import merged, merging_hook, nested
from ..schema import wire_schema
from .adapter import NO_KEY, Adapter, ModelRequest, connect_timeout, http_options, init_model

BESIDE_THE_PAGE = 12_288  # tokens of context for the instructions, the history and the reply
LONGEST_REPLY = 4096  # A small model under a grammar can repeat itself without end.
_NOT_OPTIONS = ("options", "format", "think", "keep_alive")


class OllamaAdapter(Adapter):
    provider, class_name, package = OLLAMA, "ChatOllama", "langchain_ollama"
    shows_schema = False
    not_found = "check its name with `ollama list`, or fetch it with `ollama pull`"

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, None]:
        async def authorize(request: Any) -> None:
            """Adds the key, which as an argument would reach traces."""
            request.headers["authorization"] = f"Bearer {address.key or NO_KEY}"

        # By default Ollama silently drops the start of a prompt that is too long, and with it our instructions.
        ours = {"truncate": False, "options": {"num_ctx": settings.page_tokens + BESIDE_THE_PAGE}}
        merge = merging_hook(merged(ours, nested(settings.extra_body, "options", _NOT_OPTIONS)))
        client = http_options() | {
            "timeout": (connect_timeout(settings), *[settings.model_timeout] * 3),
            # The first keeps the SDK from adding OLLAMA_API_KEY. With the second, there is nothing to close.
            "headers": {"authorization": f"Bearer {NO_KEY}", "connection": "close"},
        }
        url = address.url.removesuffix("/v1").removesuffix("/api")
        hooks = {"event_hooks": {"request": [authorize, merge]}}
        return init_model(address, base_url=url, client_kwargs=client, async_client_kwargs=hooks), None

    def dialect(self, chat: BaseChatModel) -> Dialect:
        return Dialect(("json_schema", "json_object", "text"))

    def first_cap(self, chat: BaseChatModel, address: Address) -> int:
        return LONGEST_REPLY

    def is_free(self, name: str, url: str | None) -> bool:
        return (not url or is_local(url)) and not name.endswith("cloud")

    def prepare(self, chat: Any, request: ModelRequest) -> tuple[Any, list[BaseMessage]]:
        chat, messages = super().prepare(chat, request)
        if request.dialect.cap:
            chat = chat.model_copy(update={"num_predict": request.dialect.cap})
        if request.schema and request.dialect.format != "text":
            chat = chat.bind(
                format=wire_schema(request.schema)[0] if request.dialect.format == "json_schema" else "json"
            )
        return chat, messages
