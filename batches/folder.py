"""A batch's folder: what was asked, and how each row stands. What a row has sent is in its own journal."""

from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from ..core.errors import UsageError
from ..tools.files import append_line, json_lines, lock_folder, refuse_newer, write_private
from ..tools.tables.files.delimited import write_csv
from .conditions import Sharing
from .jobs import PLAN, RUNS, SESSION
from .results import BatchResult, RowResult
from .sheet import BatchSheet

FORMAT = 1
LOG, RESULTS = "rows.jsonl", "results.csv"
CONTENTS = (PLAN, LOG, RESULTS, RUNS, SESSION, "sign_in.json", "allowed.jsonl", "index.html")
COLUMNS = ("status", "answer", "confidence", "reason", "run_dir")
KEEP_TO_IT = "keep to it, or give a new --out"
UNDER_WAY = "It was begun and has not ended, so its outcome is unknown. The same command again finds out"


class BatchPlan(BaseModel):
    format: int = FORMAT
    task: str
    url: str
    rows: dict[str, str]  # by key, where each row stood in the sheet
    sharing: Sharing | None = None  # None until the model has said


class BatchFolder:
    """A batch's files, locked during the `with` block."""

    def __init__(self, path: Path, sheet: BatchSheet) -> None:
        self.path, self._sheet = path.resolve(), sheet
        self._places = {row.key: row.where for row in sheet.rows}
        self.results: dict[str, RowResult] = {}  # the latest last
        self.sharing: Sharing | None = None

    def __enter__(self) -> Self:
        taken = (name for name in (RESULTS, RUNS, LOG, "run.json", SESSION) if (self.path / name).exists())
        if not (self.path / PLAN).exists() and (name := next(taken, None)):
            raise UsageError(f"{self.path} is not a batch's folder, and holds {name}: give a new one with --out")
        self._lock = lock_folder(self.path, "a batch", CONTENTS)
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def open(self, task: str, url: str) -> None:
        """Reads what has been done. Raises UsageError if going on could mix two tasks, or enter a row twice."""
        plan = BatchPlan(task=task, url=url, rows=self._places)
        try:
            for result in map(RowResult.model_validate, json_lines(self.path / LOG)):
                self._keep(result)
            earlier = BatchPlan.model_validate_json(path.read_bytes()) if (path := self.path / PLAN).exists() else plan
        except ValidationError:
            raise UsageError(f"{self.path} is damaged, or was written by a newer version") from None
        refuse_newer(self.path, earlier.format, FORMAT)
        self._check_continues(earlier, plan)
        self._plan = plan
        self.share(earlier.sharing if earlier.task == plan.task else None)
        self._write_results()

    def share(self, sharing: Sharing | None) -> None:
        """Notes which rows may follow one another's path."""
        self.sharing, self._plan.sharing = sharing, sharing if sharing and sharing.answered else None
        write_private(self.path / PLAN, self._plan.model_dump_json(indent=2))

    def _check_continues(self, earlier: BatchPlan, plan: BatchPlan) -> None:
        entered = {key for key, each in self.results.items() if each.wrote or each.status in ("done", "unknown")}
        if entered and earlier.task != plan.task:
            raise UsageError(f"{self.path} was begun with another task ({earlier.task!r}): {KEEP_TO_IT}")
        if entered and earlier.url != plan.url:
            raise UsageError(f"{self.path} was begun at another URL ({earlier.url}): {KEEP_TO_IT}")
        gone = [where for key, where in earlier.rows.items() if key in entered and key not in plan.rows]
        new = [where for key, where in plan.rows.items() if key not in earlier.rows and key not in entered]
        if gone and new:
            raise UsageError(
                f"The sheet has changed: what was {gone[0]} has been entered and is gone, and {new[0]} is new. "
                "If one is an edit of the other, it would be entered twice. Put the old row back, or run once "
                "without the new one"
            )

    def result(self, key: str) -> RowResult:
        return self.results.get(key) or RowResult(key=key, where=self._places[key])

    def note_start(self, key: str) -> None:
        begun = {"status": "unknown", "reason": UNDER_WAY, "run_dir": str(self.path / RUNS / key), "pending": None}
        self.record(self.result(key).model_copy(update=begun))

    def record(self, result: RowResult) -> None:
        append_line(self.path / LOG, result.model_dump_json(exclude_defaults=True), durable=True)
        self._keep(result)
        self._write_results()

    def _keep(self, result: RowResult) -> None:
        result.where = self._places.get(result.key, "")
        self.results.pop(result.key, None)
        self.results[result.key] = result

    def _write_results(self) -> None:
        blank = RowResult(key="")
        results = ((row, self.results.get(row.key, blank)) for row in self._sheet.rows)
        lines = ([*row.cells, *(getattr(result, name) for name in COLUMNS)] for row, result in results)
        write_csv(self.path / RESULTS, [*self._sheet.headers, *COLUMNS], lines)

    def summary(self, stopped: str = "") -> BatchResult:
        results = [self.result(row.key) for row in self._sheet.rows]
        statuses = Counter(result.status for result in results)
        return BatchResult(
            rows=len(results),
            done=statuses["done"],
            statuses={str(status): count for status, count in statuses.items()},
            calls=sum(result.usage.calls for result in results),
            stopped=stopped,
            notes=[*self._sheet.notes, *filter(None, [self.sharing and self.sharing.note])],
            results_csv=str(self.path / RESULTS),
            results=results,
        )
