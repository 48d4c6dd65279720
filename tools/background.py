"""Work that the browser's events start, kept so that it can be waited for and its failures are not lost."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from playwright.async_api import Error as PlaywrightError


class Tasks:
    def __init__(self) -> None:
        self.running: set[asyncio.Task[Any]] = set()
        self._failure: BaseException | None = None

    def start(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work)
        self.running.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self.running.discard(task)
        error = None if task.cancelled() else task.exception()
        # Playwright's errors here mean that a page went away in mid-event, which pages do.
        if error is not None and not isinstance(error, PlaywrightError):
            self._failure = error

    def check(self) -> None:
        """Raises what went wrong in the background."""
        if (failure := self._failure) is not None:
            self._failure = None
            raise failure

    async def wait(self, timeout: float | None = None) -> None:
        if self.running:
            await asyncio.wait(self.running, timeout=timeout)

    def cancel(self) -> None:
        for task in self.running:
            task.cancel()


async def wait_until(condition: Callable[[], object], seconds: float, poll: float = 0.015) -> None:
    """Returns once the condition holds, or after that many seconds."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(poll)
