"""`eval`: a suite or a file of tasks, in one or more arms."""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from ..core.errors import UsageError
from . import flags
from .run import stoppable

if TYPE_CHECKING:
    from ..core.config.settings import Settings
    from ..evals.evaluation import Setup
    from ..evals.tasks import Task


def declare_eval(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", metavar="SUITE_OR_FILE", help="practice, miniwob, webarena, webarena-verified, world, or a file.")
    add("--out", dest="folder", type=Path, help="The evaluation's folder. One that holds results is continued.")
    add("--json", action="store_true", help="Print the summary, and nothing else, as JSON.")
    add("--quiet", action="store_true", help="Show no progress.")
    add = parser.add_argument_group("Tasks").add_argument
    add("--only", action="append", default=[], metavar="GLOB", help="Task ids or sites, such as 'gitlab,1?'.")
    add("--list", action="store_true", help="Check and print the tasks, and run none.")
    advanced = [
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
    flags.add_settings(parser, without={"out", "questions", "site"}, advanced=advanced, common=common)
    parser.set_defaults(handle=evaluate)


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("it has to be a whole number from 1 to 1000")
    return int(text)


def evaluate(arguments: argparse.Namespace) -> int:
    """0 if every task was scored, passed or not."""
    from ..evals.arms import design
    from ..evals.suites import WORLD

    settings = flags.settings(arguments)
    if arguments.suite.lower() == WORLD:
        from .evaluate_world import evaluate_world

        return evaluate_world(arguments, settings, _folder(arguments, settings))
    if arguments.states:
        raise UsageError(f"--states applies only to the suite {WORLD}")
    arms, tasks = design(settings, arguments.arm, arguments.sweep), _tasks(arguments)
    if arguments.list:
        return _print_tasks(tasks, arguments.json)
    from ..evals import evaluation
    from ..evals.folder import EvalFolder
    from ..evals.output import experiments
    from ..evals.output.files import write_outputs
    from .scoreboard import Scoreboard, print_summary

    if arguments.langsmith:
        experiments.check_langsmith()
    if any(task.may_write and not task.hosted for task in tasks) and not all(
        each.writes for each in arms.arms.values()
    ):
        print(
            "Nobody can be asked in an evaluation, so writes are refused. To send them: --writes auto", file=sys.stderr
        )
    out = _folder(arguments, settings)
    with Scoreboard(out, arguments.quiet, reports=not arguments.no_reports) as board:
        work = evaluation.evaluate(Path(arguments.suite).name, tasks, arms, out, _setup(arguments, board))
        finished = _until_stopped(work)
    if not board.began:
        return 1
    with EvalFolder(out) as folder:
        summary = write_outputs(folder)
        print_summary(summary, arguments.json)
        if arguments.langsmith and finished:
            experiments.upload(arguments.langsmith, folder.plan(), folder.tidy())
    if not finished or summary.unscored:
        print(f"Not every task is scored. To go on, run the same command with --out {out}", file=sys.stderr)
    return int(not finished or summary.unscored > 0)


def _folder(arguments: argparse.Namespace, settings: "Settings") -> Path:
    name = f"eval-{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:4]}"
    return arguments.folder or settings.out or settings.runs_dir / name


def _setup(arguments: argparse.Namespace, board: Any) -> "Setup":
    from ..evals.evaluation import Setup

    given = {name: getattr(arguments, name) for name in ("workers", "ray", "postgres", "judge", "reset")}
    return Setup(**given, on_start=board.start, on_outcome=board.add)


def _until_stopped(work: Any) -> bool:
    try:
        asyncio.run(stoppable(work))
    except (KeyboardInterrupt, asyncio.CancelledError):
        return False
    return True


def _tasks(arguments: argparse.Namespace) -> "list[Task]":
    from ..core.config.start import checked_url
    from ..evals.formats import Sources
    from ..evals.formats.webarena import SITES
    from ..evals.suites import load_suite

    # The variables of WebArena's own scripts, and of BrowserGym's.
    found = {site: os.environ.get(f"WA_{site.upper()}") or os.environ.get(site.upper(), "") for site in SITES}
    addresses = {site: url for site, url in found.items() if url.startswith("http")}
    for text in arguments.addresses:
        name, _, url = text.partition("=")
        if name.lower() not in SITES or not url:
            raise UsageError(f"--site takes NAME=URL, where NAME is one of {', '.join(SITES)}")
        addresses[name.lower()] = checked_url(url, [])
    sources = Sources(addresses, arguments.auth, arguments.references, arguments.seeds)
    return load_suite(arguments.suite, sources, arguments.only)


def _print_tasks(tasks: "list[Task]", as_json: bool) -> int:
    from ..core.text import one_line

    if as_json:
        print(json.dumps([task.model_dump(mode="json", exclude_defaults=True) for task in tasks], indent=2))
    else:
        print("\n".join("\t".join(map(one_line, (task.id, task.site, task.url, task.text))) for task in tasks))
    return 0
