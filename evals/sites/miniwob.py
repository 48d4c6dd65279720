"""The MiniWoB++ tasks, each as a page that plays one seeded episode and reports how it ended."""

import json
import re
import threading
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from .cache import package_file, python_environment
from .server import DATA

EPISODE_PATH = re.compile(r"/(?P<seed>-?\d+)/(?P<name>[\w-]+)\.html")
CORE_SCRIPT = re.compile(r"""<script[^>]*core/core\.js["']\s*>\s*</script>""")

# By task and seed: the first `utterance` and the first `reward` that a page reported.
Episodes = dict[tuple[str, int], dict[str, Any]]


class MiniWoB:
    """Serves the tasks from a thread while the `with` block lasts."""

    name = "miniwob"
    url: str
    tasks: list[str]

    def __enter__(self) -> Self:
        environment = python_environment("miniwob", "--no-deps", "miniwob==1.1.0")
        html = package_file(environment, "miniwob/html")
        self.tasks = sorted(page.stem for page in html.glob("miniwob/*.html"))
        self._episodes: Episodes = {}
        self._server = _Server(("127.0.0.1", 0), partial(_EpisodeHandler, html=html, episodes=self._episodes))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def reset(self) -> None:
        """Forgets every episode, so that each can be played again."""
        self._episodes.clear()

    def task_url(self, name: str, seed: int) -> str:
        self._check(name)
        # One folder deep, like the original pages, whose scripts are at `../core`.
        return f"{self.url}/{seed:d}/{name}.html"

    def utterance(self, name: str, seed: int) -> str:
        """Returns the instruction, which the page makes up as it loads."""
        self._check(name)
        if (utterance := self._episodes.get((name, seed), {}).get("utterance")) is None:
            raise LookupError(f"The instruction is unknown until a browser loads {self.task_url(name, seed)}")
        return utterance

    def reward(self, name: str, seed: int) -> float | None:
        """Returns the episode's first reward, without the time penalty, or None if it has not ended."""
        self._check(name)
        reward = self._episodes.get((name, seed), {}).get("reward")
        return None if reward is None else float(reward)

    def _check(self, name: str) -> None:
        if name not in self.tasks:
            raise ValueError(f"MiniWoB++ has no task named {name!r}")


class _Server(ThreadingHTTPServer):
    # The default of 5 is fewer than one browser opens at once, and a dropped connection waits a second.
    request_queue_size = 128


class _EpisodeHandler(SimpleHTTPRequestHandler):
    def __init__(self, *connection: Any, html: Path, episodes: Episodes) -> None:
        self._html, self._episodes = html, episodes
        super().__init__(*connection, directory=str(html))

    def handle(self) -> None:
        # A browser drops its connections whenever it leaves a page.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        episode = EPISODE_PATH.fullmatch(path)
        if episode and (page := self._html / "miniwob" / f"{episode['name']}.html").exists():
            self._play(page, self._episodes.setdefault((episode["name"], int(episode["seed"])), {}), episode["seed"])
        elif path in ("/episode.js", "/episode.css"):
            self._send((DATA / "miniwob" / path[1:]).read_text("utf-8"), self.guess_type(path))
        elif path.startswith(("/core/", "/common/")):
            super().do_GET()
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _play(self, page: Path, episode: dict[str, Any], seed: str) -> None:
        if report := self.headers["X-Episode"]:
            for key, value in json.loads(unquote(report)).items():
                episode.setdefault(key, value)
            self._send(json.dumps({"over": "reward" in episode}), "application/json")
        else:
            tags = f'<link rel="stylesheet" href="/episode.css"><script src="/episode.js" data-seed="{seed}"></script>'
            self._send(CORE_SCRIPT.sub(rf"\g<0>{tags}", page.read_text(encoding="utf-8"), count=1), "text/html")

    def _send(self, text: str, kind: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
