"""Bedrock's Converse API, with a model that has structured outputs, one that has only tools, and one with neither."""

import json
import re
from urllib.parse import quote

from aiohttp import web

from .server import REASONING, Asked, ProviderServer, check_grammar, jpeg, only_fields, require

CLAUDE, NOVA, LLAMA = (
    "global.anthropic.claude-sonnet-5-5",
    "us.amazon.nova-pro-v1:0",
    "us.meta.llama4-scout-17b-instruct-v1:0",
)
LONGEST = {CLAUDE: 128_000, NOVA: 10_000, LLAMA: 8192}
FIELDS = ("messages", "system", "inferenceConfig", "toolConfig", "outputConfig", "additionalModelRequestFields")
TYPES = {403: "AccessDeniedException", 429: "ThrottlingException", 503: "ServiceUnavailableException"}
ACCESS_KEY, SECRET_KEY = "AKIDEXAMPLE", "secret-0123456789"


class Bedrock(ProviderServer):
    name, model, path = "bedrock", CLAUDE, f"/model/{CLAUDE}/converse"

    def __init__(self):
        super().__init__()
        for model in (NOVA, LLAMA, CLAUDE.removeprefix("global.")):
            self[f"/model/{model}/converse"] = self.serve

    @property
    def environment(self):
        url = {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url}
        return url | {"AWS_BEARER_TOKEN_BEDROCK": self.key, "AWS_REGION": "us-east-1"}

    def read(self, body, headers, seen):
        self._admit(headers, seen)
        model, config = seen.path.split("/")[2], body.get("inferenceConfig", {})
        require(model in LONGEST, f"Invocation of model ID {model} with on-demand throughput isn’t supported.")
        only_fields(body, (*FIELDS, "requestMetadata"), "Malformed input request: extraneous key [{}] is not permitted")
        longest = f"The maximum tokens you requested exceeds the model limit of {LONGEST[model]}."
        require(config.get("maxTokens", 1) <= LONGEST[model], longest)
        require(model != CLAUDE or "temperature" not in config, "`temperature` is deprecated for this model.")
        require(body["messages"][0]["role"] == "user", "A conversation must start with a user message.")
        system, user = body.get("system", []), body["messages"][-1]["content"]
        require(all(block.get("text", "x").strip() for block in (*system, *user)), "The text field is blank.")
        marked = any("cachePoint" in block for block in system)
        no_cache = "You invoked an unsupported model or your request did not allow prompt caching."
        require(model != LLAMA or not marked, no_cache, 403)
        images = [block["image"] for block in user if "image" in block]
        require(all(each["format"] == "jpeg" for each in images), "The image does not match its format")
        texts = ("".join(block.get("text", "") for block in part) for part in (system, user))
        return Asked(*texts, self._schema(model, body), [jpeg(each["source"]["bytes"]) for each in images], marked)

    def _schema(self, model, body):
        if wanted := body.get("outputConfig", {}).get("textFormat"):
            require(model == CLAUDE, "This model doesn't support the outputConfig field.")
            text = wanted["structure"]["jsonSchema"]["schema"]
            require(isinstance(text, str), "outputConfig.textFormat: the schema has to be a string")
            check_grammar(json.loads(text), "output_config.format.schema")
            return json.loads(text)
        if tools := body.get("toolConfig"):
            forced = {"tool", "any"} & {*tools.get("toolChoice", {})}
            require(model == NOVA or not forced, "This model doesn't support the toolConfig.toolChoice.tool field.")
            return tools["tools"][0]["toolSpec"]["inputSchema"]["json"]
        return None

    def _admit(self, headers, seen):
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials

        given = headers.get("authorization", "")
        if not (signed := re.search(r"SignedHeaders=(\S+), Signature=(\w+)", given)):
            require(
                given == f"Bearer {self.key}", "Authentication failed: Please make sure your API Key is valid.", 403
            )
            return
        covered = {name: headers[name] for name in signed[1].split(";")}
        request = AWSRequest("POST", self.url + quote(seen.path), covered, seen.body.encode())
        request.context["timestamp"] = headers["x-amz-date"]
        signer = SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "bedrock", "us-east-1")
        expected = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
        require(signed[2] == expected, "The request signature we calculated does not match the one you provided.", 403)

    def reply(self, text, counted, body):
        content, stop = [{"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "c2ln"}}}], "end_turn"
        if tools := body.get("toolConfig"):
            use = {"toolUseId": "1", "name": tools["tools"][0]["toolSpec"]["name"], "input": json.loads(text)}
            content, stop = [{"text": "<thinking>Hm.</thinking>"}, {"toolUse": use}], "tool_use"
        else:
            content.append({"text": text})
        usage = {"inputTokens": counted.fresh, "outputTokens": counted.output + REASONING}
        usage |= {"cacheReadInputTokens": counted.read, "cacheWriteInputTokens": counted.written}
        usage["totalTokens"] = sum(usage.values())
        usage["cacheDetails"] = [{"ttl": "5m", "inputTokens": counted.written}] if counted.written else []
        message = {"role": "assistant", "content": content}
        return {"output": {"message": message}, "stopReason": stop, "usage": usage, "metrics": {"latencyMs": 1}}

    def error(self, refusal):
        headers = {"x-amzn-ErrorType": TYPES.get(refusal.status, "ValidationException")}
        return web.json_response({"message": refusal.message}, status=refusal.status, headers=headers)
