"""SmolLM3-3B on Roundup tasks of one write: does the confidence tell a true `done` from a false one?

A folder that holds results is continued. Each first claim is also judged by the last commit that had no `verify`, which
has to be in this repository's history. docs/figures.md gives the method.
"""

import argparse
import asyncio
import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from model_server import MODEL, ModelServer
from playwright.async_api import Browser
from shared_replies import sharing
from tracker import Tracker
from writes_design import BEFORE, LONGEST_REPLY, SEEDS, narrowed
from writes_episode import chromium, episodes_in, play
from writes_figures import print_figures

from webuncertainty.evals.sites.commands import run

HERE = Path(__file__).resolve().parent
SLOTS = 4  # llama.cpp multiplies four rows at a time, so fewer requests at once gain nothing over one.
WORKERS = 5  # One is ready when a slot comes free.


async def work(seeds: Iterator[int], browser: Browser, out: Path, url: str) -> None:
    with Tracker() as site:
        for seed in seeds:
            body = {"max_tokens": LONGEST_REPLY, "user": str(seed)}
            episode = await play(seed, site, browser, out / "after", model=MODEL, base_url=url, extra_body=body)
            print(seed, episode.result["status"], flush=True)


async def play_all(out: Path, seeds: list[int], threads: int | None, minutes: float) -> None:
    """Finishes each episode that it starts, since dropping those under way would favour short ones."""
    (out / "replies").mkdir(parents=True, exist_ok=True)
    finished, last_start = episodes_in(out / "after"), time.monotonic() + 60 * minutes
    left = (seed for seed in seeds if seed not in finished and time.monotonic() < last_start)
    with ModelServer(SLOTS, threads) as server:
        client = server.client()
        with sharing(lambda request: client.complete(narrowed(request)), out / "replies") as url:
            async with chromium() as browser:
                await asyncio.gather(*(work(left, browser, out, url) for _ in range(WORKERS)))


def judge_as_before(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run("git", "archive", "--prefix=webuncertainty/", f"--output={scratch}/old.tar", BEFORE, cwd=HERE.parents[1])
        run("tar", "-xf", "old.tar", cwd=scratch)
        program = [sys.executable, HERE / "writes_episode.py", out / "after", out / "before"]
        run(*program, env=os.environ | {"PYTHONPATH": scratch})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--threads", type=int, help="The model's. Give 1 on a machine that is busy. Default: all.")
    parser.add_argument("--minutes", type=float, default=math.inf, help="Start no episode after this long.")
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--seeds", type=int, nargs="+", default=SEEDS, metavar="N", help="Default: those of writes_design.py.")
    choice("--report", action="store_true", help="Judge the finished episodes and print the figures, with no model.")
    arguments = parser.parse_args()
    if not arguments.report:
        asyncio.run(play_all(arguments.out, arguments.seeds, arguments.threads, arguments.minutes))
    judge_as_before(arguments.out)
    print_figures(episodes_in(arguments.out / "before"), episodes_in(arguments.out / "after"))
