"""Puts the gate in front of a caller's page for the length of a block."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Literal
from uuid import uuid4

from playwright.async_api import BrowserContext, Page
from playwright.async_api import Error as PlaywrightError

from ...core.config.options import Options
from ...core.config.settings import make_settings
from ...core.errors import BrowserOutage, UsageError
from ...core.hosts import is_web_page
from ...core.secrets.secrets import Secrets
from ..browser.interception.connections import Connections
from ..browser.launch import browser_of, first_line
from ..files import append_json, json_lines, lock_folder
from ..gate import Bounds, Journal, journal
from ..gate.gate import Gate
from ..run_folder import BackgroundWriter
from .tabs import GuardedTabs
from .writes import Guard, OnInterrupt, logger

NOBODY_TO_ASK = "there is no permit for it, and no on_interrupt to ask"
_GUARDED: set[BrowserContext] = set()


@asynccontextmanager
async def guard(
    page: Page,
    *,
    permit: Sequence[str] = (),
    on_interrupt: OnInterrupt | None = None,
    out: str | Path | None = None,
    writes: Literal["ask", "deny", "auto"] | None = None,
    dry_run: bool = False,
    max_writes: int | None = None,
    read: Sequence[str] = (),
    routine: Sequence[str] = (),
    ignore: Sequence[str] = (),
    allow: Sequence[str] = (),
) -> AsyncIterator[Guard]:
    """Holds each write of the page, and of the other tabs of its context, until a permit or an approval allows it.

    The arguments mean what they do for `run`. Yields the record. Raises UsageError for a wrong argument.
    """
    browser_of(page)  # It raises for a page of another kind.
    patterns = {"permit": permit, "read": read, "routine": routine, "ignore": ignore, "allow": allow}
    settings = make_settings(writes=writes, dry_run=dry_run, max_writes=max_writes, out=out, **patterns)
    if on_interrupt is not None and not callable(on_interrupt):
        raise UsageError("on_interrupt must be a function")
    if page.is_closed() or page.context in _GUARDED:
        raise UsageError("page is closed" if page.is_closed() else "A guard already covers all tabs of this context")
    async with _guarding(page, settings, on_interrupt) as guarded:
        yield guarded


@asynccontextmanager
async def _guarding(page: Page, settings: Options, on_interrupt: OnInterrupt | None) -> AsyncIterator[Guard]:
    folder = (settings.out or settings.runs_dir / f"{time.strftime('%Y%m%d-%H%M%S')}-guard-{uuid4().hex[:6]}").resolve()
    async with AsyncExitStack() as stack:
        _GUARDED.add(page.context)
        stack.callback(_GUARDED.discard, page.context)
        record = await stack.enter_async_context(_journal_in(folder))
        try:
            connections = Connections(cdp := await browser_of(page).new_browser_cdp_session())
            gate = Gate(
                _bounds(settings, page, on_interrupt is not None),
                record,
                Secrets(),
                lambda _: None,
                connections.close_idle,
            )
            tabs = GuardedTabs(page, cdp, gate, guarded := Guard(gate, on_interrupt, folder))
            stack.push_async_callback(tabs.close)
            connections.prepare(await tabs.start())
        except PlaywrightError as error:
            raise BrowserOutage(f"The page could not be guarded: {first_line(error)}") from None
        yield guarded
        await tabs.finish()
        if not connections.available:
            logger.warning("This browser cannot close its idle connections, so it may resend a write with no reply")


def _bounds(settings: Options, page: Page, can_ask: bool) -> Bounds:
    bounds = Bounds.of(settings, can_ask)
    bounds.home = page.url if is_web_page(page.url) else ""
    if bounds.writes == "ask" and not (can_ask or bounds.dry_run):
        bounds.writes, bounds.why_denied = "deny", NOBODY_TO_ASK
    return bounds


@asynccontextmanager
async def _journal_in(folder: Path) -> AsyncIterator[Journal]:
    """Yields the folder's journal. What an earlier guard sent still counts, and what it was told does not."""
    if await asyncio.to_thread((folder / "run.json").exists):
        raise UsageError(f"{folder} holds a run of the agent: give another out")
    lock, writer = await asyncio.to_thread(lock_folder, folder, "a guard", [journal.NAME]), BackgroundWriter()
    try:
        lines = await asyncio.to_thread(list, json_lines(folder / journal.NAME))
        spent = (line for line in lines if line["kind"] in ("commit", "permit"))
        yield Journal(spent, partial(writer.do, append_json, folder / journal.NAME))
    finally:
        writer.close()
        lock.release()
