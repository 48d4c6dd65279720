"""Google's Gemini API. It caches a recurring prefix by itself."""

import re
from typing import Any

from ..addresses import ModelAddress
from ..dialects import JSON_FORMATS, Dialect
from ..endpoint import Endpoint, Schema, certificates, init_model
from ..schema import wire_schema


class GoogleEndpoint(Endpoint):
    chat_class, package, seller = "ChatGoogleGenerativeAI", "langchain_google_genai", "google"
    dialect = Dialect(JSON_FORMATS)

    def open(self, address: ModelAddress) -> Any:
        from google import genai

        async def bound_in_time(request: Any) -> None:
            request.extensions["timeout"] = self.timeout.as_dict()  # The SDK has one limit for all stages.

        url, verify = re.sub(r"/v1(?:beta)?(?:/openai)?$", "", address.url), {"verify": certificates()}
        chat = init_model(
            address,
            base_url=url,
            api_key=address.sdk_key,
            vertexai=False,
            use_interactions_api=False,
            temperature=None,
            max_retries=1,  # It counts attempts.
            client_args=verify,
        )
        # LangChain cannot hand the SDK an HTTP client, and the SDK's own would follow a redirect with the key.
        options = genai.types.HttpOptions(
            base_url=url,
            api_version="v1beta",  # The SDK's default, v1, has no preview models.
            httpx_async_client=self.http_client(bound_in_time),
            client_args=verify,
            async_client_args=verify,
        )
        chat.client = genai.Client(api_key=address.sdk_key, vertexai=False, http_options=options)
        return chat

    def takes_temperature(self) -> bool:
        # From Gemini 3 on, Google warns that a temperature below its default can make the model loop.
        is_older = bool(re.search(r"gemini-[12]|gemma", self.name))
        return super().takes_temperature() and (self.chose_temperature or is_older)

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        arguments = dialect.changes("max_output_tokens")
        if schema and dialect.format != "text":
            arguments["response_mime_type"] = "application/json"
        if schema and dialect.format == "json_schema":
            arguments["response_json_schema"] = wire_schema(schema)
        arguments["candidate_count"] = None  # LangChain would send 1, the default, and Gemini 3 has no such setting.
        # We give it no functions, and while this is on the SDK logs a line about them.
        return self.chat.bind(**arguments, automatic_function_calling={"disable": True})
