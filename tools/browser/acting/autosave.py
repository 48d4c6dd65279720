"""Keeps an action open while the page may still save its typing, so that the save is that action's write."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame

from ....core.actions import TYPING_OPS, Step
from ....core.pages.observation import Observation
from ....core.planning import page_kind
from ....core.writes.typed import carries, edits_in
from ...gate.attribution import Attribution
from .. import page_scripts
from ..driver import Driver

WITHIN_SECONDS = 10.5
POLL_SECONDS = 0.1
LATE_TURN_SECONDS = 1
FRAME_SECONDS = 2


class AutosaveWait:
    """The wait lasts only while the page has a timer that could save, so most typing costs none."""

    def __init__(self, driver: Driver, attribution: Attribution, before: Observation) -> None:
        self._driver, self._attribution, self._before = driver, attribution, before
        self._since: float | None = None

    async def run(self, steps: Sequence[Step], frame: Frame | None, settle: Callable[[], Awaitable[None]]) -> None:
        """Waits for the save. It is cancelled when the gate holds a request, and goes on once that is decided."""
        edits, attribution, silent = edits_in(steps), self._attribution, self._driver.fields_without_autosave
        if silent is None or not edits or frame is None or (last := edits[-1]).element is None:
            return
        ends_typing, texts = steps[-1].op in TYPING_OPS, [step.value or "" for step in edits]
        saved = any(carries(paused.request, texts) for paused in attribution.sent)
        if saved or (attribution.has_written and not ends_typing):
            return
        states = [state for line in self._before.matches(last.element) for state in line.states]
        with suppress(PlaywrightError, TimeoutError):
            if self._since is None:
                self._since = time.monotonic()
                # A short field that had the cursor already is often an inline editor, which a blur would cancel.
                may_blur = ends_typing and ("multiline" in states or "focused" not in states)
                if may_blur and await page_scripts.call(frame, "blurAndReturn", timeout=FRAME_SECONDS):
                    await settle()
            if (field := (page_kind(self._before.url), str(last.element))) not in silent:
                attribution.awaited_texts = texts
                if await self._wait(frame, self._since, "multiline" in states, ends_typing):
                    await settle()
                    waited_in_full = time.monotonic() - self._since > WITHIN_SECONDS
                    if waited_in_full and not (attribution.holding or attribution.sent):
                        silent.add(field)

    async def _wait(self, frame: Frame, since: float, is_editor: bool, ends_typing: bool) -> bool:
        """Returns whether there was a timer to wait for."""
        waited, sent = False, len(self._attribution.sent)
        while (passed := time.monotonic() - since) < WITHIN_SECONDS and len(self._attribution.sent) == sent:
            timers = await page_scripts.call(frame, "saveTimers", timeout=FRAME_SECONDS)
            # An editor's loop may wait for a pause in the typing. A short field gets one turn of any loop.
            polled = timers["polling"] and (
                is_editor or (ends_typing and passed < timers["polling"] + LATE_TURN_SECONDS)
            )
            if not (timers["debouncing"] or polled):
                break
            waited = True
            await asyncio.sleep(POLL_SECONDS)
        return waited
