"""What a worker is told of a row."""

from pathlib import Path

from pydantic import BaseModel, Field

from ..core.replay.recording import Recording
from ..tools.workers.protocol import Work
from .results import RowResult

PLAN, SESSION, RUNS = "batch.json", "session.json", "runs"


class RowStart(BaseModel):
    """One way to begin a row's run."""

    url: str
    recording: Recording | None = None  # None if the agent does all of it
    session: str = ""  # the id of the batch's session, if it starts signed in


class RowJob(Work):
    """It names no hosts, since rows do not wait for one another. Its own journal says what may still be done."""

    served_by, outcome_type = f"{__package__}.row_runner", RowResult

    key: str
    task: str
    cells: list[str] = Field(default=[])
    starts: list[RowStart] = Field(default=[])  # The second is for when the session turns out to have ended.
    attended: bool = False  # someone can be asked, if not by this worker then later
    replay_screenshots: bool = False

    @property
    def run_dir(self) -> Path:
        return self.folder / RUNS / self.key

    def lost(self, why: str) -> RowResult:
        reason = f"{why}, so its outcome is unknown. The same command again finds out what it can"
        return RowResult(key=self.key, status="unknown", reason=reason, run_dir=str(self.run_dir), outage=True)
