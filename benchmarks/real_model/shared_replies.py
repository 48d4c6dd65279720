"""A proxy that gives the same reply to arms that ask the same question, and keeps each reply on disk.

Two arms then differ only where their algorithms do, and not by the luck of sampling. A request names its arm in `user`.
An arm that repeats a question gets a new sample, as it would from the model itself.
"""

import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from webuncertainty.tools.files import write_private

# Each worker serves the site on a port of its own, which must not make two questions differ.
SITE, ONE_SITE = re.compile(r"127\.0\.0\.1:\d+"), "127.0.0.1:8000"
Complete = Callable[[dict[str, Any]], str]  # from a request to the body of its reply


class SharedReplies:
    def __init__(self, complete: Complete, folder: Path) -> None:
        self._complete, self._folder = complete, folder
        self._asked: Counter[tuple[str, str]] = Counter()
        self._asking: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._counting = threading.Lock()

    def reply(self, body: str) -> str:
        request = json.loads(SITE.sub(ONE_SITE, body))
        arm, question = request.pop("user"), json.dumps(request, sort_keys=True)
        with self._counting:
            self._asked[arm, question] += 1
            key = sha256(f"{self._asked[arm, question]} {question}".encode()).hexdigest()
            lock, path = self._asking[key], self._folder / f"{key}.json"
        with lock:
            if not path.exists():
                write_private(path, self._complete(request | {"seed": int(key[:7], 16)}))
        site = SITE.search(body)
        return path.read_text("utf-8").replace(ONE_SITE, site[0] if site else ONE_SITE)


@contextmanager
def sharing(complete: Complete, folder: Path) -> Iterator[str]:
    """Yields the base URL."""
    replies = SharedReplies(complete, folder)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            try:
                status, body = 200, replies.reply(self.rfile.read(int(self.headers["Content-Length"])).decode())
            except HTTPError as error:
                status, body = error.code, error.read().decode()
            with suppress(ConnectionError):  # The evaluation was stopped.
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body.encode())))
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
