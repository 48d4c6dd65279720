"""A batch's index page: each row with what it changed, and a link to its report."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from markupsafe import escape
from pydantic import ValidationError

from ...batches.folder import LOG, BatchPlan
from ...batches.jobs import PLAN, RUNS
from ...batches.results import RowResult
from ...core.errors import UsageError
from ...core.results.account import Account, Kind, headline
from ...core.results.unsent import UNCONFIRMED_CONFIDENCE
from ...core.results.wording import STATUS_WORDS, capitalized
from ...tools.files import json_lines, write_private
from . import outcome, page
from .records import Records
from .templates import fill

NAME = "index.html"
LEFT_THE_SHEET = "no longer in the sheet"
HEAD_BYTES = 2000  # of a report, which hold its title


@dataclass
class IndexRow:
    key: str
    where: str
    status: str
    words: str
    reason: str
    account: Account
    task: str = ""
    answer: str = ""
    report: str = ""  # a relative URL
    unsure: bool = False

    @property
    def needs_a_look(self) -> bool:
        troubled = any(change.kind != "sent" for change in self.account.changes) or self.account.damaged
        return self.status != "pending" and (self.status != "done" or troubled or self.unsure)


@dataclass
class Index:
    path: Path
    headline: str


def write_index(folder: Path, prompts: bool = True, screenshots: bool = True, keep_current: bool = False) -> Index:
    """Writes the index and each row's report. With `keep_current`, a report that is newer than its run stays."""
    folder = folder.resolve()
    try:
        plan = BatchPlan.model_validate_json((folder / PLAN).read_bytes())
        results = {each.key: each for each in map(RowResult.model_validate, json_lines(folder / LOG))}
    except ValidationError:
        raise UsageError(f"{folder} is damaged, or was written by a newer version") from None
    # A row that has been taken out of the sheet has still made its changes.
    places = plan.rows | {key: LEFT_THE_SHEET for key in results if key not in plan.rows}
    rows, into = [], page.writable(folder)
    for key, where in places.items():
        records = _records(folder / RUNS, key)
        if records and not (keep_current and _is_current(records.folder.path, where)):
            row = page.BatchRow(where, _entry_url(f"../../{NAME}", key))
            page.write_page(records, into / RUNS / records.folder.path.name, prompts, screenshots, row)
        rows.append(_row(where, results.get(key, RowResult(key=key)), records))
    counts = sum((row.account.counts for row in rows), Counter[Kind]())
    index = Index(into / NAME, headline(counts, any(row.account.damaged for row in rows)))
    write_private(index.path, fill("batch.html.jinja", (), plan=plan, rows=rows, headline=index.headline))
    return index


def row_of(run_dir: Path, into: Path) -> page.BatchRow | None:
    """Returns a run's place in its batch, for a report that is written by itself. Another run has none."""
    with suppress(OSError, ValidationError):
        if run_dir.parent.name == RUNS:
            plan, index = (
                BatchPlan.model_validate_json((run_dir.parents[1] / PLAN).read_bytes()),
                run_dir.parents[1] / NAME,
            )
            url = _entry_url(f"../../{NAME}" if into == run_dir else index.as_uri(), run_dir.name)
            return page.BatchRow(plan.rows.get(run_dir.name, LEFT_THE_SHEET), url if index.exists() else "")
    return None


def _entry_url(index: str, key: str) -> str:
    return f"{index}#row-{quote(key)}"


def _records(runs: Path, key: str) -> Records | None:
    try:
        return Records(runs / key) if (runs / key).resolve().parent == runs.resolve() else None
    except UsageError:  # It has not been begun.
        return None


def _is_current(run_dir: Path, where: str) -> bool:
    """Returns whether the run's report is newer than its records, and names the line that the row now has."""
    if not (report := run_dir / page.NAME).exists():
        return False
    with report.open("rb") as file:
        same_line = f"<title>{escape(capitalized(where))}: ".encode() in file.read(HEAD_BYTES)
    return same_line and all(each.stat().st_mtime <= report.stat().st_mtime for each in run_dir.glob("*.json*"))


def _row(where: str, row: RowResult, records: Records | None) -> IndexRow:
    if records is None:
        lost = Account(damaged=row.wrote or row.status == "unknown")
        return IndexRow(row.key, where, row.status, STATUS_WORDS[row.status], row.reason, lost)
    # The run's own result is the newer one if the user has resumed it.
    result, account = records.result, records.account
    (status, words), reason = outcome.status_of(result), outcome.reason_of(result, account)
    if row.status == "unknown" and status != "done":
        status, words, reason = row.status, STATUS_WORDS[row.status], row.reason
    link, answer = f"{RUNS}/{records.folder.path.name}/{page.NAME}", result.answer if result else ""
    unsure = result is not None and result.confidence <= UNCONFIRMED_CONFIDENCE
    return IndexRow(
        row.key, where, status, words, reason, account, outcome.task_of(records.folder.spec.task), answer, link, unsure
    )
