"""Leaves nothing behind of a write that was not sent: not in the page's storage, and not with a service worker."""

import asyncio
from typing import Any

from playwright.async_api import Page

from .. import page_scripts
from ..driver import Driver

FRAME_SECONDS = 3
WORKER_SECONDS = 0.3  # in which a service worker may store a request that it could not send


async def take_back(driver: Driver, page: Page) -> bool:
    """Puts back what the page had stored before the action. Returns whether that had changed."""
    await cancel_retries(driver, page)
    return True in await _in_frames(page, "restoreStorage", [*driver.gate.redactor.sent_tokens])


async def cancel_retries(driver: Driver, page: Page) -> None:
    """Cancels any Background Sync, if a request of a service worker has been refused."""
    if driver.network.refused_a_worker:
        driver.network.refused_a_worker = False
        await asyncio.sleep(WORKER_SECONDS)
        await _in_frames(page, "cancelSync")


async def _in_frames(page: Page, name: str, *args: Any) -> list[Any]:
    calls = [page_scripts.call(frame, name, *args, timeout=FRAME_SECONDS) for frame in page.frames if frame.url]
    return await asyncio.gather(*calls, return_exceptions=True)
