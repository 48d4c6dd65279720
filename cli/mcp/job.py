"""A run or a step that outlives a tool call, so that its browser stays open while the user is asked."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mcp.server.mcpserver import Context

from ..progress import as_text
from .asking import Answer, shows_forms

ANSWER_SECONDS = 600
HEARTBEAT_SECONDS = 10
Work = Callable[["ToolJob"], Coroutine[Any, Any, Any]]


@dataclass
class OpenForm:
    pending: dict[str, Any]
    answer: asyncio.Future[Answer] = field(default_factory=asyncio.Future)

    def reply(self, answer: Answer) -> None:
        """Gives the answer to the run, unless it has stopped waiting."""
        if not self.answer.done():
            self.answer.set_result(answer)


class ToolJob:
    def __init__(self, work: Work, context: Context) -> None:
        self._updates: asyncio.Queue[str | OpenForm | None] = asyncio.Queue()
        self.can_ask, self._reports = shows_forms(context), 0
        self.form: OpenForm | None = None  # the one that it is waiting for
        self.task = asyncio.create_task(work(self))
        self.task.add_done_callback(lambda _: self._updates.put_nowait(None))

    async def next_form(self, context: Context) -> OpenForm | None:
        """Reports progress until the work needs its user, and returns the form. Returns None once it has ended."""
        update: str | OpenForm | None = "Working"
        while isinstance(update, str):
            self._reports += 1
            await context.report_progress(self._reports, None, update)
            # With nothing new the last line is repeated, since clients give up on a call that is silent.
            with suppress(TimeoutError):
                update = await asyncio.wait_for(self._updates.get(), HEARTBEAT_SECONDS)
        return update

    def on_event(self, event: dict[str, Any]) -> None:
        if line := as_text(event):
            self._updates.put_nowait(line)

    async def on_interrupt(self, pending: dict[str, Any]) -> Answer:
        if not self.can_ask:
            return None
        self.form = OpenForm(pending)
        self._updates.put_nowait(self.form)
        try:
            return await asyncio.wait_for(self.form.answer, ANSWER_SECONDS)
        except TimeoutError:
            return None
        finally:
            self.form = None
