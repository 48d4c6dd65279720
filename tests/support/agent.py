"""Running the agent against a scripted endpoint, in this process or in another, and reading what it left."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from webuncertainty import Settings, aresume, arun

from .shared_browser import SharedBrowser

DECIDING = {"writes", "permit", "dry_run", "on_interrupt"}


class Agent:
    def __init__(self, llm, site, folder, profile="paper"):
        self.llm, self.site, self.folder, self.profile = llm, site, folder, profile
        self.run_dir = folder / "run"

    def settings(self, **changes):
        """Under `auto`, unless the test says who decides. `writes=None` gives the product's default."""
        given = {"model": "scripted", "base_url": self.llm.base_url, "profile": self.profile, "screenshots": False}
        given |= {} if DECIDING & changes.keys() else {"writes": "auto"}
        return Settings(**given | {"runs_dir": self.folder / "runs"} | changes)

    async def run(self, task="Do the task", path="/", **arguments):
        url = path if "://" in path else self.site.url + path
        default = {"writes": None} if DECIDING & arguments.keys() else {}
        result = await arun(task, url, self.settings(out=self.run_dir, **default), **arguments)
        self.run_dir = Path(result.run_dir)
        assert not self.llm.problems, self.llm.problems[0]
        return result

    async def resume(self, **arguments):
        result = await aresume(self.run_dir, **arguments)
        assert not self.llm.problems, self.llm.problems[0]
        return result

    def run_arguments(self, *flags, task="Do the task", path="/", by_default=False):
        model = ["--model", "scripted", "--base-url", self.llm.base_url, "--profile", self.profile]
        model += [] if by_default or {"--writes", "--permit", "--dry-run"} & set(flags) else ["--writes", "auto"]
        return ["run", task, "--url", self.site.url + path, *model, "--out", self.run_dir, *flags]

    def spawn(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", "webuncertainty", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, text=True, **pipes | options)

    def cli(self, *arguments, **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def lines(self, name):
        return [json.loads(line) for line in (self.run_dir / name).read_text().splitlines()]

    def events(self, *nodes):
        return [event for event in self.lines("events.jsonl") if not nodes or event["node"] in nodes]

    def nodes(self):
        return [event["node"] for event in self.events()]

    def branches(self):
        """Each branch that was taken, with its action and reward."""
        return [(event["node"], event["action"], event["reward"]) for event in self.events() if "reward" in event]

    def journal(self, kind):
        return [entry for entry in self.lines("writes.jsonl") if entry["kind"] == kind]


def browsers_of(pid=None):
    """The living browser processes that descend from this process, or from the one given.

    The shared browser counts only while a run uses it.
    """
    found, children = [], psutil.Process(pid).children(recursive=True)
    for driver in SharedBrowser.idle_processes:
        with suppress(psutil.NoSuchProcess):
            idle = driver.children(recursive=True)
            children = [child for child in children if child not in idle]
    for child in children:
        with suppress(psutil.NoSuchProcess):
            # The crash reporter is a daemon, and descends from this process only where that adopts orphans.
            if "chrom" in (name := child.name().lower()) and "crashpad" not in name:
                found += [child] if child.status() != psutil.STATUS_ZOMBIE else []
    return found
