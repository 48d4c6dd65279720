"""Amazon Bedrock's Converse API."""

import asyncio
import json
import os
import re
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, SystemMessage

from ....core.config.providers import BEDROCK
from ....core.config.settings import Settings
from ....core.errors import UsageError
from ....core.hosts import host_of
from ..addresses import Address
from ..dialects import USUAL_CAP, Dialect, Format
from ..extra_body import merged_json, nested
from ..schema import strict_schema
from .adapter import NO_KEY, Adapter, Close, ModelRequest, connect_timeout, init_model

_MODEL_FIELDS = "additionalModelRequestFields"
_ARN = re.compile(r"arn:[^:]*:[^:]*:(?P<region>[^:]*):[^/]*/(?:(?:[\w-]+\.)?(?P<maker>[\w-]+)\.[a-z].*|.*)")


class BedrockAdapter(Adapter):
    provider, class_name, package, seller = BEDROCK, "ChatBedrockConverse", "langchain_aws", "aws"
    takes_any_schema = False
    not_found = (
        "check its id and AWS_REGION. Most models need an inference profile's id, such as us.NAME or global.NAME"
    )

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, Close]:
        arn = _ARN.fullmatch(address.model)
        runtime, control = _clients(address, settings, arn["region"] if arn else None)
        converse = runtime.meta.service_model.operation_model("Converse")
        extra = nested(settings.extra_body, _MODEL_FIELDS, converse.input_shape.members)

        def merge(params: dict[str, Any], **_: Any) -> None:
            params["body"] = merged_json(params["body"], extra)

        runtime.meta.events.register("before-call", merge)  # The request is signed after this.
        chat = init_model(
            address,
            client=runtime,
            bedrock_client=control,
            provider=(arn["maker"] or "unknown") if arn else "",
            additional_model_request_fields=extra.get(_MODEL_FIELDS),  # They tell LangChain if a tool can be forced.
        )
        return chat, lambda: asyncio.to_thread(runtime.close)

    def dialect(self, chat: Any) -> Dialect:
        """LangChain's profile says what a model takes. One that it does not know is tried with the schema first."""
        profile = chat.profile or {}
        formats: list[Format] = []
        if profile.get("structured_output") or not profile:
            formats.append("json_schema")
        if {"tool", "any"} & set(chat.supports_tool_choice_values or ()):
            formats.append("tool")
        cache = bool((profile.get("cache") or {}).get("explicit")) if profile else "claude" in chat.model_id
        return Dialect((*formats, "text"), cache=cache)

    def first_cap(self, chat: BaseChatModel, address: Address) -> int:
        # Without one, Bedrock sets the model's longest reply aside from the quota of tokens a minute.
        return min(USUAL_CAP, (chat.profile or {}).get("max_output_tokens") or USUAL_CAP)

    def prepare(self, chat: Any, request: ModelRequest) -> tuple[Any, list[BaseMessage]]:
        dialect, schema = request.dialect, request.schema
        chat, messages = super().prepare(chat, request)
        if dialect.cache and isinstance(messages[0], SystemMessage):
            messages[0] = SystemMessage([{"type": "text", "text": request.prompt.system}, chat.create_cache_point()])
        if dialect.cap:
            chat = chat.model_copy(update={"max_tokens": dialect.cap})
        if schema and dialect.format == "json_schema":
            described = {"name": schema.__name__, "schema": json.dumps(strict_schema(schema))}
            text_format = {"type": "json_schema", "structure": {"jsonSchema": described}}
            chat = chat.model_copy(update={"output_config": {**(chat.output_config or {}), "textFormat": text_format}})
        elif schema and dialect.format == "tool":
            tool = {"name": schema.__name__, "description": "Gives your reply.", "parameters": strict_schema(schema)}
            choice = schema.__name__ if "tool" in chat.supports_tool_choice_values else "any"
            chat = chat.bind_tools([{"type": "function", "function": tool}], tool_choice=choice)
        return chat, messages

    def text(self, reply: BaseMessage) -> str:
        calls = getattr(reply, "tool_calls", None)
        return json.dumps(calls[-1]["args"], ensure_ascii=False) if calls else reply.text


def _clients(address: Address, settings: Settings, region: str | None) -> list[Any]:
    """Returns boto3's clients for the runtime and the control plane.

    Given an API key, LangChain's would still look for AWS credentials, and so ask the instance metadata service.
    """
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    def authorize(request: Any, **_: Any) -> None:
        request.headers["Authorization"] = f"Bearer {address.key or NO_KEY}"

    config = Config(
        connect_timeout=connect_timeout(settings),
        read_timeout=settings.model_timeout,
        retries={"total_max_attempts": 1},
        signature_version="v4" if address.sdk_signs_in else UNSIGNED,
        proxies={} if (host_of(address.url) or ("",))[0] in ("localhost", "127.0.0.1", "::1") else None,
    )
    try:
        session = boto3.Session()
        if not (region := region or os.environ.get("AWS_REGION") or session.region_name):
            raise UsageError("Bedrock needs a region: set AWS_REGION, for example to us-east-1")
        if address.sdk_signs_in and session.get_credentials() is None:
            raise UsageError(f"No AWS credentials were found: set {address.key_variable} or AWS_PROFILE")
        options = {"region_name": region, "endpoint_url": address.url or None, "config": config}
        clients = [session.client(service, **options) for service in ("bedrock-runtime", "bedrock")]
    except BotoCoreError as error:
        raise UsageError(f"Bedrock could not be set up: {error}") from None
    for client in clients if not address.sdk_signs_in else ():
        client.meta.events.register("before-send", authorize)
    return clients
