"""With no terminal, a run is carried out by a process apart, which can keep its browser once the command has ended."""
# pyright: reportAttributeAccessIssue=false

import asyncio
import os
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import IO, Any, NoReturn, TypeVar

from ..core.results.result import Result
from ..tools.kept.relay import Front, Line, follow, serve

T = TypeVar("T")
Start = Callable[[Front | None], Coroutine[Any, Any, Result]]  # It gets a front if it is called in the holder.


def can_fork() -> bool:
    return hasattr(os, "fork") and threading.active_count() == 1


def in_holder(start: Start, front: Front) -> Result:
    """Returns the run's result. The holder has ended by then, unless it keeps the browser."""
    ours, theirs = socket.socketpair()
    with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as printed:
        if not (holder := os.fork()):
            ours.close()
            _hold(theirs, printed, start)
        theirs.close()
        try:
            result = asyncio.run(stoppable(_follow(ours, front), on_hangup=True))
            if not (result.pending and result.pending.get("kept_until")):
                os.waitpid(holder, 0)
            return result
        finally:
            printed.seek(0)
            print(printed.read(), end="", file=sys.stderr)


async def _follow(connection: socket.socket, front: Front) -> Result:
    result = await follow(await Line.to(sock=connection), {}, front)
    assert result is not None
    return result


def _hold(connection: socket.socket, printed: IO[str], start: Start) -> NoReturn:
    """Leaves the command's session and pipes first, since Playwright's driver would inherit them."""
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for output in (1, 2):
            os.dup2(printed.fileno(), output)
        with suppress(asyncio.CancelledError, KeyboardInterrupt):
            asyncio.run(stoppable(_serve_and_keep(connection, start), on_hangup=True))
        if tracers := sys.modules.get("langchain_core.tracers.langchain"):
            tracers.wait_for_all_tracers()
    except Exception:  # noqa: BLE001 - It must not return into the command.
        traceback.print_exc()
    finally:
        os._exit(0)


async def _serve_and_keep(connection: socket.socket, start: Start) -> None:
    def work(_: object, front: Front) -> Coroutine[Any, Any, Result]:
        front.is_vital = True
        return start(front)

    await serve(await Line.to(sock=connection), work)
    from ..tools.kept.keeper import outlast

    await outlast()


async def stoppable(work: Coroutine[Any, Any, T], on_hangup: bool = False) -> T:
    """Awaits the work, and cancels it on SIGTERM. With `on_hangup` also on SIGHUP, unless that is ignored."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task is not None
    with suppress(NotImplementedError):  # Windows has no such handlers.
        loop.add_signal_handler(signal.SIGTERM, task.cancel)
        if sys.platform != "win32" and on_hangup and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            loop.add_signal_handler(signal.SIGHUP, task.cancel)
    return await work
