"""The HTTP app of `langgraph.json`, which turns away the requests of web pages other than Studio's."""

from langgraph_api.config import CORS_CONFIG
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ..core.hosts import host_of

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class KnownOrigins:
    """Refuses requests from unlisted origins. CORS only hides a reply, so a plain POST could still start a run."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_known(Headers(scope=scope)):
            await self._app(scope, receive, send)
        else:
            refusal = "This origin is not among http.cors.allow_origins in langgraph.json"
            await PlainTextResponse(refusal, 403)(scope, receive, send)


def _is_known(headers: Headers) -> bool:
    """Returns whether the origin is listed, absent (a program), or this server's own on loopback (its API docs)."""
    origin, listed = headers.get("origin"), (CORS_CONFIG or {}).get("allow_origins", [])
    if origin is None or origin in listed or "*" in listed:
        return True
    return origin.partition("://")[2] == headers.get("host") and (host_of(origin) or ("",))[0] in LOOPBACK


app = Starlette(middleware=[Middleware(KnownOrigins)])
