"""From what a step names to a live element and a point on it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import ElementHandle, Frame
from playwright.async_api import Error as PlaywrightError

from ....core.actions import points
from ....core.errors import StepError
from ....core.pages.observation import Locator
from ....core.text import quoted
from .. import page_scripts
from ..driver import Driver

ACTION_MS = 4000


@dataclass
class Target:
    frame: Frame
    handle: ElementHandle
    name: str = "The field"

    @classmethod
    async def find(cls, frame: Frame, function: str, *args: Any) -> "Target | None":
        """Returns the element that a page script returns, if any."""
        handle = None if frame.is_detached() else await page_scripts.element(frame, function, *args)
        return handle and cls(frame, handle)

    @property
    def url(self) -> str:
        return owner_url(self.frame)

    async def call(self, name: str, *args: Any) -> Any:
        return await page_scripts.call(self.frame, name, self.handle, *args)

    async def read(self, name: str, *args: Any) -> Any:
        """Returns a page script's answer, or None if the page has navigated away or does not answer."""
        with suppress(PlaywrightError, TimeoutError):
            return await page_scripts.call(self.frame, name, self.handle, *args, timeout=ACTION_MS / 1000)

    async def aim(self, value: str | None = None) -> dict[str, Any]:
        """Returns Playwright's arguments for a pointer action that reaches the element, or the "x,y" in `value`."""
        if chosen := points(value):
            return {"position": {"x": chosen[0][0], "y": chosen[0][1]}}
        if (parent := self.frame.parent_frame) is not None:
            await Target(parent, await self.frame.frame_element()).aim()
        aim = await self.call("aim")
        if "problem" in aim:
            raise StepError(aim["problem"])
        if "force" in aim:
            return {"force": True}
        if parent is None:
            # The mouse arrives first, so that Playwright's wait for a steady element covers what hovering changes.
            await self.frame.page.mouse.move(*aim["point"])
        return {"position": {"x": aim["x"], "y": aim["y"]}}

    async def click(self) -> None:
        await self.handle.click(**await self.aim(), timeout=ACTION_MS, no_wait_after=True)

    async def point(self, scroll: bool = True) -> tuple[float, float]:
        """Returns the element's middle on the screen."""
        if scroll:
            await self.handle.scroll_into_view_if_needed(timeout=2000)
        box = await self.handle.bounding_box()
        if box is None:
            raise StepError("it is not visible")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def locate(driver: Driver, locator: Locator, known_id: int | None, again: bool = False) -> Target:
    """Returns the element: by its id if that is still the same one, else by its locator. It never guesses.

    `again` means that the previous step acted on this element, and may have changed the words around it.
    """
    # Lists reuse their elements for other rows, so a look-alike is checked against the page as it is now.
    if locator.context and not again and known_id in driver.snapshot.elements:
        frame = driver.snapshot.elements[known_id][0]
        if frame.is_detached() or await page_scripts.call(frame, "hasChanged"):
            await driver.look()
    for fresh in (False, True):
        if fresh:
            await driver.settle()
            await driver.look()
        page = driver.snapshot.page
        line = page.elements.get(known_id or 0)
        found = [line] if line and (again or _same_kind(line.locator, locator)) else page.matches(locator)
        found = found or [each for each in page.elements.values() if each.was(locator)]
        if len(found) > 1 and fresh:
            raise StepError(f"{len(found)} elements look like {locator}, and nothing tells them apart")
        if len(found) == 1 and found[0].id is not None:
            frame, local_id = driver.snapshot.elements[found[0].id]
            if target := await Target.find(frame, "element", local_id):
                return Target(frame, target.handle, str(locator))
    raise StepError(f"{locator} is no longer on the page")


def _same_kind(now: Locator, then: Locator) -> bool:
    # A context exists only while there are look-alikes, and a field's own row changes as it is filled.
    moved = now.context and then.context and now.context != then.context and not now.field
    return (now.role, now.name, now.href) == (then.role, then.name, then.href) and not moved


def owner_url(frame: Frame) -> str:
    """Returns the frame's URL, or its nearest ancestor's if it has none, as an editor's frame does."""
    while frame.parent_frame is not None and (not frame.url or frame.url.startswith("about:")):
        frame = frame.parent_frame
    return frame.url


def text_by_frame(driver: Driver, text: str) -> list[tuple[Frame, str]]:
    """Returns the frames that may be searched, each with the text's secrets filled in. Other hosts never get one."""
    found, refusal = [], None
    for frame in (frame for frame in driver.snapshot.frames if not frame.is_detached()):
        try:
            found.append((frame, driver.secrets.reveal(text, owner_url(frame))))
        except StepError as error:
            refusal = error
    if refusal and not found:
        raise refusal
    return found


async def focused_field(driver: Driver) -> Target | None:
    for frame in driver.snapshot.frames:
        if target := await Target.find(frame, "focusedField"):
            return target
    return None


async def holders_of(driver: Driver, text: str, whole: bool) -> list[tuple[Frame, int]]:
    """Returns the elements that show the text. Unless `whole`, that may be a part of what they show."""
    return [
        (frame, each)
        for frame, revealed in text_by_frame(driver, text)
        for each in await page_scripts.call(frame, "holdersOf", revealed, whole)
    ]


async def locate_text(driver: Driver, text: str, whole: bool = False) -> Target:
    found = await holders_of(driver, text, whole)
    if len(found) > 1:
        raise StepError(f"{quoted(text)} is shown in {len(found)} places")
    if not found or (target := await Target.find(found[0][0], "element", found[0][1])) is None:
        raise StepError(f"{quoted(text)} is not shown on the page")
    return target


async def on_screen(driver: Driver, path: Sequence[tuple[float, float]]) -> bool:
    width, height = await driver.page.evaluate("[innerWidth, innerHeight]")
    return all(0 <= x < width and 0 <= y < height for x, y in path)
