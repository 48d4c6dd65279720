"""One Chromium for all the tests of a process, since a launch costs more than most tests.

A run gets a new gate and a blank tab, with no history, cookies or storage from an earlier run. A run that the shared
browser cannot serve launches its own: one with other launch options, on another event loop, or beside another run.
"""

import asyncio
import contextvars
import os
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from urllib.parse import urlsplit

import psutil
from playwright.async_api import Error as PlaywrightError

from webuncertainty.core.config.options import Options
from webuncertainty.tools.browser.interception.connections import Connections
from webuncertainty.tools.browser.launch import context_options, launch
from webuncertainty.tools.browser.page_scripts import BUNDLE

RESET_SECONDS = 3
UNLOAD_SECONDS = 0.05


class SharedBrowser:
    """Its `launch` and `connections` stand in for the product's."""

    idle_processes = ()  # Playwright's driver, and so the browser below it, while no run uses them

    def __init__(self):
        self.enabled, self.loop = True, asyncio.get_running_loop()
        self._options = Options(browser_path=os.environ.get("WEBUNCERTAINTY_BROWSER_PATH"))
        self._in_use, self._starting, self._window, self._stack = False, None, None, AsyncExitStack()

    @asynccontextmanager
    async def launch(self, options, state=None, page=None):
        if page is not None or not self._can_serve(options, state):
            async with launch(options, state, page) as launched:
                yield launched
            return
        self._in_use, SharedBrowser.idle_processes = True, ()
        try:
            if self._starting is None or (self._starting.done() and not (self._window and self._window.usable)):
                # In an empty context, or the browser's callbacks would keep the first run's variables.
                self._starting = asyncio.create_task(self._start(), context=contextvars.Context())
            await asyncio.shield(self._starting)
            try:
                yield await self._window.acquire(state["cookies"] if state else [])
            finally:
                await self._window.release()
        finally:
            self._in_use, SharedBrowser.idle_processes = False, self._window.processes if self._window else ()

    def connections(self, cdp):
        return self._window.connections if self._window and cdp in self._window.gate_sessions else Connections(cdp)

    async def close(self):
        self._window = None
        await self._stack.aclose()

    def _can_serve(self, options, state):
        special = options.headed or options.proxy or options.cdp_url or options.user_data_dir or options.har
        return (
            self.enabled
            and not self._in_use
            and asyncio.get_running_loop() is self.loop
            and not (special or (state and state["origins"]))
            and options.browser_path in (None, self._options.browser_path)
            and context_options(options) == context_options(self._options)
        )

    async def _start(self):
        await self.close()
        others = psutil.Process().children()
        window = _Window(await self._stack.enter_async_context(launch(self._options)))
        window.processes = [child for child in psutil.Process().children() if child not in others]
        await window.prepare()
        self._window = window


class _Window:
    """A launched browser that notes what a run attaches to it, and takes that off again."""

    def __init__(self, launched):
        self._launched, self._context, self._clean = launched, launched.context, True
        self.gate_sessions, self._tab_sessions, self._listeners, self._origins = [], [], [], set()

    @property
    def usable(self):
        return self._clean and self._launched.browser.is_connected()

    async def prepare(self):
        browser, context = self._launched.browser, self._context
        self._cdp = await browser.new_browser_cdp_session()
        self.connections = Connections(self._cdp)  # Its hidden page costs as much as a tab, so it stays too.
        # Neither a script nor a socket route can be removed, so both are added once.
        await context.add_init_script(BUNDLE)
        await context.route_web_socket("**/*", lambda socket: self._route_socket(socket))
        context.add_init_script, context.route_web_socket = self._add_init_script, self._route_web_socket
        context.on("page", self._note_origins)
        self._note_origins(context.pages[0])
        await self._keep(context.pages[0])
        browser.new_browser_cdp_session = _noting(browser.new_browser_cdp_session, self.gate_sessions)
        context.new_cdp_session = _noting(context.new_cdp_session, self._tab_sessions)

    async def acquire(self, cookies):
        self._clean = False
        if cookies:
            await self._context.add_cookies(cookies)
        return self._launched

    async def release(self):
        """A browser that cannot be reset is closed, and the next run gets a new one."""
        try:
            async with asyncio.timeout(10 * RESET_SECONDS):
                await self._reset()
            self._clean = True
        except (PlaywrightError, TimeoutError):
            await self._launched.browser.close()

    async def _reset(self):
        while self._listeners:
            with suppress(KeyError):
                self._tab.remove_listener(*self._listeners.pop())
        if not await self._blank_tab():
            await self._keep(await self._context.new_page())
        for page in self._launched.pages:
            if page is not self._tab:
                await asyncio.wait_for(page.close(), RESET_SECONDS)
        for target in (await self._cdp.send("Target.getTargets"))["targetInfos"]:
            if target["type"] in ("service_worker", "shared_worker"):
                with suppress(PlaywrightError):
                    await self._cdp.send("Target.closeTarget", {"targetId": target["targetId"]})
        await asyncio.sleep(UNLOAD_SECONDS)  # What the pages sent as they closed still has to meet the gate.
        while self._origins:
            kinds = "local_storage,indexeddb,service_workers,cache_storage"
            await self._tab_cdp.send(
                "Storage.clearDataForOrigin", {"origin": self._origins.pop(), "storageTypes": kinds}
            )
        await self._context.clear_cookies()
        for sessions in (self._tab_sessions, self.gate_sessions):
            while sessions:
                with suppress(PlaywrightError):  # It went with its tab.
                    await sessions.pop().detach()

    async def _blank_tab(self):
        """Empties the tab for the next run, which costs a third of a new one. Returns whether that was possible."""
        if len(self._origins) > 1 or not self._tab.url.startswith(("http", "about:")):
            return False  # Session storage can be cleared only from a page of its origin.
        with suppress(PlaywrightError, TimeoutError):
            async with asyncio.timeout(RESET_SECONDS):
                if self._tab.url != "about:blank":
                    await self._tab.evaluate("sessionStorage.clear(); window.name = ''")
                    await self._tab.goto("about:blank")
                await self._tab.mouse.move(-1, -1)
                await self._tab_cdp.send("Page.resetNavigationHistory")
                return True
        return False

    async def _keep(self, tab):
        def on(event, listener, add=tab.on):
            self._listeners.append((event, listener))
            add(event, listener)

        self._tab, tab.on = tab, on
        self._tab_cdp = await type(self._context).new_cdp_session(self._context, tab)
        # Even when headless, Chromium paints its tab strip and toolbar at each load, unless they are out of sight.
        window = (await self._tab_cdp.send("Browser.getWindowForTarget"))["windowId"]
        await self._cdp.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "fullscreen"}})

    def _note_origins(self, page):
        def note(frame):
            if (url := urlsplit(frame.url)).scheme in ("http", "https"):
                self._origins.add(f"{url.scheme}://{url.netloc}")

        note(page.main_frame)
        page.on("framenavigated", note)

    async def _add_init_script(self, script):
        assert script == BUNDLE, "A test that adds a script of its own needs the mark own_browser"

    async def _route_web_socket(self, _, route):
        self._route_socket = route


def _noting(open_session, sessions):
    async def noted(*arguments):
        sessions.append(session := await open_session(*arguments))
        return session

    return noted
