"""The HTML that pages were loaded from, to show one as it was after visits have changed it ("recently viewed")."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Response

from .tasks import Tasks

MOST_BYTES = 1_000_000
_LEFT_OUT = ("set-cookie", "content-encoding", "content-length", "transfer-encoding", "cache-control")


@dataclass
class Copy:
    url: str
    reply: dict[str, Any] = field(default_factory=dict)  # for Fetch.fulfillRequest; empty until it has been read


class Copies:
    def __init__(self) -> None:
        self._tasks = Tasks()
        self._shown: WeakKeyDictionary[Page, Copy | None] = WeakKeyDictionary()
        self._serving: Copy | None = None

    def of(self, page: Page) -> Copy | None:
        return self._shown.get(page)

    def on_load(self, response: Response) -> None:
        try:
            page = response.frame.page
        except PlaywrightError:  # A popup's first load has no frame yet.
            return
        headers = response.headers
        # Playwright hands text over as UTF-8, and a page's encoding is also that of its forms.
        is_html = headers.get("content-type", "").lower().replace(" ", "") == "text/html;charset=utf-8"
        may_keep = response.request.method == "GET" and "no-store" not in headers.get("cache-control", "").lower()
        self._shown[page] = copy = Copy(response.url) if response.status == 200 and is_html and may_keep else None
        if copy is not None:
            self._tasks.start(_read(response, copy))

    @contextmanager
    def serving(self, copy: Copy) -> Iterator[None]:
        self._serving = copy
        try:
            yield
        finally:
            self._serving = None

    def in_place_of(self, url: str) -> dict[str, Any]:
        return self._serving.reply if self._serving and self._serving.url == url else {}


async def _read(response: Response, copy: Copy) -> None:
    if len(body := await response.body()) <= MOST_BYTES:
        kept = [header for header in await response.headers_array() if header["name"].lower() not in _LEFT_OUT]
        copy.reply = {"responseCode": 200, "responseHeaders": kept, "body": base64.b64encode(body).decode()}
