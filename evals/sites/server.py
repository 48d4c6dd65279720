"""What the sites that run as a process share: a seeded original, a throwaway copy and a port."""

import inspect
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPException
from os import defpath, environ, pathsep
from pathlib import Path
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from ...core.shell import WINDOWS
from ...tools.files import read_only_uri
from .cache import cached, python_environment
from .commands import SiteError, hand_over, run, without_root

DATA = Path(__file__).parent / "data"
PASSWORD = "practice-password"
START_SECONDS = 120
STOP_SECONDS = 10

# A proxy named in the environment could not reach our loopback.
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server(ABC):
    """An application that serves a fresh copy of its seeded data while the `with` block lasts."""

    name: ClassVar[str]
    refuses_root: ClassVar[bool] = False
    ready_path: ClassVar[str] = "/"
    requirements: ClassVar[tuple[str, ...]] = ()  # pip's arguments, for a Python application
    shared_data: ClassVar[tuple[str, ...]] = ()  # the folders of `data/` that it uses beside its own

    url: str  # as a browser knows the site
    address: str  # where the application itself listens
    _port: int
    _home: Path
    _program: Path
    _version: object = None  # whatever else the seeded data depends on

    def __init__(self, proxy_url: str = "") -> None:
        """`proxy_url` is that of a reverse proxy in front of the site, for which the site then builds its links."""
        self._proxy_url = proxy_url

    def _install(self) -> Path:
        """Installs the application if need be, and returns the program that runs it."""
        return python_environment(self.name, *self.requirements) / "bin/python"

    @abstractmethod
    def _seed(self) -> None:
        """Fills the empty home folder."""

    @abstractmethod
    def _command(self) -> list[str | Path]:
        """Points the home folder's settings at this port, and returns the command that serves it."""

    def __enter__(self) -> Self:
        if WINDOWS:
            raise SiteError(f"{self.name} is set up only on Linux and macOS. On Windows, run this under WSL.")
        with ExitStack() as stack:
            self._program = self._install()
            self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f"{self.name}-")))
            self._scratch.chmod(0o711)
            self._home = self._scratch.resolve() / "home"
            self._pristine = cached(f"{self.name}-seeded", self._recipe(), self._build_pristine)
            self._choose_port()
            self.url = self._proxy_url or self.url
            self._running = stack.enter_context(ExitStack())
            self.reset()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def reset(self) -> None:
        """Restarts on the seeded data at the same URL, which also ends every login."""
        self._running.close()
        if self._home.exists():
            shutil.rmtree(self._home)
        shutil.copytree(self._pristine, self._home, symlinks=True)
        self._own_home()
        self._running.enter_context(self._serving())

    def _recipe(self) -> object:
        data = [path for name in (self.name, *self.shared_data) for path in sorted((DATA / name).rglob("*"))]
        sources = [Path(inspect.getfile(type(self))), *(path for path in data if path.suffix != ".pyc")]
        return str(self._program), self._version, [path.read_bytes() for path in sources if path.is_file()]

    def _copy_data(self) -> None:
        """Copies the site's files from `data/` into the home folder, where `nobody` can read them too."""
        for name in (self.name, *self.shared_data):
            shutil.copytree(DATA / name, self._home, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        self._own_home()

    def _run(self, *arguments: str | Path) -> str:
        """Returns the output of the site's program, run in the home folder as the site itself is."""
        return run(self._program, *arguments, **self._process_options())

    def _build_pristine(self, folder: Path) -> None:
        self._choose_port()
        self._home.mkdir()
        self._own_home()
        self._seed()
        shutil.copytree(self._home, folder, symlinks=True)

    def _choose_port(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = self.address = f"http://127.0.0.1:{self._port}"

    def _own_home(self) -> None:
        self._home.chmod(0o700)
        if self.refuses_root:
            hand_over(self._home)

    def _environment(self) -> dict[str, str]:
        # Not inherited, because a page can print it and ours holds API keys.
        path = f"{self._program.parent}{pathsep}{environ.get('PATH', defpath)}"
        return {"PATH": path, "HOME": str(self._home), "LANG": "C.UTF-8", "TZ": "UTC"}

    def _process_options(self) -> dict[str, Any]:
        return {"cwd": self._home, "env": self._environment(), **(without_root() if self.refuses_root else {})}

    @contextmanager
    def _serving(self) -> Iterator[None]:
        with self._process(self._command(), self._answers):
            yield

    @contextmanager
    def _process(self, command: Sequence[str | Path], is_ready: Callable[[], bool]) -> Iterator[None]:
        log = self._scratch / f"{Path(command[0]).name}.log"
        with log.open("wb") as output:
            try:
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **self._process_options()
                )
            except OSError as error:
                raise SiteError(f"Could not run {self.name}: {error}") from error
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SiteError(f"{self.name} did not start:\n{log.read_text('utf-8', 'replace')[-3000:]}")
                time.sleep(0.1)
            yield
        finally:
            process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _answers(self) -> bool:
        try:
            with direct.open(self.address + urlsplit(self.url).path + self.ready_path, timeout=30) as response:
                response.read()
        except (OSError, HTTPException):
            return False
        return True


class DatabaseServer(Server):
    """An application that keeps its data in SQLite. One with accounts names its main account."""

    database: ClassVar[str]
    username: str
    password: str

    def query(self, sql: str, *params: object) -> list[tuple[Any, ...]]:
        """Returns rows from the running application's own database."""
        with closing(sqlite3.connect(read_only_uri(self._home / self.database), uri=True, timeout=30)) as db:
            return db.execute(sql, params).fetchall()

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Adds rows to the running application's database, which is far quicker than its own forms for thousands."""
        columns, places = ", ".join(f'"{name}"' for name in rows[0]), ", ".join(f":{name}" for name in rows[0])
        self.execute(f'INSERT INTO "{table}" ({columns}) VALUES ({places})', *rows)

    def execute(self, sql: str, *rows: Mapping[str, object] | Sequence[object]) -> None:
        """Changes the running application's database, once for each row of parameters."""
        with closing(sqlite3.connect(self._home / self.database, timeout=30)) as db, db:
            db.executemany(sql, rows or [()])

    def checkpoint(self) -> Callable[[], None]:
        """Returns a function that puts the database back as it is now, with no restart and so no new login."""
        saved = sqlite3.connect(":memory:", check_same_thread=False)
        with closing(sqlite3.connect(self._home / self.database, timeout=30)) as db:
            db.backup(saved)

        def restore() -> None:
            with closing(sqlite3.connect(self._home / self.database, timeout=30)) as db:
                saved.backup(db)

        return restore
