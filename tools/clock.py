"""A run's time, over all the processes that have worked on it, and without its waits for the user."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from ..core.errors import OutOfBudget


class Clock:
    def __init__(self, limit: float, spent: float = 0) -> None:
        self._limit, self._zero = limit, time.monotonic() - spent
        self._stopped_at: float | None = None

    @property
    def seconds(self) -> float:
        return (self._stopped_at or time.monotonic()) - self._zero

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._stopped_at = start = time.monotonic()
        try:
            yield
        finally:
            self._zero, self._stopped_at = self._zero + time.monotonic() - start, None

    @asynccontextmanager
    async def within_limit(self) -> AsyncIterator[None]:
        over = OutOfBudget(f"The time limit of {self._limit:g} s was reached")
        if self.seconds >= self._limit:
            raise over
        try:
            async with asyncio.timeout(self._limit - self.seconds) as limit:
                yield
        except TimeoutError:
            if limit.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                raise over from None
            raise
