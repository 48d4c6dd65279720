"""Stops Chromium's processes while its run waits, and sees to it that they end without running again.

Chromium sends a held request when its debugger goes away, and a page sends beacons as it closes. A stopped process
does neither, whatever becomes of this one. Windows has none of this, and keeps no browser.
"""
# pyright: reportAttributeAccessIssue=false

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

# It acts when the time is up or its input closes, as that does however this process ends. `0` is its own group.
WATCHDOG = """
end() { kill -s KILL -- "-$1"; rm -rf -- "$3"; kill -s KILL 0; }
trap 'end "$@"' HUP INT TERM
(sleep "$2"; end "$@") &
read _
end "$@"
"""


class Frozen:
    """A stopped Chromium. Its methods block for a moment, so async code calls them in a thread."""

    def __init__(self, group: int, driver: psutil.Process, seconds: float) -> None:
        self._group, self._driver = group, driver
        self.folder = Path(tempfile.mkdtemp(prefix="webuncertainty-"))  # private, and gone when the browser is
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG, "sh", str(group), str(int(seconds) + 1), str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        _signal(group, signal.SIGSTOP)
        self._processes = [each for each in driver.children(recursive=True) if _group_of(each) == group]

    @classmethod
    def of(cls, pid: int, seconds: float) -> Self | None:
        """Stops the browser that gives this as its process id. Returns None if that is no process that we started.

        A browser in a sandbox such as Flatpak's counts its ids apart, so the id could be anybody's.
        """
        with suppress(psutil.Error, OSError):
            line = [psutil.Process(pid), *psutil.Process(pid).parents()]
            ours = line[: line.index(psutil.Process())] if psutil.Process() in line else []
            # Playwright's driver starts the browser, or a script around it, as the leader of a new group.
            if len(ours) > 1 and os.getpgid(pid) == ours[-2].pid:
                return cls(ours[-2].pid, ours[-1], seconds)
        return None

    @property
    def is_whole(self) -> bool:
        """Whether all its processes are still there, and its driver."""
        return bool(self._processes) and all(map(_lives, [self._driver, *self._processes]))

    def thaw(self) -> None:
        _signal(self._group, signal.SIGCONT)
        self._dismiss_watchdog()

    def kill(self) -> None:
        if any(map(_lives, self._processes)):  # Otherwise the group's id may be another's by now.
            _signal(self._group, signal.SIGKILL)
        self._dismiss_watchdog()

    @property
    def has_driver(self) -> bool:
        return _lives(self._driver)

    def end_driver(self) -> None:
        with suppress(psutil.Error):
            self._driver.kill()

    def _dismiss_watchdog(self) -> None:
        _signal(self._watchdog.pid, signal.SIGKILL)
        self._watchdog.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)


def _signal(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # It has ended.
        os.killpg(group, number)


def _group_of(process: psutil.Process) -> int | None:
    with suppress(OSError):
        return os.getpgid(process.pid) if _lives(process) else None
    return None


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
