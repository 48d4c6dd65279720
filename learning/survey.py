"""What a walk needs to know of a page beyond its observation: its forms, and where menu items and the like lead."""

from contextlib import suppress
from dataclasses import dataclass, replace

from playwright.async_api import Error as PlaywrightError

from ..core.pages.observation import Observation
from ..tools.browser import page_scripts
from ..tools.browser.driver import Driver

FRAME_SECONDS = 5


@dataclass(frozen=True)
class Form:
    fields: list[int]
    buttons: list[int]  # those that submit it


async def survey(driver: Driver, page: Observation) -> tuple[Observation, list[Form]]:
    """Returns a copy of the page in which each link has its address, whatever its role, and the page's forms."""
    snapshot, found, hrefs = driver.snapshot, [], {}
    for frame in snapshot.frames:
        public = {own: number for number, (holder, own) in snapshot.elements.items() if holder is frame}
        with suppress(PlaywrightError, TimeoutError):
            forms, links = await page_scripts.call(frame, "formsAndLinks", [*public], timeout=FRAME_SECONDS)
            found += [Form(*([public[own] for own in part if own in public] for part in form)) for form in forms]
            hrefs |= {public[own]: driver.secrets.scrub(url) for own, url in links}
    lines = [replace(line, href=line.href or hrefs[line.id]) if line.id in hrefs else line for line in page.lines]
    return replace(page, lines=lines), found
