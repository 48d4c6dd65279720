"""A worker process: a job on each line of its input, and an outcome on each line of its output."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, BinaryIO

from .protocol import Work

MakeRunner = Callable[[], AbstractAsyncContextManager[Any]]


async def _serve(kind: type[Work], make_runner: MakeRunner, requests: BinaryIO, replies: BinaryIO) -> None:
    loop, serving, lines = asyncio.get_running_loop(), asyncio.current_task(), asyncio.Queue[bytes]()
    assert serving is not None

    def listen() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            for line in requests:
                loop.call_soon_threadsafe(lines.put_nowait, line)
            # The command has ended or died, and no job may go on without it.
            loop.call_soon_threadsafe(serving.cancel)

    threading.Thread(target=listen, daemon=True).start()
    async with make_runner() as runner:
        while True:
            outcome = await runner.do(kind.model_validate_json(await lines.get()))
            replies.write(outcome.model_dump_json().encode() + b"\n")
            replies.flush()


def serve(kind: type[Work], make_runner: MakeRunner) -> None:
    """Gives each job of this kind to the runner's `do`, until the input ends."""
    # Whatever a library prints must not be taken for an outcome.
    channels = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)
    # On Windows, a library or a child that only looks at standard input waits for our pending read of that pipe.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(asyncio.CancelledError, BrokenPipeError):
        asyncio.run(_serve(kind, make_runner, *channels))
