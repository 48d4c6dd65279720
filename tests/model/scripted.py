"""An OpenAI-compatible endpoint that gives the replies that it is told to."""

import json

from aiohttp import web
from pydantic import BaseModel, Field

from webuncertainty.tools.model.client import Prompt

GOOD = '{"reason": "The cart holds the lamp", "score": 8}'
USAGE = {"prompt_tokens": 100, "completion_tokens": 20}


class Verdict(BaseModel):
    reason: str
    score: float = Field(ge=0, le=10)
    notes: list[str] = []


def prompt(page_tokens):
    return Prompt("You judge pages.", "Is the lamp in the cart?")


def completion(text, finish="stop", usage=USAGE, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return web.json_response({"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, message, headers=None, **more):
    return web.json_response({"error": {"message": message, **more}}, status=status, headers=headers)


class Scripted:
    """`script` holds the next replies: texts or responses. Once it is empty, `rule` answers each request's body."""

    def __init__(self, site, base="/v1"):
        self.site, self.url, self.path = site, site.url + base, f"{base}/chat/completions"
        self.script, self.rule = [], lambda body: GOOD
        site[self.path] = self._reply

    @property
    def bodies(self):
        return [json.loads(seen.body) for seen in self.site.requests(self.path)]

    @property
    def formats(self):
        return [body.get("response_format", {}).get("type") for body in self.bodies]

    @property
    def keys(self):
        return [seen.headers["Authorization"].removeprefix("Bearer ") for seen in self.site.requests(self.path)]

    def _reply(self, seen):
        reply = self.script.pop(0) if self.script else self.rule(json.loads(seen.body))
        return completion(reply) if isinstance(reply, str) else reply
