"""Anthropic's Messages API."""

import os
from typing import Any

from ....core.config.providers import ANTHROPIC
from ..addresses import ModelAddress, home_address
from ..dialects import USUAL_CAP, Dialect
from ..endpoint import Endpoint, Schema, init_model
from ..schema import strict_schema


class AnthropicEndpoint(Endpoint):
    chat_class, package, seller = "ChatAnthropic", "langchain_anthropic", "anthropic"
    takes_any_schema = False
    # The API requires a cap, and LangChain's for a model that it does not know is too low to think.
    dialect = Dialect(("json_schema", "text"), cache=True, cap=USUAL_CAP)

    def open(self, address: ModelAddress) -> Any:
        trusted = address.key or address.url == home_address(ANTHROPIC).url
        return init_model(
            address,
            base_url=address.url.removesuffix("/v1"),
            api_key=address.sdk_key,
            timeout=self.timeout,
            max_retries=0,
            http_async_client=self.http_client() if trusted else self.http_client(_drop_custom_headers),
            anthropic_proxy=None,
        )

    def for_the_cache(self, text: str) -> list[Any]:
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        """Binds the changes to the call, since a copy of the model would open a client of its own."""
        arguments = dialect.changes("max_tokens")
        if schema and dialect.format == "json_schema":
            arguments["output_config"] = {"format": {"type": "json_schema", "schema": strict_schema(schema)}}
        return self.chat.bind(**arguments)


async def _drop_custom_headers(request: Any) -> None:
    """Removes the headers that the SDK adds to every request, since they often hold a gateway's key."""
    for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines():
        request.headers.pop(line.partition(":")[0].strip(), None)
