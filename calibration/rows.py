"""Scored runs, read from an evaluation's results and from the runs' own folders."""

import difflib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, model_validator

from ..core.config.calibration import Share
from ..core.errors import UsageError
from ..core.names import respelt, spelling
from ..core.results.attempts import ANSWERED
from ..core.results.result import Status
from ..core.results.scored import is_done_unawares
from ..core.validation import validating
from ..tools.files import refuse_newer
from ..tools.migrations import suite_of, with_rightly_impossible
from ..tools.run_folder import RunFolder
from ..tools.tables.files.text import json_lines, read_text
from .fit import Evidence, FirstTry

FORMAT, RESULTS = 1, "results.jsonl"  # as `eval` writes them
LARGEST_FILE = 200_000_000
STATUSES = (*get_args(Status), "error", "lost")


class ScoredRun(BaseModel, coerce_numbers_to_str=True):
    """A line of a file of results, which need not be from `eval`."""

    format: int = FORMAT
    task_id: str
    confidence: Share
    passed: bool | None
    raw_confidence: Share | None = None
    status: str = "done"
    checked: bool = True
    arm: str = ""
    model: str | None = None
    run_dir: str | None = None
    rightly_impossible: bool = False

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = respelt(given, cls.model_fields)
        # A misspelt key would leave its default in force, and so count a failed run as an answer.
        absent = {spelling(name): name for name in cls.model_fields if name not in fields}
        for key in fields.keys() - cls.model_fields.keys():
            if near := difflib.get_close_matches(spelling(key), absent, 1, 0.82):
                raise ValueError(f"there is no key {key!r}: did you mean {absent[near[0]]!r}?")
        return {key: value.strip() if isinstance(value, str) else value for key, value in fields.items()}

    @model_validator(mode="after")
    def _judged(self) -> Self:
        if is_done_unawares(spelling(self.status), self.passed, self.rightly_impossible):
            self.passed = False
        return self

    @property
    def raw(self) -> float:
        return self.confidence if self.raw_confidence is None else self.raw_confidence


def read_rows(paths: Sequence[Path], arms: Sequence[str], left_out: Counter[str]) -> list[ScoredRun]:
    """Returns the runs that gave an answer and were scored. `left_out` counts the others by cause."""
    files = dict.fromkeys((path / RESULTS if path.is_dir() else path).resolve() for path in paths)
    rows = [row for file in files for row in _latest(file, left_out)]
    known = sorted({row.arm for row in rows})
    if missing := [arm for arm in arms if arm not in known]:
        raise UsageError(f"There is no arm {missing[0]!r}: the results have {', '.join(map(repr, known))}")
    if not arms and len(known) > 1:
        raise UsageError(f"Choose with --arm, since the results have several: {', '.join(map(repr, known))}")
    usable = []
    for row in (row for row in rows if not arms or row.arm in arms):
        if row.passed is None or not row.checked:
            left_out["not scored"] += 1
        elif spelling(row.status) not in STATUSES:
            left_out[f"had the unknown status {row.status!r}"] += 1
        elif spelling(row.status) not in ANSWERED:
            left_out["gave no answer"] += 1
        else:
            usable.append(row)
    return usable


def _latest(path: Path, left_out: Counter[str]) -> list[ScoredRun]:
    """Returns the file's rows, with only the last one for each task and arm."""
    rows: dict[tuple[str, str], ScoredRun] = {}
    suite = suite_of(path.parent) if path.name == RESULTS else None
    for number, value, unreadable in json_lines(read_text(path, LARGEST_FILE)):
        if unreadable:
            left_out["cut short"] += 1
            continue
        with validating(f"{path}, line {number}"):
            row = ScoredRun.model_validate(with_rightly_impossible(value, suite))
        refuse_newer(path, row.format, FORMAT)
        row.run_dir = row.run_dir and str(path.parent / row.run_dir)
        rows[row.arm, row.task_id] = row
    if not rows:
        raise UsageError(f"{path} holds no results: give JSON Lines, such as the {RESULTS} that `eval` writes")
    return list(rows.values())


def evidence_in(rows: Sequence[ScoredRun]) -> Evidence:
    tries, turns, writes = [], [], []
    for row in (each for each in rows if each.run_dir and Path(each.run_dir, "run.json").is_file()):
        events = list(RunFolder(Path(str(row.run_dir))).lines("events.jsonl"))
        for first, is_own in _first_tries(events):
            tries.append(first)
            turns += [(first.eu, first.failed)] if is_own else []
        # A move that was handed over is never tried, so the strong model's choice is taken for the right one.
        turns += [(doubted["eu"], doubted["overruled"]) for event in events if (doubted := event.get("doubted"))]
        if any(event["node"] == "commit" for event in events):
            writes.append((max(event.get("record_au", 0) for event in events), not row.passed))
    return Evidence(tries, turns, writes)


def _first_tries(events: Sequence[dict[str, Any]]) -> Iterator[tuple[FirstTry, bool]]:
    """Yields each expansion's first tried action, and whether it came from a turn of the main model.

    Later actions are left out, since the thresholds in use chose them.
    """
    fresh: dict[int, bool] = {}
    for event in events:
        match event:
            case {"node": "analyze"} | {"choices": _}:
                fresh.clear()
            case {"node": "expand", "at": [page, _]}:
                fresh[page] = "proposed" in event and not event.get("by_strong")
            case {"approved": False, "at": [page, _]}:  # A refusal says nothing about the model.
                fresh.pop(page, None)
            case {"branch": branch, "at": [page, _], "eu": eu, "au": au} if page in fresh:
                yield FirstTry(eu, au, branch != "accept"), fresh.pop(page)
