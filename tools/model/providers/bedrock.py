"""Amazon Bedrock's Converse API."""

import asyncio
import json
import os
import re
from typing import Any

from langchain_core.messages import BaseMessage

from ....core.errors import UsageError
from ....core.hosts import host_of
from ..addresses import LOOPBACK, ModelAddress
from ..dialects import USUAL_CAP, Dialect, Format
from ..endpoint import Endpoint, Schema, init_model
from ..extra_body import merged_json, nested
from ..schema import strict_schema

_MODEL_FIELDS = "additionalModelRequestFields"
_ARN = re.compile(r"arn:[^:]*:[^:]*:(?P<region>[^:]*):[^/]*/(?:(?:[\w-]+\.)?(?P<maker>[\w-]+)\.[a-z].*|.*)")


class BedrockEndpoint(Endpoint):
    chat_class, package, seller = "ChatBedrockConverse", "langchain_aws", "aws"
    takes_any_schema = False
    not_found = (
        "check its id and AWS_REGION. Most models need an inference profile's id, such as us.NAME or global.NAME"
    )

    def open(self, address: ModelAddress) -> Any:
        arn = _ARN.fullmatch(address.model)
        runtime, control = self._clients(address, arn["region"] if arn else None)
        self.connections.push_async_callback(asyncio.to_thread, runtime.close)
        converse = runtime.meta.service_model.operation_model("Converse")
        extra = nested(self.extra_body, _MODEL_FIELDS, converse.input_shape.members)

        def merge(params: dict[str, Any], **_: Any) -> None:
            params["body"] = merged_json(params["body"], extra)

        runtime.meta.events.register("before-call", merge)  # The request is signed after this.
        return init_model(
            address,
            client=runtime,
            bedrock_client=control,
            provider=(arn["maker"] or "unknown") if arn else "",
            additional_model_request_fields=extra.get(_MODEL_FIELDS),  # They tell LangChain if a tool can be forced.
        )

    def first_dialect(self) -> Dialect:
        """Returns what LangChain's profile says. A model that it does not know is tried with the schema first."""
        profile = self.chat.profile or {}
        formats: list[Format] = ["json_schema"] if profile.get("structured_output") or not profile else []
        if {"tool", "any"} & set(self.chat.supports_tool_choice_values or ()):
            formats.append("tool")
        cache = bool((profile.get("cache") or {}).get("explicit")) if profile else "claude" in self.name
        # Without a cap, Bedrock sets the model's longest reply aside from the quota of tokens a minute.
        cap = min(USUAL_CAP, profile.get("max_output_tokens") or USUAL_CAP)
        return Dialect((*formats, "text"), cache=cache, cap=cap)

    def for_the_cache(self, text: str) -> list[Any]:
        return [{"type": "text", "text": text}, self.chat.create_cache_point()]

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        chat = self.chat.model_copy(update=dialect.changes("max_tokens"))
        if schema and dialect.format == "json_schema":
            described = {"name": schema.__name__, "schema": json.dumps(strict_schema(schema))}
            text_format = {"type": "json_schema", "structure": {"jsonSchema": described}}
            chat.output_config = {**(chat.output_config or {}), "textFormat": text_format}
        elif schema and dialect.format == "tool":
            tool = {"name": schema.__name__, "description": "Gives your reply.", "parameters": strict_schema(schema)}
            choice = schema.__name__ if "tool" in chat.supports_tool_choice_values else "any"
            chat = chat.bind_tools([{"type": "function", "function": tool}], tool_choice=choice)
        return chat

    def text(self, reply: BaseMessage) -> str:
        calls = getattr(reply, "tool_calls", None)
        return json.dumps(calls[-1]["args"], ensure_ascii=False) if calls else reply.text

    def _clients(self, address: ModelAddress, region: str | None) -> list[Any]:
        """Returns boto3's clients for the runtime and the control plane.

        Given an API key, LangChain's would still look for AWS credentials, and so ask the instance metadata service.
        """
        import boto3
        from botocore import UNSIGNED
        from botocore.config import Config

        def authorize(request: Any, **_: Any) -> None:
            request.headers["Authorization"] = f"Bearer {address.sdk_key}"

        session = boto3.Session()
        if not (region := region or os.environ.get("AWS_REGION") or session.region_name):
            raise UsageError("Bedrock needs a region: set AWS_REGION, for example to us-east-1")
        if address.sdk_signs_in and session.get_credentials() is None:
            raise UsageError(f"No AWS credentials were found: set {address.key_variable} or AWS_PROFILE")
        config = Config(
            connect_timeout=self.timeout.connect,
            read_timeout=self.timeout.read,
            retries={"total_max_attempts": 1},
            signature_version="v4" if address.sdk_signs_in else UNSIGNED,
            proxies={} if (host_of(address.url) or ("",))[0] in LOOPBACK else None,
        )
        options = {"region_name": region, "endpoint_url": address.url or None, "config": config}
        clients = [session.client(service, **options) for service in ("bedrock-runtime", "bedrock")]
        if not address.sdk_signs_in:
            for client in clients:
                client.meta.events.register("before-send", authorize)
        return clients
