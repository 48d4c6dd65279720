"""A request that may write: its fields, and what makes two of them the same."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from ..text import digest, without_clocks_and_tokens
from . import bodies
from .guesses import OPERATION_FIELD, OPERATION_NAME, TRY_COUNTER, is_nonce, is_token

SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
NEVER_READS = {"PUT", "PATCH", "DELETE"}
SOCKET = "WS"
LARGE_BODY = 1_000_000
METHOD_OVERRIDES = ("_method", "x-http-method-override", "x-http-method", "x-method-override")
NAMING_HEADERS = ("soapaction", "x-amz-target", "next-action")
OPERATION_HEADERS = (*METHOD_OVERRIDES[1:], *NAMING_HEADERS)
_GRAPHQL_ROOT = re.compile(r"\s*mutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    body: bytes = b""
    content_type: str = ""
    kind: str = "Fetch"  # the browser's resource type: Document, XHR, Ping, WebSocket and so on
    headers: tuple[tuple[str, str], ...] = ()  # those of OPERATION_HEADERS that it has

    @cached_property
    def text(self) -> str:
        return self.body.decode(errors="backslashreplace")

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
            return bodies.flatten(self.json)
        if self._parts:
            return [(part.name, part.text) for part in self._parts]
        if "urlencoded" in self.content_type.lower() or re.fullmatch(r"[\w.%\[\]-]+=\S*", self.text):
            return parse_qsl(self.text, keep_blank_values=True, errors="backslashreplace")
        if len(self.body) > LARGE_BODY:
            return [("body", f"{len(self.body):,} bytes, checksum {bodies.checksum(self.body)}")]
        return bodies.embedded(self.text) if self.body else []

    @cached_property
    def _parts(self) -> list[bodies.Part]:
        return bodies.parts(self.body, self.content_type) if "multipart/" in self.content_type.lower() else []

    @property
    def files(self) -> list[tuple[str, str]]:
        """The field name and checksum of each file whose content the browser has handed over."""
        return [(part.name, part.checksum) for part in self._parts if part.checksum]

    @cached_property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(
            self.url.partition("#")[0].partition("?")[2], keep_blank_values=True, errors="backslashreplace"
        )

    @property
    def endpoint(self) -> str:
        return self.url.partition("#")[0].partition("?")[0]

    @cached_property
    def real_method(self) -> str:
        """The method that the server will act on, where a field or a header overrides the request's own."""
        named = (*self.query, *self.fields, *self.headers)
        overrides = (value.upper() for name, value in named if name in METHOD_OVERRIDES)
        return next((each for each in overrides if each not in (*SAFE_METHODS, "")), self.method)

    @cached_property
    def key(self) -> str:
        """A digest that is equal for the same write, apart from known nonces and multipart boundaries."""
        lasting = _without_nonces(self.query), _without_nonces(self.fields + self.files)
        return digest(self.method, self.endpoint, self.headers, *lasting)

    @cached_property
    def loose_key(self) -> str:
        """A digest that is equal for a write and its retry, which may carry a new timestamp, random id or count."""
        call_id = "id" if "jsonrpc" in dict(self.fields) else None
        lasting = [
            (name, without_clocks_and_tokens(value))
            for name, value in self.query + self.fields
            if name != call_id and not TRY_COUNTER.search(name) and not is_token(name, value)
        ]
        return digest(self.method, self.endpoint, self.headers, sorted(lasting), self.files)

    @property
    def try_count(self) -> int:
        """The number of this try, where the page counts them, else -1."""
        counts = [value for name, value in self.query + self.fields if TRY_COUNTER.search(name)]
        return max((int(count) for count in counts if re.fullmatch(r"[0-9]", count)), default=-1)

    @cached_property
    def operation(self) -> str:
        """A digest of the operation's name, where the request gives one. With method and endpoint it names a write."""
        fields = self.query + self.fields
        if roots := [
            root[1] for name, text in fields if name.endswith("query") and (root := _GRAPHQL_ROOT.match(text))
        ]:
            return digest(roots)
        on_socket = ("type", "event", "0.0") if self.method == SOCKET else ()
        named = [field for field in fields if OPERATION_NAME.fullmatch(field[0]) or field[0] in on_socket]
        return digest(self.headers, sorted(named))

    @cached_property
    def shape(self) -> str:
        """A digest that is equal for the same operation with other values."""
        fields = self.query + self.fields
        names = sorted({re.sub(r"\.\d+\b", ".#", name) for name, _ in fields})
        operation = sorted(field for field in fields if OPERATION_FIELD.search(field[0]))
        # A GraphQL document that no rule could settle names its operation in its text.
        operation += [field for field in fields if field[0] == "query" and re.match(r"\s*[\w\s]*[({]", field[1])]
        # Where the operation is not in a field of its own, it may be anywhere in a flag, a list or the raw text.
        unnamed = [
            without_clocks_and_tokens(value)
            for name, value in self.fields
            if name in ("body", "0", "0.0") or value.lower() in ("true", "false")
        ]
        return digest(self.method, self.endpoint, self.headers, names, operation, unnamed)


def _without_nonces(fields: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return sorted(field for field in fields if not is_nonce(*field))
