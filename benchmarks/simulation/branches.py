"""Which branch follows a failed action in each arm, and what it costs until the search has got on again."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from webuncertainty.cli.printing import print_table
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.tools.run_folder import RunFolder


def recoveries(events: list[dict]) -> Iterator[tuple[str, int, bool]]:
    """Yields each failure's branch, the calls from there to the next accepted action, and whether that was the next."""
    taken = [(at, event["branch"]) for at, event in enumerate(events) if event["node"] == event.get("branch")]
    for number, (at, branch) in enumerate(taken):
        if branch != "accept":
            later = taken[number + 1 :]
            end = next((place for place, each in later if each == "accept"), len(events))
            yield branch, sum(len(event.get("calls", [])) for event in events[at:end]), later[:1] == [(end, "accept")]


def print_branches(folders: list[Path]) -> None:
    found = defaultdict(list)
    for path in folders:
        with EvalFolder(path) as folder:
            for outcome in (each for each in folder.tidy() if each.run_dir):
                for branch, *recovery in recoveries(list(RunFolder(path / outcome.run_dir).lines("events.jsonl"))):
                    found[outcome.arm, branch].append(recovery)
    rows = [
        [
            *names,
            str(len(each)),
            f"{fmean(calls for calls, _ in each):.1f}",
            f"{fmean(at_once for _, at_once in each):.0%}",
        ]
        for names, each in sorted(found.items())
    ]
    print_table(["arm", "branch", "taken", "calls until the next accept", "next try accepted"], rows, figures=True)
