"""What the providers' servers share: the script, the count of cached tokens, and rules for schemas."""

import base64
import json
import re
from dataclasses import dataclass, replace

from aiohttp import web
from pydantic import BaseModel
from support.merging import Merging

from webuncertainty.prompts import schemas, turn

SCHEMAS = {
    each: None
    for each in (*vars(schemas).values(), *vars(turn).values())
    if isinstance(each, type) and issubclass(each, BaseModel) and each is not BaseModel
}
BY_FIELDS = {frozenset(each.model_fields): each.__name__ for each in SCHEMAS}
REASONING = 30  # tokens that each reply spends on thought


class Refusal(Exception):
    def __init__(self, status, message, kind=None):
        self.status, self.message, self.kind = status, message, kind


def require(condition, message, status=400, kind=None):
    if not condition:
        raise Refusal(status, message, kind)


@dataclass
class Asked:
    """A request, whatever its provider."""

    system: str
    user: str
    schema: dict | None
    images: list
    caches: bool  # the system text, by a mark or by itself


@dataclass
class Counted:
    fresh: int
    read: int
    written: int
    output: int  # without REASONING


class ProviderServer(Merging):
    """A subclass has `read`, which checks a request and returns it as Asked, and `reply` and `error`."""

    key = "key-0123456789"
    name = model = path = ""

    def __init__(self):
        super().__init__()
        self.requests_read, self.refusals, self.counts, self.failures = [], [], [], []
        self._cached = set()
        self.routes.clear()
        self[self.path] = self.serve

    @property
    def bodies(self):
        return [json.loads(seen.body) for seen in self.seen if seen.method == "POST"]

    async def serve(self, seen):
        if self.failures:
            failure = self.failures.pop(0)
            return self.error(failure) if isinstance(failure, Refusal) else failure
        body = json.loads(seen.body)
        try:
            asked = self.read(body, {name.lower(): value for name, value in seen.headers.items()}, seen)
        except Refusal as refusal:
            self.refusals.append(refusal.message)
            return self.error(refusal)
        self.requests_read.append(asked)
        scripted = await self._complete(replace(seen, body=json.dumps(_as_scripted(asked))))
        if scripted.status != 200:
            return self.error(Refusal(403, "the script failed"))
        text = json.loads(scripted.text)["choices"][0]["message"]["content"]
        return web.json_response(self.reply(text, self._count(asked, text), body))

    def _count(self, asked, text):
        system, user, hit = len(asked.system) // 4, len(asked.user) // 4, asked.system in self._cached
        self._cached.add(asked.system)
        parts = (user, system * hit, system * (not hit)) if asked.caches else (user + system, 0, 0)
        self.counts.append(Counted(*parts, len(text) // 4))
        return self.counts[-1]


def _as_scripted(asked):
    """Most providers are not told a schema's name, so it is known by its fields, or from the prompt."""
    shown = re.search(r"It must fit this JSON schema, (\w+):", asked.system + asked.user)
    name = BY_FIELDS.get(frozenset(asked.schema["properties"]), "Other") if asked.schema else shown and shown[1]
    messages = [{"role": "system", "content": asked.system}, {"role": "user", "content": asked.user}]
    return {"messages": messages, "response_format": {"json_schema": {"name": name or "prose"}}}


def subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for each in [*inner, *([schema["items"]] if "items" in schema else [])]:
        yield from subschemas(each)


def check_grammar(schema, where):
    """The limits of Anthropic's structured outputs, which Bedrock's share."""
    nodes = list(subschemas(schema))
    for node in nodes:
        for word in {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems", "oneOf", "not"} & {
            *node
        }:
            raise Refusal(400, f"{where}: For '{node.get('type')}' type, property '{word}' is not supported")
        require(node.get("minItems", 0) <= 1, f"{where}: 'minItems' values other than 0 or 1 are not supported")
        require(not ("anyOf" in node and "type" in node), f"{where}: 'anyOf' cannot stand beside 'type'")
        closed = node.get("type") != "object" or node.get("additionalProperties") is False
        require(closed, f"{where}: For 'object' type, 'additionalProperties' must be explicitly set to false")
    optional = sum(len({*node.get("properties", {})} - {*node.get("required", [])}) for node in nodes)
    require(optional <= 24, f"Schemas contains too many optional parameters ({optional})")
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
    require(unions <= 16, f"Schemas contains too many parameters with union types ({unions})")


def only_fields(given, known, message="{}: Extra inputs are not permitted"):
    for name in given.keys() - set(known):
        raise Refusal(400, message.format(name))


def jpeg(data, message="Could not process image"):
    try:
        picture = base64.b64decode(data.replace("-", "+").replace("_", "/"), validate=True)
    except ValueError:
        picture = b""
    require(picture.startswith(b"\xff\xd8"), message)
    return picture
