"""The ablation and both sweeps on the practice suite, with the simulated policy in the model's place.

    python benchmarks/simulation/grid.py OUT [STAGE ...] [--seeds N ...] [--only GLOB] [--every N] [--workers N]

It simulates the mechanism. None of its figures is a model's success rate. Each seed has a folder in OUT, and one that
holds results is continued. The tables pool the seeds, and pair the arms by task and seed.
"""

import argparse
import asyncio
from dataclasses import replace
from pathlib import Path

from branches import print_calls
from endpoint import simulated
from policy import Parameters

from webuncertainty import Settings
from webuncertainty.cli.scoreboard import Scoreboard, print_summary
from webuncertainty.evals.arms import ARMS, Design
from webuncertainty.evals.evaluation import EvalSetup, evaluate
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.evals.output.files import write_outputs
from webuncertainty.evals.output.summary import EvalSummary, summarize
from webuncertainty.evals.suites import load_suite

BASE = {"profile": "paper", "writes": "auto", "questions": False, "screenshots": False, "max_calls": 80}
FAST = {"profile": "fast"}
MEASURED = ("votes", "words")  # sources of confidence, as a real model gave them
OTHERS = ("explicit", "implicit", "webdreamer", "browseconf-zero", "browseconf-summary", "browseconf-neg")
# The ends of delta's range are the two fixed planners, as in the paper.
SWEEPS = {
    "delta": {
        "0": "implicit",
        "0.2": "delta=0.2",
        "0.4": "full",
        "0.6": "delta=0.6",
        "0.8": "delta=0.8",
        "1": "explicit",
    },
    "tau": {"0": "tau=0", "2": "tau=2", "4": "tau=4", "6": "full", "8": "tau=8", "10": "tau=10"},
}
# Each stage's arms, and by default every how-manieth task it takes.
STAGES = {
    "main": ({name: ARMS[name] for name in ("full", "reactive", "plain")}, 1),
    "fast": ({"fast": FAST}, 1),
    "long": ({"long": FAST}, 1),
    "control": ({"uninformed": {}}, 1),
    **{each: ({each: {}, f"{each}, plain": ARMS["plain"]}, 1) for each in MEASURED},
    "siblings": ({"votes, siblings first": {"eu_threshold": 1, "au_threshold": 0}}, 1),  # no backtrack or penalize
    "ablation": ({name: ARMS[name] for name in OTHERS}, 2),
    "sweeps": ({f"{s}={v}": {s: float(v)} for s in SWEEPS for v, arm in SWEEPS[s].items() if "=" in arm}, 2),
}
# Every other arm has the default parameters.
POLICIES = {"uninformed": Parameters(calibration=0), "long": Parameters(long_moves=True)}
POLICIES |= {arm: Parameters(measured=each) for each in MEASURED for arm in STAGES[each][0]}
POLICIES["votes, siblings first"] = POLICIES["votes"]


def run_stage(stage: str, out: Path, seed: int, only: list[str], every: int | None, workers: int) -> None:
    arms, usual = STAGES[stage]
    tasks = load_suite("practice", only=only)[:: every or usual]
    with simulated({f"simulated {arm}": replace(POLICIES.get(arm, Parameters()), seed=seed) for arm in arms}) as url:
        settings = {arm: Settings(model=f"simulated {arm}", base_url=url, **BASE | arms[arm]) for arm in arms}
        with Scoreboard(out, quiet=False, reports=False) as board:
            setup = EvalSetup(workers, on_start=board.start, on_outcome=board.add)
            asyncio.run(evaluate("practice, simulated policy", tasks, Design(settings, SWEEPS), out, setup))


def pooled(folders: list[Path]) -> EvalSummary:
    """Writes each folder's own outputs, and returns the summary of all, in which a task counts once for each seed."""
    outcomes, plans = [], []
    for path in folders:
        with EvalFolder(path) as folder:
            write_outputs(folder)
            plans.append(folder.plan())
            outcomes += [each.model_copy(update={"task_id": f"{each.task_id} {path.name}"}) for each in folder.tidy()]
    return summarize(max(plans, key=lambda plan: len(plan.arms)), outcomes, str(folders[0].parent / "seed-*"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"Of {', '.join(STAGES)}. Default: all.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], metavar="N", help="Of the policy's draws.")
    parser.add_argument("--only", action="append", default=[], metavar="GLOB", help="Task ids or sites.")
    parser.add_argument("--every", type=int, metavar="N", help="Take every Nth task, in every stage.")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    folders = {seed: arguments.out / f"seed-{seed}" for seed in arguments.seeds}
    for seed, out in folders.items():
        for stage in arguments.stages or STAGES:
            run_stage(stage, out, seed, arguments.only, arguments.every, arguments.workers)
    print_summary(pooled(list(folders.values())), as_json=False)
    print_calls(list(folders.values()))
