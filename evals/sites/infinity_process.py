"""Runs a WebArena-Infinity clone's code, away from ours: `serve SERVER` or `check URL CHECKER...`.

It reports in lines of JSON, and ends when its input does, so that it cannot outlive its parent.
"""

import json
import os
import runpy
import socket
import sys
import threading
from typing import Any, TextIO

# The usual 5 are fewer than one browser opens at once, and a dropped connection waits a second.
BACKLOG = 128


def serve(reports: TextIO, server: str) -> None:
    """Runs the server on a free port of loopback, whatever address it asks for, and reports the port."""
    bind, listen = socket.socket.bind, socket.socket.listen

    def listen_and_report(self: socket.socket, *_: Any) -> None:
        listen(self, BACKLOG)
        print(self.getsockname()[1], file=reports, flush=True)

    socket.socket.bind = lambda self, _: bind(self, ("127.0.0.1", 0))
    socket.socket.listen = listen_and_report
    sys.argv = [server, "--port", "0"]
    sys.path.insert(0, os.curdir)
    runpy.run_path(server, run_name="__main__")


def check(reports: TextIO, url: str, *checkers: str) -> None:
    """Reports whether each checker passes the app, or null if it crashes, and its message."""
    for checker in checkers:
        try:
            passed, message = runpy.run_path(checker)["verify"](url)
            report = [bool(passed), str(message)]
        except Exception as error:  # noqa: BLE001  # The code is not ours.
            report = [None, f"{type(error).__name__}: {error}"]
        print(json.dumps(report), file=reports, flush=True)


def _end_with_input(descriptor: int) -> None:
    os.read(descriptor, 1)
    os._exit(1)


if __name__ == "__main__":
    # What the clone's code prints must not be taken for a report, and it must not wait on our pipe.
    lifeline, output = os.dup(0), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_input, args=(lifeline,), daemon=True).start()
    {"serve": serve, "check": check}[sys.argv[1]](output, *sys.argv[2:])
