"""The record of an action that a run has performed. Replay checks a row against it, and `train` learns from it."""

from typing import Any

from pydantic import BaseModel

from ..pages.observation import Observation
from ..writes.hold import Hold

LEFT_OUT = {"taken": True, "lines": {"__all__": {"box", "sketch"}}}


class PerformedAction(BaseModel):
    """A line of a run's `views.jsonl`."""

    seconds: float  # of its outcome, on the run's clock
    action: str
    before: Observation
    after: Observation | None = None  # None if it is not known
    failed: bool = False  # one of its steps could not be performed
    hold: Hold | None = None  # what the gate held of it last
    write: str | None = None  # the id in the journal of what it sent

    def as_line(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"before": LEFT_OUT, "after": LEFT_OUT})
