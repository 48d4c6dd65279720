"""How pages were asked for, so that a return can ask the server again and never shows a page from a cache."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

from playwright.async_api import BrowserContext, Page, Response
from playwright.async_api import Error as PlaywrightError

from ...background import Tasks

_UNCACHED = {"Cache-Control": "no-cache"}
# A server may take an outdated sign-in token for a stolen one, and end the session.
_CREDENTIAL_NAME = re.compile(r"sess|sid|auth|token|csrf|xsrf|login|remember|jwt", re.IGNORECASE)
_CREDENTIAL_VALUE = re.compile(r"[A-Za-z\d+/_]{16}")


@dataclass
class Load:
    """The request that brought a page."""

    url: str
    by_get: bool
    repeatable: bool  # False for the answer to a write, which the server gives only once
    cookies: dict[str, str] | None = None  # None until they have been read


class Loads:
    def __init__(self, committing: Callable[[], bool]) -> None:
        self._committing = committing
        self._tasks = Tasks()
        self._latest: WeakKeyDictionary[Page, Load] = WeakKeyDictionary()
        self._returning: Literal["to the server", "to the cache"] | None = None

    def of(self, page: Page) -> Load | None:
        return self._latest.get(page)

    def on_load(self, response: Response) -> None:
        try:
            page = response.frame.page
        except PlaywrightError:  # A popup's first load has no frame yet.
            return
        if 300 <= response.status < 400 or response.headers.get("content-disposition", "").startswith("attachment"):
            return
        by_get = response.request.method == "GET"
        once = not by_get or self._committing() or self._returning == "to the cache"
        self._latest[page] = load = Load(response.url, by_get, repeatable=not once)
        self._tasks.start(_read_cookies(response, load))

    @contextmanager
    def returning(self, load: Load | None = None) -> Iterator[None]:
        """Has pages and their data come from the server, unless the load that is returned to cannot be repeated.

        Chromium's history would take them from its cache, however old.
        """
        self._returning = "to the server" if load is None or load.repeatable else "to the cache"
        try:
            yield
        finally:
            self._returning = None

    def changes(self, paused: dict[str, Any]) -> dict[str, Any]:
        """Returns what `Fetch.continueRequest` has to change in a paused request."""
        headers = paused["request"]["headers"]
        # On a request to another origin, the header would need a permission that the server may not give.
        plain = paused["request"]["method"] == "GET" and "Origin" not in headers
        if not (
            self._returning == "to the server" and plain and paused["resourceType"] in ("Document", "XHR", "Fetch")
        ):
            return {}
        return {"headers": [{"name": name, "value": value} for name, value in (headers | _UNCACHED).items()]}


async def _read_cookies(response: Response, load: Load) -> None:
    pairs = (await response.request.header_value("cookie") or "").split("; ")
    load.cookies = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


@asynccontextmanager
async def earlier_cookies(context: BrowserContext, load: Load) -> AsyncIterator[bool]:
    """Gives the site's cookies, credentials aside, the values that the load sent. Yields whether any differed."""
    sent = load.cookies or {}
    changed: list[Any] = [
        cookie
        for cookie in (await context.cookies(load.url) if load.cookies is not None else [])
        if (name := cookie.get("name", "")) and (value := cookie.get("value", "")) != sent.get(name)
        if not (_CREDENTIAL_NAME.search(name) or _CREDENTIAL_VALUE.search(f"{value} {sent.get(name, '')}"))
    ]
    expired = {"expires": 1}
    await context.add_cookies(
        [cookie | ({"value": sent[cookie["name"]]} if cookie["name"] in sent else expired) for cookie in changed]
    )
    try:
        yield bool(changed)
    finally:
        with suppress(PlaywrightError):
            await context.add_cookies(changed)
