"""What the scripts that a page has loaded say about its requests. They are read from the browser's own copies."""

import asyncio
from contextlib import suppress

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from ....core.writes.families import posted_in

MOST_SECONDS = 5  # A page whose load is held does not answer.


async def posted_paths(cdp: CDPSession) -> set[str]:
    """Returns the paths that the tab's scripts name as those of a POST, as far as they can be read in time."""
    found: set[str] = set()
    with suppress(PlaywrightError, TimeoutError):
        async with asyncio.timeout(MOST_SECONDS):
            await cdp.send("Page.enable")
            tree = (await cdp.send("Page.getResourceTree"))["frameTree"]
            for url in (each["url"] for each in tree["resources"] if each["type"] == "Script"):
                with suppress(PlaywrightError):  # It failed to load.
                    script = await cdp.send("Page.getResourceContent", {"frameId": tree["frame"]["id"], "url": url})
                    found |= posted_in(script["content"])
    return found
