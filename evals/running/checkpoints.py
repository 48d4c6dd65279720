"""Checkpoints in PostgreSQL, where a worker on another machine finds them. SQLite is not safe on a network disk."""

from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from ...core.errors import UsageError
from ...tools.installation import install_command


def checkpoints(url: str | None) -> AbstractAsyncContextManager[Any]:
    """Returns a context with the database's checkpointer, or with None for no URL: each run then uses its folder."""
    if url is None:
        return nullcontext()
    try:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver  # pyright: ignore[reportMissingImports]
    except ImportError:
        raise UsageError(f"--postgres needs an extra: run {install_command('postgres')}") from None
    return AsyncPostgresSaver.from_conn_string(url)


async def set_up_tables(url: str) -> None:
    """Creates the tables. Call it before any worker starts, since two migrations at a time would collide."""
    connection = checkpoints(url)
    import psycopg  # pyright: ignore[reportMissingImports]

    try:
        async with connection as saver:
            await saver.setup()
    except psycopg.Error as error:
        said = str(error).replace(url, "the URL").strip().splitlines()[0]
        raise UsageError(f"--postgres: the database cannot be used: {said}") from None
