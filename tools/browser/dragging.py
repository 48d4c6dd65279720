"""The drag op: an element onto another or by an offset, or the mouse along a path."""

from ...core.actions import Step, points
from ...core.errors import StepError
from .driver import Driver
from .targets import Target, locate, locate_text, on_screen

MOVES = 8


async def drag(driver: Driver, source: Target | None, step: Step, ids_hold: bool) -> None:
    path, destination = points(step.value), None
    if source is None:
        if not await on_screen(driver, path):
            raise StepError("that path leaves the screen")
    elif path:
        x, y = await source.point()
        path = [(x, y), *((x + across, y + down) for across, down in path)]
    else:
        known = int(step.value or 0) if step.destination and ids_hold else None
        destination = await (
            locate(driver, step.destination, known) if step.destination else locate_text(driver, step.value or "")
        )
        # The destination is measured before the drag begins, since sortable lists then shift.
        path = [await source.point(), await destination.point(scroll=False)]
    await _follow(driver, path, destination if not await on_screen(driver, path) else None)


async def _follow(driver: Driver, path: list[tuple[float, float]], far_end: Target | None) -> None:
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
    finally:
        await mouse.up()
