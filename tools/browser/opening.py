"""Opening a browser behind the gate, with its saved session, and leaving it in order."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from ...core.config.options import Options
from ...core.errors import BrowserOutage
from ...core.secrets.secrets import Secrets
from ..gate import Journal
from .driver import Driver
from .launch import Launched, first_line, launch
from .observing import har
from .session import Browser
from .sign_in.saved import starting_state
from .sign_in.storage import SessionFile

B = TypeVar("B", bound=Browser)


@asynccontextmanager
async def open_browser(
    options: Options,
    secrets: Secrets,
    folder: Path,
    journal: Journal | None = None,
    page: Page | None = None,
    ready: Awaitable[Launched] | None = None,
    make: Callable[[Driver, SessionFile | None], B] = Browser,
) -> AsyncIterator[B]:
    """Yields a browser behind the gate. Downloads and the session go into `folder`, whose saved session is restored.

    `ready` is a browser that the caller has begun to launch with the same options.
    """
    saved = folder / "session.json"
    has_written = bool(journal and (journal.writes or journal.earlier))
    state = await asyncio.to_thread(starting_state, options.session, saved, has_written)
    async with AsyncExitStack() as stack:
        launched = await (ready or stack.enter_async_context(launch(options, state, page)))
        if launched.closing:
            stack.push_async_exit(launched.closing.pop_all())
        try:
            cdp = await launched.browser.new_browser_cdp_session()
            driver = Driver(launched, cdp, options, secrets, folder / "downloads", journal or Journal())
            # Someone else's browser or profile keeps its own cookies, and they are not ours to copy.
            ours = launched.exclusive and options.user_data_dir is None
            try:
                await driver.start(state)
                async with har.recording(driver) if options.har else nullcontext():
                    browser = make(driver, SessionFile(saved, state) if ours else None)
                    await browser.renewal.start(options.session if ours else [], launched.context, state or {})
                    try:
                        yield browser
                    finally:
                        # A script may have set a cookie for a write that is still held.
                        await browser.renewal.renew_cookies(launched.context, http_only=True)
                        if not ours or launched.kept:
                            await browser.leave_nothing()
            finally:
                await driver.close()
        except PlaywrightError as error:
            raise BrowserOutage(secrets.scrub(f"The browser crashed or was closed: {first_line(error)}")) from None
