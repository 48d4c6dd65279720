"""Hands jobs to workers, so that a task which may write has its sites to itself."""

import asyncio
from collections.abc import Callable, Sequence

from ..folder import EvalFolder
from ..outcomes import Outcome
from .jobs import Job, Worker, WorkerLost

# A task that kills every worker it meets must not hold up the rest for ever.
MOST_LOSSES = 2


def next_job(waiting: Sequence[Job], running: Sequence[Job]) -> int | None:
    """The first that conflicts with nothing running or ahead of it, so that each site sees the suite's order."""
    used = {host for job in running for host in job.task.hosts}
    written = {host for job in running if job.writes for host in job.task.hosts}
    for index, job in enumerate(waiting):
        if (used if job.writes else written).isdisjoint(job.task.hosts):
            return index
        used.update(job.task.hosts)
        written.update(job.task.hosts if job.writes else [])
    return None


async def run_jobs(
    jobs: Sequence[Job], workers: Sequence[Worker], folder: EvalFolder, on_outcome: Callable[[Outcome], object]
) -> None:
    waiting, running, changed = list(jobs), list[Job](), asyncio.Condition()

    async def take() -> Job | None:
        async with changed:
            while waiting:
                if (index := next_job(waiting, running)) is not None:
                    running.append(waiting.pop(index))
                    return running[-1]
                await changed.wait()
        return None

    async def keep_busy(worker: Worker) -> None:
        while job := await take():
            folder.note_start(job.key)
            outcome = await _see_through(job, worker)
            folder.record(outcome)
            on_outcome(outcome)
            async with changed:
                running.remove(job)
                changed.notify_all()

    tasks = [asyncio.create_task(keep_busy(worker)) for worker in workers]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _see_through(job: Job, worker: Worker) -> Outcome:
    """The job keeps its sites while its worker is replaced."""
    why = ""
    for _ in range(MOST_LOSSES):
        try:
            return await worker.do(job)
        except WorkerLost as lost:
            job, why = job.model_copy(update={"begun": True}), str(lost)
    return job.outcome(status="lost", why=f"Its worker died {MOST_LOSSES} times: {why}")
