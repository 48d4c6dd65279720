"""A run's folder: what it was asked, what it did and spent, and how it ended."""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from ..core.config.options import Options
from ..core.errors import UsageError
from ..core.results.performed import PerformedAction
from ..core.results.result import Result, Usage
from ..core.shell import WINDOWS
from ..core.verification.pages import PageLoad
from .files import append_json, json_lines, lock_folder, private_folder, refuse_newer, write_private
from .migrations import run_folder as migration

FORMAT = 2
CONTENTS = (
    *("run.json", "result.json", "usage.json", "session.json", "script.json", "key_digests.json", ".thread"),
    *("events.jsonl", "calls.jsonl", "pages.jsonl", "writes.jsonl", "path.jsonl", "verdicts.jsonl", "tables.jsonl"),
    *("views.jsonl", "loads.jsonl", "steps.json", ".waiting.json", ".kept.json", "network.har", "report.html"),
    *("carried.json", ".followed", "screenshots", "downloads", "unfinished", "tables"),
    *(f"{name}.sqlite{suffix}" for name in ("checkpoints", "tables") for suffix in ("", "-wal", "-shm", "-journal")),
)


class RunSpec(BaseModel):
    """`run.json`."""

    format: int = FORMAT
    id: str = Field(default_factory=lambda: str(uuid4()))
    task: str
    url: str
    settings: dict[str, Any]
    follows: Path | None = Field(default=None, exclude_if=lambda path: path is None)  # the run that it goes on from


class RunFolder:
    """Reads and writes a run's files. Async code calls its methods in a thread, or through `BackgroundWriter`."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.spec = self._read_spec()

    def _read_spec(self) -> RunSpec:
        try:
            stored = json.loads((self.path / "run.json").read_bytes())
            refuse_newer(self.path, stored.get("format"), FORMAT)
            spec = RunSpec.model_validate(stored)
        except OSError as error:
            raise UsageError(f"{self.path} is not a run folder: run.json: {error.strerror}") from None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, AttributeError):
            raise UsageError(f"{self.path} is not a run folder: its run.json is damaged") from None
        if spec.format < FORMAT:
            spec.settings = migration.settings(spec.settings)
        return spec

    @classmethod
    def create(cls, task: str, url: str, options: Options) -> Self:
        path = options.out or options.runs_dir / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:6]}"
        spec = RunSpec(task=task, url=url, settings=options.model_dump(mode="json", exclude={"out", "runs_dir"}))
        try:
            private_folder(path, CONTENTS)
            descriptor = os.open(path / "run.json", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            if (path / "run.json").exists():
                raise UsageError(f"{path} already holds a run: resume it, or give another --out") from None
            raise UsageError(f"The run folder {path} cannot be made: {error.strerror}") from None
        os.close(descriptor)
        if not WINDOWS and path.stat().st_mode & 0o077:
            (path / "tables.sqlite").touch(0o600)  # SQLite would make it readable by all.
        write_private(path / "run.json", spec.model_dump_json(indent=2))
        return cls(path)

    def change_settings(self, **changes: Any) -> None:
        """Stores settings that hold from now on, also after a resume."""
        self.spec.settings |= changes
        self.save("run.json", self.spec)

    def lock(self) -> FileLock:
        """Locks the folder and returns the lock, since two processes on one run could each send the same write.

        A folder of an earlier format is migrated on disk here, and only here, so that reading changes nothing.
        """
        lock = lock_folder(self.path, "a run", CONTENTS)
        try:
            # Another process may have migrated it since it was read.
            if self.spec.format < FORMAT and self._read_spec().format < FORMAT:
                migration.rewrite(self.path)
                self.save("run.json", self.spec.model_copy(update={"format": FORMAT}))
        except OSError as error:
            lock.release()
            raise UsageError(f"The folder {self.path} cannot be written to: {error.strerror}") from None
        self.spec.format = FORMAT
        return lock

    def lines(self, name: str) -> Iterator[dict[str, Any]]:
        """Yields the objects of a JSON Lines file, in the shape of the current format."""
        return iter(migration.lines(self.path, name)) if self.spec.format < FORMAT else json_lines(self.path / name)

    def performed(self) -> Iterator[PerformedAction]:
        return map(PerformedAction.model_validate, self.lines("views.jsonl"))

    def loads(self) -> list[PageLoad]:
        return list(map(PageLoad.model_validate, json_lines(self.path / "loads.jsonl")))

    def append(self, name: str, entry: dict[str, Any], durable: bool = False) -> None:
        append_json(self.path / name, entry, durable)

    def usage(self) -> Usage | None:
        """Returns what has been spent. If a full disk or a crash has spoilt the total, the calls are added up."""
        path = self.path / "usage.json"
        try:
            return Usage.model_validate_json(path.read_bytes()) if path.exists() else None
        except ValidationError:
            calls = list(self.lines("calls.jsonl"))
        costs = [call.get("cost") for call in calls]
        return Usage(
            calls=len(calls),
            input_tokens=sum(call["input_tokens"] for call in calls),
            output_tokens=sum(call["output_tokens"] for call in calls),
            cost=None if None in costs else sum(filter(None, costs)),
            seconds=max((event["seconds"] for event in self.lines("events.jsonl")), default=0),
        )

    def result(self) -> Result | None:
        path = self.path / "result.json"
        return Result.model_validate_json(path.read_bytes()) if path.exists() else None

    def save(self, name: str, record: BaseModel) -> None:
        write_private(self.path / name, record.model_dump_json(indent=2))

    def downloads(self) -> list[str]:
        return [str(path) for path in sorted(self.path.glob("downloads/*"), key=lambda path: path.stat().st_mtime)]


class BackgroundWriter:
    """Does a run's disk work in order, off the event loop."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "webuncertainty-writer")
        self._failure: BaseException | None = None

    def do(self, work: Callable[..., Any], *args: Any) -> Future[Any]:
        """Queues the work and returns its future. Raises an earlier job's error, so that a full disk stops the run."""
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure
        return self._thread.submit(self._guarded, work, *args)

    def _guarded(self, work: Callable[..., Any], *args: Any) -> Any:
        try:
            return work(*args)
        except OSError as error:
            self._failure = error
            raise

    def close(self) -> None:
        self._thread.shutdown()
