"""Writes that a page has made, and that have not reached the gate yet."""

from collections import Counter

from ....core.writes.requests import SAFE_METHODS
from ...background import wait_until

POLL_SECONDS = 0.01


class InFlightWrites:
    """Counts them. The page and the gate report a request through different processes, so either may be first."""

    def __init__(self) -> None:
        self._pending: Counter[tuple[str, str]] = Counter()
        self._arrived: Counter[tuple[str, str]] = Counter()  # and have not ended

    def made(self, method: str, url: str) -> None:
        if method not in SAFE_METHODS:
            self._pending[method.upper(), url] += 1

    def arrived(self, method: str, url: str) -> None:
        if method not in SAFE_METHODS:
            self._pending[method, url] -= 1
            self._arrived[method, url] += 1

    def ended(self, method: str, url: str) -> None:
        """Stops waiting for a request that has ended. One that a service worker answers never reaches the gate."""
        # The end of one that has arrived says nothing of the next to the same address.
        for counts in (self._arrived, self._pending):
            if counts[method.upper(), url] > 0:
                counts[method.upper(), url] -= 1
                return

    async def wait(self, seconds: float) -> bool:
        """Waits for them, so that each is attributed to the action that made it. Returns whether there were any."""
        waited = bool(+self._pending)
        await wait_until(lambda: not +self._pending, seconds, POLL_SECONDS)
        self._pending = Counter({request: count for request, count in self._pending.items() if count < 0})
        return waited

    def forget(self) -> None:
        self._pending.clear()
        self._arrived.clear()
