"""What `batch` shows: a bar as it goes, a line for each row that is not done, and a table at the end."""

import sys
from typing import Any

from ..batches.results import BatchResult, RowResult
from ..core.results.look import TAGS
from ..core.results.wording import counted
from ..core.text import one_line, shorten
from ..tools import terminal
from .printing import print_line, print_table
from .progress_bar import ProgressBar
from .report.batch_page import Index

ALL_ROWS = "[a]ll rows that send the same with their own values, "
MOST_LISTED = 20


class RowBoard(ProgressBar):
    def __init__(self, quiet: bool) -> None:
        super().__init__(quiet)
        self._ended: dict[str, str] = {}  # the status of each row that is done, or has ended under this command

    def start(self, before: BatchResult) -> None:
        for note in before.notes:
            self._say(f"Note: {note}", "yellow")
        self._say(f"{before.rows - before.done} of {before.rows} rows to do")
        self._ended = {row.key: row.status for row in before.results if row.status == "done"}
        self._bar.reset(self._task, total=before.rows, completed=before.done)
        self._bar.start()

    def add(self, row: RowResult) -> None:
        self._ended[row.key] = row.status
        done = list(self._ended.values()).count("done")
        self._bar.update(self._task, completed=len(self._ended), description=f"{done} done")
        unshown = row.wrote and not row.verified
        look = ", verified" if row.verified else f", {TAGS[None].lower()}" if unshown else ""
        if row.status != "done":
            self._say(f"{row.where}: {row.status}: {shorten(row.reason, 200)}", "red")
        elif row.usage.calls:
            self._say(f"{row.where}: done, with {row.usage.calls} model calls{look}")
        elif unshown or not self._console.is_terminal:
            self._say(f"{row.where}: done{look}")

    async def ask(self, pending: dict[str, Any]) -> dict[str, Any] | None:
        self._hide_bar()
        print(f"\nRow: {shorten(one_line(pending['task']), 400)}", end="", file=sys.stderr)
        try:
            return await terminal.ask(pending, ALL_ROWS)
        finally:
            self._bar.start()


def print_closing(result: BatchResult, index: Index | None, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(indent=2))
        return
    troubled = [row for row in result.results if row.status not in ("done", "pending")]
    print_table(["status", "rows"], [[status, str(count)] for status, count in result.statuses.items()])
    if troubled:
        lines = [[row.where, row.status, shorten(row.reason, 400)] for row in troubled[:MOST_LISTED]]
        print_table(["row", "status", "reason"], lines)
    if len(troubled) > MOST_LISTED:
        print_line(f"{len(troubled) - MOST_LISTED} more rows are not done.")
    if result.stopped and "pending" in result.statuses:
        print_line(result.stopped)
    print_line(f"{result.done} of {result.rows} rows are done, with {result.calls} model calls: {result.results_csv}")
    if wrote := [row for row in result.results if row.wrote or row.verified is not None]:
        verified = sum(row.verified is True for row in wrote)
        print_line(f"Verified by a look at the site: {verified} of {counted(len(wrote), 'row')} that wrote.")
    if index:
        print_line(f"{index.headline} Each row's changes: {index.path}")
