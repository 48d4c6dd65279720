"""Makes the run folders in `released/`. Its argument is a folder with the first release in `webuncertainty/`."""

import os
import sys
import tarfile
import tempfile
from pathlib import Path

from support.agent import Agent
from support.credulous import Credulous, field, form
from support.merging import PROFILES, Merging
from support.scripted import click, fill, option
from support.site import Site

FOLDER = Path(__file__).with_name("released")
# A checkpoint holds digests of the page's URL, so the shop has to be found under the same one, through a proxy.
URL = "http://shop.localhost/"
SHOP = form("Buy", "/buy", field("item") + "<input type=hidden name=csrf value=t{}>")
BUY = option(fill("Item", "kettle"), click("Buy"))


def stock(site, token=0):
    site["/hall"], site["/"], site["/buy"] = "<a href=/>Shop</a>", SHOP.format(token), "Thank you"


def make(release, profile, kind):
    """Buys a kettle. The run waits for approval, finishes, or is killed while the write is dreamt or sent."""

    def kill(reply):
        process.kill()
        process.wait()
        return reply

    with Site() as site, Merging() as llm, tempfile.TemporaryDirectory() as folder:
        stock(site)
        agent, waits = Agent(llm, site, Path(folder), profile), kind in ("", "flagged")
        moves = ([click("Shop")] if not waits else []) + [BUY | {"irreversible": kind == "flagged"}]
        Credulous(llm, *moves, dream=lambda _: kill(9) if kind == "killed" else 9)
        if kind == "killed-sending":
            site["/buy"] = lambda _: kill("Thank you")
        flags = ["--url", URL, "--writes", "ask"] if waits else ["--url", f"{URL}hall"]
        arguments = agent.run_arguments(*flags, "--proxy", site.url, "--no-screenshots", task="Buy a kettle")
        process = agent.spawn(*arguments, env=os.environ | {"PYTHONPATH": release})
        assert process.wait() == (1 if waits else 0 if kind == "finished" else -9)
        with tarfile.open(FOLDER / f"{profile}{f'-{kind}' * bool(kind)}.tar.xz", "w:xz") as archive:
            archive.add(agent.run_dir, "run")


if __name__ == "__main__":
    for profile in PROFILES:
        for kind in ("", "flagged", "finished", "killed", "killed-sending"):
            make(sys.argv[1], profile, kind)
