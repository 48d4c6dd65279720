"""`eval` on a suite or a file of tasks."""

import argparse
import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from ..core.config.settings import Settings
from ..core.config.start import checked_url
from ..core.errors import UsageError
from ..core.text import one_line
from ..evals.arms import design
from ..evals.evaluation import EvalSetup, evaluate
from ..evals.folder import EvalFolder
from ..evals.formats import Sources
from ..evals.formats.webarena import SITES
from ..evals.output import experiments
from ..evals.output.files import write_outputs
from ..evals.suites import WORLD, load_suite, of_difficulty
from ..evals.tasks import Task
from ..evals.trivial import without_trivial
from .run import stoppable
from .scoreboard import Scoreboard, print_summary

REFUSED = "Nobody can be asked in an evaluation, so writes are refused. To send them: --writes auto"


def evaluate_tasks(arguments: argparse.Namespace, settings: Settings, out: Path) -> int:
    """Returns 0 if every task was scored, passed or not."""
    if arguments.states:
        raise UsageError(f"--states applies only to the suite {WORLD}")
    arms, tasks = design(settings, arguments.arm, arguments.sweep), _tasks(arguments)
    if arguments.list:
        return _print_tasks(asyncio.run(without_trivial(tasks, settings)), arguments.json)
    if arguments.langsmith:
        experiments.check_langsmith()
    has_chosen = all(each.writes for each in arms.arms.values())
    if not has_chosen and any(task.may_write and not task.hosted for task in tasks):
        print(REFUSED, file=sys.stderr)
    given = {name: getattr(arguments, name) for name in ("workers", "ray", "postgres", "judge", "reset")}
    board, finished = Scoreboard(out, arguments.quiet, reports=not arguments.no_reports), False
    with board, suppress(KeyboardInterrupt, asyncio.CancelledError):
        setup = EvalSetup(**given, on_start=board.start, on_outcome=board.add)
        asyncio.run(stoppable(evaluate(Path(arguments.suite).name, tasks, arms, out, setup)))
        finished = True
    if not board.began:
        return 1
    with EvalFolder(out) as folder:
        summary = write_outputs(folder)
        print_summary(summary, arguments.json)
        if arguments.langsmith and finished:
            experiments.upload(arguments.langsmith, folder.plan(), folder.tidy())
    if finished and not summary.unscored:
        return 0
    print(f"Not every task is scored. To go on, run the same command with --out {out}", file=sys.stderr)
    return 1


def _tasks(arguments: argparse.Namespace) -> list[Task]:
    # The variables of WebArena's own scripts, and of BrowserGym's.
    found = {site: os.environ.get(f"WA_{site.upper()}") or os.environ.get(site.upper(), "") for site in SITES}
    addresses = {site: url for site, url in found.items() if url.startswith("http")}
    for text in arguments.addresses:
        name, _, url = text.partition("=")
        if name.lower() not in SITES or not url:
            raise UsageError(f"--site takes NAME=URL, where NAME is one of {', '.join(SITES)}")
        addresses[name.lower()] = checked_url(url, [])
    sources = Sources(addresses, arguments.auth, arguments.references, arguments.seeds)
    return of_difficulty(load_suite(arguments.suite, sources, arguments.only), arguments.difficulty)


def _print_tasks(tasks: list[Task], as_json: bool) -> int:
    if as_json:
        print(json.dumps([task.model_dump(mode="json", exclude_defaults=True) for task in tasks], indent=2))
    else:
        print("\n".join("\t".join(map(one_line, (task.id, task.site, task.url, task.text))) for task in tasks))
    return 0
