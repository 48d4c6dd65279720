"""OpenAI, Azure, and every server that speaks OpenAI's chat completions."""

import json
import os
import re
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from pydantic import SecretStr

from ....core.config.providers import AZURE, OPENAI, first_set
from ....core.config.settings import Settings
from ....core.hosts import host_of
from ..addresses import Address
from ..dialects import USUAL_CAP, Dialect
from ..extra_body import merging_hook
from ..faults import diagnose_completion
from ..logprobs import ALTERNATIVES
from ..messages import as_messages
from ..schema import wire_schema
from .adapter import NO_KEY, Adapter, Close, ModelRequest, certificates, http_options, init_model, timeout, without_key

AZURE_API_VERSION = "2024-10-21"  # the dated version that is generally available, and has structured outputs


class OpenAIAdapter(Adapter):
    provider, class_name = OPENAI, "BaseChatOpenAI"
    opens_in_background = True  # Its SDK is a third of a run's imports.
    not_found = "check the model's name, and the base URL, which usually ends in /v1"

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, Close]:
        from langchain_openai import ChatOpenAI

        url, query = _split_query(address.url)
        # Azure's dated API documents only this header for a key.
        headers = {"api-key": address.key} if address.key and "api-version" in query else {}
        chat = ChatOpenAI(
            model=address.model,
            base_url=url,
            api_key=SecretStr(address.key or NO_KEY),
            disable_streaming=True,
            cache=False,  # a host program's cache would answer each re-ask alike
            http_socket_options=(),
            **_client_options(settings, query, follow_redirects=not headers, headers=headers),
        )
        return chat, chat.root_async_client.close

    def dialect(self, chat: BaseChatModel | None) -> Dialect:
        return Dialect(("json_schema", "json_object", "text"))

    def first_cap(self, chat: BaseChatModel | None, address: Address) -> int | None:
        # OpenRouter wants credit for the longest reply that a request allows.
        return USUAL_CAP if (host_of(address.url) or ("",))[0].endswith("openrouter.ai") else None

    def prepare(self, chat: Any, request: ModelRequest) -> tuple[Any, list[BaseMessage]]:
        """The format goes in extra_body, or the client would raise on bad JSON and lose its usage."""
        dialect, body = request.dialect, dict(chat.extra_body or {})
        changes: dict[str, Any] = {"streaming": False, "disable_streaming": True}  # a stream often has no usage
        if (wanted := _response_format(request)) and _uses_responses_api(chat):
            text = {"format": {"type": wanted["type"], **wanted.get("json_schema", {})}}
            body["text"] = text | ({"verbosity": chat.verbosity} if chat.verbosity else {})
        elif wanted:
            body["response_format"] = wanted
        if dialect.cap:
            body[_cap_name(chat, dialect)] = dialect.cap
        if request.logprobs:
            changes |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        if not dialect.temperature:
            changes["temperature"] = None
        changes |= {"extra_body": body or None, "async_client": _Completions(chat)}
        return chat.model_copy(update=changes), as_messages(request.prompt, dialect.system)


class AzureAdapter(OpenAIAdapter):
    provider, class_name, seller = AZURE, "AzureChatOpenAI", "azure"
    opens_in_background = False  # Its client finds faults in the settings, which must come before a run begins.
    not_found = "write the model as azure:DEPLOYMENT, with the name that you gave the deployment"

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, Close]:
        url, query = _split_query(address.url)
        version = first_set(("OPENAI_API_VERSION", "AZURE_OPENAI_API_VERSION"), os.environ)[1]
        key, is_token = SecretStr(address.key or NO_KEY), address.key_variable == "AZURE_OPENAI_AD_TOKEN"
        chat = init_model(
            address,
            azure_endpoint=re.sub(
                r"(?<!/)/openai(/(v1|deployments/.*|responses))?$", "", url
            ),  # as the portal shows it
            azure_deployment=address.model,
            api_version=query.pop("api-version", version or AZURE_API_VERSION),
            api_key=None if is_token and address.key else key,
            azure_ad_token=key if is_token and address.key else None,
            base_url=None,
            **_client_options(settings, query),
        )
        return chat, chat.root_async_client.close


class _Completions:
    """A chat model's `async_client`, which mends a reply before LangChain reads it, and raises Faults without the key.

    Given the plain errors, LangChain would warn of each refused schema, and pass a quoted key on to the trace.
    """

    def __init__(self, chat: Any) -> None:
        self._chat, self.with_raw_response = chat, self

    async def create(self, **payload: Any) -> SimpleNamespace:
        from openai import OpenAIError

        try:
            raw = await self._chat.async_client.with_raw_response.create(**payload)
            reply = raw.parse()
            if getattr(reply, "error", None) or not getattr(reply, "choices", None):
                raise ValueError(getattr(reply, "error", None) or "it has no choices")
            if error := getattr(reply.choices[0], "error", None):  # OpenRouter's provider failed in mid-reply.
                raise ValueError(error if isinstance(error, dict) else {"message": error})
            if "response_format" in (payload.get("extra_body") or {}):
                _take_json_from_reasoning(reply.choices[0])
            return SimpleNamespace(parse=lambda: reply, headers=raw.headers)
        except (OpenAIError, ValueError, TypeError, LookupError, AttributeError) as error:
            fault = diagnose_completion(error)
        fault.detail = without_key(fault.detail, self._chat)
        raise fault


def _take_json_from_reasoning(choice: Any) -> None:
    """LM Studio holds a thinking model's thoughts to the schema, and ends there. A draft amid thoughts is no answer."""
    message = choice.message
    thoughts = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    if str(message.content or "").strip() or choice.finish_reason != "stop" or not isinstance(thoughts, str):
        return
    try:
        json.loads(thoughts, strict=False)
    except (ValueError, RecursionError):
        return
    message.content = thoughts


def _client_options(settings: Settings, query: dict[str, str], **http: Any) -> dict[str, Any]:
    import openai

    hooks = {"request": [merging_hook(settings.extra_body)]}
    return {
        "default_query": query or None,
        "timeout": timeout(settings),
        "max_retries": 0,
        "use_responses_api": False,
        # LangChain's default client is shared by the process, so it cannot be closed and outlives its event loop.
        "http_async_client": openai.DefaultAsyncHttpxClient(event_hooks=hooks, **http_options() | http),
        "http_client": openai.DefaultHttpxClient(verify=certificates()),
        "openai_proxy": None,
    }


def _split_query(url: str) -> tuple[str, dict[str, str]]:
    base, _, query = url.partition("?")
    return base, dict(parse_qsl(query, keep_blank_values=True))


def _cap_name(chat: Any, dialect: Dialect) -> str:
    """OpenAI's reasoning models refuse the older name, and some other servers silently ignore the newer one."""
    newer = "max_completion_tokens"
    reasons = (chat.profile or {}).get("reasoning_output")
    return newer if reasons or not dialect.max_tokens or newer in (chat.extra_body or {}) else "max_tokens"


def _uses_responses_api(chat: Any) -> bool:
    if chat.use_responses_api is not None:
        return chat.use_responses_api
    return chat.output_version == "responses/v1" or chat.reasoning is not None or chat.include is not None


def _response_format(request: ModelRequest) -> dict[str, Any] | None:
    if request.schema is None or request.dialect.format == "text":
        return None
    if request.dialect.format == "json_object":
        return {"type": "json_object"}
    sent, strict = wire_schema(request.schema)
    return {"type": "json_schema", "json_schema": {"name": request.schema.__name__, "strict": strict, "schema": sent}}
