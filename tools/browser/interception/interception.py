"""Puts a gate in front of a browser's tabs, and takes it away again. The agent and `guard` both go through here."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Frame, Page
from playwright.async_api import Error as PlaywrightError

from ...background import Tasks
from ...gate.gate import Gate
from ...gate.paused import Paused
from .. import page_scripts
from .in_flight import InFlightWrites
from .network import Network
from .ownership import Ownership, Scope, frame_sessions
from .sockets import Sockets

UNLOAD_SECONDS = 0.2
WORKER_SECONDS = 0.3  # in which a service worker may store a request that it could not send
FRAME_SECONDS = 3


class Interception:
    def __init__(self, cdp: CDPSession, gate: Gate, scope: Scope, decide: Callable[[Paused], Awaitable[None]]) -> None:
        """`cdp` is a session of the browser itself. `decide` gets each request, and has to take it to the gate."""
        self._cdp, self._gate, self._decide = cdp, gate, decide
        self.tasks, self.in_flight, self.ownership = Tasks(), InFlightWrites(), Ownership(cdp, scope)
        self.network = Network(cdp, self.ownership, self._hand_over, self.tasks)
        self.sockets = Sockets(lambda paused: self.tasks.start(self._hand_over(paused)), gate.reach.may_connect)
        self.undo = AsyncExitStack()  # takes back what was added to pages that outlast the gate

    async def _hand_over(self, paused: Paused) -> None:
        self.in_flight.arrived(paused.request.method, paused.request.url)
        await self._decide(paused)

    async def start(self, answers_challenges: bool = False) -> None:
        await self._cdp.send("Fetch.enable", {"handleAuthRequests": answers_challenges})
        await self._cdp.send("Target.setDiscoverTargets", {"discover": True})

    async def instrument(self, owner: Page | BrowserContext) -> None:
        """Gives each document that loads from now on our scripts, and routes its sockets."""
        script = await owner.add_init_script(page_scripts.BUNDLE)
        if self.ownership.scope != "browser":
            await self.undo.enter_async_context(script)
        await self.sockets.route(owner)

    async def cover(self, page: Page) -> tuple[CDPSession, str]:
        """Takes a tab for ours, and returns a session of it and its target's id."""
        cdp = await page.context.new_cdp_session(page)
        target = (await cdp.send("Target.getTargetInfo"))["targetInfo"]
        self.ownership.claim_tab(target)
        if self.ownership.scope != "browser":
            self.undo.push_async_callback(_detach, cdp)
            cdp.on("Page.frameAttached", lambda event: self.ownership.claim(event["frameId"]))
            cdp.on("Preload.ruleSetUpdated", lambda event: _remove_rules(cdp, event["ruleSet"]))
            await asyncio.gather(cdp.send("Page.enable"), cdp.send("Preload.enable"))
            await self.instrument(page)
        self.ownership.pages[target["targetId"]] = page
        return cdp, target["targetId"]

    async def cover_loaded(self, page: Page) -> None:
        """Rebuilds the loaders of a page that came before the interception, which would miss its requests."""
        async for cdp in frame_sessions(page):
            self.undo.push_async_callback(_detach, cdp)
            await cdp.send("Fetch.enable", {"patterns": [{"urlPattern": "none:"}]})

    async def restart_workers(self, tab: CDPSession) -> None:
        """Stops the service workers that came before the interception. The browser starts each again when needed."""
        for method in ("enable", "stopAllWorkers", "disable"):
            await tab.send(f"ServiceWorker.{method}")

    async def cancel_retries(self, page: Page) -> None:
        """Cancels any Background Sync, if a request of a service worker has been refused."""
        if self.network.refused_a_worker:
            self.network.refused_a_worker = False
            await asyncio.sleep(WORKER_SECONDS)
            await in_frames(page, "cancelSync")

    async def writes_arrived(self, seconds: float) -> bool:
        """Waits for writes that are on their way to the gate, as a large upload is. Returns whether there were any."""
        await self._cdp.send("Browser.getVersion")  # Its reply queues behind all that the browser has to report.
        return await self.in_flight.wait(seconds)

    async def stop(self, seconds: float) -> None:
        """Leaves the browser with no gate. Detaching releases whatever is paused, so that is aborted first."""
        await asyncio.sleep(UNLOAD_SECONDS)  # A tab that has just closed still sends its beacons.
        await self.writes_arrived(seconds)
        await self.tasks.wait(seconds)
        await self._gate.close()
        self.sockets.stop()
        await _detach(self._cdp)
        await self.undo.aclose()


async def in_frames(frames: Page | list[Frame], name: str, *args: Any, seconds: float = FRAME_SECONDS) -> list[Any]:
    """Calls a page script in each frame, and returns the replies of those that answer in time."""
    loaded = [frame for frame in frames.frames if frame.url] if isinstance(frames, Page) else frames
    calls = [page_scripts.call(frame, name, *args, timeout=seconds) for frame in loaded]
    return [
        each for each in await asyncio.gather(*calls, return_exceptions=True) if not isinstance(each, BaseException)
    ]


async def _detach(cdp: CDPSession) -> None:
    with suppress(PlaywrightError, TimeoutError):  # It went with its tab, or that tab is loading.
        await asyncio.wait_for(cdp.detach(), FRAME_SECONDS)


async def _remove_rules(cdp: CDPSession, rule_set: dict[str, Any]) -> None:
    """Removes speculation rules that the page scripts could not reach, such as those in a declarative shadow root.

    The browser then discards what a `prefetch` rule has fetched, so a link to it meets the gate.
    """
    if "backendNodeId" in rule_set:
        with suppress(PlaywrightError):  # The rules or their page are gone.
            script = (await cdp.send("DOM.resolveNode", {"backendNodeId": rule_set["backendNodeId"]}))["object"]
            removal = {"objectId": script["objectId"], "functionDeclaration": "function () { this.remove() }"}
            await cdp.send("Runtime.callFunctionOn", removal)
