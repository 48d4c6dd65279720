"""Makes PDFs: of the page as it stands, and of the copy that a page's `print()` has left."""

import asyncio
import time
from pathlib import Path

from playwright.async_api import Page

from ..tabs import Tabs

ASSETS_SECONDS, POLL_SECONDS = 10, 0.05


def pdf_name(title: str) -> str:
    return f"{title.strip()[:70] or 'page'}.pdf"


async def print_page(page: Page, path: Path) -> None:
    await page.pdf(path=path, print_background=True, prefer_css_page_size=True)


async def print_copy(tabs: Tabs, html: str, path: Path) -> None:
    """Draws the copy in a tab of its own, behind the gate and with no scripts."""
    tab = await tabs.new()
    try:
        await tab.cdp.send("Emulation.setScriptExecutionDisabled", {"value": True})
        frame = (await tab.cdp.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await tab.cdp.send("Page.setDocumentContent", {"frameId": frame, "html": html})
        until = time.monotonic() + ASSETS_SECONDS
        while time.monotonic() < until and await tab.page.evaluate("document.readyState") != "complete":
            await asyncio.sleep(POLL_SECONDS)
        await print_page(tab.page, path)
    finally:
        await tabs.close(tab)
