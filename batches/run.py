"""Runs the rows that a batch's folder does not hold as done."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ..core.config.settings import Settings
from ..core.config.start import checked_url
from ..core.errors import UsageError
from ..core.results.result import Usage
from ..core.secrets.logins import Login, without_login
from ..core.secrets.secrets import Secrets
from ..graph.new_run import check_inputs
from ..graph.runner import Caller
from ..tools.browser.sign_in.saved import notices_of_use, with_saved_session
from ..tools.model.client import Models
from ..tools.model.meter import Meter
from ..tools.workers.pool import worker_pool
from ..tools.workers.protocol import Worker, portable
from ..tools.workers.schedule import run_jobs
from .conditions import Sharing, ask_sharing
from .folder import RESULTS, BatchFolder
from .jobs import RowJob
from .paths import Paths
from .results import BatchResult, RowResult
from .row_runner import RowRunner
from .sheet import BatchSheet, Rows, SheetRow, read_rows
from .template import COLUMN, Template
from .witnesses import EarlierRow

MOST_OUTAGES = 3


@dataclass
class BatchSetup:
    """How the rows are run, which has no bearing on what they send."""

    jobs: int | None = None
    ray: str | None = None
    caller: Caller = field(default_factory=Caller)
    on_row: Callable[[RowResult], object] = lambda _: None
    on_start: Callable[[BatchResult], object] = lambda _: None

    @property
    def is_parallel(self) -> bool:
        return bool(self.ray) or (self.jobs or 1) > 1


async def run_batch(task: str, rows: Rows, url: str, out: Path, settings: Settings, setup: BatchSetup) -> BatchResult:
    """Runs the batch into `out`, which is up to date whenever it is stopped. Bad input fails before any row."""
    template, url = Template(task), checked_url(url, settings.allow)
    sheet = await asyncio.to_thread(read_rows, rows, template)
    settings = settings.model_copy(update={"writes": settings.write_mode(setup.caller.on_interrupt is not None)})
    settings = await asyncio.to_thread(with_saved_session, settings, url)
    secrets = Secrets.of(settings, url, os.environ, Login.in_url(url))
    await asyncio.to_thread(_check, rows, url, out, settings, setup)
    async with worker_pool(setup.jobs, setup.ray, settings) as workers:
        with BatchFolder(out, sheet) as folder:
            folder.open(secrets.scrub(template.normal), secrets.scrub(without_login(url)))
            paths = Paths(folder.path, template, url, portable(settings))
            batch = _Batch(template, sheet, folder, paths, settings, setup)
            jobs_left = any(folder.result(row.key).status != "done" for row in sheet.rows)
            if jobs_left and not batch.paths:
                await asyncio.to_thread(Models, settings, Meter(settings), setup.caller.model)
            if folder.sharing is None and jobs_left and len(sheet.rows) > 1:
                text = secrets.scrub(template.text)
                sharing, batch.unbilled = await ask_sharing(text, template, settings, setup.caller.model)
                folder.share(sharing)
            before, notices = folder.summary(), await asyncio.to_thread(notices_of_use, settings.session)
            setup.on_start(before.model_copy(update={"notes": [*before.notes, *notices]}))
            batch.make_jobs(secrets)
            async with RowRunner(setup.caller, settings.api_key) as here:
                await batch.run(here, workers)
            return folder.summary(batch.stopped)


def _check(rows: Rows, url: str, out: Path, settings: Settings, setup: BatchSetup) -> None:
    if COLUMN.search(url):
        raise UsageError("The URL is the same for every row, so it takes no placeholder: put that into the task")
    if isinstance(rows, str | PathLike) and Path(rows).resolve() == (out / RESULTS).resolve():
        raise UsageError(f"{rows} is what this batch writes: give the sheet itself")
    if setup.jobs is not None and (not isinstance(setup.jobs, int) or setup.jobs < 1):
        raise UsageError("jobs has to be a whole number from 1")
    if setup.is_parallel and (setup.caller.model or setup.caller.ops):
        raise UsageError("A chat model and ops cannot go to another process: name the model, or run one job")
    if setup.is_parallel and settings.user_data_dir:
        raise UsageError("Only one browser at a time can use --user-data-dir: give --session, or run one job")
    check_inputs(settings, url)


@dataclass
class _Batch:
    """The rows that are left to do. It is the ledger of the scheduler that hands them to workers."""

    template: Template
    sheet: BatchSheet
    folder: BatchFolder
    paths: Paths
    settings: Settings
    setup: BatchSetup
    jobs: dict[str, RowJob] = field(default_factory=dict)
    stopped: str = ""
    outages: int = 0  # in a row
    unbilled: Usage = field(default_factory=Usage)  # the batch's own question, which counts with the next row

    def __post_init__(self) -> None:
        self.rows = {row.key: row for row in self.sheet.rows}
        for result in self.folder.results.values():
            if result.key in self.rows:
                self.paths.learn(result, self.rows[result.key].values, is_news=False)

    def make_jobs(self, secrets: Secrets) -> None:
        """Makes a job for each row that is not done. One that cannot be run is recorded as failed."""
        settings = self.settings
        shared = {"settings": portable(settings), "folder": self.folder.path, "attended": self.is_attended}
        shared |= {"replay_screenshots": settings.screenshots and "screenshots" in settings.model_fields_set}
        for row in (row for row in self.sheet.rows if self.folder.result(row.key).status != "done"):
            if why := self._unfit(row, secrets):
                self.folder.record(result := RowResult(key=row.key, status="failed", reason=why))
                self.setup.on_row(result)
            else:
                task, cells = self.template.task(row.values), list(row.values.values())
                self.jobs[row.key] = RowJob(key=row.key, task=task, cells=cells, **shared)

    def _unfit(self, row: SheetRow, secrets: Secrets) -> str:
        if any(map(secrets.named_in, self.template.words(row.values))):
            return "A cell holds the placeholder of a secret, and typing it would reveal that secret. Nothing was sent"
        return "" if any(row.values.values()) else "Every cell that the task uses is empty. Nothing was sent"

    @property
    def is_attended(self) -> bool:
        return self.setup.caller.on_interrupt is not None

    @property
    def can_spread(self) -> bool:
        """Whether other processes can do the rows: there is a path, and the user need not be asked about each."""
        asks = self.is_attended and self.settings.writes == "ask" and not self.settings.permit
        return self.setup.is_parallel and bool(self.paths) and (self.paths.any_allowed or not asks)

    async def run(self, here: RowRunner, workers: Sequence[Worker]) -> None:
        waiting = deque(self.jobs.values())
        while waiting and not self.stopped and not self.can_spread:
            await self._run([waiting.popleft()], [here])
        if waiting and not self.stopped:
            await here.close()
            await self._run(list(waiting), workers)
            unasked = [job for job in waiting if self.folder.result(job.key).pending]
            if self.is_attended and not self.stopped and not self.settings.dry_run:
                await self._run(unasked, [here])

    async def _run(self, jobs: Sequence[RowJob], workers: Sequence[Worker]) -> None:
        await run_jobs(jobs, workers, self, self.setup.on_row, lambda: self.stopped)

    def note_start(self, key: str) -> None:
        """Tells the row how to begin, by all that is known once its turn has come."""
        row, sharing = self.rows[key], self.folder.sharing or Sharing()
        others = (each for each in self.folder.results.values() if each.key in self.rows and each.key != key)
        sent = (each for each in others if each.wrote or each.status == "unknown")
        earlier = [EarlierRow(self.rows[each.key].values, each.status == "done") for each in sent]
        self.jobs[key].starts = self.paths.starts(key, row.values, sharing, self.sheet.cells_around(row), earlier)
        self.folder.note_start(key)

    def record(self, result: RowResult) -> None:
        result.usage, self.unbilled = result.usage + self.unbilled, Usage()
        self.folder.record(result)
        self.paths.learn(result, self.rows[result.key].values)
        self.outages = self.outages + 1 if result.outage else 0
        if result.throttled:
            self.stopped = f"{result.reason}. Give the same command again later"
        elif self.outages >= MOST_OUTAGES:
            self.stopped = f"{MOST_OUTAGES} rows in a row could not be run. The last: {result.reason}"
        elif result.pending and not self.paths:  # The agent would take every other row to the same point.
            self.stopped = f"The other rows wait for {result.where}. {result.reason}"
