"""What a worker is told of a row."""

from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from ..core.replay.recording import Recording
from .results import RowResult

PLAN, SESSION, RUNS = "batch.json", "session.json", "runs"


class RowStart(BaseModel):
    """One way to begin a row's run."""

    url: str
    recording: Recording | None = None  # None if the agent does all of it
    session: str = ""  # the id of the batch's session, if it starts signed in


class RowJob(BaseModel):
    served_by: ClassVar[str] = f"{__package__}.row_runner"

    key: str
    task: str
    settings: dict[str, Any]
    folder: Path  # the batch's
    starts: list[RowStart] = []  # The second is for when the session turns out to have ended.
    attended: bool = False  # someone can be asked, if not by this worker then later
    replay_screenshots: bool = False

    @property
    def run_dir(self) -> Path:
        return self.folder / RUNS / self.key

    @property
    def hosts(self) -> list[str]:
        return []  # Rows do not wait for one another, though they share a site.

    @property
    def writes(self) -> bool:
        return True

    def again(self) -> Self:
        return self  # The row's own journal says what may still be done.

    def lost(self, why: str) -> RowResult:
        reason = f"{why}, so its outcome is unknown. The same command again finds out what it can"
        return RowResult(key=self.key, status="unknown", reason=reason, run_dir=str(self.run_dir), outage=True)

    def read_outcome(self, line: bytes) -> RowResult:
        return RowResult.model_validate_json(line)
