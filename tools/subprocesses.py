"""Child processes on an event loop that cannot start any.

On Windows that is the selector loop, which Jupyter, a reloading `langgraph dev` and psycopg's users run on. Playwright
needs a child, its driver. Moving the run to another loop would part it from its caller's checkpointer and model.
"""

import asyncio
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import IO, Any

CHUNK = 1 << 16
_STARTER = "_make_subprocess_transport"


def allow_subprocesses() -> None:
    """Lets the running loop start programs. A loop that already can is left as it is."""
    loop = asyncio.get_running_loop()
    # The POSIX selector loop overrides this method, and Windows' keeps the one that raises NotImplementedError.
    if getattr(type(loop), _STARTER, None) is getattr(asyncio.BaseEventLoop, _STARTER):
        loop.subprocess_exec = partial(_start, loop)  # pyright: ignore[reportAttributeAccessIssue]


async def _start(
    loop: asyncio.AbstractEventLoop, make_protocol: Callable[[], Any], *command: Any, **options: Any
) -> tuple["_Child", Any]:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = await asyncio.to_thread(partial(subprocess.Popen, command, **pipes | options))
    protocol = make_protocol()
    return _Child(loop, process, protocol), protocol


class _Child(asyncio.SubprocessTransport):
    """A process whose pipes are served by threads."""

    def __init__(self, loop: asyncio.AbstractEventLoop, process: subprocess.Popen[Any], protocol: Any) -> None:
        super().__init__({"subprocess": process})
        self._loop, self._process, self._protocol, self._ended = loop, process, protocol, asyncio.Event()
        outputs = {number: pipe for number, pipe in ((1, process.stdout), (2, process.stderr)) if pipe}
        self._pipes: dict[int, Any] = {number: _Output() for number in outputs}
        if process.stdin:
            self._pipes[0] = _Input(process.stdin, partial(self._tell, protocol.pipe_connection_lost, 0, None))
        protocol.connection_made(self)
        for work in (self._await_end, *(partial(self._read, *each) for each in outputs.items())):
            threading.Thread(target=work, daemon=True).start()

    def _tell(self, callback: Callable[..., object], *arguments: Any) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback, *arguments)

    def _read(self, number: int, pipe: Any) -> None:
        with pipe, suppress(OSError):
            while chunk := pipe.read1(CHUNK):
                self._tell(self._protocol.pipe_data_received, number, chunk)
        self._tell(self._protocol.pipe_connection_lost, number, None)

    def _await_end(self) -> None:
        self._process.wait()
        for callback in (self._protocol.process_exited, self._ended.set, self.close):
            self._tell(callback)

    async def _wait(self) -> int:
        """Returns the exit status. asyncio's `Process.wait` calls this."""
        await self._ended.wait()
        return self._process.returncode

    def get_pid(self) -> int:
        return self._process.pid

    def get_returncode(self) -> int | None:
        return self._process.returncode

    def get_pipe_transport(self, fd: int) -> Any:
        return self._pipes.get(fd)

    def send_signal(self, signal: int) -> None:
        self._process.send_signal(signal)

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        if 0 in self._pipes:
            self._pipes[0].close()
        self._process.kill()


class _Input(asyncio.WriteTransport):
    def __init__(self, pipe: IO[bytes], on_closed: Callable[[], None]) -> None:
        super().__init__()
        self._pipe, self._on_closed, self._closing = pipe, on_closed, False
        self._thread = ThreadPoolExecutor(1, "webuncertainty-pipe")

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if not self._closing:  # If the child is gone, its output's end tells the caller.
            self._thread.submit(self._pipe.write, bytes(data))
            self._thread.submit(self._pipe.flush)

    def is_closing(self) -> bool:
        return self._closing

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._thread.submit(self._pipe.close).add_done_callback(lambda _: self._on_closed())
            self._thread.shutdown(wait=False)


class _Output(asyncio.ReadTransport):
    """A pipe that does not pause, so what the child prints is kept in memory until it is read."""

    def pause_reading(self) -> None:
        pass

    resume_reading = close = pause_reading
