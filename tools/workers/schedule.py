"""Hands jobs to workers, so that a task which may write has its sites to itself."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from .protocol import Ledger, Work, Worker, WorkerLost

# A task that kills every worker it meets must not hold up the rest for ever.
MOST_LOSSES = 2


def _next_job(waiting: Sequence[Work], running: Sequence[Work]) -> int | None:
    """Returns the index of the first job that conflicts with none running or ahead of it, so sites see file order."""
    used = {host for job in running for host in job.hosts}
    written = {host for job in running if job.writes for host in job.hosts}
    for index, job in enumerate(waiting):
        if (used if job.writes else written).isdisjoint(job.hosts):
            return index
        used.update(job.hosts)
        written.update(job.hosts if job.writes else [])
    return None


async def run_jobs(
    jobs: Sequence[Work],
    workers: Sequence[Worker],
    folder: Ledger,
    on_outcome: Callable[[Any], object],
    gives_up: Callable[[], object] = lambda: False,
) -> None:
    """Runs the jobs. Once `gives_up` says so, those under way are finished and no other is begun."""
    waiting, running, losses, changed = list(jobs), list[Work](), Counter[Hashable](), asyncio.Event()

    async def keep_busy(worker: Worker) -> None:
        while waiting or running:
            await worker.ready()
            if (index := _next_job(waiting, running)) is not None:
                running.append(job := waiting.pop(index))
                await run(job, worker)
                running.remove(job)
                changed.set()
            elif running:
                changed.clear()
                await changed.wait()

    async def run(job: Work, worker: Worker) -> None:
        folder.note_start(job.key)
        try:
            outcome = await worker.do(job)
        except WorkerLost as lost:
            losses[job.key] += 1
            if losses[job.key] < MOST_LOSSES:
                # At the head of the line, it still has its sites to itself.
                waiting.insert(0, job.model_copy(update={"begun": True}))
                return
            outcome = job.lost(f"Its worker was lost {MOST_LOSSES} times: {lost}")
        folder.record(outcome)
        on_outcome(outcome)
        if gives_up():
            waiting.clear()

    tasks = [asyncio.create_task(keep_busy(worker)) for worker in workers]
    try:
        # A worker returns only once every job has ended. Another may be waiting for a machine that never comes.
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
