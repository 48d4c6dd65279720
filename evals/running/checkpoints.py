"""Checkpoints in PostgreSQL, where a worker on another machine finds them. SQLite is not safe on a network disk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from ...core.errors import UsageError
from ...tools.installation import install_command


@asynccontextmanager
async def checkpoints(url: str | None) -> AsyncIterator[Any]:
    """Yields the database's checkpointer, or with no URL None, so that each run uses its own folder."""
    if url is None:
        yield None
        return
    try:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver  # pyright: ignore[reportMissingImports]
    except ImportError:
        raise UsageError(f"--postgres needs an extra: run {install_command('postgres')}") from None
    async with AsyncPostgresSaver.from_conn_string(url) as saver:
        yield saver


async def set_up_tables(url: str) -> None:
    """Creates the tables. Call it before any worker starts, since two migrations at a time would collide."""
    try:
        async with checkpoints(url) as saver:
            await saver.setup()
    except UsageError:
        raise
    except Exception as error:
        if not type(error).__module__.startswith("psycopg"):
            raise
        said = str(error).replace(url, "the URL").strip().splitlines()[0]
        raise UsageError(f"--postgres: the database cannot be used: {said}") from None
