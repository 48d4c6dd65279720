"""The drag op: an element onto another or by an offset, or the mouse along a path."""

import asyncio

from ....core.actions import Step, points
from ....core.errors import StepError
from ..driver import Driver
from .targets import Target, locate, locate_text, on_screen

MOVES = 8
REST_SECONDS = 0.1
FEWEST_RESTS, MOST_RESTS = 2, 8
Point = tuple[float, float]


async def drag(driver: Driver, source: Target | None, step: Step, ids_hold: bool) -> None:
    path = points(step.value)
    if source is None:
        if not await on_screen(driver, path):
            raise StepError("that path leaves the screen")
        await _follow(driver, path)
    elif path:
        x, y = await source.point()
        await _follow(driver, [(x, y), *((x + across, y + down) for across, down in path)], source)
    elif step.destination:
        await _drag_onto(
            driver, source, await locate(driver, step.destination, int(step.value or 0) if ids_hold else None)
        )
    else:
        await _drag_onto(driver, source, await locate_text(driver, step.value or ""))


async def _drag_onto(driver: Driver, source: Target, destination: Target) -> None:
    # The destination is measured before the drag begins, since sortable lists then shift.
    path = [await source.point(), await destination.point(scroll=False)]
    before = source.frame is destination.frame and await source.read("placesInList", destination.handle)
    await _follow(driver, path, source, None if await on_screen(driver, path) else destination)
    after = before and await source.read("placesInList", destination.handle)
    if before and after and after[0] not in before[:2] and after[2] == before[2]:
        driver.notify(f"The dragged item is now number {after[0]} of {after[2]} in its list, not number {before[1]}")


async def _follow(
    driver: Driver, path: list[Point], source: Target | None = None, far_end: Target | None = None
) -> None:
    mouse, (x, y) = driver.page.mouse, path[0]
    await mouse.move(x, y)
    await mouse.down()
    try:
        if far_end is not None:
            await mouse.move(x + 6, y + 6, steps=2)  # The drag has to begin before the page scrolls away under it.
            path = [path[0], await far_end.point()]
        for point in path[1:]:
            await mouse.move(*point, steps=max(MOVES // (len(path) - 1), 1))
        await mouse.move(*path[-1])  # Native drag and drop needs a second dragover.
        if source is not None:
            await _rest_at(driver, source, path[-1])
    finally:
        await mouse.up()


async def _rest_at(driver: Driver, source: Target, point: Point) -> None:
    """Holds the mouse still before the drop, since a sortable list ignores it while the items shift."""
    for rests in range(1, MOST_RESTS + 1):
        await asyncio.sleep(REST_SECONDS)
        await driver.page.mouse.move(*point)
        if rests >= FEWEST_RESTS and await source.call("secondsStill") > REST_SECONDS:
            return
