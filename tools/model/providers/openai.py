"""OpenAI, Azure, and every server that speaks OpenAI's chat completions."""

import json
import os
import re
from contextlib import suppress
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl

import httpx2

from ....core.config.providers import first_set
from ....core.hosts import host_of
from ..addresses import ModelAddress
from ..dialects import JSON_FORMATS, USUAL_CAP, Dialect
from ..endpoint import Endpoint, Schema, certificates, init_model
from ..faults import PARSING_ERRORS, diagnose
from ..schema import is_users_own, wire_schema

AZURE_API_VERSION = "2024-10-21"  # the dated version that is generally available, and has structured outputs
_AZURE_PATH = re.compile(r"(?<!/)/openai(/(v1|deployments/.*|responses))?$")  # as the portal shows the endpoint


class OpenAIEndpoint(Endpoint):
    chat_class = "BaseChatOpenAI"
    opens_in_background = True  # Its SDK is a third of a run's imports.
    not_found = "check the model's name, and the base URL, which usually ends in /v1"
    has_logprobs = None
    has_n = True

    def open(self, address: ModelAddress) -> Any:
        url, query = _split_query(address.url)
        # Azure's dated API documents only this header for a key. On a redirect, httpx drops only `Authorization`.
        headers = {"api-key": address.key} if address.key and "api-version" in query else {}
        options = self._client_options(query, follow_redirects=not headers, headers=headers)
        return init_model(address, base_url=url, api_key=address.sdk_key, http_socket_options=(), **options)

    def first_dialect(self) -> Dialect:
        # OpenRouter wants credit for the longest reply that a request allows.
        is_openrouter = (host_of(self.url) or ("",))[0].endswith("openrouter.ai")
        return Dialect(JSON_FORMATS, cap=USUAL_CAP if is_openrouter else None)

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        """Puts the format in extra_body, since the client would otherwise raise on bad JSON and lose its usage."""
        chat = super().prepare(dialect, schema)
        body = dict(chat.extra_body or {})
        if (wanted := _response_format(dialect, schema)) and _uses_responses_api(chat):
            text = {"format": {"type": wanted["type"], **wanted.get("json_schema", {})}}
            body["text"] = text | ({"verbosity": chat.verbosity} if chat.verbosity else {})
        elif wanted:
            body["response_format"] = wanted
        if dialect.cap:
            # OpenAI's reasoning models refuse the older name, and some other servers silently ignore the newer one.
            newer = "max_completion_tokens"
            needs_newer = (chat.profile or {}).get("reasoning_output") or not dialect.max_tokens or newer in body
            body[newer if needs_newer else "max_tokens"] = dialect.cap
        changes = {"streaming": False, "disable_streaming": True}  # A stream often has no usage.
        client = SimpleNamespace(with_raw_response=SimpleNamespace(create=self._complete))
        return chat.model_copy(update=changes | {"extra_body": body or None, "async_client": client})

    async def _complete(self, **payload: Any) -> SimpleNamespace:
        """Stands between LangChain and the SDK. It mends a reply, and raises Faults without the key.

        Given the plain errors, LangChain would warn of each refused schema, and pass a quoted key on to the trace.
        """
        from openai import OpenAIError

        try:
            raw = await self.chat.async_client.with_raw_response.create(**payload)
            reply = raw.parse()
            if getattr(reply, "error", None) or not getattr(reply, "choices", None):
                raise ValueError(getattr(reply, "error", None) or "it has no choices")
            if error := getattr(reply.choices[0], "error", None):  # OpenRouter's provider failed in mid-reply.
                raise ValueError(error if isinstance(error, dict) else {"message": error})
            for choice in reply.choices if "response_format" in (payload.get("extra_body") or {}) else []:
                _take_json_from_reasoning(choice)
            return SimpleNamespace(parse=lambda: reply, headers=raw.headers)
        except (OpenAIError, *PARSING_ERRORS) as error:
            fault = diagnose(error, parsed_by_us=True)
        fault.detail = self.without_key(fault.detail)
        raise fault

    def _client_options(self, query: dict[str, str], **http: Any) -> dict[str, Any]:
        return {
            "default_query": query or None,
            "timeout": self.timeout,
            "max_retries": 0,
            "use_responses_api": False,
            # LangChain's default client is shared by the process, so it cannot be closed and outlives its event loop.
            "http_async_client": self.http_client(**http),
            "http_client": httpx2.Client(verify=certificates()),
            "openai_proxy": None,
        }


class AzureEndpoint(OpenAIEndpoint):
    chat_class, seller = "AzureChatOpenAI", "azure"
    opens_in_background = False  # Its client finds faults in the settings, which must come before a run begins.
    not_found = "write the model as azure:DEPLOYMENT, with the name that you gave the deployment"

    def open(self, address: ModelAddress) -> Any:
        url, query = _split_query(address.url)
        version = first_set(("OPENAI_API_VERSION", "AZURE_OPENAI_API_VERSION"), os.environ)[1]
        is_token = address.key and address.key_variable == "AZURE_OPENAI_AD_TOKEN"
        return init_model(
            address,
            azure_endpoint=_AZURE_PATH.sub("", url),
            azure_deployment=address.model,
            api_version=query.pop("api-version", version or AZURE_API_VERSION),
            api_key=None if is_token else address.sdk_key,
            azure_ad_token=address.key if is_token else None,
            base_url=None,
            **self._client_options(query),
        )


def _take_json_from_reasoning(choice: Any) -> None:
    """Makes thoughts that are one JSON value the reply. LM Studio holds them to the schema, and ends there."""
    message = choice.message
    thoughts = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    if isinstance(thoughts, str) and choice.finish_reason == "stop" and not str(message.content or "").strip():
        with suppress(ValueError, RecursionError):
            json.loads(thoughts, strict=False)
            message.content = thoughts


def _split_query(url: str) -> tuple[str, dict[str, str]]:
    base, _, query = url.partition("?")
    return base, dict(parse_qsl(query, keep_blank_values=True))


def _uses_responses_api(chat: Any) -> bool:
    if chat.use_responses_api is not None:
        return chat.use_responses_api
    return chat.output_version == "responses/v1" or chat.reasoning is not None or chat.include is not None


def _response_format(dialect: Dialect, schema: Schema) -> dict[str, Any] | None:
    if schema is None or dialect.format == "text":
        return None
    if dialect.format == "json_object":
        return {"type": "json_object"}
    described = {"name": schema.__name__, "strict": not is_users_own(schema), "schema": wire_schema(schema)}
    return {"type": "json_schema", "json_schema": described}
