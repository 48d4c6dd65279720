"""The write journal. It lies outside the checkpoints, so neither a crash nor a fork can forget what was sent."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.results.account import Account
from ..core.results.changes import account_of
from ..core.results.result import Result
from ..core.writes.blocked import Blocked, is_cleared
from ..core.writes.redacted import RedactedRequest, Write
from ..core.writes.unsent import Unsent
from .files import readable_lines
from .run_folder import BackgroundWriter, RunFolder

NAME = "writes.jsonl"
MOST_ALIKE = 20  # A page that polls by POST would otherwise fill the disk.
MOST_BLOCKED = 100
_SEEN = {"method", "url", "fields"}


def writes_in(folder: RunFolder) -> list[Write]:
    latest = {each["id"]: each for each in folder.lines(NAME) if each["kind"] == "commit"}
    return [Write.model_validate(each) for each in latest.values() if each["outcome"] != "withdrawn"]


def account_in(run_dir: Path, result: Result | None = None) -> Account:
    """Returns what a run changed. If its folder has become unreadable, that comes from the result alone."""
    return account_of(readable_lines(run_dir / NAME), readable_lines(run_dir / "events.jsonl"), result)


def inherit(folder: RunFolder, writes: list[Write]) -> None:
    """Copies into a new run's journal the writes that an abandoned branch of its thread has sent."""
    for write in writes:
        folder.append(NAME, {"kind": "inherited", "time": time.time(), **write.model_dump(mode="json")}, True)


class Journal:
    def __init__(self, folder: RunFolder, writer: BackgroundWriter) -> None:
        self._folder, self._writer = folder, writer
        self._noted: Counter[tuple[str, str]] = Counter()
        entries = list(folder.lines(NAME))
        self._writes = {write.id: write for write in writes_in(folder)}
        self.inherited = [Write.model_validate(each) for each in entries if each["kind"] == "inherited"]
        self.unsent = [Unsent.model_validate(each) for each in entries if each["kind"] == "unsent"]
        self.permits_used = Counter(each["permit"] for each in entries if each["kind"] == "permit")
        self._blocked = {
            each["pattern"]: Blocked.model_validate(each) for each in entries if each["kind"] == "maybe_read"
        }
        self.may_fork = False  # The run's checkpoints are on a thread that can be run again from the past.
        self.trusted = any(each["kind"] == "trusted" for each in entries)

    @property
    def writes(self) -> list[Write]:
        return [write for write in self._writes.values() if write.outcome != "withdrawn"]

    def find(self, write_id: str) -> Write | None:
        return next((write for write in self.writes if write.id == write_id), None)

    async def record(self, write: Write) -> None:
        """Returns once the entry is on disk. A later entry with the same id replaces this one."""
        self._writes[write.id] = write
        await self._durably("commit", write.model_dump(mode="json"))

    async def announce(self, write: Write) -> None:
        """Records a write that is about to leave. If the disk refuses it, it does not leave, and is forgotten."""
        before = dict(self._writes)
        try:
            await self.record(write)
        except OSError:
            self._writes = before
            raise

    async def miss(self, unsent: Unsent) -> None:
        """Records a write that was refused or blocked. Only the writes after it can make it good."""
        self.unsent.append(unsent := unsent.model_copy(update={"writes_before": len(self.writes)}))
        await self._durably("unsent", unsent.model_dump(mode="json"))

    async def use_permit(self, pattern: str, request: RedactedRequest) -> None:
        """Counts a request against a permit. The count is on disk before the request leaves."""
        self.permits_used[pattern] += 1
        await self._durably("permit", {"permit": pattern, **request.model_dump(include={"method", "url"})})

    def note_maybe_read(self, request: RedactedRequest, why: str) -> None:
        """Records a request that was kept back although it may only read."""
        pattern = request.read_pattern
        if pattern and pattern not in self._blocked and len(self._blocked) < MOST_BLOCKED:
            self._blocked[pattern] = entry = Blocked(**request.model_dump(include=_SEEN), pattern=pattern, why=why)
            self._writer.do(
                self._folder.append, NAME, {"kind": "maybe_read", "time": time.time(), **entry.model_dump()}
            )

    def blocked(self, reads: Sequence[str]) -> list[Blocked]:
        """Returns the requests that may only read, and that none of the patterns lets pass."""
        return [each for each in self._blocked.values() if not is_cleared(each, reads)]

    async def trust(self) -> None:
        """Records that the user allows every further write of this run."""
        self.trusted = True
        await self._durably("trusted", {})

    def note(self, kind: str, request: RedactedRequest, why: str) -> None:
        """Records a request that was blocked, dropped, or let through as a read."""
        alike = kind, request.url.partition("?")[0]
        self._noted[alike] += 1
        if self._noted[alike] <= MOST_ALIKE:
            entry = {"kind": kind, "time": time.time(), **request.model_dump(include=_SEEN), "why": why}
            self._writer.do(self._folder.append, NAME, entry)

    async def _durably(self, kind: str, entry: dict[str, Any]) -> None:
        written = self._writer.do(self._folder.append, NAME, {"kind": kind, "time": time.time(), **entry}, True)
        await asyncio.shield(asyncio.wrap_future(written))
