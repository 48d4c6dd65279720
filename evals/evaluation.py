"""Runs every task in every arm, apart from those that the folder already holds a score for."""

import asyncio
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ..core import shell
from ..core.errors import UsageError, WebUncertaintyError
from ..core.hosts import is_allowed
from ..core.secrets.secrets import Secrets
from ..tools.browser.sign_in.storage import load_sessions
from ..tools.model.client import Models
from ..tools.model.meter import Meter
from ..tools.workers.pool import worker_pool
from ..tools.workers.protocol import portable
from ..tools.workers.schedule import run_jobs
from .arms import Design
from .folder import EvalFolder
from .formats.webarena import unplaced
from .outcomes import TaskOutcome
from .running.checkpoints import set_up_tables
from .running.jobs import TaskJob
from .tasks import Task
from .trivial import without_trivial


@dataclass
class EvalSetup:
    """How the work is done, which has no bearing on its results."""

    workers: int | None = None
    ray: str | None = None
    postgres: str | None = None
    judge: str | None = None  # NAME or NAME@URL
    reset: str | None = None  # a command that restores the shared sites, run before each arm
    on_start: Callable[[int, int], object] = lambda _scored, _total: None
    on_outcome: Callable[[TaskOutcome], object] = lambda _outcome: None


async def evaluate(suite: str, tasks: Sequence[Task], design: Design, out: Path, setup: EvalSetup) -> None:
    """Runs the evaluation into `out`, which keeps the outcomes if it is cancelled. Bad input fails before any task."""
    design = design.for_tasks(tasks)
    await asyncio.to_thread(_check, tasks, design, setup)
    if setup.postgres:
        await set_up_tables(setup.postgres)
    settings, chosen = next(iter(design.arms.values())), {task.id for task in tasks}
    tasks = await without_trivial(tasks, settings)
    async with worker_pool(setup.workers, setup.ray, settings) as workers:
        with EvalFolder(out) as folder:
            folder.extend(suite, tasks, design, left_out=chosen - {task.id for task in tasks})
            jobs, started = _jobs(tasks, design, folder, setup), {arm for arm, _ in folder.started()}
            setup.on_start(len(tasks) * len(design.arms) - len(jobs), len(tasks) * len(design.arms))
            try:
                for arm, batch in groupby(jobs, lambda job: job.key[0] if setup.reset else None):
                    if setup.reset and arm not in started:
                        await _reset(setup.reset)
                    await run_jobs(list(batch), workers, folder, setup.on_outcome)
            finally:
                folder.tidy()


def _jobs(tasks: Sequence[Task], design: Design, folder: EvalFolder, setup: EvalSetup) -> list[TaskJob]:
    started, scored = folder.started(), {key for key, outcome in folder.outcomes().items() if outcome.scored}
    # Arms with different models still get one judge.
    first, *others = dict.fromkeys(settings.model for settings in design.arms.values())
    shared = {"folder": folder.path, "judge": setup.judge or (first if others else None), "postgres": setup.postgres}
    stored = {arm: portable(settings) for arm, settings in design.arms.items()}
    return [
        TaskJob.of(task, arm, stored[arm], begun=(arm, task.id) in started, **shared)
        for arm in design.arms
        for task in tasks
        if (arm, task.id) not in scored
    ]


def _check(tasks: Sequence[Task], design: Design, setup: EvalSetup) -> None:
    check_ready(tasks)
    for settings in design.arms.values():
        if outside := [task.id for task in tasks if not task.hosted and not is_allowed(task.url, settings.allow)]:
            raise UsageError(f"Task {outside[0]} starts on a host that is not among those given with --allow")
        if (settings.cdp_url or settings.user_data_dir) and any(task.need_page for task in tasks):
            raise UsageError("These tasks each need a fresh browser, so give neither --cdp-url nor --user-data-dir")
        if settings.user_data_dir and (setup.ray or (setup.workers or 1) > 1):
            raise UsageError("Only one browser at a time can use --user-data-dir: give --session, or one worker")
        load_sessions(settings.session)
        if not setup.ray:  # A cluster's nodes have their own keys and secrets.
            Models(settings, Meter(settings))
            Secrets.of(settings, "http://localhost", os.environ)


def check_ready(tasks: Sequence[Task]) -> None:
    """Raises UsageError unless the addresses and logins that the tasks need have been given."""
    if missing := sorted({site for task in tasks for site in unplaced(task)}):
        flags = " ".join(f"--site {site}=URL" for site in missing)
        raise UsageError(f"These tasks need sites that you host: give {flags}, or choose other tasks with --only")
    for path in sorted({path for task in tasks for path in task.sessions}):
        if not path.exists():
            raise UsageError(f"The login {path} is missing: make it with `webuncertainty login URL --save {path}`")
        load_sessions([path])


async def _reset(command: str) -> None:
    try:
        program, *arguments = shell.split(command)
        program = shutil.which(program) or program  # Windows by itself would find no `.cmd` or `.bat`.
        # To standard error, since standard output may be the summary alone.
        process = await asyncio.create_subprocess_exec(program, *arguments, stdout=2)
    except (OSError, ValueError) as error:
        raise UsageError(f"--reset: {command!r} cannot be run: {error}") from None
    if code := await process.wait():
        raise WebUncertaintyError(f"--reset ended with code {code}, so the next arm was not started")
