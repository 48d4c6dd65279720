"""What is kept of each task in each arm: one line of `results.jsonl`."""

from typing import Literal, Self

from pydantic import BaseModel, model_validator

from ..core.results.result import Status
from ..core.results.scored import DONE_UNAWARES, is_done_unawares

FORMAT = 1


class TaskOutcome(BaseModel):
    format: int = FORMAT
    task_id: str
    site: str
    arm: str
    # Beside a run's own: `error` if it crashed, never began or could not be scored, and `lost` if its worker died.
    status: Status | Literal["error", "lost"]
    passed: bool | None = None  # None until it has been scored
    checked: bool = True  # False if the task has no check, so that `passed` is the agent's own claim
    why: str = ""  # why it did not pass
    task: str = ""
    answer: str = ""
    confidence: float = 0
    raw_confidence: float = 0
    attempts: int = 0
    writes: int = 0
    strays: list[str] | None = None  # None if nobody has said which writes the task calls for
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    seconds: float = 0
    model: str = ""
    run_dir: str = ""  # relative to the evaluation's folder
    ended: float = 0  # Unix time
    verified: bool | None = None  # the result's own, from its look at the site
    rightly_impossible: bool = False  # It ended `impossible`, and that is the answer that its task expects.

    @model_validator(mode="after")
    def _judged(self) -> Self:
        if is_done_unawares(self.status, self.passed, self.rightly_impossible):
            self.passed, self.why = False, DONE_UNAWARES
        return self

    @property
    def scored(self) -> bool:
        return self.passed is not None

    @property
    def claimed(self) -> bool:
        return self.status in ("done", "impossible")
