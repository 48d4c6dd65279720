"""The errors in a page's console, for an assistant that is working on the site's code."""

import asyncio
from collections import Counter
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from ...core.text import one_line, shorten
from ...tools.browser.driver import Driver

MOST_ERRORS, LONGEST_ERROR, MOST_SECONDS = 10, 400, 2


async def take_errors(driver: Driver) -> list[str]:
    """Returns the uncaught exceptions and logged errors of the current tab since the last call, without secrets."""
    page, scrub, found = driver.page, driver.gate.redactor.scrub, list[tuple[str, str]]()
    with suppress(PlaywrightError, TimeoutError):
        async with asyncio.timeout(MOST_SECONDS):
            for error in await page.page_errors(filter="all"):
                frames = (line for line in (error.stack or "").splitlines() if line.startswith("    at "))
                found.append((f"Uncaught {error.name or 'exception'}: {error.message}", next(frames, "")))
            for message in await page.console_messages(filter="all"):
                if message.type in ("error", "assert"):
                    url, line = message.location["url"], message.location["lineNumber"]
                    found.append((f"Error: {message.text}", url and f"at {url}:{line + 1}"))
            await asyncio.gather(page.clear_page_errors(), page.clear_console_messages())

    def shown(text: str) -> str:
        # Before it is cut, and twice, because invisible characters can break a secret up.
        return shorten(scrub(one_line(scrub(text))), LONGEST_ERROR)

    counts = Counter(f"{shown(text)} {shown(place)}".strip() for text, place in found)
    lines = [f"{text} ({count} times)" if count > 1 else text for text, count in counts.items()]
    return lines[:MOST_ERRORS] + ([f"and {len(lines) - MOST_ERRORS} more"] if lines[MOST_ERRORS:] else [])
