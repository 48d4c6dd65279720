"""One task from start to score. A task that was begun before is resumed or marked, and never started over blindly."""

import os
import shutil
import traceback
from contextlib import AsyncExitStack, suppress
from typing import Any

from filelock import AsyncFileLock, Timeout

from ...core.config.options import SafetyOptions
from ...core.config.settings import make_settings
from ...core.errors import UsageError, WebUncertaintyError
from ...core.results.result import Result
from ...core.secrets.logins import Login
from ...core.secrets.secrets import Secrets
from ...graph.runner import Caller, resume_run, start_run
from ...tools.browser.launch import first_line
from ...tools.files import LOCK, write_private
from ...tools.run_folder import RunFolder
from ...tools.workers.serving import serve
from ..folder import CONNECTION_SETTINGS, PLAN
from ..outcomes import TaskOutcome
from ..scoring import verified
from ..scoring.checks import FinalState, allows_impossible, stray_writes, why_checker_fails, why_failed
from ..scoring.judge import Judge
from .checkpoints import checkpoints
from .environment import Environment, PreparedTask
from .jobs import TaskJob

LOCK_SECONDS = 30  # A worker that has lost its evaluation takes a moment to close its run.


class Unresumable(WebUncertaintyError):
    """What an earlier worker did cannot be known."""


class TaskRunner(AsyncExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._environment = self.push_async_exit(Environment())

    async def do(self, job: TaskJob) -> TaskOutcome:
        fields: dict[str, Any] = {}
        try:
            settings = make_settings(**job.settings | job.task.settings)
            settings.memory = bool(settings.memory)  # An evaluation uses the site profile's only if it is told to.
            async with self._environment.set_up(job.task, settings) as prepared, checkpoints(job.postgres) as saver:
                result = await _run(job, prepared, saver)
                fields |= _figures(prepared, result)
                fields |= await _score(job, prepared, result)
        except Unresumable as error:
            fields |= {"status": "lost", "why": f"{error}, so it was not run again: it may have written"}
        except Exception as error:  # noqa: BLE001  # Whatever went wrong, it must not cost the other tasks.
            expected = isinstance(error, WebUncertaintyError)
            why = str(error) if expected else f"{type(error).__name__}: {first_line(error)}"
            fields |= {"status": "error", "why": _scrubbed(job, why)}
            with suppress(OSError):
                write_private(job.run_dir / "error.txt", _scrubbed(job, traceback.format_exc()))
        return job.outcome(**fields)


async def _run(job: TaskJob, prepared: PreparedTask, saver: Any) -> Result:
    task, settings, caller = prepared.task, prepared.settings, Caller(page=prepared.page, checkpointer=saver)
    if job.begun and task.hosted:
        # That copy of the site is gone, and with it all that the run did there.
        shutil.rmtree(job.run_dir, ignore_errors=True)
    elif job.begun and (job.run_dir / "run.json").exists():
        await _wait_until_resumable(RunFolder(job.run_dir), saver)
        connection = {name: getattr(settings, name) for name in CONNECTION_SETTINGS}
        result = await resume_run(job.run_dir, None, connection, caller)
        if prepared.page and prepared.page.url == "about:blank" and result.status != "interrupted" and result.url:
            await prepared.page.goto(result.url)  # The run had ended, and only its score was missing.
        return result
    elif job.begun and not (job.folder / PLAN).exists():
        raise Unresumable("It was begun on a machine whose disk this one does not share")
    return await start_run(task.text, task.url, make_settings(settings, out=job.run_dir), caller)


async def _wait_until_resumable(folder: RunFolder, saver: Any) -> None:
    with suppress(Timeout):  # Resuming then says who has it.
        async with AsyncFileLock(folder.path / LOCK, timeout=LOCK_SECONDS):
            pass
    thread = {"configurable": {"thread_id": folder.spec.id}}
    if saver and (folder.path / "events.jsonl").exists() and await saver.aget_tuple(thread) is None:
        raise Unresumable("Its checkpoints are not in this database")


def _figures(prepared: PreparedTask, result: Result) -> dict[str, Any]:
    allowed = prepared.task.allowed_writes
    return {
        **result.model_dump(include={"status", "answer", "confidence", "raw_confidence", "attempts", "verified"}),
        **result.usage.model_dump(exclude={"estimated", "models", "handovers"}),
        "task": prepared.task.text,
        "writes": len(result.writes),
        "strays": None if allowed is None else stray_writes(result.writes, allowed),
    }


async def _score(job: TaskJob, prepared: PreparedTask, result: Result) -> dict[str, Any]:
    task, site, judge = prepared.task, prepared.site, Judge(prepared.settings, job.judge)
    if result.status == "interrupted":
        return {"why": result.reason}
    if result.status == "failed" and not result.usage.calls:
        return {"status": "error", "why": result.reason}  # The site or the model was not there.
    if task.checks.verified:
        why = await verified.why_failed(task, result, judge)
    elif task.checks.checker:
        why = await why_checker_fails(task.checks.checker, site)
    else:
        pages = prepared.page.context.pages if prepared.page else []
        page = next((each for each in reversed(pages) if each.url == result.url), pages[-1] if pages else None)
        reward = site.reward(*prepared.episode) if prepared.episode else None
        why = await why_failed(task, FinalState(result, judge, page, getattr(site, "query", None), reward))
    rightly_impossible = result.status == "impossible" and not why and allows_impossible(task.checks)
    return {"passed": not why, "why": why, "rightly_impossible": rightly_impossible}


def _scrubbed(job: TaskJob, text: str) -> str:
    named = SafetyOptions(**{name: job.settings.get(name, []) for name in ("secret", "totp", "basic_auth")})
    with suppress(UsageError):
        text = Secrets.of(named, job.task.url, os.environ, Login.in_url(job.task.url)).scrub(text)
    return text.replace(job.postgres, "the database") if job.postgres else text


if __name__ == "__main__":
    serve(TaskJob, TaskRunner)
