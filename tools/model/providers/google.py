"""Google's Gemini API. It caches a recurring prefix by itself."""

import re
from typing import Any

import httpx2
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from pydantic import SecretStr

from ....core.config.providers import GOOGLE
from ....core.config.settings import Settings
from ..addresses import Address
from ..dialects import Dialect
from ..extra_body import merging_hook
from ..messages import as_messages
from ..schema import wire_schema
from .adapter import NO_KEY, Adapter, Close, ModelRequest, certificates, http_options, init_model, timeout


class GoogleAdapter(Adapter):
    provider, class_name, package, seller = GOOGLE, "ChatGoogleGenerativeAI", "langchain_google_genai", "google"

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, Close]:
        from google import genai

        async def bound_in_time(request: httpx2.Request) -> None:
            request.extensions["timeout"] = timeout(settings).as_dict()  # The SDK has one limit for all stages.

        url, key = re.sub(r"/v1(?:beta)?(?:/openai)?$", "", address.url), address.key or NO_KEY
        verify = {"verify": certificates()}
        chat = init_model(
            address,
            base_url=url,
            api_key=SecretStr(key),
            vertexai=False,
            use_interactions_api=False,
            temperature=None,
            max_retries=1,  # It counts attempts.
            client_args=verify,
        )
        # LangChain cannot hand the SDK an HTTP client, and the SDK's own would follow a redirect with the key.
        hooks = {"request": [bound_in_time, merging_hook(settings.extra_body)]}
        client: Any = httpx2.AsyncClient(event_hooks=hooks, **http_options())
        options = genai.types.HttpOptions(
            base_url=url,
            api_version="v1beta",  # The SDK's default, v1, has no preview models.
            httpx_async_client=client,
            client_args=verify,
            async_client_args=verify,
        )
        chat.client = genai.Client(api_key=key, vertexai=False, http_options=options)
        return chat, client.aclose

    def dialect(self, chat: BaseChatModel) -> Dialect:
        return Dialect(("json_schema", "json_object", "text"))

    def takes_temperature(self, chat: Any, asked: bool) -> bool:
        # From Gemini 3 on, Google warns that a temperature below its default can make the model loop.
        return super().takes_temperature(chat, asked) and (asked or bool(re.search(r"gemini-[12]|gemma", chat.model)))

    def prepare(self, chat: Any, request: ModelRequest) -> tuple[Any, list[BaseMessage]]:
        dialect, arguments = request.dialect, {}
        if request.schema and dialect.format != "text":
            arguments["response_mime_type"] = "application/json"
        if request.schema and dialect.format == "json_schema":
            arguments["response_json_schema"] = wire_schema(request.schema)[0]
        if dialect.cap:
            arguments["max_output_tokens"] = dialect.cap
        if not dialect.temperature:
            arguments["temperature"] = None
        arguments["candidate_count"] = None  # LangChain would send 1, the default, and Gemini 3 has no such setting.
        # We give it no functions, and while this is on the SDK logs a line about them.
        arguments["automatic_function_calling"] = {"disable": True}
        return chat.bind(**arguments), as_messages(request.prompt, dialect.system)
