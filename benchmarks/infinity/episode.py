"""One agent's try at one task, on a fresh app. Its folder has each call, the agent's log and at last a record."""

import asyncio
import json
import sys
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from counting import CountingProxy
from protocol import MOST_CALLS
from race.confinement import confined_browser, confined_variables
from race.rival import rival_command
from race.serving import PATIENCE

from webuncertainty import Settings
from webuncertainty.core.errors import WebUncertaintyError
from webuncertainty.evals.sites.infinity import serving
from webuncertainty.tools.browser.launch import launch

OURS, THEIRS = AGENTS = "webuncertainty", "browser-use"
RECORD = "episode.json"


@dataclass
class Episode:
    passed: bool | None  # None if the checker crashed
    status: str  # the agent's own claim, or `crashed`
    verified: bool | None  # by our `verify` or their judge

    @classmethod
    def read(cls, folder):
        return cls(**json.loads((folder / RECORD).read_text()))


async def play(agent, task, out, browser, base_url, model):
    """Returns the stored episode, and plays it first if there is none. What a stopped one left is set aside."""
    folder = out.absolute() / agent / task.id
    if (folder / RECORD).exists():
        return Episode.read(folder)
    if folder.exists():
        folder.rename(folder.with_name(f"{task.id}.stopped-{time.time_ns()}"))
    folder.mkdir(parents=True)
    async with AsyncExitStack() as stack:
        async with launch(Settings(browser_path=browser)) as launched:
            app = await stack.enter_async_context(serving(task.app, launched.browser))
        proxy = stack.enter_context(CountingProxy(base_url, folder))
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        command = _command(agent, task.text, f"{app.url}/", proxy.url, confined_browser(browser, home), model, folder)
        ending = await _run(command, home, proxy.url, folder)
        if proxy.outage or not proxy.calls:
            raise WebUncertaintyError(f"The episode in {folder} does not count: {proxy.outage or 'it made no call'}")
        (report,) = await app.check([task.checks.checker])
    episode = Episode(report.passed, ending.get("status", "crashed"), ending.get("verified"))
    (folder / "checker.txt").write_text(report.message, "utf-8")
    (folder / RECORD).write_text(json.dumps(asdict(episode)))
    return episode


def _command(agent, task, url, endpoint, browser, model, folder):
    if agent == THEIRS:
        # The last call is for its judge.
        return rival_command(task, url, endpoint, browser, "--model", model, "--max-steps", MOST_CALLS - 1)
    flags = ["--url", url, "--base-url", endpoint, "--model", model, "--browser-path", browser, "--writes", "auto"]
    flags += ["--max-calls", MOST_CALLS, "--model-timeout", PATIENCE, "--timeout", PATIENCE * MOST_CALLS]
    return [sys.executable, "-m", "webuncertainty", "run", *flags, "--out", folder / "run", "--json", "--", task]


async def _run(command, home, endpoint, folder):
    """Returns the JSON that the agent prints as it ends, or {}."""
    variables = confined_variables(home, endpoint)
    with (folder / "ending.json").open("wb") as ending, (folder / "log.txt").open("wb") as log:
        pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": ending, "stderr": log}
        process = await asyncio.create_subprocess_exec(*map(str, command), cwd=home, env=variables, **pipes)
    try:
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
    with suppress(ValueError):
        return json.loads((folder / "ending.json").read_bytes())
    return {}
