"""This agent in both profiles, browser-use 1.0 and bare Playwright, on the same tasks with the same actions.

The model is scripted and instant, and knows the way before it has seen a page. So this measures the least that each
can cost, with our `verify` and their judge, and says nothing of success. The contestants take turns on each task.
browser-use installs into an environment of its own at first use.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import groupby, product
from pathlib import Path

from browser_path import browser_path
from confinement import confined_browser, confined_variables
from endpoint import TOKENIZER, Endpoint, Ledger
from ours import Merged, PerRole
from rival import rival_command
from tables import print_tables
from tasks import load
from theirs import Theirs

from webuncertainty.evals import sites
from webuncertainty.tools.browser.launch import FLAGS

HERE = Path(__file__).parent
PROFILES = {"fast": Merged, "paper": PerRole}
CONTESTANTS = (*PROFILES, "browser-use", "playwright")


def entry(contestant, task, url, endpoint, browser, mistakes):
    """Returns the command that runs a contestant, and its scripted model."""
    if contestant in PROFILES:
        flags = ["--url", url, "--base-url", endpoint, "--writes", "auto", "--browser-path", browser]
        command = [sys.executable, "-m", "webuncertainty", "run", task.words, *flags, "--profile", contestant]
        return command, PROFILES[contestant](task, mistakes)
    if contestant == "playwright":
        steps = json.dumps([[step.op, step.css, step.value] for turn in task.turns for step in turn.steps])
        return [sys.executable, HERE / "run_playwright.py", url, browser, steps, *FLAGS], None
    return rival_command(task.words, url, endpoint, browser), Theirs(task, url, mistakes)


def run(contestant, task, site, endpoint, tokenizer, mistakes):
    site.reset()
    assert not task.is_done(site), f"{task.name} is done before it has begun"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        browser = confined_browser(browser_path(), Path(home))
        command, policy = entry(contestant, task, task.url(site), endpoint.url, browser, mistakes)
        endpoint.ledger = ledger = Ledger(policy)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        began = time.monotonic()
        process = subprocess.Popen(command, cwd=home, env=confined_variables(home, endpoint.url), **pipes)
        ledger.pid = process.pid
        output, _ = process.communicate()
        seconds = time.monotonic() - began - ledger.serving
    # A run that was cut short after its last write would look cheap.
    if not (done := task.is_done(site) and not ledger.problem):
        print(f"{contestant} failed {task.name}:\n{ledger.problem or output.decode()[-2000:]}", file=sys.stderr)
    sent, repeated, received = ledger.tokens(tokenizer)
    figures = {"calls": len(ledger.prompts), "input": sent, "repeated": repeated, "output": received}
    figures |= {"seconds": seconds, "startup": (ledger.first_call or began) - began, "memory": ledger.peak_memory}
    return {"tasks": 1, "done": int(done)} | figures


def main(arguments):
    from tokenizers import Tokenizer

    tokenizer, endpoint = Tokenizer.from_pretrained(TOKENIZER), Endpoint()
    rounds = [defaultdict(Counter) for _ in range(arguments.rounds)]
    tasks = [task for task in load() if not arguments.tasks or task.name in arguments.tasks]
    tasks = [task for task in tasks if not arguments.mistakes or any(turn.wrong for turn in task.turns)]
    for kind, on_site in groupby(tasks, lambda task: task.site):
        with getattr(sites, kind)() as site:
            for task, totals, contestant in product(on_site, rounds, arguments.contestants):
                figures = run(contestant, task, site, endpoint, tokenizer, arguments.mistakes)
                print(task.name, contestant, {name: round(value, 1) for name, value in figures.items()}, flush=True)
                totals[contestant].update(figures)
    print_tables(rounds)
    return 0 if all(total["done"] == total["tasks"] for totals in rounds for total in totals.values()) else 1


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tasks", nargs="+", help="by name; all by default")
parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=CONTESTANTS)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--mistakes", action="store_true", help="the first choice is wrong on one step in five")
sys.exit(main(parser.parse_args()))
