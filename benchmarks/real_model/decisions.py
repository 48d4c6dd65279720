"""SmolLM3-3B on single decisions whose right moves are known: stated confidence, token probability and votes.

The pages and every reply are kept in OUT, so a run that was stopped goes on, and `--report` repeats the analysis.
docs/figures.md gives the method.
"""

import argparse
import asyncio
import json
import random
from pathlib import Path

from decisions_asking import SOURCES, ask, readings
from decisions_design import PILOT_SEEDS, SEEDS
from decisions_figures import print_figures
from decisions_set import Decision, on_miniwob, on_practice_sites
from pydantic import TypeAdapter

from webuncertainty.tools.files import write_private

LISTED = Path(__file__).with_suffix(".txt")
STORED = TypeAdapter(list[Decision])


async def collected(is_pilot: bool) -> list[Decision]:
    found = [each async for each in on_miniwob(PILOT_SEEDS if is_pilot else SEEDS)]
    return found + ([] if is_pilot else [each async for each in on_practice_sites()])


def decisions_in(out: Path, is_pilot: bool) -> list[Decision]:
    """Returns the decisions in a seeded order, so that a run which is cut short has a fair sample of them."""
    if not (path := out / "decisions.json").exists():
        write_private(path, STORED.dump_json(asyncio.run(collected(is_pilot))).decode())
    found = STORED.validate_json(path.read_bytes())
    if not is_pilot and (differing := {each.id for each in found} ^ set(LISTED.read_text("utf-8").split())):
        raise SystemExit(f"These decisions differ from those of {LISTED.name}: {', '.join(sorted(differing))}")
    return random.Random(0).sample(found, len(found))


def run(decisions: list[Decision], replies: Path) -> None:
    from decisions_model import Model  # The report needs no PyTorch.

    def job(decision: Decision):
        write_private(replies / f"{decision.id}.json", json.dumps((yield from ask(decision, model))))

    model = Model()
    model.batcher.run(job(each) for each in decisions if not (replies / f"{each.id}.json").exists())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pilot", action="store_true", help="Use the pilot's seeds, which are not scored.")
    parser.add_argument("--report", action="store_true", help="Print the figures of what has run, and run nothing.")
    parser.add_argument("--half", type=int, choices=(0, 1), help="Run every other decision, beside a second process.")
    arguments = parser.parse_args()
    (folder := arguments.out / "replies").mkdir(parents=True, exist_ok=True)
    decisions = decisions_in(arguments.out, arguments.pilot)
    if not arguments.report:
        run(decisions if arguments.half is None else decisions[arguments.half :: 2], folder)
    answered = [(each, path) for each in decisions if (path := folder / f"{each.id}.json").exists()]
    rows = [(each.task, readings(each, json.loads(path.read_text("utf-8")))) for each, path in answered]
    print_figures(rows)
    drawn = {source: [(each[source].confidences, each[source].rank) for _, each in rows] for source in SOURCES}
    write_private(arguments.out / "measured.json", json.dumps(drawn, separators=(",", ":")))  # for the simulation
