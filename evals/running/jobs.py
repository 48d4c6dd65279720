"""What passes between an evaluation and its workers."""

import time
from pathlib import Path
from typing import Any, Self

from ...tools.workers.protocol import Work
from ..folder import Key, run_dir_of
from ..outcomes import TaskOutcome
from ..tasks import Task


class TaskJob(Work):
    served_by, outcome_type = f"{__package__}.task_runner", TaskOutcome

    key: Key
    task: Task
    judge: str | None = None
    postgres: str | None = None

    @classmethod
    def of(cls, task: Task, arm: str, settings: dict[str, Any], **fields: Any) -> Self:
        writes = task.may_write and (settings["writes"] != "deny" or bool(settings.get("permit")))
        return cls(key=(arm, task.id), task=task, settings=settings, hosts=task.hosts, writes=writes, **fields)

    @property
    def run_dir(self) -> Path:
        return self.folder / run_dir_of(self.key)

    def outcome(self, **fields: Any) -> TaskOutcome:
        task, run_dir = self.task, run_dir_of(self.key) if (self.run_dir / "run.json").exists() else ""
        known = {"task_id": task.id, "site": task.site, "arm": self.key[0], "task": task.text, "run_dir": run_dir}
        known |= {"checked": task.checks.exist, "model": self.settings["model"], "ended": round(time.time(), 3)}
        return TaskOutcome.model_validate(known | fields)

    def lost(self, why: str) -> TaskOutcome:
        return self.outcome(status="lost", why=why)
