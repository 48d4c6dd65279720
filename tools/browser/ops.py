"""Performs one step."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame
from playwright.async_api import TimeoutError as PlaywrightTimeout

from ...core.actions import Step
from ...core.errors import StepError
from ...core.hosts import with_scheme
from ...core.text import quoted
from ...core.view import unseen_distance
from . import fields, scripts
from .driver import Driver
from .fields import ACTION_MS
from .launch import first_line
from .tabs import Tab
from .targets import Target, locate, locate_text, parse_point

WAYS = ("down", "up", "left", "right", "top", "bottom")
KEY_NAMES = {"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"} | {
    name.lower().removeprefix("arrow"): name
    for name in ("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "PageUp", "PageDown")
}
DEFAULT_WAIT, LONGEST_WAIT = 3, 30
DRAG_MOVES = 8


async def perform(driver: Driver, step: Step, ids_hold: bool, previous_url: str | None = None) -> Frame | None:
    """Returns the frame that was acted on. `ids_hold` says whether the step was made on this very document."""
    patience = driver.options.load_timeout + (LONGEST_WAIT if step.op == "wait" else ACTION_MS / 1000)
    try:
        async with asyncio.timeout(patience):
            target = await locate(driver, step.element, step.target if ids_hold else None) if step.element else None
            if step.op == "drag" and target:
                await _drag(driver, target, step, ids_hold)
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
    match op, target:
        case "click", _:
            await _click(driver, target, value)
        case "type", Target():
            await fields.type_text(driver, target, value or "")
        case "select", Target():
            await fields.select(driver, target, value or "")
        case "upload", Target():
            await fields.upload(driver, target, value or "")
        case "hover", Target():
            await target.handle.hover(**await target.aim(), timeout=ACTION_MS)
        case "press", _:
            await _press(driver, target, value or "")
        case "scroll", _:
            await _scroll(driver, target, (value or "down").strip().lower())
        case "find", _:
            await _find(driver, value or "")
        case "goto", _:
            await _goto(driver, (value or "").strip())
        case "switch_tab", _:
            driver.tabs.current = _tab(driver, value)
            await driver.page.bring_to_front()
        case "close_tab", _:
            tab = _tab(driver, value)
            if len(driver.tabs.open) == 1 or driver.tabs.is_callers(tab):
                raise StepError("that tab has to stay open")
            await driver.tabs.close(tab)
        case "wait", _:
            seconds = re.match(r"\d+(\.\d+)?", value or "")
            limit = min(float(seconds[0]) if seconds else DEFAULT_WAIT, LONGEST_WAIT)
            with suppress(PlaywrightError):  # A navigation is a change too.
                await scripts.call(driver.page.main_frame, "changed", limit * 1000)
        case _:
            raise StepError(f"{op} cannot be performed")


async def _note_search_form(driver: Driver, target: Target) -> None:
    if driver.gate.window is not None and (search := (await target.call("describe"))["search"]):
        driver.gate.window.search_form = tuple(search)


async def _click(driver: Driver, target: Target | None, value: str | None) -> None:
    point = parse_point(value)
    if target is None and point:
        return await driver.page.mouse.click(*point)
    if target is None:
        target, value = await locate_text(driver, value or ""), None
    how: dict[str, Any] = {"position": {"x": point[0], "y": point[1]}} if point else await target.aim()
    if value in ("double", "right"):
        how |= {"click_count": 2} if value == "double" else {"button": "right"}
    elif value and not point:
        driver.dialogs.answer = driver.secrets.reveal(value, target.frame.url)
    await _note_search_form(driver, target)
    await target.handle.click(**how, timeout=ACTION_MS, no_wait_after=True)


async def _press(driver: Driver, target: Target | None, value: str) -> None:
    if target is not None:
        await target.handle.focus()
        await _note_search_form(driver, target)
    keys = [value] if len(value) == 1 else re.split(r"\s*\+\s*(?=.)", value.strip())
    named = [
        KEY_NAMES.get(key.lower().removeprefix("arrow"), key[:1].upper() + key[1:]) if key[1:] else key for key in keys
    ]
    await driver.page.keyboard.press("+".join(named))


async def _drag(driver: Driver, source: Target, step: Step, ids_hold: bool) -> None:
    offset, destination = parse_point(step.value), None
    if step.destination:
        destination = await locate(driver, step.destination, int(step.value or 0) if ids_hold else None)
    elif offset is None:
        destination = await locate_text(driver, step.value or "")
    mouse = driver.page.mouse
    x, y = await source.center()
    await mouse.move(x, y)
    await mouse.down()
    try:
        if destination is not None:
            # The destination is measured before the drag begins, since sortable lists then shift.
            end = await destination.center()
            await mouse.move(x + 3, y + 3)
        else:
            assert offset is not None
            end = x + offset[0], y + offset[1]
        await mouse.move(*end, steps=DRAG_MOVES)
        await mouse.move(*end)  # Native drag and drop needs a second dragover.
    finally:
        await mouse.up()


async def _scroll(driver: Driver, target: Target | None, way: str) -> None:
    if way not in WAYS:
        raise StepError(f"scroll takes one of {', '.join(WAYS)}")
    page, further = driver.sight.page, 0.0
    if way in ("down", "up") and target is None:
        further = unseen_distance(page, driver.options.page_tokens, 1 if way == "down" else -1) or 0
    for frame in [target.frame] if target else driver.sight.frames:
        if await scripts.call(frame, "scrollPane", target.handle if target else None, way, further):
            return
    driver.notify("Nothing scrolled: there is no more in that direction")


async def _find(driver: Driver, text: str) -> None:
    frames = [frame for frame in driver.sight.frames if not frame.is_detached()]
    for search in (
        ("find", text),
        ("findByScrolling", text, driver.options.load_timeout * 1000 / 3 / len(frames or [0])),
    ):
        for frame in frames:
            if found := await scripts.call(frame, *search):
                return driver.notify(f"Found {quoted(text)}: match {found[0]} of {found[1]} is now in view")
    driver.notify(f"{quoted(text)} was not found on this page")


async def _goto(driver: Driver, value: str) -> None:
    url = urljoin(driver.page.url, value) if value.startswith(("/", "./", "../", "?", "#")) else with_scheme(value)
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


def _tab(driver: Driver, number: str | None) -> Tab:
    if number is None:
        return driver.tabs.current
    if not number.strip().isdecimal() or not 1 <= int(number) <= len(driver.tabs.open):
        raise StepError(f"there is no tab {quoted(number)}")
    return driver.tabs.open[int(number) - 1]
