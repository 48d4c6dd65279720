"""What specifications say of a request: that it is safe, that it writes, or nothing."""

import re
from collections.abc import Sequence
from typing import Literal

from .operations import parse_graphql
from .patterns import parse
from .requests import NEVER_READS, SAFE_METHODS, SOCKET, Request

Nature = Literal["safe", "write", "unclear"]
GRAPHQL_KEYS = {"query", "variables", "operationName", "extensions"}
# RFC 6749 section 6, with the client's credentials (RFC 7521) and the token's audience (RFC 8707 and 8693).
REFRESH_GRANT = {"grant_type", "refresh_token", "scope", "client_id", "client_secret", "redirect_uri"}
REFRESH_GRANT |= {"client_assertion", "client_assertion_type", "resource", "audience"}
_PING = re.compile(r'\s*(?:"?(?:ping|pong)"?|\{\s*"(?:type|event)"\s*:\s*"(?:ping|pong)"\s*\})\s*', re.I)
_ENGINE_IO_PING = re.compile(r"[23](?:probe)?|5")


def nature_of(request: Request) -> Nature:
    if request.method == "OPTIONS":
        return "safe"
    if request.method in NEVER_READS or request.real_method != request.method or request.kind == "Ping":
        return "write"
    if _graphql(dict(request.query)) == "write":
        return "write"
    if request.method in SAFE_METHODS or _is_ping(request) or _is_refresh_grant(request):
        return "safe"
    return _graphql_batch(request)


def _is_ping(request: Request) -> bool:
    if request.method != SOCKET:
        return False
    # On any other socket, a bare number may well be a vote.
    engine_io = "EIO" in dict(request.query) and _ENGINE_IO_PING.fullmatch(request.text)
    return bool(engine_io or _PING.fullmatch(request.text))


def _is_refresh_grant(request: Request) -> bool:
    fields = [*request.query, *request.fields]
    is_named = [value for name, value in fields if name == "grant_type"] == ["refresh_token"]
    is_whole = bool(dict(fields).get("refresh_token")) and dict(fields).keys() <= REFRESH_GRANT
    return request.method == "POST" and request.kind != "Document" and is_named and is_whole


def _graphql_batch(request: Request) -> Nature:
    if "application/graphql" in request.content_type and request.json is None:
        return _graphql({"query": request.text})
    payload = dict(request.fields) if request.json is None else request.json
    if isinstance(payload, dict) and payload.get("type") in ("subscribe", "start") and request.method == SOCKET:
        payload = payload.get("payload")
    natures = {_graphql(each) for each in (payload if isinstance(payload, list) else [payload])}
    return "write" if "write" in natures else "safe" if natures == {"safe"} else "unclear"


def _graphql(payload: object) -> Nature:
    if not isinstance(payload, dict) or not isinstance(payload.get("query"), str):
        return "unclear"
    operation = parse_graphql(payload["query"], payload.get("operationName"))
    if operation is None or not operation.kind:
        return "unclear"
    if operation.kind == "mutation":
        return "write"
    # Other keys beside a query may mean that the query is being saved, not run.
    return "safe" if payload.keys() <= GRAPHQL_KEYS else "unclear"


def is_ignored(request: Request, patterns: Sequence[str]) -> bool:
    """Returns whether a request, or the preflight for it, is to be answered inside the browser. No page load is."""
    if request.method == "OPTIONS":
        return any(parse(pattern).matches_url(request) and not parse(pattern).body for pattern in patterns)
    return request.kind != "Document" and any(parse(pattern).matches(request) for pattern in patterns)
