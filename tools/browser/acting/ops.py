"""Performs one step."""

import asyncio
import re
import time
from contextlib import suppress
from functools import partial

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame
from playwright.async_api import TimeoutError as PlaywrightTimeout

from ....core.actions import Step, points
from ....core.errors import StepError
from ....core.hosts import address_from
from ....core.pages.rendering import skip_for_scroll, skip_for_text, unseen_distance
from ....core.text import quoted
from .. import page_scripts
from ..driver import Driver
from ..launch import first_line
from ..observing.printing import pdf_name, print_page
from ..tabs import Tab
from . import choosing, dragging, editing, fields, one_time_codes
from .keying import SELECT_ALL, as_shortcut
from .targets import ACTION_MS, Target, holders_of, locate, locate_text, on_screen, text_by_frame

WAYS = ("down", "up", "left", "right", "top", "bottom")
MODIFIERS = ("Control", "Shift", "Alt", "Meta")
KEY_NAMES = {"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"} | {
    name.lower().removeprefix("arrow"): name
    for name in ("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "PageUp", "PageDown", "ControlOrMeta")
}
DEFAULT_WAIT, TEXT_WAIT, LONGEST_WAIT, POLL_SECONDS = 3, 15, 30, 0.2
_SECONDS = re.compile(r"(\d+(?:\.\d+)?) ?(?:s|secs?|seconds?)?")


async def perform(
    driver: Driver, step: Step, ids_hold: bool, previous_url: str | None = None, again: bool = False
) -> Frame | None:
    """Returns the frame that was acted on. `ids_hold` says whether the step was made on this very document."""
    known_id = step.target if ids_hold else None
    timeout = driver.options.load_timeout + (LONGEST_WAIT if step.op == "wait" else ACTION_MS / 1000)
    await one_time_codes.wait_for_fresh(driver, step.value or "")
    try:
        async with asyncio.timeout(timeout):
            target = await locate(driver, step.element, known_id, again) if step.element else None
            if step.op == "drag":
                await dragging.drag(driver, target, step, ids_hold)
            elif step.whole or step.name:
                text, way = (step.name.text, step.value) if step.name else (step.value or "", None)
                await _click(driver, target := await locate_text(driver, text, whole=True), way)
            elif step.op == "back":
                await _back(driver, previous_url)
            else:
                await _perform(driver, step.op, target, step.value)
    except (PlaywrightTimeout, TimeoutError):
        driver.check()
        raise StepError("the page or the element did not respond in time") from None
    except PlaywrightError as error:
        driver.check()
        # A click that closes its own popup has done its work.
        if "has been closed" not in str(error):
            raise StepError(first_line(error)) from None
        return None
    return target.frame if target else None


async def _perform(driver: Driver, op: str, target: Target | None, value: str | None) -> None:
    text = value or ""
    match op, target:
        case _ if op in driver.own_ops:
            revealed = value and driver.secrets.reveal(value, target.url if target else driver.page.url)
            await driver.own_ops[op](driver.page, target.handle if target else None, revealed)
        case "click", _:
            await _click(driver, target, value)
        case "type", Target():
            await fields.type_text(driver, target, text)
        case "select_text", _:
            await editing.select_text(driver, target, text)
        case "insert", _:
            await editing.insert(driver, target, text)
        case "select", Target():
            await choosing.select(driver, target, text)
        case "upload", Target():
            await choosing.upload(driver, target, text)
        case "hover", Target():
            await target.handle.hover(**await target.aim(value), timeout=ACTION_MS)
        case "press", _:
            await _press(driver, target, text)
        case "scroll", _:
            await _scroll(driver, target, (value or "down").strip().lower())
        case "find", _:
            await _find(driver, text)
        case "save_pdf", _:
            driver.documents.on_print(pdf_name(await driver.page.title()), partial(print_page, driver.page))
        case "goto", _:
            await _goto(driver, text.strip())
        case "switch_tab", _:
            driver.tabs.current = _tab(driver, value)
            await driver.page.bring_to_front()
        case "close_tab", _:
            await _close_tab(driver, _tab(driver, value))
        case "wait", _:
            await _wait(driver, text)
        case _:
            raise StepError(f"{op} cannot be performed")


async def _note_search_form(driver: Driver, target: Target) -> None:
    if driver.gate.attribution is not None and (search := await target.call("searchForm")):
        driver.gate.attribution.search_form = tuple(search)


async def _click(driver: Driver, target: Target | None, value: str | None) -> None:
    point = next(iter(points(value)), None)
    if target is None and point:
        if not await on_screen(driver, [point]):
            raise StepError("that point is outside the screen")
        return await driver.page.mouse.click(*point)
    if target is None:
        target, value = await locate_text(driver, value or ""), None
    how = await target.aim(value)
    if value in ("double", "right"):
        how |= {"click_count": 2} if value == "double" else {"button": "right"}
    elif value and not point:
        driver.dialogs.answer = driver.secrets.reveal(value, target.url)
    await _note_search_form(driver, target)
    try:
        await target.handle.click(**how, timeout=ACTION_MS, no_wait_after=True)
    except PlaywrightTimeout:
        # The click may have arrived, and its handler still be running. The model would then click a second time.
        try:
            clicked = await asyncio.wait_for(target.call("wasClicked"), driver.waiter.longest_silence)
        except TimeoutError:
            clicked, driver.waiter.seems_hung = False, True
        if not clicked:
            raise


async def _press(driver: Driver, target: Target | None, value: str) -> None:
    if driver.secrets.named_in(value):
        return await editing.insert(driver, target, value)  # A secret is no key's name, so its keys are meant.
    if target is not None:
        await (target.call("focusField") if await _draws_text(target) else target.handle.focus())
        await _note_search_form(driver, target)
    keys = [value] if len(value) == 1 else re.split(r"\s*\+\s*(?=.)", value.strip())
    named = [KEY_NAMES.get(key.lower().removeprefix("arrow"), _capitalized(key)) for key in keys]
    try:
        await driver.page.keyboard.press("+".join(as_shortcut(named)))
    except PlaywrightError:
        for key in set(named) & set(MODIFIERS):  # An unknown key leaves those before it held down.
            await driver.page.keyboard.up(key)
        raise


async def _draws_text(target: Target) -> bool:
    return (await target.call("describe"))["kind"] == "code"


def _capitalized(key: str) -> str:
    return key.capitalize() if len(key) > 1 and (key.isupper() or key.islower()) else key


async def _scroll(driver: Driver, target: Target | None, way: str) -> None:
    if way not in WAYS:
        raise StepError(f"scroll takes one of {', '.join(WAYS)}")
    page, budget, further = driver.snapshot.page, driver.options.page_tokens, 0.0
    if way in ("down", "up") and target is None:
        direction = 1 if way == "down" else -1
        if (lines := skip_for_scroll(page, budget, direction)) is not None:
            return driver.tabs.current.skip(page, lines)
        further = unseen_distance(page, budget, direction) or 0
    if target is not None and await _draws_text(target):
        return await _page_through(driver, target, way)
    for frame in [target.frame] if target else driver.snapshot.frames:
        if await page_scripts.call(frame, "scrollPane", target.handle if target else None, way, further):
            return
    if page.skipped and way == "top":
        return driver.tabs.current.skip(page, 0)
    driver.notify("Nothing scrolled: there is no more in that direction")


async def _page_through(driver: Driver, target: Target, way: str) -> None:
    """Scrolls a code editor by moving its cursor, since it may have no native scroll bar."""
    await target.call("focusField")
    keys = {"down": "PageDown", "up": "PageUp", "left": "Home", "right": "End"}
    ends = {"top": "ArrowLeft", "bottom": "ArrowRight"}
    for key in [keys[way]] if way in keys else [SELECT_ALL, ends[way]]:
        await driver.page.keyboard.press(key)


async def _find(driver: Driver, text: str) -> None:
    frames = text_by_frame(driver, text)
    limit = driver.options.load_timeout * 1000 / 3 / max(len(frames), 1)
    for search in ("find", "findByScrolling"):
        for frame, revealed in frames:
            if found := await page_scripts.call(frame, search, revealed, limit):
                page = await driver.look()
                if (lines := skip_for_text(page, driver.options.page_tokens, text)) is not None:
                    driver.tabs.current.skip(page, lines)
                return driver.notify(f"Found {quoted(text)}: match {found[0]} of {found[1]} is now in view")
    driver.notify(f"{quoted(text)} was not found on this page")


async def _goto(driver: Driver, value: str) -> None:
    url = address_from(driver.page.url, value)
    await driver.load(driver.secrets.reveal(url, url, in_url=True))


async def _back(driver: Driver, previous_url: str | None) -> None:
    history = await driver.tabs.current.cdp.send("Page.getNavigationHistory")
    earlier = history["entries"][: history["currentIndex"]]
    if earlier and earlier[-1]["url"] != "about:blank":
        await driver.page.go_back(wait_until="commit", timeout=driver.options.load_timeout * 1000)
    elif previous_url:  # A rebuilt tab has no history.
        await _goto(driver, previous_url)
    else:
        raise StepError("there is no earlier page")


async def _wait(driver: Driver, value: str) -> None:
    seconds = _SECONDS.fullmatch(value := value.strip())
    if value and not seconds:
        return await _wait_for_text(driver, value[1:-1] if re.fullmatch(r'".+"', value) else value)
    limit = min(float(seconds[1]) if seconds else DEFAULT_WAIT, LONGEST_WAIT)
    with suppress(PlaywrightError):  # A navigation is a change too.
        await page_scripts.call(driver.page.main_frame, "changed", limit * 1000)


async def _wait_for_text(driver: Driver, text: str) -> None:
    deadline, gate = time.monotonic() + TEXT_WAIT, driver.gate
    # The text cannot come while the request for it is held.
    while not (gate.attribution and gate.attribution.holding):
        with suppress(PlaywrightError):  # The page is being replaced.
            if await holders_of(driver, text, whole=False):
                return
        if time.monotonic() > deadline:
            raise StepError(f"the page has not shown that text in {TEXT_WAIT} seconds")
        await asyncio.sleep(POLL_SECONDS)


async def _close_tab(driver: Driver, tab: Tab) -> None:
    if len(driver.tabs.open) == 1 or driver.tabs.is_callers(tab):
        raise StepError("that tab has to stay open")
    await driver.tabs.close(tab)


def _tab(driver: Driver, number: str | None) -> Tab:
    if number is None:
        return driver.tabs.current
    if not number.strip().isdecimal() or not 1 <= int(number) <= len(driver.tabs.open):
        raise StepError(f"there is no tab {quoted(number)}")
    return driver.tabs.open[int(number) - 1]
