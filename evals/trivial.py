"""Finds the tasks that pass with no action, by running their checkers on an app that nobody has touched."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..core.config.settings import Settings
from ..core.errors import UsageError
from ..core.statistics import grouped
from ..tools.browser.launch import launch
from .sites.infinity import serving
from .tasks import Task

logger = logging.getLogger(__name__)


async def without_trivial(tasks: Sequence[Task], settings: Settings) -> list[Task]:
    """Returns the tasks that need an action, and says how many do not. Only WebArena-Infinity's are tried."""
    by_app = grouped([task for task in tasks if task.app], lambda task: str(task.app))
    if not by_app:
        return list(tasks)
    trivial: set[str] = set()
    async with launch(settings.model_copy(update={"cdp_url": None, "user_data_dir": None})) as launched:
        for folder, its_tasks in by_app.items():
            async with serving(Path(folder), launched.browser) as app:
                reports = await app.check([task.checks.checker for task in its_tasks])
            trivial |= {task.id for task, report in zip(its_tasks, reports, strict=True) if report.passed}
    if len(trivial) == len(tasks):
        raise UsageError("Every task that was chosen passes with no action, so none is left to run")
    if trivial:
        logger.warning("Left out, since they pass with no action: %d of %d tasks", len(trivial), len(tasks))
    return [task for task in tasks if task.id not in trivial]
