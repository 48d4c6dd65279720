"""Ollama's own API. Unlike its OpenAI-compatible one, it lets a request choose the context's size."""

from typing import Any

from ....core.hosts import is_local
from ..addresses import NO_KEY, ModelAddress
from ..dialects import JSON_FORMATS, Dialect
from ..endpoint import Endpoint, Schema, http_options, init_model
from ..extra_body import merged, merging_hook, nested
from ..schema import wire_schema

BESIDE_THE_PAGE = 12_288  # tokens of context for the instructions, the history and the reply
_NOT_OPTIONS = ("options", "format", "think", "keep_alive")


class OllamaEndpoint(Endpoint):
    chat_class, package = "ChatOllama", "langchain_ollama"
    not_found = "check its name with `ollama list`, or fetch it with `ollama pull`"
    dialect = Dialect(JSON_FORMATS, cap=4096)  # A small model under a grammar can repeat itself without end.
    ignores_schema = True

    def open(self, address: ModelAddress) -> Any:
        async def authorize(request: Any) -> None:
            """Adds the key, which as an argument would reach traces."""
            request.headers["authorization"] = f"Bearer {address.sdk_key}"

        # By default Ollama silently drops the start of a prompt that is too long, and with it our instructions.
        ours = {"truncate": False, "options": {"num_ctx": self.page_tokens + BESIDE_THE_PAGE}}
        merge = merging_hook(merged(ours, nested(self.extra_body, "options", _NOT_OPTIONS)))
        client = http_options() | {
            "timeout": tuple(self.timeout.as_dict().values()),
            # The first keeps the SDK from adding OLLAMA_API_KEY. With the second, there is nothing to close.
            "headers": {"authorization": f"Bearer {NO_KEY}", "connection": "close"},
        }
        url = address.url.removesuffix("/v1").removesuffix("/api")
        hooks = {"event_hooks": {"request": [authorize, merge]}}
        return init_model(address, base_url=url, client_kwargs=client, async_client_kwargs=hooks)

    def is_free(self) -> bool:
        return (not self.url or is_local(self.url)) and not self.name.endswith("cloud")

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        changes = dialect.changes("num_predict")
        if schema and dialect.format != "text":
            changes["format"] = wire_schema(schema) if dialect.format == "json_schema" else "json"
        return self.chat.model_copy(update=changes)
