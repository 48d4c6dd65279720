"""`calibrate`: fits a calibration file to scored runs, so that later runs' confidence matches their accuracy."""

import argparse
import hashlib
import math
from collections import Counter
from pathlib import Path

from ..calibration.findings import Findings, in_words
from ..calibration.plot import reliability_plot
from ..calibration.rows import ScoredRun, evidence_in, read_rows
from ..core.config.calibration import Calibration
from ..core.errors import UsageError

FEWEST_TO_FIT = 10


def declare_calibrate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, nargs="+", help="An evaluation's folder, or its results.jsonl.")
    add("--arm", action="append", default=[], metavar="NAME", help="The arm to use, where there are several.")
    add("--gain", type=float, default=10, metavar="K", help="The relative gain in accuracy, in percent. Default: 10.")
    add("--holdout", type=float, default=0.3, metavar="SHARE", help="The share of tasks to test on. Default: 0.3.")
    add("--out", type=Path, default=Path("calibration.json"), metavar="FILE", help="Default: calibration.json.")
    add("--json", action="store_true", help="Print the file's content, and nothing else.")
    parser.set_defaults(handle=calibrate)


def calibrate(arguments: argparse.Namespace) -> int:
    _check(arguments)
    left_out = Counter[str]()
    rows = read_rows(arguments.results, arguments.arm, left_out)
    if len(models := sorted({row.model for row in rows if row.model})) > 1:
        raise UsageError(f"A calibration is for one model, and the results have several: {', '.join(models)}")
    fitting, held = _split(rows, arguments.holdout)
    if len(fitting) < FEWEST_TO_FIT:
        others = "".join(f", {count} {why}" for why, count in (+left_out).items())
        raise UsageError(
            f"At least {FEWEST_TO_FIT} scored answers are needed to fit on, and there are {len(fitting)} "
            f"({len(held)} held out{others})"
        )
    pairs, held_pairs = ([(row.raw, bool(row.passed)) for row in part] for part in (fitting, held))
    found = Findings.of(pairs, held_pairs, evidence_in(fitting), arguments.gain, models[0] if models else "")
    found.left_out = dict(+left_out)
    stored, written = found.model_dump_json(indent=2), _save(found, arguments.out)
    print(stored if arguments.json else "\n".join([*in_words(found), f"\nWrote {written}"]))
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.gain < math.inf:
        raise UsageError("--gain is a percentage from 0 up, such as 10")
    if not 0 <= arguments.holdout < 1:
        raise UsageError("--holdout is a share from 0 to below 1, such as 0.3")
    if arguments.out.suffix.lower() != ".json":
        raise UsageError("--out names a .json file")
    if arguments.out.exists():
        try:
            Calibration.load(arguments.out)
        except UsageError as error:
            raise UsageError(f"{error}. It is left as it is: give another --out") from None


def _split(rows: list[ScoredRun], share: float) -> tuple[list[ScoredRun], list[ScoredRun]]:
    """Returns the rows to fit on and those held out. The split is by a hash of the task, so no task is in both."""
    tasks = sorted({row.task_id for row in rows}, key=lambda task: hashlib.sha256(ascii(task).encode()).digest())
    held = set(tasks[: round(share * len(tasks))])
    return [row for row in rows if row.task_id not in held], [row for row in rows if row.task_id in held]


def _save(found: Findings, path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(found.model_dump_json(indent=2) + "\n", "utf-8")
    if found.held_out is None:
        return str(path)
    plot = path.with_name(f"{path.stem}-reliability.svg")
    plot.write_text(reliability_plot(found.held_out), "utf-8")
    return f"{path} and {plot}"
