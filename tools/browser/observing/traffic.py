"""Tracks a page's open requests, so that a wait for the page can include them."""

import math
import re
import time
from collections.abc import Callable

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Request, Response

from ....core.hosts import same_site
from ..interception.in_flight import InFlightWrites
from ..tabs import Listeners

AWAITED_KINDS = {"document", "xhr", "fetch", "script", "stylesheet"}
# The browser never reports the end of a reply that the page does not read, or that streams.
BODY_SECONDS = 0.5
READ_BODY_SECONDS = 3  # An XHR's reply is always read, and an application's own code can be megabytes.
POLL_PAUSE_SECONDS = 2
# The request of a navigation is reported by another process than the page's, and so later.
DEPARTURE_SECONDS = 2
OnRequest = Callable[[str, str], None]  # given its method and URL


class Traffic:
    def __init__(
        self,
        notify: Callable[[str], None],
        in_flight: InFlightWrites,
        on_cancelled: OnRequest,
        on_load: Callable[[Response], None],
    ) -> None:
        self._notify, self._in_flight, self._on_cancelled = notify, in_flight, on_cancelled
        self._on_load = on_load
        self._open: dict[Request, float] = {}  # until when each is worth waiting for
        self.endless: dict[str, float] = {}  # endpoints that are not waited for, such as long polls, and until when
        self._navigated_at = 0.0
        self._asked: set[str] = set()
        self.grew_at = 0.0  # when the page last asked its own site for a script or for data of a new kind
        self.failed_load: tuple[str, str] | None = None  # URL and cause

    def listeners(self) -> Listeners:
        return {
            "request": self._on_request,
            "response": self._on_response,
            "requestfinished": self._on_finished,
            "requestfailed": self._on_failed,
        }

    def forget(self) -> None:
        self._open.clear()
        self._asked.clear()

    @property
    def busy(self) -> bool:
        now = time.monotonic()
        return any(now < until for until in self._open.values())

    @property
    def loading_page(self) -> bool:
        return any(until == math.inf and is_top_load(request) for request, until in self._open.items())

    def awaits_navigation(self, asked_for_at: float) -> bool:
        return self._navigated_at < asked_for_at and time.monotonic() < asked_for_at + DEPARTURE_SECONDS

    def give_up(self) -> None:
        """Stops waiting. A request that is still open is taken for a long poll, as long as the page renews it."""
        late = [request for request, until in self._open.items() if until == math.inf]
        self.endless |= {endpoint(request): math.inf for request in late if not is_top_load(request)}
        self._open.clear()

    def on_target(self, target: dict[str, str]) -> None:
        """Stops waiting for a shared worker's script. The worker gets the reply, so the page never sees it end."""
        if target["type"] == "shared_worker":
            self.endless[target["url"].partition("?")[0]] = math.inf
            self._open = {request: until for request, until in self._open.items() if request.url != target["url"]}

    def _on_request(self, request: Request) -> None:
        self._in_flight.made(request.method, request.url)
        if request.is_navigation_request():
            self._navigated_at = time.monotonic()
        if is_top_load(request):
            self._asked.clear()
        elif _is_own(request, "script", "xhr", "fetch") and _kind(request) not in self._asked:
            self._asked.add(_kind(request))
            self.grew_at = time.monotonic()
        if time.monotonic() < self.endless.pop(endpoint(request), 0):
            self.endless[endpoint(request)] = math.inf
        elif request.resource_type in AWAITED_KINDS:
            self._open[request] = math.inf

    def _on_finished(self, request: Request) -> None:
        self._open.pop(request, None)
        if endpoint(request) in self.endless:  # If it is not renewed, it was only slow.
            self.endless[endpoint(request)] = time.monotonic() + POLL_PAUSE_SECONDS

    def _on_response(self, response: Response) -> None:
        request = response.request
        self._in_flight.ended(request.method, request.url)
        if is_top_load(request):
            self._on_load(response)
        if request not in self._open:
            return
        if is_top_load(request) and not 300 <= response.status < 400:
            self._open.clear()  # The old document's requests end with no event.
            self._in_flight.forget()
        body_seconds = READ_BODY_SECONDS if _is_own(request, "script", "xhr") else BODY_SECONDS
        self._open[request] = time.monotonic() + body_seconds
        fetched = request.resource_type in ("xhr", "fetch")
        if response.status >= 400 and fetched and same_site(request.url, request.frame.url):
            self._notify(f"{request.method} {endpoint(request)} answered HTTP {response.status}")

    def _on_failed(self, request: Request) -> None:
        self._open.pop(request, None)
        self._in_flight.ended(request.method, request.url)
        self._on_cancelled(request.method, request.url)
        if is_top_load(request) and request.failure != "net::ERR_ABORTED":
            self.failed_load = request.url, explained(request.failure or "unknown error")
        elif "ERR_CERT_" in (request.failure or "") and request.resource_type in ("xhr", "fetch"):
            self._notify(f"{request.method} {endpoint(request)} failed: {explained(request.failure or '')}")


def explained(failure: str) -> str:
    """Returns the browser's error, with the setting that gets past it if there is one."""
    if "ERR_CERT_" not in failure:
        return failure
    return f"{failure}. To trust a site whose certificate is self-signed or invalid, give --ignore-https-errors"


def endpoint(request: Request) -> str:
    return request.url.partition("?")[0]


def _kind(request: Request) -> str:
    """Returns the endpoint, without the numbers that a poll may count in it."""
    return endpoint(request) if request.resource_type == "script" else re.sub(r"\d+", "", endpoint(request))


def _is_own(request: Request, *types: str) -> bool:
    try:
        return request.resource_type in types and same_site(request.url, request.frame.page.url)
    except PlaywrightError:
        return False  # A service worker's request has no frame.


def is_top_load(request: Request) -> bool:
    try:
        return request.is_navigation_request() and request.frame.parent_frame is None
    except PlaywrightError:
        return True  # A popup's first load has no frame yet.
