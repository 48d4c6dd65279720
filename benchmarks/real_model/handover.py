"""Whole tasks with SmolLM3-3B as the model, and a strong one for the turns that it hands over.

Each task's own check judges it. docs/figures.md gives the method.
"""

import argparse
import asyncio
import itertools
import json
from collections import Counter
from pathlib import Path

from design import LONGEST_REPLY
from model_server import MODEL, ModelServer
from shared_replies import sharing

from webuncertainty import Settings
from webuncertainty.evals.arms import Design
from webuncertainty.evals.evaluation import EvalSetup, evaluate
from webuncertainty.evals.formats import Sources
from webuncertainty.evals.suites import load_suite
from webuncertainty.tools.run_folder import RunFolder

# Tasks with short pages. The agent was not developed on them with this model.
TASKS = [
    ("miniwob", "choose-list.403"), ("miniwob", "click-tab.403"),
    ("practice", "oscar-stock"), ("practice", "roundup-keyword"), ("practice", "roundup-own-phone"),
]  # fmt: skip
SETTINGS = {"writes": "auto", "questions": False, "screenshots": False, "max_calls": 20}
SETTINGS |= {"timeout": 36_000, "model_timeout": 3_600, "extra_body": {"max_tokens": LONGEST_REPLY, "user": "handover"}}


def played(suite: str, name: str, settings: Settings, out: Path) -> dict:
    outcomes, tasks = [], load_suite(suite, Sources(seeds=404), [name])
    asyncio.run(evaluate(suite, tasks, Design({"handover": settings}), out, EvalSetup(1, on_outcome=outcomes.append)))
    [outcome] = outcomes
    usage = RunFolder(out / outcome.run_dir).usage()
    calls = {model: each.calls for model, each in usage.models.items()}
    return outcome.model_dump(include={"task_id", "status", "passed", "strays"}) | calls | Counter(usage.handovers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--strong-model", nargs="+", required=True, help="NAME or NAME@URL, or one for each task")
    arguments = parser.parse_args()
    (replies := arguments.out / "replies").mkdir(parents=True)
    with ModelServer(5, quantization="Q4_0") as server, sharing(server.client().complete, replies) as url:
        for (suite, name), strong in zip(TASKS, itertools.cycle(arguments.strong_model)):
            settings = Settings(model=MODEL, base_url=url, strong_model=strong, **SETTINGS)
            print(line := json.dumps(played(suite, name, settings, arguments.out / name)), flush=True)
            with (arguments.out / "results.jsonl").open("a") as results:
                print(line, file=results)
