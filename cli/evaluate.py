"""`eval`: a suite or a file of tasks, in one or more arms."""

import argparse
import time
from pathlib import Path
from uuid import uuid4

from . import flags

SUITES = "practice, miniwob, webarena, webarena-verified, world, a file, or a clone of WebArena-Infinity."


def declare_eval(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", metavar="SUITE_OR_FILE", help=SUITES)
    add("--out", dest="folder", type=Path, help="The evaluation's folder. One that holds results is continued.")
    add("--json", action="store_true", help="Print the summary, and nothing else, as JSON.")
    add("--quiet", action="store_true", help="Show no progress.")
    add = parser.add_argument_group("Tasks").add_argument
    add("--only", action="append", default=[], metavar="GLOB", help="Task ids or sites, such as 'gitlab,1?'.")
    add("--list", action="store_true", help="Check and print the tasks, and run none.")
    advanced = [
        add("--difficulty", action="append", default=[], metavar="NAME", help="WebArena-Infinity's, such as hard."),
        add(
            "--site",
            dest="addresses",
            action="append",
            default=[],
            metavar="NAME=URL",
            help="Where you host one of WebArena's sites.",
        ),
        add("--auth", type=Path, default=Path(".auth"), metavar="DIR", help="WebArena's login states. Default: .auth."),
        add("--references", type=Path, metavar="FILE", help="WebVoyager's answers. Default: those beside the tasks."),
        add("--seeds", type=count, default=1, metavar="N", help="Episodes of each MiniWoB++ task. Default: 1."),
        add("--judge", metavar="NAME[@URL]", help="The model that scores, or for world `words`. Default: --model."),
        add("--states", type=Path, metavar="FILE", help="For world: your own states, in place of the practice tasks'."),
    ]
    add = parser.add_argument_group("Experiment").add_argument
    add("--arm", action="append", default=[], metavar="ARM", help="A name, SETTING=VALUE, ablation or all.")
    add("--workers", type=count, metavar="N", help="Tasks at a time. Default: 1, or with --ray one for each CPU.")
    advanced += [
        add("--sweep", action="append", default=[], metavar="SETTING[=A,B]", help="delta and tau need no values."),
        add("--reset", metavar="COMMAND", help="Restores the sites that you host. It is run before each arm."),
        add("--ray", metavar="ADDRESS", help="Run the workers on this Ray cluster."),
        add("--postgres", metavar="URL", help="Keep the checkpoints in this database."),
        add("--langsmith", metavar="DATASET", help="Also upload each arm as an experiment on this dataset."),
        add("--no-reports", action="store_true", help="Write no report.html for each run."),
    ]
    common = set(flags.COMMON) - {"permit", "dry_run"}
    flags.add_settings(parser, without={"out", "questions", "site", "saved_session"}, advanced=advanced, common=common)
    parser.set_defaults(handle=evaluate)


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("it has to be a whole number from 1 to 1000")
    return int(text)


def evaluate(arguments: argparse.Namespace) -> int:
    # Each of these takes seconds to import, which `--help` should not wait for.
    from ..evals.suites import WORLD
    from .evaluate_tasks import evaluate_tasks
    from .evaluate_world import evaluate_world

    settings, name = flags.settings(arguments), f"eval-{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:4]}"
    out = arguments.folder or settings.out or settings.runs_dir / name
    return (evaluate_world if arguments.suite.lower() == WORLD else evaluate_tasks)(arguments, settings, out)
