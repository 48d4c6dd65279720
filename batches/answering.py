"""Answers a row's approvals: by what the user has allowed for all rows, or else by asking."""

import asyncio
import inspect
from pathlib import Path
from typing import Any

from ..core.replay.recording import Recording, beyond_allowance
from ..core.replay.starting import ShutOut
from ..core.writes.redacted import RedactedRequest
from ..graph.runner import Answer, OnInterrupt
from ..tools.files import append_json, json_lines
from ..tools.run_folder import RunFolder
from ..tools.run_writes import writes_in
from .jobs import RowJob

ALLOWED = "allowed.jsonl"


def allowed_actions(run_dir: Path) -> set[str]:
    """Returns the run's actions whose write the user has allowed for all rows."""
    return {line["action"] for line in json_lines(run_dir / ALLOWED)}


class Answerer:
    """A run's `on_interrupt`. It has to hear the run's events, since an allowance ends where the model takes over."""

    def __init__(self, job: RowJob, recording: Recording | None, ask: OnInterrupt | None) -> None:
        self._job, self._recording, self._ask = job, recording, ask
        self.asked = self.concluded = False
        self.shut_out: ShutOut | None = None

    def on_event(self, event: dict[str, Any]) -> None:
        self.concluded |= event["node"] == "conclude" and "withdrawn" not in event
        if event["node"] == "analyze":
            self.shut_out = event.get("shut_out")
        if "handed_over" in event:
            self._recording = None

    async def __call__(self, pending: dict[str, Any]) -> Answer | None:
        difference = await asyncio.to_thread(self._difference, pending)
        answer = {"approve": True, "all": True} if difference == "" else await self._from_user(pending, difference)
        if not isinstance(answer, dict) or not (answer.get("all") is answer.get("approve") is True):
            return answer
        self.asked |= difference != ""
        await asyncio.to_thread(append_json, self._job.run_dir / ALLOWED, {"action": pending["action"]}, True)
        # To a run, "all" would mean whatever else it goes on to send.
        return answer | {"all": False}

    async def _from_user(self, pending: dict[str, Any], difference: str | None) -> Answer | None:
        if self._ask is None:
            return {"approve": False} if pending.get("blocked") and not self._job.attended else None
        if difference:
            pending = pending | {"differences": [*pending["differences"], difference]}
        answer = self._ask(pending | {"task": self._job.task.rpartition("\n")[0]})
        return await answer if inspect.isawaitable(answer) else answer

    def _difference(self, pending: dict[str, Any]) -> str | None:
        """Returns how the write differs from the one that is allowed, or None if none is.

        A flagged action has no request yet. The row's policy compares that as it comes.
        """
        doubts = ("question", "blocked", "sent_before", "repeats", "differences", "warnings")
        if self._recording is None or any(pending.get(name) for name in doubts):
            return None
        writes = writes_in(RunFolder(self._job.run_dir))
        due = [move for move in self._recording.moves if move.outcome.write][len(writes) :]
        if not due or not due[0].allowed or any(write.unfinished for write in writes):
            return None
        requests = [RedactedRequest.model_validate(each) for each in pending["requests"]]
        return beyond_allowance(requests, due[0])
