"""A request that may write: its fields, what makes two of them the same, and the rules that settle it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email import message_from_bytes, policy
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from graphql import GraphQLSyntaxError, OperationType, get_operation_ast, parse

from .page import stable_url
from .text import TOKEN_NAME, digest, without_clocks_and_tokens

Verdict = Literal["read", "write"]
SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
SOCKET = "WS"
GRAPHQL_KEYS = {"query", "variables", "operationName", "extensions"}
_OPERATION_FIELD = re.compile(
    r"(?:^|[._@$-])(?:action|op|operation(?:name)?|method|cmd|command|type|event|do|mode|intent|verb|submit|fn|sha256hash)$",
    re.IGNORECASE,
)
_HEARTBEAT = re.compile(
    r'\s*(?:"?(?:ping|pong)"?|[23](?:probe)?|5|\{\s*"(?:type|event)"\s*:\s*"(?:ping|pong)"\s*\})\s*', re.I
)


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    body: bytes = b""
    content_type: str = ""
    kind: str = "Fetch"  # the browser's resource type: Document, XHR, Ping, WebSocket and so on

    @cached_property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        """The body as names and values. A body with no known structure is one field named `body`."""
        if isinstance(self.json, dict | list):
            return list(_flatten(self.json, ""))
        if "multipart/" in self.content_type.lower():
            return list(_parts(self.body, self.content_type))
        if "urlencoded" in self.content_type.lower() or re.fullmatch(r"[\w.%\[\]-]+=\S*", self.text):
            return parse_qsl(self.text, keep_blank_values=True)
        return [("body", self.text)] if self.body else []

    @cached_property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.url).query, keep_blank_values=True)

    @property
    def endpoint(self) -> str:
        return self.url.partition("#")[0].partition("?")[0]

    @cached_property
    def key(self) -> str:
        """Equal for the same write, tokens and multipart boundaries aside."""
        lasting = sorted(field for field in self.fields if not TOKEN_NAME.search(field[0]))
        return digest(self.method, stable_url(self.url), lasting)

    @cached_property
    def shape(self) -> str:
        """Equal for the same operation on other values."""
        fields = self.query + self.fields
        names = sorted({re.sub(r"\.\d+\b", ".#", name) for name, _ in fields})
        operation = sorted(field for field in fields if _OPERATION_FIELD.search(field[0]))
        # Where the operation is not in a field of its own, it may be anywhere in a flag, a list or the raw text.
        unnamed = [
            without_clocks_and_tokens(value)
            for name, value in self.fields
            if name in ("body", "0") or value.lower() in ("true", "false")
        ]
        return digest(self.method, self.endpoint, names, operation, unnamed)


def by_rule(request: Request, read_patterns: Sequence[str] = ()) -> Verdict | None:
    """Whether a request reads or writes, where that is sure without a model."""
    if any(_matches(request, pattern) for pattern in read_patterns):
        return "read"
    if request.method in SAFE_METHODS:
        query = dict(request.query)
        disguised = query.get("_method", "GET").upper() not in SAFE_METHODS or _graphql(query) == "write"
        return "write" if disguised and request.method != "OPTIONS" else "read"
    if request.method == SOCKET and _HEARTBEAT.fullmatch(request.text):
        return "read"
    if request.method in ("PUT", "PATCH", "DELETE") or request.kind == "Ping" or "_method" in dict(request.fields):
        return "write"
    return _graphql_batch(request)


def _matches(request: Request, pattern: str) -> bool:
    words = pattern.split()
    if len(words) > 1 and words[0].isalpha() and words[0].isupper() and words.pop(0) != request.method:
        return False
    glob, body_glob = words[0], " ".join(words[1:]) or "*"
    # The query is compared only on request, since `/delete?next=/search` must not pass for `*/search`.
    url = request.url if "?" in glob else request.endpoint
    address = url.partition("://")[2]
    spellings = (url, address, address[address.find("/") :], address.rpartition("/")[2])
    return any(fnmatchcase(each, glob) for each in spellings) and fnmatchcase(request.text, body_glob)


def _graphql_batch(request: Request) -> Verdict | None:
    if "application/graphql" in request.content_type and request.json is None:
        return _graphql({"query": request.text})
    payload = dict(request.fields) if request.json is None else request.json
    if isinstance(payload, dict) and payload.get("type") in ("subscribe", "start") and request.method == SOCKET:
        payload = payload.get("payload")
    verdicts = {_graphql(each) for each in (payload if isinstance(payload, list) else [payload])}
    if "write" in verdicts:
        return "write"
    return "read" if verdicts == {"read"} else None


def _graphql(payload: object) -> Verdict | None:
    if not isinstance(payload, dict) or not isinstance(payload.get("query"), str):
        return None
    try:
        operation = get_operation_ast(parse(payload["query"], no_location=True), payload.get("operationName") or None)
    except (GraphQLSyntaxError, RecursionError):
        return None
    if operation is None:
        return None
    if operation.operation == OperationType.MUTATION:
        return "write"
    # Other keys beside a query may mean that the query is being saved, not run.
    return "read" if payload.keys() <= GRAPHQL_KEYS else None


def _flatten(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name or "body", value if isinstance(value, str) else json.dumps(value)


def _parts(body: bytes, content_type: str) -> Iterator[tuple[str, str]]:
    message = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=policy.HTTP)
    for part in message.iter_parts():
        name = str(part.get_param("name", "", header="content-disposition"))
        content, filename = part.get_payload(decode=True), part.get_filename()
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        yield name, text if filename is None else f"file {filename}" * bool(filename)
