"""Runs async work for sync callers. A loop that keeps a browser goes on in a thread, and also runs the resume."""

import asyncio
import threading
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .keeper import is_busy, kept_for

T = TypeVar("T")
POLL_SECONDS = 0.1

_callers: Counter[asyncio.AbstractEventLoop] = Counter()  # for each loop in a thread, how many wait for work on it
_lock = threading.Lock()


def wait_for(work: Coroutine[Any, Any, T], run_dir: str | Path | None = None) -> T:
    """Returns the coroutine's result to sync code, also where a loop is already running, as in a notebook.

    `run_dir` is the run that the work resumes.
    """
    running, kept = None, kept_for(Path(run_dir).resolve()) if run_dir else None
    with suppress(RuntimeError):
        running = asyncio.get_running_loop()
    with _lock:
        loop = kept.loop if kept and kept.loop in _callers and kept.loop is not running else None
        _callers.update([loop] if loop else [])
    if loop:
        return _result_on(loop, work)
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    if running:
        return _result_on(_in_thread(runner, callers=1), work)
    try:
        return runner.run(work)
    finally:
        if is_busy(runner.get_loop()):
            _in_thread(runner, callers=0)
        else:
            runner.close()


def _in_thread(runner: asyncio.Runner, callers: int) -> asyncio.AbstractEventLoop:
    """Runs the loop for as long as it is needed. The thread does not keep Python from exiting."""
    loop = runner.get_loop()

    def is_needed() -> bool:
        with _lock:
            if not (_callers[loop] or is_busy(loop)):
                del _callers[loop]
            return loop in _callers

    async def stay() -> None:
        while is_needed():
            await asyncio.sleep(POLL_SECONDS)

    def run() -> None:
        with suppress(RuntimeError), runner:  # Closing takes a thread, which an exiting Python does not start.
            runner.run(stay())

    with _lock:
        _callers[loop] = callers
    threading.Thread(target=run, name="webuncertainty-loop", daemon=True).start()
    return loop


def _result_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    over = threading.Event()

    async def to_its_end() -> T:
        try:
            return await work
        finally:
            over.set()

    future = asyncio.run_coroutine_threadsafe(to_its_end(), loop)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        over.wait()  # It has to abort what it holds.
        raise
    finally:
        with _lock:
            _callers[loop] -= 1
