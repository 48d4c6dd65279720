"""A session on disk, in Playwright's storage-state format. Only its owner can read the file."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from ...core.errors import UsageError
from ..files import write_private
from . import scripts


def load_session(path: Path) -> dict[str, Any]:
    try:
        state = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"session: {path} cannot be read: {error.strerror}") from None
    except ValueError:
        state = None
    if not isinstance(state, dict) or not (
        _all_have(state.get("cookies"), "name", "value") and _all_have(state.get("origins", []), "origin")
    ):
        raise UsageError(f"session: {path} is not a saved session; make one with `webuncertainty login`")
    return state


def _all_have(entries: object, *keys: str) -> bool:
    return isinstance(entries, list) and all(
        isinstance(entry, dict) and isinstance(entry.get(key), str) for entry in entries for key in keys
    )


class SessionFile:
    """Follows the session as it changes. Playwright's own export takes half a second, too long for each step."""

    def __init__(self, path: Path, start: dict[str, Any] | None) -> None:
        self._path = path
        self._origins = {each["origin"]: each for each in (start or {}).get("origins", [])}
        self._written = ""

    async def save(self, page: Page) -> None:
        with suppress(PlaywrightError, TimeoutError):  # An error page has no storage.
            origin, items = await scripts.call(page.main_frame, "storage", "localStorage", timeout=2)
            local = [{"name": name, "value": value} for name, value in items]
            if local or origin in self._origins:
                self._origins[origin] = self._origins.get(origin, {}) | {"origin": origin, "localStorage": local}
        text = json.dumps({"cookies": await page.context.cookies(), "origins": list(self._origins.values())})
        if text != self._written:
            await asyncio.to_thread(write_private, self._path, text)
            self._written = text
