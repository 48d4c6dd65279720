"""Makes the folders in `released/` whose names start with `second`. Its argument holds that release's package."""

import os
import sys
import tempfile
from pathlib import Path

from migrations.make_jobs import archive
from migrations.make_released import BUY, SHOP, URL
from support.agent import Agent
from support.credulous import Credulous, button, form
from support.merging import Merging
from support.rows import play
from support.scripted import click, fill
from support.site import Site

READS = ["POST /list", "PUT /layout", "DELETE /cart"]
TASK, SHEET = "Buy {item} for {name}", "item,name\nkettle,Ann\nlamp,Bo\n"


def stock(site):
    on_load = "<script>fetch('/layout', {method: 'PUT'}); fetch('/list', {method: 'POST'})</script>"
    others = form("Donate", "/donate") + button("Empty", "fetch('/cart', {method: 'DELETE'})")
    others += button("Fold", "fetch('/layout', {method: 'PUT'})")
    site["/"], site["/buy"] = SHOP.format(0) + others + on_load, "Thank you"


def buyer(llm):
    play(llm, "Buy", lambda _, item, name: [fill("Item", item), click("Buy")])


def make(release, kind):
    """A run has one write rejected and waits for the next. A batch waits at its first row. Answers make a profile.

    A finished run has a replay, which waits.
    """
    with Site() as site, Merging() as llm, tempfile.TemporaryDirectory() as folder:
        stock(site)
        agent, kept = Agent(llm, site, Path(folder), "fast"), ["run"]
        environment = os.environ | {"PYTHONPATH": release, "XDG_CONFIG_HOME": f"{folder}/config"}
        flags = ["--url", URL, "--writes", "ask", "--proxy", site.url, "--no-screenshots"]
        flags += [part for pattern in READS for part in ("--read", pattern)]
        if kind == "batch":
            buyer(llm)
            (agent.folder / "rows.csv").write_text(SHEET)
            commands = [["batch", TASK, "--rows", "rows.csv", *agent.run_arguments(*flags)[2:]]]
        elif kind == "finished":
            Credulous(llm, BUY)
            commands = [agent.run_arguments(*flags, task="Buy a kettle"), ["resume", "run", "--approve"]]
            commands += [["replay", "run", "--set", "kettle=lamp", "--writes", "ask", "--out", "replay"]]
            kept = ["run", "replay"]
        elif kind == "profile":
            Credulous(llm, click("Fold"), click("Empty"))
            commands = [agent.run_arguments(*flags[:7]), *[["resume", "run", "--only-reads"]] * 2]
            kept = ["config/webuncertainty"]
        else:
            Credulous(llm, click("Donate"), BUY | {"irreversible": kind == "flagged"})
            commands = [agent.run_arguments(*flags, task="Buy a kettle"), ["resume", "run", "--reject", "Not today"]]
        for command in commands:
            print(agent.cli(*command, env=environment).stdout)
        archive(agent.folder, f"second-{kind}", *kept)


if __name__ == "__main__":
    for kind in ("held", "flagged", "finished", "batch", "profile"):
        make(sys.argv[1], kind)
