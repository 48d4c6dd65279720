# pyright: reportMissingImports=false
"""Workers on a Ray cluster. Each is an actor that keeps a worker process on its node."""

import asyncio
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from ...core.errors import UsageError, WebUncertaintyError
from ...core.hosts import parse_host
from ..installation import install_command
from .process import STOP_SECONDS, ProcessWorker
from .protocol import Work, Worker, WorkerLost

# Ray's own retry would start a task over, and repeat its writes.
ACTOR = {"num_cpus": 1, "max_restarts": 0, "max_task_retries": 0, "scheduling_strategy": "SPREAD"}
MOST_STARTS = 3


class RayWorker:
    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._actor: Any = None
        self._placed = False

    async def ready(self) -> None:
        """Waits for a free CPU, which after the loss of a node may take for ever."""
        detail = ""
        for _ in range(MOST_STARTS):
            self._actor = self._actor or self._ray.remote(_Actor).options(**ACTOR).remote()
            try:
                await self._actor.ready.remote()
            except self._ray.exceptions.RayError as error:
                detail = str(error).strip().splitlines()[-1]
                self._drop()
            else:
                self._placed = True
                return
        raise WebUncertaintyError(f"Ray cannot start a worker. Is webuncertainty installed on every node? {detail}")

    async def do(self, job: Work) -> Any:
        try:
            return await self._actor.do.remote(job)
        except self._ray.exceptions.RayError as error:
            self._drop()
            raise WorkerLost(str(getattr(error, "cause", None) or type(error).__name__)) from None

    async def close(self) -> None:
        if self._placed:
            with suppress(self._ray.exceptions.RayError, TimeoutError):
                await asyncio.wait_for(self._actor.close.remote(), STOP_SECONDS + 5)
        self._drop()

    def _drop(self) -> None:
        if self._actor is not None:
            self._ray.kill(self._actor)
        self._actor, self._placed = None, False


class _Actor(ProcessWorker):
    """A subclass for Ray, which adds its own methods to an actor's class."""


@contextmanager
def ray_workers(address: str, count: int | None) -> Iterator[list[Worker]]:
    """Yields `count` workers on the cluster, by default one for each CPU."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise UsageError(f"--ray needs an extra: run {install_command('ray')}") from None
    try:
        _check_reachable(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"--ray {address}: no cluster answers there: {str(error).splitlines()[0]}") from None
    try:
        if not (count := count or int(ray.cluster_resources().get("CPU", 0))):
            raise UsageError(
                "The cluster has no CPUs yet: say how many workers to start, and they will wait for theirs"
            )
        # Ray prints the news of a dead node, and standard output may be the summary alone.
        with redirect_stdout(sys.stderr):
            yield [RayWorker(ray) for _ in range(count)]
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Raises if nothing listens there. Ray would retry for minutes, and for "local" it would start a cluster."""
    if address != "auto":
        host, port = parse_host(address)
        if port is None:
            raise ValueError("give HOST:PORT or auto. This machine alone needs no --ray")
        socket.create_connection((host, port), timeout=10).close()
