"""One browser for many runs in turn, since a launch costs more than a short run."""

import asyncio
from collections.abc import Generator
from contextlib import AsyncExitStack, suppress
from typing import Any

from playwright.async_api import Error as PlaywrightError

from ...core.config.options import Options
from .interception.connections import Connections
from .launch import Launched, launch
from .sign_in.storage import load_sessions

MOST_RUNS = 100  # Pages leak memory.


class KeptBrowser:
    """Awaiting it gives the browser, which is launched with `options` if none is open. It serves as a run's `ready`.

    Cookies and storage last from one run to the next. Each run has a gate of its own, and starts in a blank tab.
    """

    def __init__(self) -> None:
        self.options = Options()
        self._stack, self._runs = AsyncExitStack(), 0
        self._launched: Launched | None = None

    def __await__(self) -> Generator[Any, None, Launched]:
        return self._open().__await__()

    async def _open(self) -> Launched:
        launched, state = self._launched, None
        if launched and not (launched.reusable and launched.browser.is_connected()):
            launched = await self.close()
        if launched and self._runs >= MOST_RUNS:
            state = await launched.context.storage_state(indexed_db=True)
            launched = await self.close()
        if launched is None:
            state = state or await asyncio.to_thread(load_sessions, self.options.session)
            launched = self._launched = await self._stack.enter_async_context(launch(self.options, state))
            launched.connections = Connections(await launched.browser.new_browser_cdp_session())
            launched.kept = True
            if not self.options.headed:
                await hide_toolbar(launched)
        launched.reusable, self._runs = False, self._runs + 1
        return launched

    async def close(self) -> None:
        self._launched, self._runs = None, 0
        await self._stack.aclose()


async def hide_toolbar(launched: Launched) -> None:
    """Puts the tab strip and toolbar out of sight. Even when headless, Chromium would paint them at each load."""
    with suppress(PlaywrightError):
        cdp = await launched.context.new_cdp_session(launched.context.pages[0])
        window = (await cdp.send("Browser.getWindowForTarget"))["windowId"]
        await cdp.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "fullscreen"}})
        await cdp.detach()
