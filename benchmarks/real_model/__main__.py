"""SmolLM3-3B through the ordinary prompts on MiniWoB++: ConActU, plain MCTS and no search, on equal budgets.

A folder that holds results is continued. The first run compiles llama.cpp, which needs cmake and a C++ compiler.
docs/figures.md gives the method.
"""

import argparse
import asyncio
from pathlib import Path

from design import ARMS, KINDS, LONGEST_REPLY, SEEDS, SETTINGS
from figures import print_figures
from model_server import MODEL, ModelServer
from shared_replies import sharing

from webuncertainty import Settings
from webuncertainty.cli.scoreboard import Scoreboard
from webuncertainty.evals.arms import Design
from webuncertainty.evals.evaluation import EvalSetup, evaluate
from webuncertainty.evals.formats import Sources
from webuncertainty.evals.suites import load_suite

SLOTS = 4  # On two cores, more requests at once gave no more tokens a second.
WORKERS = 8  # Some wait for a reply that another has asked for.


def run(out: Path, seeds: list[int]) -> None:
    """Runs every arm on one seed before the next, so that a run which is cut short still has whole pairs."""
    (out / "replies").mkdir(parents=True, exist_ok=True)
    with ModelServer(SLOTS) as server, sharing(server.client().complete, out / "replies") as url:
        settings = {
            arm: Settings(
                model=MODEL, base_url=url, extra_body={"max_tokens": LONGEST_REPLY, "user": arm}, **SETTINGS | changes
            )
            for arm, changes in ARMS.items()
        }
        for seed in seeds:
            tasks = load_suite("miniwob", Sources(seeds=seed + 1), [f"{kind}.{seed}" for kind in KINDS])
            with Scoreboard(out / "eval", quiet=False, reports=False) as board:
                setup = EvalSetup(WORKERS, on_start=board.start, on_outcome=board.add)
                asyncio.run(evaluate("miniwob", tasks, Design(settings), out / "eval", setup))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--seeds", type=int, nargs="+", default=SEEDS, metavar="N", help="Default: those of design.py.")
    choice("--report", action="store_true", help="Print the figures of what has run, and run nothing.")
    arguments = parser.parse_args()
    if not arguments.report:
        run(arguments.out, arguments.seeds)
    print_figures(arguments.out / "eval")
