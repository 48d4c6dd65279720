"""`eval world`: how well a world model's predictions tell right actions from wrong ones."""

import argparse
import asyncio
import json
import sys
from contextlib import aclosing
from pathlib import Path

from ..core.config.settings import Settings
from ..core.errors import Outage, OutOfBudget, UsageError
from ..core.text import one_line
from ..evals.suites import matching
from ..evals.world.asking import WorldAndJudge
from ..evals.world.capture import practice_states
from ..evals.world.evaluation import REPLIES, WorldFolder, WorldSummary, evaluate
from ..evals.world.metrics import Accuracy
from ..evals.world.states import WorldState, read_states
from .printing import print_line, print_table
from .run import stoppable

UNUSED = ("arm", "difficulty", "sweep", "reset", "ray", "postgres", "langsmith", "references")


def evaluate_world(arguments: argparse.Namespace, settings: Settings, out: Path) -> int:
    """Returns 0 if every state was scored."""
    if unused := [name for name in UNUSED if getattr(arguments, name)]:
        raise UsageError(f"--{unused[0]} does not apply to the suite world")
    if arguments.list:
        return _print_states(_states(arguments, settings), arguments.json)
    models = WorldAndJudge(settings, arguments.judge, out / REPLIES, arguments.workers or 1)
    states = _states(arguments, settings)
    if not arguments.quiet:
        models.on_progress = _print_progress

    async def work() -> WorldSummary:
        with WorldFolder(out) as folder:
            (out / REPLIES).touch()
            async with aclosing(models):
                return await evaluate(states, models, folder)

    try:
        summary = asyncio.run(stoppable(work()))
    except (KeyboardInterrupt, asyncio.CancelledError, Outage, OutOfBudget) as error:
        print(f"{str(error) or 'Stopped'}. To go on, run the same command with --out {out}", file=sys.stderr)
        return 1
    _print_summary(summary, arguments.json)
    return 0


def _states(arguments: argparse.Namespace, settings: Settings) -> list[WorldState]:
    if arguments.states:
        return matching(read_states(arguments.states), arguments.only)
    if not arguments.quiet:
        print("Reading the practice tasks' pages. The first time, that takes minutes.", file=sys.stderr)
    return practice_states(arguments.only, settings)


def _print_progress(what: str, done: int, total: int) -> None:
    if done % 16 == 0 or done == total:
        print(f"{done} of {total} {what}", file=sys.stderr)


def _print_states(states: list[WorldState], as_json: bool) -> int:
    if as_json:
        print(json.dumps([state.model_dump(mode="json") for state in states], indent=2))
    else:
        print("\n".join("\t".join(map(one_line, (state.id, state.site, *state.actions))) for state in states))
    return 0


def _print_summary(summary: WorldSummary, as_json: bool) -> None:
    if as_json:
        print(summary.model_dump_json(indent=2))
        return
    print_line(f"{summary.world}, judged by {summary.judge}. Intervals are 95%.")
    for site, rows in summary.accuracies.items():
        first = next(iter(rows.values()))
        counted = f"{first.pair.count} pairs", f"{first.state.count} states", f"{first.task.count} tasks"
        cells = [
            [name, *map(_in_words, (row.pair, row.state, row.task)), f"{row.tied:.0%}"] for name, row in rows.items()
        ]
        print_table([site, *counted, "tied pairs"], cells)
    print_line(f"Every prediction: {Path(summary.folder, 'results.jsonl')}")


def _in_words(accuracy: Accuracy) -> str:
    interval = f" ({accuracy.low:.0%} to {accuracy.high:.0%})" if accuracy.low != accuracy.high else ""
    return f"{accuracy.rate:.0%}{interval}"
