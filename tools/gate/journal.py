"""The write journal. It lies outside the checkpoints, so neither a crash nor a fork can forget what was decided."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, Literal

from ...core.actions import Row
from ...core.loops import Loop
from ...core.results.blocked import Blocked
from ...core.results.unsent import is_superseded
from ...core.writes.job import Job
from ...core.writes.record import Write
from ...core.writes.redacted import RedactedRequest

NAME = "writes.jsonl"
MOST_ALIKE = 20  # A page that polls by POST would otherwise fill the disk.
MOST_BLOCKED = 100
LOOPS_SHOWN = 3
SEEN = {"method", "url", "fields"}
Noted = Literal["read", "routine", "dropped", "blocked", "ignored"]
Append = Callable[[dict[str, Any], bool], Future[Any]]  # queues a line, and says when it is written; True syncs it


class Journal:
    """The latest state of each write. With nothing to `append` to, it lasts as long as the process."""

    def __init__(self, lines: Iterable[dict[str, Any]] = (), append: Append | None = None) -> None:
        self._append, self._last = append, None
        self._commits: dict[str, Write] = {}
        self._decided: dict[str, Write] = {}  # in the order of their latest decisions
        self._blocked: dict[str, Blocked] = {}  # by pattern
        self._noted: Counter[tuple[str, str]] = Counter()
        self.dropped: list[RedactedRequest] = []  # were held, and their action was given up
        self.routine: Counter[tuple[str, str]] = Counter()  # how many have left, by method and endpoint
        self.inherited: list[Write] = []  # sent by other runs, which this one may be repeating
        self.earlier: list[Write] = []  # sent by the runs that this one follows up
        self.loops: dict[str, Loop] = {}  # by id
        self.allowed_rows: dict[tuple[str, int], int] = {}  # by loop and step, the row whose approval covers the rest
        self.finished: dict[str, set[int]] = {}  # by loop, the indexes of the rows whose steps are all done
        self.jobs: dict[str, Job] = {}  # by the id of the write that each was shown with
        self.approved_jobs: list[str] = []
        self.permits_used: Counter[str] = Counter()
        self.trusted = False  # the user allows every further write of this run
        self.may_fork = False  # The run's checkpoints are on a thread that can be run again from the past.
        for line in lines:
            self.take(line)

    def take(self, line: dict[str, Any]) -> None:
        """Applies a line. Raises ValidationError."""
        match line["kind"]:
            case "commit":
                write = Write.model_validate(line)
                self._commits[write.id] = write
            case "approval" | "unsent":
                write = Write.model_validate(line)
                self._decided.pop(write.id, None)
                self._decided[write.id] = write
            case "inherited":
                self.inherited.append(Write.model_validate(line))
            case "earlier":
                self.earlier.append(Write.model_validate(line))
            case "dropped":
                self.dropped.append(RedactedRequest.model_validate(line))
            case "routine":
                self.routine[line["method"], line["url"].partition("?")[0]] += 1
            case "maybe_read":
                blocked = Blocked.model_validate(line)
                self._blocked[blocked.pattern] = blocked
            case "each":
                loop = Loop.model_validate(line)
                self.loops[loop.id], self.finished[loop.id] = loop, set()
            case "row":
                self.finished[line["loop"]].add(line["index"])
            case "rows_allowed":
                self.allowed_rows[line["loop"], line["step"]] = line["index"]
            case "job":
                job = Job.model_validate(line)
                self.jobs[job.id] = job
            case "job_allowed":
                self.approved_jobs.append(line["id"])
            case "permit":
                self.permits_used[line["permit"]] += 1
            case "trusted":
                self.trusted = True

    @property
    def writes(self) -> list[Write]:
        """The commits that were carried out, oldest first."""
        return [write for write in self._commits.values() if write.outcome != "withdrawn"]

    @property
    def blocked(self) -> dict[str, Blocked]:
        """The requests that a page may need, by pattern, but for one that is also how the site saves an action."""
        saves = {each.read_pattern for write in (*self.writes, *self._decided.values()) for each in write.requests}
        return {key: each for key, each in self._blocked.items() if each.setting == "read" or key not in saves}

    def find(self, write_id: str) -> Write | None:
        return next((write for write in self.writes if write.id == write_id), None)

    def decision(self, write_id: str) -> Write | None:
        return self._decided.get(write_id)

    @property
    def decided(self) -> list[Write]:
        """The writes that were put to the user, granted, refused or dropped."""
        return list(self._decided.values())

    @property
    def unsent(self) -> list[Write]:
        """The writes that were refused, and the requests that the gate dropped from a commit or an edit."""
        return [write for write in self._decided.values() if _is_unsent(write)]

    @property
    def refusals(self) -> list[Write]:
        """The refused writes that stay closed."""
        return [write for write in self._decided.values() if write.state == "refused" and write.by]

    @property
    def approvals(self) -> list[Write]:
        """The grants whose write has not left. Each is good for one write, and until the next word on its control."""
        decided, writes = [each for each in self._decided.values() if each.state != "held"], self.writes
        left = {write.id for write in writes}
        return [
            write
            for at, write in enumerate(decided, 1)
            if write.state == "granted" and write.commit_id not in left
            if not any(map(write.same_aim, decided[at:])) and not is_superseded(write, writes)
        ]

    def decide(self, write: Write) -> None:
        """Records a write that has not left: held for an answer, granted, refused or dropped."""
        entry = {"state": write.state} | write.model_dump(mode="json", exclude_defaults=True)
        self._add("unsent" if _is_unsent(write) else "approval", entry)

    async def record_commit(self, write: Write) -> None:
        """Records a write that is leaving or has left, and returns once that is on disk."""
        before = dict(self._commits)
        try:
            self._add("commit", write.model_dump(mode="json"))
            await self.on_disk()
        except OSError:
            if write.state == "sending":  # It is not going to leave.
                self._commits = before
            raise

    async def use_permit(self, pattern: str, request: RedactedRequest) -> None:
        """Counts a request against a permit, and returns once that is on disk."""
        self._add("permit", {"permit": pattern, **request.model_dump(include={"method", "url"})})
        await self.on_disk()

    def begin_loop(self, loop: Loop) -> None:
        self._add("each", loop.model_dump(mode="json", exclude_defaults=True))

    def finish_row(self, row: Row) -> None:
        self._add("row", row.model_dump(include={"loop", "index"}))

    def allow_rows(self, first: Row) -> None:
        self._add("rows_allowed", first.model_dump(include={"loop", "index", "step"}))

    def show_job(self, job: Job) -> None:
        self._add("job", job.model_dump(mode="json", exclude_defaults=True))

    def allow_job(self, write_id: str) -> None:
        self._add("job_allowed", {"id": write_id})

    def loops_in_words(self, running: Row | None) -> list[str]:
        """Returns which rows are done, of the loop that is running and of the latest that have written."""
        begun: dict[str, set[int]] = {running.loop: set()} if running else {}
        for row in (write.row for write in self.writes if write.row):
            begun.setdefault(row.loop, set()).add(row.index)
        shown = [loop for loop in self.loops.values() if loop.id in begun][-LOOPS_SHOWN:]
        return [loop.progress(self.finished[loop.id], begun[loop.id]) for loop in shown]

    def trust(self) -> None:
        self._add("trusted", {})

    def suggest(self, request: RedactedRequest, setting: Literal["read", "routine"], why: str) -> None:
        """Records a request that was kept back although a page may need it."""
        pattern = "" if setting == "read" and request.nature == "write" else request.read_pattern
        if pattern and pattern not in self._blocked and len(self._blocked) < MOST_BLOCKED:
            entry = request.model_dump(include=SEEN) | {"pattern": pattern, "setting": setting, "why": why}
            self._add("maybe_read", entry, durable=False)

    def note(self, kind: Noted, request: RedactedRequest, why: str) -> None:
        """Records a request that passed or was stopped outside any commit. Every routine one gets its line."""
        self._noted[kind, request.endpoint] += 1
        if kind == "routine" or self._noted[kind, request.endpoint] <= MOST_ALIKE:
            state = kind if kind in ("read", "routine") else "dropped"
            self._add(kind, {"state": state, **request.model_dump(include=SEEN), "why": why}, kind == "routine")

    async def on_disk(self) -> None:
        """Returns once all that has been recorded is on disk."""
        if (last := self._last) is not None:
            await asyncio.shield(asyncio.wrap_future(last))

    def _add(self, kind: str, entry: dict[str, Any], durable: bool = True) -> None:
        self.take(line := {"kind": kind, "time": time.time(), **entry})
        if self._append is not None:
            self._last = self._append(line, durable)


def _is_unsent(write: Write) -> bool:
    return write.state == "refused" or (write.state == "dropped" and bool(write.why))
