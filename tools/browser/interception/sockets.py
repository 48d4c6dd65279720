"""Hands each WebSocket message of a page to the gate."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from playwright.async_api import BrowserContext, Page, WebSocketRoute
from playwright.async_api import Error as PlaywrightError

from ....core.writes.replies import reply_to_write
from ....core.writes.requests import SOCKET, Request
from ...gate.paused import Paused

# A socket has no replies, but what the server says next usually is one, and the page should get to show it.
REPLY_SECONDS = 0.5
HELD_SECONDS = 0.5
Owner = Page | BrowserContext
# Playwright cannot remove a route, so an owner keeps its one, and each gate in turn takes it over.
_ROUTED: dict[Owner, "Sockets | None"] = {}


@dataclass(eq=False)
class Sockets:
    hand_over: Callable[[Paused], None]
    may_connect: Callable[[str], Awaitable[bool]]

    async def route(self, owner: Owner) -> None:
        is_first, _ROUTED[owner] = owner not in _ROUTED, self
        if is_first:
            owner.once("close", _forget)
            await owner.route_web_socket("**/*", partial(_connect, owner))

    def stop(self) -> None:
        """Lets every later message pass."""
        _ROUTED.update({owner: None for owner, sockets in _ROUTED.items() if sockets is self})


def _forget(owner: Owner) -> None:
    del _ROUTED[owner]


async def _connect(owner: Owner, socket: WebSocketRoute) -> None:
    if (sockets := _ROUTED.get(owner)) and not await sockets.may_connect(socket.url):
        return await socket.close()
    server, since = socket.connect_to_server(), time.monotonic()
    unanswered: list[Paused] = []
    undecided: list[Paused] = []

    def from_server(message: str | bytes) -> None:
        socket.send(message)
        while unanswered:
            paused = unanswered.pop()
            if isinstance(message, str) and not paused.answered.is_set():
                paused.reply = reply_to_write(paused.request, None, {}, message)
            paused.answered.set()

    def from_page(message: str | bytes) -> None:
        def forward(leaves: bool) -> None:
            if leaves:
                server.send(message)
            if not paused.answered.is_set():
                unanswered.append(paused)

        if sockets := _ROUTED.get(owner):
            body = message.encode(errors="replace") if isinstance(message, str) else message
            sockets.hand_over(paused := paused_message(socket.url, body, forward, since))
            undecided[:] = [*(each for each in undecided if not each.decided), paused]
            # Only then, since Playwright tells the page that a close which we pass on was a clean one.
            asyncio.get_running_loop().call_later(HELD_SECONDS, lambda: paused.decided or server.on_close(on_closed))
        elif owner in _ROUTED:  # Otherwise it has closed.
            server.send(message)

    async def on_closed(code: int | None, reason: str | None) -> None:
        """A held message can no longer be sent, so its action has to be done again."""
        for paused in (each for each in undecided if not each.decided):
            paused.give_up()
        with suppress(PlaywrightError):
            await socket.close(code=code, reason=reason)

    server.on_message(from_server)
    socket.on_message(from_page)


def paused_message(url: str, body: bytes, forward: Callable[[bool], None], since: float = 0) -> Paused:
    """Returns a message for the gate to decide on. `forward` is told whether it leaves."""

    async def release(watch: bool) -> None:
        if watch:
            asyncio.get_running_loop().call_later(REPLY_SECONDS, paused.answered.set)
        else:
            paused.answered.set()
        forward(True)

    async def abort() -> None:
        forward(False)

    paused = Paused(Request(SOCKET, url, body, kind="WebSocket"), "", release, abort, since)
    return paused
