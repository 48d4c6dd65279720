"""A request that the browser has stopped for the gate."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...core.writes.guesses import is_telemetry
from ...core.writes.nature import Nature, nature_of
from ...core.writes.replies import Reply
from ...core.writes.requests import Request

UNNOTICED = ("Ping", "CSPViolationReport", "Prefetch")  # kinds of request whose reply no page waits for


@dataclass(eq=False)
class Paused:
    """A request that has not left the browser. It leaves only through `release`, and not after `abort`."""

    request: Request
    frame: str
    _release: Callable[[bool], Awaitable[None]]
    _abort: Callable[[], Awaitable[None]]
    sender_since: float = math.inf  # when its socket was opened, or its tab if it comes from the top frame
    follows: "Paused | None" = None  # the request that was redirected to this one
    _answer: Callable[[], Awaitable[None]] | None = None
    at: float = field(default_factory=time.monotonic)
    decided: bool = False
    gone: bool = False  # the page gave up on it
    shown: bool = False  # it was part of a Hold, so the model or the user has seen it
    mark: str = ""  # why it is not taken for a read, although it is a GET
    served: Sequence[str] = ()  # the fields that it sends as its page has served them, once it has been held
    is_search: bool = False  # it sends a form that the page marks as a search
    reply: Reply = Reply()  # noqa: RUF009 - it cannot be changed
    answered: asyncio.Event = field(default_factory=asyncio.Event)

    @cached_property
    def nature(self) -> Nature:
        return nature_of(self.request)

    def is_incidental(self, page_url: str) -> bool:
        """Returns whether it looks like tracking, and so like no part of what an action is for."""
        return self.request.kind in UNNOTICED or is_telemetry(self.request.url, page_url)

    async def release(self, watch: bool) -> None:
        """Lets the request leave. With `watch`, its reply is recorded in `reply` and `answered`."""
        if not self.decided:
            self.decided = True
            await self._release(watch)

    async def abort(self) -> None:
        if not self.decided:
            self.decided = True
            self.answered.set()
            await asyncio.shield(self._abort())

    async def answer_locally(self) -> None:
        """Gives the page an empty success, so that it neither complains nor tries again. Nothing leaves."""
        if not self.decided:
            self.decided = True
            await (self._answer or self._abort)()

    def give_up(self) -> None:
        self.gone = True
        self.answered.set()

    @property
    def redirected(self) -> bool:
        """Whether the server redirected it with its method and body kept."""
        return self.reply.status in (307, 308)
