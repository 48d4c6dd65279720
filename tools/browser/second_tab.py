"""Loads pages from the server in a tab of their own, behind the gate, and leaves the run's page as it is."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from playwright.async_api import Error as PlaywrightError

from ...core.actions import Step
from ...core.errors import StepError
from ...core.pages.observation import Observation
from ...core.verification.sought import shows, text_of
from .acting import ops
from .driver import Driver


@asynccontextmanager
async def second_tab(driver: Driver) -> AsyncIterator[None]:
    """Makes an empty tab the current one while the block lasts. What its pages offer for download is not saved."""
    tabs, snapshot, notices = driver.tabs, driver.snapshot, driver.take_notices()
    first, others, second = tabs.current, list(tabs.open), None
    try:
        tabs.current = second = await tabs.borrow()
        driver.documents.unwanted_from = tabs.current.page
        # A worker may answer with what it has kept from before the write, or with a write that it has yet to pass on.
        if driver.launched.context.service_workers:
            await tabs.current.cdp.send("Network.enable")
            await tabs.current.cdp.send("Network.setBypassServiceWorker", {"bypass": True})
        yield
    finally:
        tabs.current = first if first in tabs.open else tabs.current
        for tab in [tab for tab in tabs.open if tab not in others and tab is not tabs.current]:
            await (tabs.give_back if tab is second and not driver.options.headed else tabs.close)(tab)
        driver.snapshot = snapshot
        driver.take_notices()
        for notice in notices:
            driver.notify(notice, len(notice))


async def load_anew(driver: Driver, url: str, sought: Sequence[str], keeps_alerts: bool) -> Observation | None:
    """Returns the page at the address, or None if it does not load. On a very long one a `sought` text is looked for.

    An alert may be the site's one-time message about a write. With `keeps_alerts` it counts if it is still there after
    a second load, and otherwise never.
    """
    page = await _load(driver, url)
    if page and keeps_alerts and any(line.fleeting for line in page.lines):
        page = await _load(driver, url)
    if page and any(line.gap for line in page.lines):
        unseen = [text for text in sought if not any(shows(text_of(line), text) for line in page.lines)]
        with suppress(StepError, PlaywrightError):
            for text in unseen[:1]:
                await ops.perform(driver, Step(op="find", value=text), ids_hold=False)
                page = await driver.look()
    return page and replace(page, lines=[line for line in page.lines if keeps_alerts or not line.fleeting])


async def _load(driver: Driver, url: str) -> Observation | None:
    try:
        with driver.loads.returning():
            await driver.load(driver.secrets.reveal(url, url, in_url=True), discard=True)
            await driver.settle()
    except (StepError, PlaywrightError):
        driver.check()
        return None
    notices, page = driver.take_notices(), await driver.look()
    driver.take_notices()  # A look tells only of passing messages.
    for notice in notices:
        driver.notify(notice)
    return page
