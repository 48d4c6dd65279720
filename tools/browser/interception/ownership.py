"""Tells this run's requests from others'. The gate sees a whole browser, which may also hold other people's tabs."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, Literal
from weakref import WeakSet

from playwright.async_api import CDPSession, Frame, Page
from playwright.async_api import Error as PlaywrightError

from ....core.hosts import host_of
from ...background import Tasks, wait_until

LOOKUP_SECONDS = 2
REPORTED_WITHIN = 5
POLL_SECONDS = 0.02
# What is ours: some tabs with their popups, every tab of their context, or the whole browser.
Scope = Literal["tabs", "context", "browser"]


class Ownership:
    def __init__(self, cdp: CDPSession, scope: Scope) -> None:
        self._cdp, self.scope = cdp, scope
        self.pages: dict[str, Page] = {}  # those of our open tabs that Playwright has reported, by target
        self._known: dict[str, bool] = {}
        self._tabs: dict[str, float] = {}  # our open tabs, and since when
        self._contexts: set[str | None] = set()
        self._hosts: set[tuple[str, int] | None] = set()
        self._surveyed: WeakSet[Frame] = WeakSet()
        self._surveys = Tasks()
        cdp.on("Target.targetCreated", self._on_target)
        cdp.on("Target.targetDestroyed", self._forget_tab)

    def claim(self, frame_id: str) -> None:
        self._known[frame_id] = True
        # A tab answers nothing while a load or a dialog is held, so its frames are listed before that.
        if self.scope != "browser" and not self._surveys.running:
            self._surveys.start(self._survey())

    def claim_tab(self, target: dict[str, Any]) -> None:
        self._tabs.setdefault(target["targetId"], time.monotonic())
        self._contexts.add(target.get("browserContextId"))
        self.claim(target["targetId"])

    def _on_target(self, event: dict[str, Any]) -> None:
        if self._is_our_tab(event["targetInfo"]):
            self.claim_tab(event["targetInfo"])

    def _forget_tab(self, event: dict[str, Any]) -> None:
        self.pages.pop(event["targetId"], None)
        self._tabs.pop(event["targetId"], None)

    def tab_since(self, frame_id: str) -> float:
        """Returns when the tab with this top frame became ours, or infinity for any other frame."""
        return self._tabs.get(frame_id, math.inf)

    @property
    def has_unreported_tab(self) -> bool:
        """Whether a new tab of ours is still to be reported by Playwright."""
        recent = time.monotonic() - REPORTED_WITHIN
        return any(since > recent for target, since in self._tabs.items() if target not in self.pages)

    def _is_our_tab(self, target: dict[str, Any]) -> bool:
        in_context = self.scope == "context" and target.get("browserContextId") in self._contexts
        return target["type"] == "page" and (in_context or self._known.get(target.get("openerId", ""), False))

    async def owns(self, frame_id: str) -> bool:
        if self.scope == "browser":
            return True
        self._hosts |= {host_of(frame.url) for frame in self._frames()}
        if frame_id in self._known:
            return self._known[frame_id]
        target = await target_info(self._cdp, frame_id)
        if target and self.scope == "context":
            return target.get("browserContextId") in self._contexts
        if target.get("type") in ("service_worker", "shared_worker"):
            # These serve every tab of their origin and outlive ours, so they are ours once we have been there.
            origin = host_of(target["url"].removeprefix("blob:"))
            return target.get("browserContextId") in self._contexts and origin in self._hosts
        if target.get("type") == "page":
            return self._known.setdefault(frame_id, self._is_our_tab(target))
        if parent := target.get("parentFrameId"):
            return await self.owns(parent)
        await self._survey()
        if frame_id not in self._known and self._unsurveyed():
            return True  # In doubt a request is gated.
        return self._known.setdefault(frame_id, False)

    def _frames(self) -> list[Frame]:
        return [frame for page in self.pages.values() for frame in page.frames]

    def _unsurveyed(self) -> list[Frame]:
        return [frame for frame in self._frames() if frame.parent_frame and frame not in self._surveyed]

    async def _survey(self) -> None:
        """Marks all frames of our tabs as ours, within a time limit."""
        # A tab is ours before Playwright reports it.
        await wait_until(lambda: len(self.pages) >= len(self._tabs), LOOKUP_SECONDS, POLL_SECONDS)
        with suppress(TimeoutError, PlaywrightError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                await asyncio.gather(*map(self._claim_frames, self.pages.values()))

    async def _claim_frames(self, page: Page) -> None:
        frames = page.frames
        async for session in frame_sessions(page):
            self._known |= dict.fromkeys(_frame_ids((await session.send("Page.getFrameTree"))["frameTree"]), True)
            await session.detach()
        self._surveyed.update(frames)


async def target_info(cdp: CDPSession, frame_id: str) -> dict[str, Any]:
    """Returns what the browser says of a tab, frame or worker, or nothing for a frame in its parent's process."""
    with suppress(PlaywrightError):
        return (await cdp.send("Target.getTargetInfo", {"targetId": frame_id}))["targetInfo"]
    return {}


async def frame_sessions(page: Page) -> AsyncIterator[CDPSession]:
    """Yields a new session for each of the page's processes."""
    for frame in page.frames:
        try:
            session = await page.context.new_cdp_session(frame)
        except PlaywrightError:
            continue  # It shares its parent's session.
        yield session


def _frame_ids(tree: dict[str, Any]) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", []):
        yield from _frame_ids(child)
