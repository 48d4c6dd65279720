"""Which hosts a browser may reach."""

import asyncio
import socket
from contextlib import suppress

from ...core.hosts import host_of, is_allowed, is_local, is_private_address
from ...core.writes.leaving import names_host
from ...core.writes.requests import SAFE_METHODS, Request
from .bounds import Bounds

PRIVATE = "it is a local or private address that the user did not name"


class Reach:
    def __init__(self, bounds: Bounds, resolves: bool = True) -> None:
        """Behind a proxy, which looks names up itself, `resolves` is False, and a name is judged as it is written."""
        self._bounds, self._resolves = bounds, resolves
        self._lookups: dict[str, asyncio.Future[bool]] = {}

    async def why_not(self, request: Request) -> str:
        """Returns why a request may not go where it is addressed, or ""."""
        if host_of(request.url) is None:
            is_foreign = request.kind == "Document" and not request.url.startswith("blob:")
            return "only web pages may be loaded" if is_foreign else ""
        limited = request.kind in ("Document", "Prefetch") or request.method not in SAFE_METHODS
        if limited and not is_allowed(request.url, self._bounds.allow):
            return "its host is not allowed"
        return "" if await self.may_connect(request.url) else PRIVATE

    async def may_connect(self, url: str) -> bool:
        """Returns False for a private address that the user did not name, in a run that started on a public host."""
        home, allow = self._bounds.home, self._bounds.allow
        if not home or host_of(url) == host_of(home) or await self._is_private(home):
            return True
        is_named = (bool(allow) and is_allowed(url, allow)) or names_host(self._bounds.told, url)
        return is_named or not await self._is_private(url)

    async def _is_private(self, url: str) -> bool:
        if is_local(url) or not self._resolves:
            return is_local(url)
        name = (host_of(url) or ("", 0))[0]
        if name not in self._lookups:
            self._lookups[name] = asyncio.ensure_future(_leads_inside(name))
        return await asyncio.shield(self._lookups[name])


async def _leads_inside(name: str) -> bool:
    with suppress(socket.gaierror, UnicodeError):  # The browser will not find it either.
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        return any(is_private_address(str(address[0])) for *_, address in found)
    return False
