"""A session on disk, in Playwright's storage-state format. Only its owner can read the file."""

import asyncio
import json
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from ....core.errors import UsageError
from ....core.names import respelt
from ...files import write_private
from .cookies import netscape_cookies, playwright_cookie
from .entries import entries_of, state_of
from .web_storage import Items, WebStorage

PARTS = ("cookies", "origins")
STORAGES = ("localStorage", "sessionStorage")
EXPORT_SECONDS, SLOW_EXPORT_SECONDS = 15, 3
ADVICE = "make one with `webuncertainty login`"


def load_sessions(paths: Iterable[Path]) -> dict[str, Any] | None:
    """Returns the files as one storage state, or None for no file. Of two entries with one key, the later counts."""
    tables = [entries_of(load_session(path)) for path in paths]
    return state_of({key: entry for table in tables for key, entry in table.items()}) if tables else None


def load_session(path: Path) -> dict[str, Any]:
    """Returns Playwright's storage state, from a saved session, a JSON list of cookies or a `cookies.txt`."""
    state = _read(path)
    try:
        cookies = _each("cookie", state["cookies"], playwright_cookie)
        return state | {"cookies": cookies, "origins": _each("origin", state["origins"], _origin)}
    except UsageError as error:
        raise UsageError(f"session: {path} is not a usable session: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"session: {path} cannot be read: {error.strerror}") from None
    try:
        state = json.loads(content)
    except ValueError as error:
        if not (state := netscape_cookies(content.decode("utf-8-sig", errors="replace"))):
            raise UsageError(f"session: {path} is neither a cookies.txt nor valid JSON ({error}); {ADVICE}") from None
    state = {"cookies": state} if isinstance(state, list) and state else state
    state = {"origins": []} | respelt(state, PARTS) if isinstance(state, dict) else {}
    if not all(isinstance(state.get(part), list) for part in PARTS):
        raise UsageError(f"session: {path} is not a saved session; {ADVICE}")
    return state


def _each(kind: str, entries: list[Any], convert: Callable[[Any], dict[str, Any]]) -> list[dict[str, Any]]:
    converted = []
    for number, entry in enumerate(entries, 1):
        try:
            converted.append(convert(entry))
        except UsageError as error:
            raise UsageError(f"{kind} {number}: {error}") from None
    return converted


def _origin(saved: Any) -> dict[str, Any]:
    entry = respelt(saved, ("origin", *STORAGES)) if isinstance(saved, dict) else {}
    if not isinstance(entry.get("origin"), str):
        raise UsageError("it names no origin")
    databases = entry.get("indexedDB", [])
    if not isinstance(databases, list) or not all(isinstance(each, dict) and "name" in each for each in databases):
        raise UsageError("each database of its indexedDB needs a name")
    stored = {kind: _items(kind, entry[kind] or []) for kind in STORAGES if kind in entry}
    return entry | {"origin": entry["origin"].strip().rstrip("/"), "localStorage": []} | stored


def _items(kind: str, items: Any) -> list[dict[str, str]]:
    if isinstance(items, dict):  # as JSON.stringify(localStorage) gives it
        items = _listed(items)
    if not isinstance(items, list) or not all(
        isinstance(item, dict) and isinstance(item.get(key), str) for item in items for key in ("name", "value")
    ):
        raise UsageError(f"each item of its {kind} needs a text as name and as value")
    return items


def _listed(items: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in items.items()]


def with_items(origins: list[dict[str, Any]], kind: str, stored: Items) -> list[dict[str, Any]]:
    """Returns a storage state's origins, with what each now has in its `localStorage` or `sessionStorage`."""
    entries = {each["origin"]: each for each in origins}
    for origin, items in stored.items():
        if items or origin in entries:
            entries[origin] = entries.get(origin, {"origin": origin, "localStorage": []}) | {kind: _listed(items)}
    return list(entries.values())


class SessionFile:
    """Saves the session after each step. Playwright's export takes half a second, so only IndexedDB uses it."""

    def __init__(self, path: Path, start: dict[str, Any] | None) -> None:
        self.path = path
        self._origins: list[Any] = (start or {}).get("origins", [])
        self._written = ""
        self._export_is_slow = False

    async def save(self, page: Page, storage: WebStorage, after_write: bool = False) -> dict[str, Any]:
        """Saves and returns the session. A database that is slow to export is exported only after a write."""
        if storage.databases_changed and (after_write or not self._export_is_slow):
            storage.databases_changed, start = False, time.monotonic()
            with suppress(PlaywrightError, TimeoutError):
                async with asyncio.timeout(EXPORT_SECONDS):
                    self._origins = (await page.context.storage_state(indexed_db=True)).get("origins", [])
            self._export_is_slow = time.monotonic() - start > SLOW_EXPORT_SECONDS
        origins = with_items(self._origins, "localStorage", storage.local)
        origins = with_items(origins, "sessionStorage", storage.session(page))
        state = {"cookies": await page.context.cookies(), "origins": origins}
        if (text := json.dumps(state)) != self._written:
            await asyncio.to_thread(write_private, self.path, text)
            self._written = text
        return state
