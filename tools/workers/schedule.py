"""Hands jobs to workers, so that a task which may write has its sites to itself."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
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
    scheduler = _Scheduler(list(jobs), folder, on_outcome, gives_up)
    tasks = [asyncio.create_task(scheduler.keep_busy(worker)) for worker in workers]
    try:
        # A worker returns only once every job has ended. Another may be waiting for a machine that never comes.
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@dataclass
class _Scheduler:
    waiting: list[Work]
    folder: Ledger
    on_outcome: Callable[[Any], object]
    gives_up: Callable[[], object]
    running: list[Work] = field(default_factory=list)
    losses: Counter[Hashable] = field(default_factory=Counter)
    job_ended: asyncio.Event = field(default_factory=asyncio.Event)

    async def keep_busy(self, worker: Worker) -> None:
        while self.waiting or self.running:
            await worker.ready()
            if (index := _next_job(self.waiting, self.running)) is not None:
                self.running.append(job := self.waiting.pop(index))
                await self._run(job, worker)
                self.running.remove(job)
                self.job_ended.set()
            elif self.running:
                self.job_ended.clear()
                await self.job_ended.wait()

    async def _run(self, job: Work, worker: Worker) -> None:
        self.folder.note_start(job.key)
        try:
            outcome = await worker.do(job)
        except WorkerLost as lost:
            self.losses[job.key] += 1
            if self.losses[job.key] < MOST_LOSSES:
                # At the head of the line, it still has its sites to itself.
                self.waiting.insert(0, job.model_copy(update={"begun": True}))
                return
            outcome = job.lost(f"Its worker was lost {MOST_LOSSES} times: {lost}")
        self.folder.record(outcome)
        self.on_outcome(outcome)
        if self.gives_up():
            self.waiting.clear()
