"""What `eval` shows: a bar and a line for each task as it goes, and the tables at the end."""

from pathlib import Path

from ..core.errors import WebUncertaintyError
from ..core.text import shorten
from ..evals.outcomes import TaskOutcome
from ..evals.output.summary import EvalSummary
from ..evals.output.tables import tables
from .printing import print_line, print_table
from .progress_bar import ProgressBar
from .report import write_report


class Scoreboard(ProgressBar):
    def __init__(self, folder: Path, quiet: bool, reports: bool) -> None:
        super().__init__(quiet)
        self._folder, self._reports, self._passed, self._ran = folder, reports, 0, 0
        self.began = False

    def start(self, scored: int, total: int) -> None:
        self.began = True
        earlier = f", {scored} scored before" if scored else ""
        self._say(f"{total - scored} to run{earlier}, in {self._folder}")
        self._bar.reset(self._task, total=total, completed=scored)
        self._bar.start()

    def add(self, outcome: TaskOutcome) -> None:
        self._passed, self._ran = self._passed + bool(outcome.passed), self._ran + 1
        self._bar.update(self._task, advance=1, description=f"{self._passed} of {self._ran} passed")
        word = "pass" if outcome.passed else "fail" if outcome.scored else outcome.status
        why = f": {shorten(outcome.why, 160)}" if outcome.why else ""
        self._say(f"{word} {outcome.arm} {outcome.task_id}{why}", "green" if outcome.passed else "red")
        if self._reports and outcome.run_dir:
            try:
                write_report(self._folder / outcome.run_dir)
            except (WebUncertaintyError, OSError, ValueError) as error:
                self._say(f"No report for {outcome.task_id}: {error}")


def print_summary(summary: EvalSummary, as_json: bool) -> None:
    if as_json:
        print(summary.model_dump_json(indent=2))
        return
    for title, header, rows in tables(summary):
        print_line(title, "bold")
        print_table(header, rows, figures=True)
    if unchecked := sum(arm.unchecked for arm in summary.arms.values()):
        print_line(f"{unchecked} of {summary.tasks} had no expected answer, and passed if the agent said so.")
    if summary.left_out:
        print_line(f"Left out, since they pass with no action: {summary.left_out}")
    print_line(f"Every run: {Path(summary.folder, 'index.html')}")
