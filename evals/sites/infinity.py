"""An app of WebArena-Infinity, served from the user's clone and scored by its own checkers."""

import asyncio
import json
import os
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from playwright.async_api import Browser
from playwright.async_api import Error as PlaywrightError

from ...core.text import one_line
from ...tools.browser.launch import first_line
from ...tools.subprocesses import allow_subprocesses
from .commands import SiteError
from .server import direct

NAME, SERVER = "infinity", "server.py"
START_SECONDS = 60
CHECK_SECONDS = 30
LONGEST_REPORT = 10_000_000
# The rest of our environment holds API keys.
INHERITED = ("APPDATA", "HOME", "LANG", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH", "SYSTEMROOT", "TZ")


@dataclass
class CheckerReport:
    passed: bool | None  # None if the checker crashed or did not end
    message: str


@dataclass
class InfinityApp:
    folder: Path
    url: str

    async def check(self, checkers: Sequence[str]) -> list[CheckerReport]:
        """Returns each checker's report on the app as it is now. They share a process until one of them ends it."""
        reports: list[CheckerReport] = []
        while left := checkers[len(reports) :]:
            async with _process(self.folder, DEVNULL, "check", self.url, *left) as lines:
                for _ in left:
                    try:
                        line, problem = await asyncio.wait_for(lines.readline(), CHECK_SECONDS), "it ended its process"
                    except TimeoutError:
                        line, problem = b"", f"it did not end in {CHECK_SECONDS} s"
                    reports.append(CheckerReport(*json.loads(line)) if line else CheckerReport(None, problem))
                    if not line:
                        break
        return reports


@asynccontextmanager
async def serving(folder: Path, browser: Browser) -> AsyncIterator[InfinityApp]:
    """Yields the app with its seed data. Each call starts a server of its own, which nothing earlier has touched."""
    with tempfile.TemporaryFile() as log:
        async with _process(folder, log, "serve", SERVER) as lines:
            try:
                port = int(await asyncio.wait_for(lines.readline(), START_SECONDS))
            except (TimeoutError, ValueError):
                log.seek(0)
                said = one_line(log.read()[-300:].decode(errors="replace"))
                raise SiteError(f"{folder / SERVER} did not start: {said}") from None
            app = InfinityApp(folder, f"http://127.0.0.1:{port}")
            await _seed(app, browser)
            yield app


async def _seed(app: InfinityApp, browser: Browser) -> None:
    """Opens the app once with no gate, which would block the save at load. The server has no data but that."""
    context = await browser.new_context()
    try:
        await context.route(lambda url: not url.startswith(f"{app.url}/"), lambda route: route.abort())
        async with asyncio.timeout(START_SECONDS):
            await (await context.new_page()).goto(app.url, timeout=0)
            while not await asyncio.to_thread(_has_state, app.url):
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise SiteError(f"{app.folder.name} saved no state within {START_SECONDS} s of loading") from None
    except PlaywrightError as error:
        raise SiteError(f"{app.folder.name} could not be loaded: {first_line(error)}") from None
    finally:
        with suppress(PlaywrightError):
            await context.close()


def _has_state(url: str) -> bool:
    with suppress(OSError), direct.open(f"{url}/api/state", timeout=5) as reply:
        return bool(reply.read())
    return False


@asynccontextmanager
async def _process(folder: Path, log: IO[bytes] | int, *arguments: str) -> AsyncIterator[asyncio.StreamReader]:
    """Yields the reports of `infinity_process`, which runs in the app's folder and leaves no file there."""
    allow_subprocesses()
    variables = {name: os.environ[name] for name in INHERITED if name in os.environ} | {"NO_PROXY": "*"}
    command = sys.executable, "-B", "-P", Path(__file__).with_name("infinity_process.py"), *arguments
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, env=variables, stdin=PIPE, stdout=PIPE, stderr=log, limit=LONGEST_REPORT
    )
    assert process.stdin and process.stdout
    try:
        yield process.stdout
    finally:
        process.stdin.close()
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
