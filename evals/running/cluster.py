# pyright: reportMissingImports=false
"""Workers on a Ray cluster. Each is an actor that keeps a worker process on its node."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...core.errors import UsageError
from ..outcomes import Outcome
from .jobs import Job, Worker, WorkerLost
from .process import STOP_SECONDS, ProcessWorker


class RayWorker:
    def __init__(self, ray: Any) -> None:
        self._ray, self._actor = ray, None

    async def do(self, job: Job) -> Outcome:
        if self._actor is None:
            # Ray's own retry would start a task over, and repeat its writes.
            options = {"num_cpus": 1, "max_restarts": 0, "max_task_retries": 0, "scheduling_strategy": "SPREAD"}
            self._actor = self._ray.remote(_Host).options(**options).remote()
        try:
            return await self._actor.do.remote(job)
        except self._ray.exceptions.RayError as error:
            self._ray.kill(self._actor)
            self._actor = None
            raise WorkerLost(str(getattr(error, "cause", None) or type(error).__name__)) from None

    async def close(self) -> None:
        if self._actor is not None:
            with suppress(self._ray.exceptions.RayError, TimeoutError):
                await asyncio.wait_for(self._actor.close.remote(), STOP_SECONDS + 5)
            self._ray.kill(self._actor)


class _Host(ProcessWorker):
    """Ray adds its own methods to an actor's class."""


@contextmanager
def ray_workers(address: str, count: int | None) -> Iterator[list[Worker]]:
    """By default, one for each CPU of the cluster."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs the ray extra: pip install '.[ray]'") from None
    if address == "local":
        raise UsageError("--ray takes the address of a running cluster. For this machine alone, give --workers")
    try:
        ray.init(address, logging_level="error", log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise UsageError(f"--ray {address}: no cluster answers there: {str(error).splitlines()[0]}") from None
    try:
        # An actor without a CPU would wait for ever with a task in hand.
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if cpus < (count or 1):
            raise UsageError(f"The cluster has {cpus} CPUs, and each worker needs one")
        yield [RayWorker(ray) for _ in range(count or cpus)]
    finally:
        ray.shutdown()
