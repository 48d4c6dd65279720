"""A worker in a process of its own, so that a crash or a leak costs one task at most."""

import asyncio
import os
import signal
import subprocess
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..subprocesses import allow_subprocesses
from .protocol import Work, WorkerLost

STOP_SECONDS = 30
GRACE_SECONDS = 1800  # beyond the run's own limit, to install a site and to score
LONGEST_LINE = 50_000_000
# In a group of its own, Ctrl-C does not reach a worker's browser, and what it started can be ended with it.
if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}


class ProcessWorker:
    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        self._variables = dict(variables or {})
        self._process: Process | None = None

    async def ready(self) -> None:
        """Returns at once. The process starts with the first job, since there may be none."""

    async def do(self, job: Work) -> Any:
        if self._process is None or self._process.returncode is not None:
            await self.close()
            allow_subprocesses()
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", job.served_by),
                stdin=PIPE,
                stdout=PIPE,
                env=os.environ | self._variables,
                limit=LONGEST_LINE,
                **_OWN_GROUP,
            )
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.write(job.model_dump_json().encode() + b"\n")
        try:
            line = await asyncio.wait_for(process.stdout.readline(), job.settings["timeout"] + GRACE_SECONDS)
        except TimeoutError:
            await self.close()
            raise WorkerLost("it stopped answering") from None
        if not line.endswith(b"\n"):
            await self.close()
            raise WorkerLost(f"it ended with code {process.returncode}")
        return job.outcome_type.model_validate_json(line)

    async def close(self) -> None:
        """Ends the process by closing its input, which makes it stop its run resumably and close its sites."""
        process, self._process = self._process, None
        if process is None or process.stdin is None:
            return
        process.stdin.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), STOP_SECONDS)
        finally:
            _end_with_children(process)
        await process.wait()


def _end_with_children(process: Process) -> None:
    if kill_group := getattr(os, "killpg", None):
        with suppress(ProcessLookupError, PermissionError):
            kill_group(process.pid, signal.Signals["SIGKILL"])
    elif process.returncode is None:  # Once it has ended, its id may be another's. Playwright then closes the browser.
        with suppress(OSError):
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        with suppress(OSError):
            process.kill()
