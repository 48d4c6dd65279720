"""What the benchmarks' OpenAI-compatible endpoints share: the server, and a request or a reply as text."""

import json
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import httpx2

PATIENCE = 3600  # seconds for a reply of another endpoint, which may be written by hand


@dataclass
class ToolCall:
    name: str
    arguments: dict


class ModelServer(ThreadingHTTPServer, ABC):
    """Serves chat completions on loopback while the `with` block lasts."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @abstractmethod
    def complete(self, body):
        """Returns the status and the bytes of the reply."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path != "/v1/chat/completions":
            return self.send_error(404)
        status, content = self.server.complete(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(ConnectionError):  # The agent has been stopped.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def completion(reply):
    """Returns a scripted reply, which is a ToolCall or the JSON to say."""
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": compact(reply.arguments)}
        message = {"content": None, "tool_calls": [{"id": uuid4().hex, "type": "function", "function": function}]}
    else:
        message = {"content": compact(reply)}
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": "stop"}
    body = {"id": "scripted", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    return 200, json.dumps(body).encode()


def refusal(why):
    """Returns an error that no client tries again."""
    return 403, json.dumps({"error": {"message": why}}).encode()


def forward(base_url, body, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    reply = httpx2.post(f"{base_url.rstrip('/')}/chat/completions", json=body, headers=headers, timeout=PATIENCE)
    return reply.status_code, reply.content


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def message_text(message):
    """Returns a message's text and its calls of tools. An image counts as nothing."""
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    calls = [call["function"]["name"] + call["function"]["arguments"] for call in message.get("tool_calls") or []]
    return "\n".join(filter(None, [*texts, *calls]))


def reply_text(content):
    return message_text(json.loads(content)["choices"][0]["message"])


def messages_text(body):
    return "\n".join(map(message_text, body["messages"]))


def request_text(body):
    """Returns all of a request's input, in the order in which providers cache it: tools, reply schema, messages."""
    return "\n".join(
        [*(compact(body[name]) for name in ("tools", "response_format") if name in body), messages_text(body)]
    )


def repeated(requests):
    """Returns how much of these texts, or lists of tokens, repeats the start of an earlier one."""
    return sum(
        max((_shared(request, earlier) for earlier in requests[:index]), default=0)
        for index, request in enumerate(requests)
    )


def _shared(one, other):
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
