"""What the scheduler and the workers need to know of a job, be it an evaluation's task or a batch's row."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Protocol

from pydantic import BaseModel

from ...core.config.settings import Settings


class Work(BaseModel):
    """A job, as it is sent to another process."""

    served_by: ClassVar[str]  # the module that a worker process runs
    outcome_type: ClassVar[type[BaseModel]]

    key: Any
    settings: dict[str, Any]  # without the API key, which a worker takes from its environment
    folder: Path  # of the evaluation or the batch
    hosts: list[str] = []  # the sites that it has to have to itself, if it writes
    writes: bool = True
    begun: bool = False  # some worker has been handed it before

    @abstractmethod
    def lost(self, why: str) -> Any:
        """Returns the outcome of a job that no worker has finished."""


class Ledger(Protocol):
    """Keeps on disk which jobs were begun, and how each ended."""

    def note_start(self, key: Any, /) -> None: ...

    def record(self, outcome: Any, /) -> None: ...


class WorkerLost(Exception):
    """A worker died or hung during a job. It is started anew for the next."""


class Worker(Protocol):
    async def ready(self) -> None:
        """Returns once it could take a job. Until then it is given none."""

    async def do(self, job: Any) -> Any: ...

    async def close(self) -> None: ...


def portable(settings: Settings) -> dict[str, Any]:
    """Returns the settings as JSON with absolute paths, since a worker may run in another folder."""
    paths = {name: value.absolute() for name, value in settings if isinstance(value, Path) and value.exists()}
    files = {name: [path.absolute() for path in getattr(settings, name)] for name in ("upload", "data", "session")}
    moved = settings.model_copy(update={**paths, **files})
    return moved.model_dump(mode="json", exclude={"out", "runs_dir"})
