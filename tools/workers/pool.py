"""A pool of workers, on this machine or on a Ray cluster."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager

from ...core.config.settings import Settings
from .cluster import ray_workers
from .process import ProcessWorker
from .protocol import Worker


@asynccontextmanager
async def worker_pool(count: int | None, ray: str | None, settings: Settings) -> AsyncIterator[Sequence[Worker]]:
    """Yields `count` workers: by default one, or on a cluster one for each CPU. Each starts with its first job."""
    with ExitStack() as stack:
        key = {"WEBUNCERTAINTY_API_KEY": settings.api_key.get_secret_value()} if settings.api_key else {}
        key |= {"WEBUNCERTAINTY_MODEL": settings.model} if key else {}  # The key is for this model's provider alone.
        key |= {"WEBUNCERTAINTY_BASE_URL": settings.base_url} if key and settings.base_url else {}
        workers: Sequence[Worker] = [ProcessWorker(key) for _ in range(count or 1)]
        if ray:
            workers = stack.enter_context(ray_workers(ray, count))
        try:
            yield workers
        finally:
            await asyncio.gather(*(worker.close() for worker in workers))
