"""Waiting while a list is collected: for the gate's decisions, for the list's requests, and never past the limit."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame, Request, Response

from ....core.writes.guesses import is_telemetry
from ...gate.attribution import Attribution
from ..driver import Driver
from ..observing.traffic import endpoint, is_top_load

POLL_SECONDS = 0.05
# What is left of the run's time for the model to use the rows.
RESERVED_SHARE, MOST_RESERVED_SECONDS = 0.25, 120
T = TypeVar("T")


class CutShort(Exception):
    """The list may have more rows, and they cannot be had. The message says why."""


class Waiting:
    """The waits of one collect step. It follows requests for longer than `Traffic` does, and knows which failed."""

    def __init__(self, driver: Driver, attribution: Attribution) -> None:
        self._driver, self._attribution, self._tab = driver, attribution, driver.tabs.current
        self._reserve = min(RESERVED_SHARE * driver.seconds_left(), MOST_RESERVED_SECONDS)
        self._long_polls = set(driver.traffic.endless)
        self._open: set[Request] = set()
        self._answering: set[str] = set()
        self._failures: dict[str, str] = {}  # by endpoint
        self._loads: list[Request] = []
        self.server_failed = False

    @contextmanager
    def listening(self) -> Iterator[None]:
        listeners: dict[Any, Any] = {"request": self._on_request, "response": self._on_response}
        listeners["requestfailed"] = self._on_failed
        for event, listener in listeners.items():
            self._tab.page.on(event, listener)
        try:
            yield
        finally:
            for event, listener in listeners.items():
                self._tab.page.remove_listener(event, listener)

    def take_loads(self, frame: Frame) -> list[str]:
        """Returns the address of each document that the frame has asked for since, or "" where it was not by GET."""
        loads, self._loads = self._loads, []
        return [each.url if each.method == "GET" else "" for each in loads if each.frame is frame]

    def _on_request(self, request: Request) -> None:
        if request.is_navigation_request() and not request.redirected_from:
            self._loads.append(request)
        may_bring_rows = request.resource_type in ("document", "xhr", "fetch")
        incidental = endpoint(request) in self._long_polls or is_telemetry(request.url, self._tab.page.url)
        if may_bring_rows and not incidental:
            self._open.add(request)

    def _on_response(self, response: Response) -> None:
        request = response.request
        if request not in self._open:
            return
        self._open.discard(request)
        if is_top_load(request):
            self._open.clear()  # The old document's requests end with no event.
        if response.status >= 400:
            self.server_failed |= response.status >= 500 and request.is_navigation_request()
            self._failures[_kind(request)] = f"{_line(request)} answered HTTP {response.status}"
        else:
            self._answering.add(_kind(request))
            self._failures.pop(_kind(request), None)

    def _on_failed(self, request: Request) -> None:
        aborted = request.failure == "net::ERR_ABORTED"
        if request in self._open and not aborted:
            self._failures[_kind(request)] = f"{_line(request)} failed: {request.failure}"
        elif request in self._open and request.method != "GET":
            pattern = f"{request.method} {endpoint(request)}"
            self._failures[_kind(request)] = (
                f"{pattern} was not sent, since collect sends no write. If it only reads, give --read '{pattern}'"
            )
        self._open.discard(request)

    def forget_failures(self) -> None:
        self._failures.clear()

    def proven_failure(self) -> str:
        """Returns the failure of an endpoint that has answered before, and so is the likeliest source of rows."""
        return next((why for kind, why in self._failures.items() if kind in self._answering), "")

    def failure(self, any_endpoint: bool) -> str:
        """Returns why more rows may not have come."""
        others = list(self._failures.values()) if any_endpoint or not self._answering else []
        late = [f"{_line(request)} did not answer in time" for request in self._open]
        return self.proven_failure() or next(iter([*others, *late]), "")

    async def give_up(self) -> None:
        """Stops the loads that are still open, so that the rest of the action does not wait for them."""
        if self._open:
            with suppress(PlaywrightError):
                await self._tab.cdp.send("Page.stopLoading")
            self._driver.traffic.forget()

    def check(self) -> None:
        driver = self._driver
        driver.check()
        if driver.gate.attribution is not self._attribution:
            raise asyncio.CancelledError  # The action was dropped.
        if driver.seconds_left() < self._reserve:
            raise CutShort("the run's time was nearly up")
        if driver.tabs.current is not self._tab or self._tab.crashed or self._tab.page.is_closed():
            raise CutShort("its tab crashed, closed or opened another")

    async def for_gate(self) -> None:
        self.check()
        while self._attribution.holding:
            await asyncio.sleep(POLL_SECONDS / 5)
            self.check()

    async def watched(self, work: Coroutine[Any, Any, T], until_held: bool = False) -> T | None:
        """Returns what the work does. A page does not answer while its load is held, so that time is not counted."""
        task, since = asyncio.create_task(work), time.monotonic()
        try:
            while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
                self.check()
                if self._attribution.holding and until_held:
                    return None
                since = time.monotonic() if self._attribution.holding else since
                if time.monotonic() - since > 3 * self._driver.options.load_timeout:
                    raise CutShort("the page stopped responding")
            return task.result()
        finally:
            task.cancel()

    async def for_page(self, frame: Frame) -> None:
        """Waits until the page is at rest. Settling would give up on a held request, so it begins anew after one."""
        while True:
            await self.for_gate()
            await self.watched(self._driver.settle(frame), until_held=True)
            if not (self._attribution.holding or await self._driver.writes_arrived()):
                return

    @property
    def is_loading(self) -> bool:
        return bool(self._open)

    async def until(self, happened: Callable[[], Awaitable[object]], quiet: float) -> bool:
        """Returns whether it happened before the page had been without requests for that long."""
        start = active = time.monotonic()
        while (now := time.monotonic()) - active < quiet and now - start < self._driver.options.load_timeout:
            if self._attribution.holding:
                await self.for_gate()
                start = active = time.monotonic()
            with suppress(PlaywrightError):  # It is between two documents.
                if await happened():
                    return True
            active = time.monotonic() if self._open else active
            await asyncio.sleep(POLL_SECONDS)
        return False


def _line(request: Request) -> str:
    return f"{request.method} {request.url}"


def _kind(request: Request) -> str:
    return re.sub(r"\d+", "", f"{request.method} {endpoint(request)}")
