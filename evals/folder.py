"""An evaluation's folder: what was asked, which tasks were begun, and how each ended."""

import re
from collections.abc import Collection, Sequence
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, Field

from ..core.errors import UsageError
from ..core.text import digest
from ..tools.file_names import unreserved
from ..tools.files import append_json, append_line, json_lines, write_private
from ..tools.job_folder import JobFolder
from ..tools.migrations import with_rightly_impossible, with_session_list
from .arms import Design
from .outcomes import FORMAT, TaskOutcome
from .tasks import Task

PLAN, RESULTS, STARTED = "eval.json", "results.jsonl", "started.jsonl"
# These say how to reach the model and the browser, so they may change while an evaluation is under way.
CONNECTION_SETTINGS = {
    "base_url",
    "model_timeout",
    "model_retries",
    "price",
    "browser_path",
    "headed",
    "proxy",
    "cdp_url",
}
Key = tuple[str, str]  # an arm, and a task's id


class EvalPlan(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=lambda: str(uuid4()))
    suite: str = ""
    arms: dict[str, dict[str, Any]] = {}
    sweeps: dict[str, dict[str, str]] = {}
    tasks: dict[str, str] = {}  # a digest of each
    left_out: list[str] = []  # the ids of the tasks that pass with no action


class EvalFolder(JobFolder):
    job, markers = "an evaluation", (PLAN,)

    def plan(self) -> EvalPlan:
        return self.read(PLAN, EvalPlan) or EvalPlan()

    def extend(self, suite: str, tasks: Sequence[Task], design: Design, left_out: Collection[str] = ()) -> None:
        """Adds arms and tasks to the plan. One that has begun may not change, since that would mix results."""
        plan, started = self.plan(), self.started()
        begun_arms, begun_tasks = {arm for arm, _ in started}, {task_id for _, task_id in started}
        for name, settings in design.arms.items():
            now = settings.model_dump(mode="json", exclude=CONNECTION_SETTINGS | {"out", "runs_dir"})
            then = with_session_list(plan.arms.get(name, {})) if name in begun_arms else {}
            if changed := [f"{key}={then[key]!r}" for key in now if then.get(key, now[key]) != now[key]]:
                raise UsageError(f"{self.path} ran {name} with {changed[0]}: keep to that, or give another --out")
            plan.arms[name] = now
        for task in tasks:
            mark = digest(task.text, task.url, task.checks.model_dump(exclude_defaults=True))
            if task.id in begun_tasks and plan.tasks.get(task.id, mark) != mark:
                raise UsageError(f"Task {task.id} has changed since it ran in {self.path}: give another --out")
            plan.tasks[task.id] = mark
        plan.left_out = sorted({*plan.left_out, *left_out} - plan.tasks.keys())
        plan.suite = plan.suite or suite
        plan.sweeps |= {name: plan.sweeps.get(name, {}) | points for name, points in design.sweeps.items()}
        self.write(PLAN, plan)

    def started(self) -> set[Key]:
        return {(line["arm"], line["task_id"]) for line in json_lines(self.path / STARTED)}

    def outcomes(self) -> dict[Key, TaskOutcome]:
        suite, lines = self.plan().suite, json_lines(self.path / RESULTS)
        outcomes = (TaskOutcome.model_validate(with_rightly_impossible(line, suite)) for line in lines)
        return {(outcome.arm, outcome.task_id): outcome for outcome in outcomes}

    def note_start(self, key: Key) -> None:
        append_json(self.path / STARTED, {"arm": key[0], "task_id": key[1]}, durable=True)

    def record(self, outcome: TaskOutcome) -> None:
        append_line(self.path / RESULTS, outcome.model_dump_json(), durable=True)

    def tidy(self) -> list[TaskOutcome]:
        """Returns the last outcome of each task and arm, in the plan's order, and leaves only those in the file."""
        plan, found = self.plan(), self.outcomes()
        outcomes = [found[arm, task_id] for arm in plan.arms for task_id in plan.tasks if (arm, task_id) in found]
        write_private(self.path / RESULTS, "".join(f"{each.model_dump_json()}\n" for each in outcomes))
        return outcomes


def run_dir_of(key: Key) -> str:
    return "/".join(["runs", *map(_file_name, key)])


def _file_name(text: str) -> str:
    plain = re.sub(r"^\.|[^\w.=+-]", "_", text, flags=re.ASCII)[:80]
    # Some file systems ignore case.
    return plain if unreserved(plain) == plain == text.lower() else unreserved(f"{plain}-{digest(text)[:8]}")
