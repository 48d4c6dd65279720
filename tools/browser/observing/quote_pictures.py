"""Pictures of the quotes that lie beyond the screen, since the model reads more of a page than a screenshot shows."""

from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from ....core.errors import Outage
from ....core.pages.observation import Line, Observation
from ....core.results.evidence import SeenText, is_on_screen, rows_with
from .. import page_scripts
from ..driver import Driver
from . import screenshot

MOST_PICTURES, MOST_TRIES, LONGEST_SOUGHT = 5, 3, 100


async def quote_pictures(driver: Driver, quotes: Sequence[str]) -> list[tuple[str, bytes]]:
    """Returns each such quote of the current page with a picture in which it is framed. The page is scrolled back."""
    snapshot, seen = driver.snapshot, _seen(driver.snapshot.page)
    beyond = [(quote, rows) for quote in quotes if (rows := rows_with(quote, seen)) and not is_on_screen(quote, seen)]
    pictures: list[tuple[str, bytes]] = []
    if not beyond:
        return pictures
    with suppress(PlaywrightError, TimeoutError, Outage):  # The run has its result, with or without them.
        try:
            await _in_each_frame(driver, "noteScroll")
            for quote, rows in beyond[:MOST_PICTURES]:
                if picture := await _picture(driver, quote, snapshot.page.lines[rows[0]]):
                    pictures.append((quote, picture))
        finally:
            driver.snapshot = snapshot
            await _in_each_frame(driver, "putScrollBack")
    return pictures


async def _picture(driver: Driver, quote: str, first: Line) -> bytes | None:
    for sought in (quote, first.text.lstrip("# ")):
        for _ in range(MOST_TRIES):  # The text may be on the page several times.
            if not any(await _in_each_frame(driver, "find", sought[:LONGEST_SOUGHT])):
                break
            page = await driver.look()
            shown = [line for line in page.lines if not line.away]
            if (rows := rows_with(quote, _seen(page, shown))) and (picture := await screenshot.capture(driver.page)):
                return await screenshot.annotate(picture, driver.snapshot, False, [shown[row].box for row in rows])
    return None


def _seen(page: Observation, lines: Sequence[Line] | None = None) -> SeenText:
    lines = page.lines if lines is None else lines
    return SeenText.of(page.url, "\n".join(map(str, lines)), lines)


async def _in_each_frame(driver: Driver, script: str, *arguments: str) -> list[object]:
    frames = driver.snapshot.frames
    return [await page_scripts.call(frame, script, *arguments, timeout=screenshot.SECONDS) for frame in frames]
