"""Writes that a page has made, and that have not reached the gate yet."""

import asyncio
import time
from collections import Counter

from ...core.requests import SAFE_METHODS

# Some never come, such as those that a service worker answers by itself.
LONGEST_WAY_SECONDS = 2
POLL_SECONDS = 0.01


class Underway:
    """The page and the gate report a request over different processes, so either may be first."""

    def __init__(self) -> None:
        self._ahead: Counter[tuple[str, str]] = Counter()
        self._due: dict[tuple[str, str], float] = {}

    def made(self, method: str, url: str) -> None:
        if method not in SAFE_METHODS:
            self._ahead[method, url] += 1
            self._due[method, url] = time.monotonic() + LONGEST_WAY_SECONDS

    def arrived(self, method: str, url: str) -> None:
        if method not in SAFE_METHODS:
            self._ahead[method, url] -= 1

    async def wait(self) -> None:
        """Lets them arrive, so that they are not credited to an action that begins now."""
        for request, due in list(self._due.items()):
            while self._ahead[request] > 0 and time.monotonic() < due:
                await asyncio.sleep(POLL_SECONDS)
        self._ahead.clear()
        self._due.clear()
