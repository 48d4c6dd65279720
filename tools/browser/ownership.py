"""Whose request is it? The gate sees a whole browser, which may also hold other people's tabs."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from ...core.hosts import host_of

LOOKUP_SECONDS = 2


class Ownership:
    def __init__(self, cdp: CDPSession, exclusive: bool, pages: Callable[[], list[Page]]) -> None:
        self._cdp, self._exclusive, self._pages = cdp, exclusive, pages
        self._known: dict[str, bool] = {}
        self._contexts: set[str | None] = set()

    def claim(self, frame_id: str) -> None:
        self._known[frame_id] = True

    def claim_tab(self, target: dict[str, Any]) -> None:
        self.claim(target["targetId"])
        self._contexts.add(target.get("browserContextId"))

    def opened_by_us(self, target: dict[str, Any]) -> bool:
        return self._known.get(target.get("openerId", ""), False)

    async def owns(self, frame_id: str) -> bool:
        if self._exclusive:
            return True
        if frame_id in self._known:
            return self._known[frame_id]
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                return await self._look_up(frame_id)
        except (TimeoutError, PlaywrightError):
            return True  # In doubt a request is gated.

    async def _look_up(self, frame_id: str) -> bool:
        target: dict[str, Any] = {}
        with suppress(PlaywrightError):  # A frame in its parent's process is not a target.
            target = (await self._cdp.send("Target.getTargetInfo", {"targetId": frame_id}))["targetInfo"]
        if target.get("type") in ("service_worker", "shared_worker"):
            # These serve every tab of their origin, so they are ours for as long as we have one there.
            hosts = {host_of(frame.url) for page in self._pages() for frame in page.frames}
            return target.get("browserContextId") in self._contexts and host_of(target["url"]) in hosts
        if target.get("type") == "page":
            return self._known.setdefault(frame_id, self.opened_by_us(target))
        for page in self._pages():
            await self._claim_frames(page)
        return self._known.setdefault(frame_id, False)

    async def _claim_frames(self, page: Page) -> None:
        for frame in page.frames:
            try:
                session = await page.context.new_cdp_session(frame)
            except PlaywrightError:
                continue  # It shares its parent's session, and is in its parent's tree.
            for frame_id in _frame_ids((await session.send("Page.getFrameTree"))["frameTree"]):
                self.claim(frame_id)
            await session.detach()


def _frame_ids(tree: dict[str, Any]) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", []):
        yield from _frame_ids(child)
