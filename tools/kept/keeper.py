"""The browsers that this process keeps. Each belongs to the event loop that it was opened on."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from playwright.async_api import Error as PlaywrightError

from ...core.config.options import BrowserOptions, Options
from ...core.errors import Outage
from ...core.secrets.secrets import Secrets
from ..background import wait_until
from ..browser.run_browser import RunBrowser
from ..browser.sign_in.saved import saved_among
from ..gate import Journal
from ..own_ops import OwnOp
from ..recorder import Recorder
from . import relay
from .freezing import Frozen
from .ticket import Ticket, issue, ticket_in, withdraw

MOST_KEPT = 8  # Each takes a few hundred MB.
POLL_SECONDS = 0.5
DRIVER_SECONDS = 1  # in which Playwright's driver deletes the profile of a browser that has ended
# The settings that have shaped a browser, or what it holds.
BUILT_IN = {*BrowserOptions.model_fields, "allow", "ignore"} - {"keep_browser", "session"}

_kept: dict[Ticket, "Kept"] = {}
_tasks: set[asyncio.Task[Any]] = set()  # that watch a browser, or resume a run for another process


@dataclass
class Kept:
    """Whoever takes it out of `_kept` has to wake it or end it."""

    ticket: Ticket
    browser: RunBrowser
    frozen: Frozen
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)
    since: float = field(default_factory=time.time)
    server: asyncio.Server | None = None
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    def is_due(self) -> bool:
        """Returns whether it is still there, and still wanted."""
        in_time = time.time() < self.ticket.until.timestamp()
        return in_time and self.frozen.is_whole and ticket_in(self.ticket.run_dir) == self.ticket

    def fits(self, options: Options, secrets: Secrets) -> bool:
        driver = self.browser.driver
        built_alike = driver.options.model_dump(include=BUILT_IN) == options.model_dump(include=BUILT_IN)
        return self.loop is asyncio.get_running_loop() and built_alike and driver.secrets.has_values_of(secrets)

    def can_go_on(self, journal: Journal) -> bool:
        """A run that has sent nothing takes a session that `login` has saved meanwhile, in a new browser."""
        saved = [] if journal.writes or journal.earlier else saved_among(self.browser.driver.options.session)
        return self.is_due() and not any(path.exists() and path.stat().st_mtime > self.since for path in saved)

    def leave(self) -> bool:
        """Returns True to the first that asks."""
        if self.server:
            self.server.close()
        return _kept.pop(self.ticket, None) is not None

    async def watch(self) -> None:
        try:
            with suppress(RuntimeError):  # Python is exiting, and starts no more threads.
                while self.ticket in _kept and await asyncio.to_thread(self.is_due):
                    await asyncio.sleep(POLL_SECONDS)
        finally:
            with suppress(RuntimeError):
                await self.end()

    async def end(self) -> None:
        if not self.leave():
            return
        await asyncio.to_thread(self.frozen.kill)
        with suppress(Outage, PlaywrightError, OSError):
            await self.closing.aclose()
        # A loop that is ending has cut Playwright off from its driver, which would stay as long as this process.
        await wait_until(lambda: not self.frozen.has_driver, DRIVER_SECONDS)
        self.frozen.end_driver()
        await wait_until(lambda: not self.frozen.has_driver, DRIVER_SECONDS)


async def keep(run_dir: Path, browser: RunBrowser, closing: AsyncExitStack, resume: relay.Work | None) -> None:
    """Takes the browser over from `closing`, if it can be kept. `resume` goes on with the run for another process."""
    options, launched = browser.driver.options, browser.driver.launched
    if not (options.keeps_browser and launched.exclusive) or launched.kept or len(_kept) >= MOST_KEPT:
        return
    until = (datetime.now().astimezone() + timedelta(seconds=options.keep_browser + 0.999)).replace(microsecond=0)
    pid = await browser.come_to_rest()
    freezing = asyncio.ensure_future(asyncio.to_thread(Frozen.of, pid, until.timestamp() - time.time()))
    try:
        if frozen := await asyncio.shield(freezing):
            kept = Kept(Ticket(run_dir=run_dir, socket=frozen.folder / "socket", until=until), browser, frozen)
            await browser.leave_run()
            await asyncio.to_thread(issue, kept.ticket)
            with suppress(OSError):  # The socket's path is too long. Another process then rebuilds the page.
                kept.server = resume and await relay.listen(kept.ticket, resume, _start)
            kept.closing, _kept[kept.ticket] = closing.pop_all(), kept
            _start(kept.watch())
    except BaseException:
        if frozen := await freezing:
            await asyncio.to_thread(frozen.kill)
        raise


def kept_for(run_dir: Path | None) -> Kept | None:
    return next((each for each in reversed(list(_kept.values())) if each.ticket.run_dir == run_dir), None)


def kept_until(run_dir: Path) -> datetime | None:
    ticket = ticket_in(run_dir)
    return ticket.until if ticket and ticket in _kept else None


def secrets_for(run_dir: Path, secrets: Secrets) -> Secrets:
    """Returns the kept browser's secrets if they have the same values, since they know the codes that it has typed."""
    kept = kept_for(run_dir)
    return kept.browser.secrets if kept and kept.browser.secrets.has_values_of(secrets) else secrets


async def take(
    record: Recorder,
    ops: Sequence[OwnOp],
    options: Options,
    secrets: Secrets,
    journal: Journal,
    closing: AsyncExitStack,
) -> RunBrowser | None:
    """Returns the kept browser of the run or of the one that it follows, which `closing` then closes."""
    kept = kept_for(record.folder.path) or kept_for(record.folder.spec.follows)
    if kept is None:
        return None
    if serves := kept.fits(options, secrets) and await asyncio.to_thread(kept.can_go_on, journal) and kept.leave():
        closing.push_async_exit(kept.closing)
        kept.browser.join_run(record, ops, options, journal)
        await asyncio.shield(asyncio.to_thread(kept.frozen.thaw))
    await asyncio.to_thread(withdraw, kept.ticket.run_dir)
    return kept.browser if serves else None


def is_busy(loop: asyncio.AbstractEventLoop) -> bool:
    return bool(_tasks_on(loop))


async def outlast() -> None:
    """Returns once this loop keeps no browser and resumes no run. Cancelling it ends those."""
    loop = asyncio.get_running_loop()
    try:
        while tasks := _tasks_on(loop):
            await asyncio.wait(tasks)
    finally:
        await end_all()


async def end_all() -> None:
    await asyncio.sleep(0)  # A task that is cancelled before its first step cleans up nothing.
    for task in (tasks := _tasks_on(asyncio.get_running_loop())):
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _tasks_on(loop: asyncio.AbstractEventLoop) -> list[asyncio.Task[Any]]:
    return [task for task in list(_tasks) if task.get_loop() is loop and not task.done()]


def _start(work: Coroutine[Any, Any, Any]) -> None:
    _tasks.add(task := asyncio.create_task(work))
    task.add_done_callback(_tasks.discard)
