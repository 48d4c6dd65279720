"""Where each arm's calls go: what it passes within a number of them, and what each branch costs after a failure."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from webuncertainty.cli.printing import print_table
from webuncertainty.core.statistics import grouped
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.tools.run_folder import RunFolder

LIMITS = (10, 20, 40, 80)


def recoveries(events: list[dict]) -> Iterator[tuple[str, int, bool]]:
    """Yields each failure's branch, the calls from there to the next accepted action, and whether that was the next."""
    taken = [(at, event["branch"]) for at, event in enumerate(events) if event["node"] == event.get("branch")]
    for number, (at, branch) in enumerate(taken):
        if branch != "accept":
            later = taken[number + 1 :]
            end = next((place for place, each in later if each == "accept"), len(events))
            yield branch, sum(len(event.get("calls", [])) for event in events[at:end]), later[:1] == [(end, "accept")]


def print_calls(folders: list[Path]) -> None:
    outcomes, found = [], defaultdict(list)
    for path in folders:
        with EvalFolder(path) as folder:
            outcomes += (own := folder.tidy())
        for outcome in (each for each in own if each.run_dir):
            for branch, *recovery in recoveries(list(RunFolder(path / outcome.run_dir).lines("events.jsonl"))):
                found[outcome.arm, branch].append(recovery)
    print_by_calls(outcomes)
    print_branches(found)


def print_by_calls(outcomes: list) -> None:
    """A run that has passed with so many calls would have done the same under that limit."""
    rows = [
        [arm, *(str(sum(bool(each.passed) and each.calls <= most for each in runs)) for most in LIMITS)]
        for arm, runs in grouped(outcomes, lambda each: each.arm).items()
    ]
    print_table(["passed within", *(f"{most} calls" for most in LIMITS)], rows, figures=True)


def print_branches(found: dict[tuple[str, str], list]) -> None:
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
