"""The evaluation's own tables, how well the confidence ranks answers, and how much the search had to do."""

from collections import Counter
from pathlib import Path

from webuncertainty.cli.printing import print_line, print_table
from webuncertainty.cli.scoreboard import print_summary
from webuncertainty.core.statistics import auroc_in_words
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.evals.outcomes import TaskOutcome
from webuncertainty.evals.output.files import write_outputs
from webuncertainty.tools.run_folder import RunFolder


def print_figures(path: Path) -> None:
    with EvalFolder(path) as folder:
        print_summary(write_outputs(folder), as_json=False)
        outcomes, arms = folder.tidy(), folder.plan().arms
    by_arm = {arm: [each for each in outcomes if each.arm == arm] for arm in arms}
    print_line("Confidence, of the runs that gave an answer", "bold")
    answers = [each for each in outcomes if each.claimed and each.scored]
    rows = [[arm, *confidence([each for each in answers if arm in (each.arm, "all")])] for arm in (*arms, "all")]
    rows.append(["all, done alone", *confidence([each for each in answers if each.status == "done"])])
    print_table(["arm", "answers", "right", "AUROC, stated", "AUROC, checked"], rows, figures=True)
    print_line("Search", "bold")
    counts = {arm: search(path, runs) for arm, runs in by_arm.items()}
    names = sorted({name for each in counts.values() for name in each})
    print_table(["", *counts], [[name, *(str(each[name]) for each in counts.values())] for name in names], figures=True)


def confidence(answers: list[TaskOutcome]) -> list[str]:
    """The arms share replies, so the runs of one task are resampled together."""
    tasks = [[each for each in answers if each.task_id == task] for task in sorted({each.task_id for each in answers})]
    areas = [
        auroc_in_words([[(getattr(each, figure), bool(each.passed)) for each in task] for task in tasks])
        for figure in ("raw_confidence", "confidence")
    ]
    return [str(len(answers)), str(sum(bool(each.passed) for each in answers)), *areas]


def search(path: Path, runs: list[TaskOutcome]) -> Counter[str]:
    counts = Counter[str]()
    for outcome in (each for each in runs if each.run_dir):
        counts[f"runs that ended as {outcome.status}"] += 1
        for event in RunFolder(path / outcome.run_dir).lines("events.jsonl"):
            if "proposed" in event:
                counts["expansions"] += 1
                counts["expansions with several candidates"] += event["proposed"] > 1
            if event["node"] == event.get("branch"):
                counts[f"branch {event['branch']}"] += 1
    return counts
