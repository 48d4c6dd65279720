"""Uploads each arm to LangSmith as an experiment that has already been run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from langsmith import Client
from langsmith.utils import LangSmithConflictError, LangSmithError, get_env_var

from ...core.errors import UsageError, WebUncertaintyError
from ...core.text import digest, one_line, shorten
from ..folder import EvalPlan
from ..outcomes import TaskOutcome

SCORES = ("passed", "confidence", "calls", "cost", "verified")
DECIMALS = 4  # LangSmith's feedback takes no more.


def check_langsmith() -> None:
    if not get_env_var("API_KEY"):
        raise UsageError("--langsmith needs LANGSMITH_API_KEY")


def upload(dataset: str, plan: EvalPlan, outcomes: Sequence[TaskOutcome]) -> None:
    """Sends the tasks, answers and scores, and no page or prompt."""
    client = Client(auto_batch_tracing=False)
    for arm, settings in plan.arms.items():
        if not (rows := [_row(dataset, plan, outcome) for outcome in outcomes if outcome.arm == arm]):
            continue
        body = {
            "dataset_name": dataset,
            "experiment_name": f"{arm}-{digest(plan.id, rows)[:8]}",
            "experiment_start_time": min(row["start_time"] for row in rows),
            "experiment_end_time": max(row["end_time"] for row in rows),
            "experiment_metadata": {"arm": arm, "model": settings["model"], "profile": settings["profile"]},
            "results": rows,
        }
        try:
            client.request_with_retries("POST", "/datasets/upload-experiment", request_kwargs={"json": body})
        except LangSmithConflictError:
            continue  # That very experiment is there already.
        except LangSmithError as error:
            said = shorten(one_line(str(error)), 300)
            raise WebUncertaintyError(f"The results are saved, but LangSmith did not take them: {said}") from None


def _row(dataset: str, plan: EvalPlan, outcome: TaskOutcome) -> dict[str, Any]:
    scores = {name: getattr(outcome, name) for name in SCORES} | {"passed": bool(outcome.passed)}
    return {
        # The same in every experiment, which is how LangSmith sets them side by side.
        "row_id": str(uuid5(NAMESPACE_URL, f"{dataset}/{outcome.task_id}/{plan.tasks[outcome.task_id]}")),
        "run_name": outcome.task_id,
        "inputs": outcome.model_dump(include={"task_id", "site", "task"}),
        "actual_outputs": outcome.model_dump(include={"status", "answer", "why"}),
        "evaluation_scores": [
            {"key": key, "score": round(float(n), DECIMALS)} for key, n in scores.items() if n is not None
        ],
        "start_time": _moment(outcome.ended - outcome.seconds),
        "end_time": _moment(outcome.ended),
    }


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
