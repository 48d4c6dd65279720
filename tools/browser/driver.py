"""The open browser: wires tabs, gate and traffic together, loads pages and looks at them."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Dialog, ElementHandle, Page
from playwright.async_api import Error as PlaywrightError

from ...core.config.options import Options
from ...core.errors import BrowserOutage, StepError
from ...core.hosts import is_allowed, is_web_page
from ...core.pages.observation import Line, Observation
from ...core.secrets.secrets import Secrets
from ...core.text import one_line, shorten
from ..gate import Bounds, Journal
from ..gate.gate import Gate
from ..gate.reach import Reach
from ..tables.store import Tables
from .acting.dialogs import Dialogs
from .going_back.loads import Loads
from .interception.connections import Connections
from .interception.interception import Interception
from .launch import Launched, first_line
from .observing.documents import Documents
from .observing.downloads import DownloadFolder
from .observing.observer import Observer, Snapshot
from .observing.traffic import Traffic, explained
from .sign_in.basic_auth import BasicAuth
from .sign_in.codes import Codes
from .tabs import Listeners, Tabs
from .waiting import Waiter

ERROR_PAGE_MS = 1000
MOST_NOTICES = 12
LOOKS = 4
OwnOp = Callable[[Page, ElementHandle | None, str | None], Awaitable[None]]


class Driver:
    def __init__(
        self,
        launched: Launched,
        cdp: CDPSession,
        options: Options,
        secrets: Secrets,
        downloads: Path,
        journal: Journal,
    ) -> None:
        self.launched, self.options, self.secrets, self._cdp = launched, options, secrets, cdp
        self.own_ops: dict[str, OwnOp] = {}
        self.folder, self.tables = downloads.parent, Tables(downloads.parent, secrets.scrub)
        self.seconds_left: Callable[[], float] = lambda: math.inf  # of the run
        self.save_har: Callable[[], Awaitable[None]] | None = None
        # By kind of page and name, the fields for which a whole wait led to no save. With None, none is waited for.
        self.fields_without_autosave: set[tuple[str, str]] | None = None
        self._notices: list[str] = []
        self.flashed: list[str] = []  # the page's alerts, and the texts that it showed only for a moment
        self._discarding = False
        self.connections = launched.connections or Connections(cdp)
        bounds = Bounds.of(options, can_ask=False)
        self.gate = Gate(bounds, journal, secrets, self.notify, self.connections.close_idle)
        self.gate.reach, self.codes = Reach(bounds, resolves=not options.proxy), Codes(secrets)
        scope = "browser" if launched.exclusive else "tabs"
        self.interception = Interception(cdp, self.gate, scope, lambda each: self.gate.decide(self.codes.mask(each)))
        self._events, self.in_flight = self.interception.tasks, self.interception.in_flight
        self.dialogs = Dialogs(self.gate, self.notify, self._note_flash)
        self.documents = Documents(downloads, self.notify, secrets.scrub)
        self.loads = Loads(lambda: self.gate.attribution is not None and self.gate.attribution.committing)
        self.traffic = Traffic(self.notify, self.in_flight, self.gate.on_cancelled, self.loads.on_load)
        self.tabs = Tabs(launched, cdp, self.interception, self._listeners(), self.notify)
        self.waiter = Waiter(
            options, self.tabs, self.traffic, self.documents, self.gate.judging, self.notify, self.check
        )
        self.settle = self.waiter.settle
        self._observer = Observer(secrets.scrub)
        self.snapshot = Snapshot(Observation("about:blank", "", []), 0)

    async def start(self, state: dict[str, Any] | None = None) -> None:
        """Puts up the gate and opens the first tab. `state` is the saved session that the browser was launched with."""
        self._cdp.on("Target.targetCreated", lambda event: self.traffic.on_target(event["targetInfo"]))
        auth = BasicAuth(self._cdp, self.secrets, self.options.proxy, self.tabs.ownership, self.notify, self._events)
        self.interception.network.changes = lambda paused: self.loads.changes(paused) or auth.changes(paused)
        self.interception.network.documents = self.documents
        await self.interception.start(auth.wanted)
        if self.launched.detach_last_gate:
            await self.launched.detach_last_gate()
        await self.tabs.start(state)
        if self.options.cdp_url and self.launched.given is None:
            await self.documents.follow(self._cdp, self.tabs.ownership.owns)

    @property
    def page(self) -> Page:
        return self.tabs.current.page

    def save_in(self, folder: Path) -> None:
        """Puts later downloads, tables and recorded requests into another run's folder."""
        self.folder, self.tables = folder, Tables(folder, self.secrets.scrub)
        self.documents.folder = DownloadFolder(folder / "downloads")

    def _listeners(self) -> Listeners:
        return self.traffic.listeners() | {
            "dialog": self._on_dialog,
            "download": self.documents.on_download,
            "filechooser": lambda _: self.notify("A file chooser opened: use the upload op on that element"),
        }

    def _on_dialog(self, dialog: Dialog) -> None:
        leaving = self._discarding and dialog.type == "beforeunload"
        self._events.start(dialog.accept() if leaving else self.dialogs.decide(dialog))

    def notify(self, notice: str, longest: int = 400) -> None:
        notice = shorten(one_line(self.secrets.scrub(notice)), longest)
        if notice not in self._notices and len(self._notices) < MOST_NOTICES:
            self._notices.append(notice)

    def _note_flash(self, text: str) -> None:
        self.flashed = [*self.flashed, shorten(one_line(self.secrets.scrub(text)), 400)][-MOST_NOTICES:]

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def check(self) -> None:
        if not self.launched.browser.is_connected():
            raise BrowserOutage("The browser crashed or was closed")
        self._events.check()
        self.gate.judging.check()

    async def load(self, url: str, discard: bool = False) -> None:
        """Loads a URL in the current tab. With `discard`, a warning about unsaved changes is accepted."""
        if not is_web_page(url):
            raise StepError("only http and https URLs can be loaded")
        if not is_allowed(url, self.options.allow):
            raise StepError("that host is not allowed")
        self._discarding = discard
        try:
            if discard and "#" in url and self.page.url.partition("#")[0] == url.partition("#")[0]:
                await self.page.goto("about:blank")  # Otherwise only the fragment would change.
            await self.page.goto(url, wait_until="commit", timeout=self.options.load_timeout * 1000)
        except PlaywrightError as error:
            self.check()
            if "Download is starting" in str(error):
                return
            await self.waiter.stop_loading()
            if "net::" in str(error) and "ERR_ABORTED" not in str(error):
                # The error page comes a moment later, and would interrupt the next load.
                with suppress(PlaywrightError):
                    await self.page.wait_for_event("framenavigated", timeout=ERROR_PAGE_MS)
            raise StepError(explained(first_line(error).partition(" at http")[0])) from None
        finally:
            self._discarding = False

    async def process_id(self) -> int:
        with suppress(PlaywrightError):
            processes = (await self._cdp.send("SystemInfo.getProcessInfo"))["processInfo"]
            return next((each["id"] for each in processes if each["type"] == "browser"), 0)
        return 0

    async def writes_arrived(self) -> bool:
        return await self.interception.writes_arrived(self.options.load_timeout)

    async def look(self) -> Observation:
        for _ in range(LOOKS):
            self.check()
            tab = self.tabs.current
            try:
                if tab.crashed or tab.page.is_closed():
                    await self.tabs.replace_current("crashed" if tab.crashed else "closed")
                if is_web_page(url := self.page.url) and not is_allowed(url, self.options.allow):
                    # An attached browser may have fetched it ahead, where nothing can pause that.
                    self.notify(f"Left {url.partition('?')[0]}, which had already loaded: its host is not allowed")
                    await self.page.goto("about:blank")
                if await self.waiter.is_hung():
                    raise TimeoutError
                async with asyncio.timeout(self.options.load_timeout / 2):
                    await self.documents.show_blob_pdfs(self.page, [each.page for each in self.tabs.open])
                    self.snapshot = await self._observer.observe(self.tabs.current, self.gate.attribution is not None)
                break
            except TimeoutError:
                if self.gate.judging.running or self.traffic.loading_page:  # No tab answers while its load waits.
                    await self.settle()
                else:
                    self.waiter.seems_hung = False
                    await self.tabs.replace_current("stopped responding")
            except PlaywrightError:  # It navigated while it was being read.
                await self.settle()
        else:
            self.snapshot = Snapshot(
                Observation(self.secrets.scrub(self.page.url), "", [Line("(the page keeps reloading)")]), 0
            )
        return self._with_surroundings(self.snapshot)

    def _with_surroundings(self, snapshot: Snapshot) -> Observation:
        page = snapshot.page
        for text in snapshot.vanished:
            self.notify(f"Shown for a moment: {text}")
            self._note_flash(text)
        # An attached browser has the permissions that its user gave it.
        for name in [] if self.options.cdp_url else sorted(set(snapshot.permissions) - set(self.options.permission)):
            self.notify(f"The page asked for a permission that the browser gives only with --permission {name}")
        if page.url.startswith("chrome-error:") and self.traffic.failed_load:
            url, cause = self.traffic.failed_load
            page.url = self.secrets.scrub(url)
            if not page.status:
                page.title, page.lines = "", [Line(f"(the page could not be loaded: {cause})")]
        page.tabs = [
            f"{number} {shorten(self.secrets.scrub(tab.page.url), 80)}"
            + (" (current)" if tab is self.tabs.current else "")
            for number, tab in enumerate(self.tabs.open, 1)
        ]
        return page

    async def close(self) -> None:
        """Closes the gate, which then aborts every write until the browser is closed or handed back."""
        self.documents.saving.cancel()
        try:
            with suppress(PlaywrightError):
                await self.gate.close()
        finally:
            if not self.launched.exclusive:
                with suppress(PlaywrightError):
                    await self._leave_shared_browser()
        if self.launched.kept:
            with suppress(PlaywrightError, TimeoutError):
                await asyncio.wait_for(self._leave_kept_browser(), self.options.settle_timeout)

    async def _leave_kept_browser(self) -> None:
        """Leaves a blank tab. The closed gate stays until the next run has put up its own, so there always is one."""

        async def detach() -> None:
            await self.gate.close()
            await self._cdp.detach()

        self._discarding = True
        await self.tabs.leave_blank()
        self.launched.detach_last_gate, self.launched.reusable = detach, len(self.launched.pages) == 1

    async def _leave_shared_browser(self) -> None:
        for tab in list(self.tabs.open):
            await self.tabs.close(tab)
        await self.interception.stop(self.options.settle_timeout)
