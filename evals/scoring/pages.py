"""WebArena's `program_html`: what a page of the site shows once the run is over."""

import html
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from ..tasks import PageCheck
from . import helpers
from .answers import contents_hold
from .helpers import Scene

# Upstream sleeps this long after each load. We stop waiting as soon as the network is quiet.
SETTLE_MS = 3000


async def page_holds(check: PageCheck, last: Scene) -> bool:
    """`last` is the page on which the agent ended, with all that is typed into it."""
    url = await helpers.parse(check.url)(last) if check.url.startswith(helpers.PREFIX) else check.url
    if url == "last":
        return contents_hold(check.required_contents, await _selected(check, last))
    async with await last.page.context.new_page() as page:
        await page.goto(url)
        with suppress(PlaywrightError):
            await page.wait_for_load_state("networkidle", timeout=SETTLE_MS)
        return contents_hold(check.required_contents, await _selected(check, Scene(page, last.addresses)))


async def _selected(check: PageCheck, scene: Scene) -> str:
    if not check.locator.strip():
        return html.unescape(await scene.page.content())
    if check.locator.startswith(helpers.PREFIX):
        return html.unescape(await helpers.parse(check.locator)(scene))
    with suppress(PlaywrightError):
        for action in check.prep_actions:
            await scene.page.evaluate(f"() => {action}")
    try:
        # Through str(), as upstream: references expect "True" for a ticked box.
        return html.unescape(str(await scene.page.evaluate(f"() => {check.locator}")))
    except PlaywrightError:
        return ""  # The element is not there, so this is the wrong page.
