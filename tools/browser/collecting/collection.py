"""Copies a list from the page: reads it, scrolls through it, and presses its control while that brings rows."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame
from playwright.async_api import TimeoutError as PlaywrightTimeout

from ....core.errors import StepError
from ....core.text import quoted
from ...tables.table import snake_case
from .. import page_scripts
from ..acting.targets import ACTION_MS, Target, text_by_frame
from ..driver import Driver
from ..launch import first_line
from .pages import Pages
from .readings import Reading, judge
from .waiting import CutShort, Waiting

MOST_STEPS_BACK = 3
QUIET_SECONDS = 1.5  # without a request or a new row, after which a list has ended


class Collection:
    """One collect step. `incomplete` says why the reading that is under way lacks rows."""

    def __init__(self, driver: Driver, waiting: Waiting) -> None:
        self._driver, self._waiting, self._pages = driver, waiting, Pages(driver.secrets.scrub)
        self.url, self.incomplete = driver.secrets.scrub(driver.page.url), ""
        self.onward = ""  # the name of a control for the next page that was not given as the target
        self._frame = self._pager_frame = driver.page.main_frame
        self._list: dict[str, Any] = {}
        self._pager: dict[str, Any] | None = None
        self._notes: list[str] = []
        self._unseen = 0  # rows that a grid says it has below the last one read
        self._around: dict[str, Any] = {}  # what stood around the list when it was last read
        self._dead_end = ""
        self._reading: Reading | None = None

    async def choose(self, text: str, control: Target | None) -> None:
        """Finds the list that shows the text. Raises StepError if there is none."""
        for frame, revealed in text_by_frame(self._driver, text):
            handle = control.handle if control and control.frame is frame else None
            if found := await page_scripts.call(frame, "chooseList", revealed, handle):
                self._frame, self._list = frame, found
                break
        else:
            raise StepError(f"no table or list on this page shows {quoted(text)}")
        if found["in_row"]:
            raise StepError("its target is part of a row. Give the control that shows the next page, or none")
        if control:
            self._pager_frame, self._pager = control.frame, await control.call("describePager")
            if self._pager and {"last", "first", "previous", "prev"} & set(snake_case(self._pager["name"]).split("_")):
                raise StepError("its target must be the control that shows the next page")
        if found["rivals"]:
            self._notes.append("the page has another list like it, which was not collected")
        if found["odd"]:
            self._notes.append(f"{self._quoted(found['odd'])} is unlike the rows around it, and is left out")
        if found["footer"]:
            self._notes.append("the table's footer is not among the rows")

    def _quoted(self, text: str) -> str:
        return quoted(self._driver.secrets.scrub(text), 60)

    async def run(self) -> None:
        """Reads the list, and once more if its pages did not join up and their addresses are all that it takes."""
        waiting, url, pager = self._waiting, self._frame.url, self._pager and dict(self._pager)
        first = self._reading = await self._read_all()
        loads = waiting.take_loads(self._frame)
        if not (first.is_unsettled or (first.incomplete and waiting.server_failed)) or not loads or not all(loads):
            return
        self._pages, self._pager, self.incomplete, self._dead_end = Pages(self._driver.secrets.scrub), pager, "", ""
        second = await self._read_all(again_from=url)
        # If it leads to another second page, it took more than its address, such as a form, to show the first.
        is_same_list = waiting.take_loads(self._frame)[1:2] == loads[:1]
        if is_same_list and not (second.incomplete and len(second.table.rows) < len(first.table.rows)):
            self._reading = second
            second.table.notes.append("its pages did not join up at first, so it was read again")
        self.incomplete = ""

    async def _read_all(self, again_from: str = "") -> Reading:
        try:
            with self._waiting.listening():
                if again_from:
                    await self._waiting.watched(self._frame.goto(again_from))
                    await self._waiting.for_page(self._frame)
                await self._collect()
        except CutShort as why:
            self.incomplete = str(why)
        except (PlaywrightError, StepError) as error:
            self._driver.check()
            self.incomplete = f"on page {self._pages.count}, {first_line(error)}"
        await self._waiting.give_up()
        return await asyncio.to_thread(self._judged)

    def _judged(self) -> Reading:
        about = self._list["recipe"]["table"], self._list["mark"], self.incomplete, self._dead_end
        reading = judge(self._pages, *about, is_second=self._reading is not None)
        reading.table.notes += self._notes
        if self._around.get("busy"):
            reading.table.notes.append("the page still showed that it was loading at the end")
        return reading

    def reading(self) -> Reading:
        """Returns what was read, also if `run` was cancelled."""
        reading = self._reading or self._judged()
        return reading._replace(incomplete=self.incomplete or reading.incomplete)

    async def _call(self, name: str, *args: Any, frame: Frame | None = None) -> Any:
        await self._waiting.for_gate()
        return await self._waiting.watched(page_scripts.call(frame or self._frame, name, *args))

    async def _collect(self) -> None:
        began_later = (await self._call("aroundList"))["earlier"]
        await self._begin_page()
        await self._read_on()
        await self._look_around()
        while await self._next_page():
            await self._look_around()
        if began_later:
            raise CutShort("it began after the list's first page")
        if not self._pager and self._around["onward"]:
            self.onward = self._driver.secrets.scrub(self._around["onward"])
            raise CutShort(f"the list has a control {self._quoted(self.onward)}: give that as the target to get it all")
        if self._unseen:
            raise CutShort(f"the list says that it has {self._unseen:,} more rows, which did not come")

    async def _look_around(self) -> None:
        self._around = await self._call("aroundList")
        self._pages.around.append(list(map(self._driver.secrets.scrub, self._around["texts"])))

    async def _begin_page(self) -> None:
        await self._call("beginList", self._list["recipe"])
        if self._waiting.is_loading:
            await self._waiting.for_page(self._frame)

    async def _read_on(self) -> None:
        """Reads until scrolling brings no more. Each try that finds nothing waits longer than the one before."""
        waiting, tries = self._waiting, 0
        while True:
            batch = await self._read(impatient=tries == 2)
            tries = 0 if batch["rows"] else tries + 1
            if batch["queued"]:
                continue
            if tries == 0:
                await self._call("scrollList", "on")
            if tries == 1 or (tries == 0 and waiting.is_loading):
                await waiting.for_page(self._frame)
            elif tries == 2:
                unfinished = batch["waiting"] or batch["room"]
                if not unfinished and await self._control():
                    return
                await self._call("scrollList", "on" if unfinished else "end")
                busy = unfinished or (await self._call("aroundList"))["busy"]
                quiet = self._driver.options.settle_timeout if busy else QUIET_SECONDS
                tries = 0 if await waiting.until(lambda: self._call("listHasMore"), quiet) else tries
            elif tries == 3:
                why = waiting.failure(any_endpoint=False)
                # An endless list often learns of its end from a page that does not exist.
                if why and not why.endswith("HTTP 404") and not await self._control():
                    raise CutShort(why)
                if batch["room"]:
                    self.incomplete = "the list keeps space for more rows, and scrolling did not bring them"
                return

    async def _read(self, impatient: bool) -> dict[str, Any]:
        for _ in range(MOST_STEPS_BACK + 1):
            if "rows" in (batch := await self._call("readList", impatient)):
                break
            await self._call("scrollList", "back")
            await self._waiting.for_page(self._frame)
        else:
            raise CutShort("the list changed or jumped while it was being read")
        pages, clean = self._pages, self._driver.secrets.scrub
        names = [(pages.names[key], clean(name)) for key, name in batch["names"].items() if key in pages.names]
        if self._list["recipe"]["table"] and any(snake_case(old) != snake_case(new) for old, new in names):
            raise CutShort(f"page {pages.count} has other columns")
        if limit := pages.add(batch["rows"], batch["names"], batch["url"], batch["emphases"]):
            raise CutShort(f"it reached the limit of {limit}")
        self._unseen = batch["unseen"]
        if batch["skipped"]:
            self.incomplete = "some rows never finished loading"
        return batch

    async def _control(self) -> Target | None:
        if self._pager is None:
            return None
        await self._waiting.for_gate()
        return await self._waiting.watched(Target.find(self._pager_frame, "nextControl", self._pager))

    async def _position(self, always: bool = False) -> object:
        """Returns what tells two pages apart whose rows do not. It is not worth its time for any others."""
        around = await self._call("aroundList") if always or self._pages.is_uniform else None
        return around and (self._frame.url, around["texts"], around["page"])

    async def _next_page(self) -> bool:
        """Presses the control and reads what that brings. Returns False at the list's end."""
        if self._pager is None or (control := await self._control()) is None:
            return False
        waiting, pages, position = self._waiting, self._pages, await self._position()
        await self._press(control)
        if self._pager["number"] is not None:
            self._pager["number"] += 1
        if (turn := await self._turn()) == "same" and position and position != await self._position():
            turn = "replaced"
        if turn not in ("grown", "replaced"):
            why = waiting.failure(any_endpoint=True)
            if why or turn == "gone":
                raise CutShort(why or f"page {pages.count + 1} ({self._frame.url}) does not show the list")
            news = [each for each in (await self._call("aroundList"))["words"] if each not in self._around["words"]]
            if news or turn == "empty":
                said = f", and says {self._quoted(news[0])}" if news else ""
                self._dead_end = f"page {len(pages.around) + 1} brought no rows{said}"
            return False
        self.incomplete = waiting.proven_failure() or self.incomplete  # The page may show an error in place of rows.
        waiting.forget_failures()
        if turn == "replaced":
            pages.turn()
            await self._begin_page()
        moved_on = turn == "grown" or not position or position != await self._position(always=True)
        try:
            await self._read_on()
        finally:
            is_new = turn == "grown" or pages.accept_page(moved_on)
        return is_new

    async def _press(self, control: Target) -> None:
        await self._waiting.for_gate()
        self._waiting.forget_failures()
        how = await control.aim()
        try:
            await self._waiting.watched(control.handle.click(**how, timeout=ACTION_MS, no_wait_after=True))
        except PlaywrightTimeout as error:
            # A click that begins a load does not return while the gate holds that.
            if "performing click action" not in str(error):
                raise CutShort(f"its control could not be pressed on page {self._pages.count}") from None
        with suppress(PlaywrightError):
            await control.handle.dispose()

    async def _turn(self) -> str:
        """Returns what the press has done to the list, once the page is at rest."""

        async def has_turned() -> bool:
            return await self._call("listTurn", self._list["recipe"]) in ("grown", "replaced")

        await self._waiting.for_page(self._frame)
        with suppress(PlaywrightError):
            if (turn := await self._call("listTurn", self._list["recipe"])) in ("grown", "replaced"):
                return turn
        if not await self._waiting.until(has_turned, 2 * QUIET_SECONDS) and (await self._call("aroundList"))["busy"]:
            await self._waiting.until(has_turned, self._driver.options.settle_timeout)
        await self._waiting.for_page(self._frame)
        return await self._call("listTurn", self._list["recipe"])
