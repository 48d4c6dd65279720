"""Takes the calls of `mcp --steps` to its one run, one at a time, and keeps what the agent has been shown."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from ...core.config.settings import Settings
from ...core.errors import UsageError
from ...core.results.result import Result
from ...nodes.policies.calling_agent import Move, Outcome
from ...tools.step_runs import note_told
from .fence import with_reason
from .job import Answer
from .step_replies import Reply, Seen, page_reply, result_reply, waiting_reply
from .step_run import StepRun

LOOK = "Look at the page"
CLOSING_SECONDS = 1
FORM_IS_OPEN = (
    "Not done: the user has yet to answer the form of an earlier call. Wait for that call, "
    "or if it is lost, call `look`, which withdraws the form"
)


@dataclass
class Start:
    """What `open` gives, which makes the run if there is none yet."""

    task: str
    url: str
    settings: Settings


@dataclass
class Call:
    move: Move
    start: Start | None
    on_event: Callable[[dict[str, Any]], object]
    on_interrupt: Callable[[dict[str, Any]], Coroutine[Any, Any, Answer]]
    only_looks: bool = False
    form: asyncio.Task[Answer] | None = None

    def withdraw(self) -> None:
        """Keeps the move from sending anything that it has not yet begun to send."""
        self.move.cancelled = True
        if self.form:
            self.form.cancel()


class Session:
    def __init__(self) -> None:
        self._run: StepRun | None = None
        self._seen, self._turn = Seen(), asyncio.Lock()
        self._call: Call | None = None
        self._tasks: set[asyncio.Task[Reply]] = set()

    async def take(self, call: Call) -> Reply:
        """Returns the reply to a call. A cancelled one keeps its turn to the end, so that a commit sees its answer."""
        if self._call and self._call.form:
            if not (call.only_looks or self._call.move.cancelled):
                raise UsageError(FORM_IS_OPEN)
            self._call.withdraw()
        call.move.page, call.move.known_writes = self._seen.page, self._seen.writes
        self._tasks.add(task := asyncio.create_task(self._in_turn(call)))
        task.add_done_callback(self._tasks.discard)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            call.withdraw()
            raise

    async def delivered(self, reply: Reply) -> None:
        """Notes that a reply is going to the agent. What a cancelled call would have said comes with the next one."""
        before, self._seen = self._seen, self._seen.with_also(reply.seen)
        if self._run and self._seen.writes != before.writes:
            await asyncio.to_thread(note_told, self._run.folder, self._seen.writes)

    async def close(self) -> None:
        if self._tasks:  # A write that has just left may yet get its answer.
            await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._run:
            await self._run.close()

    async def _in_turn(self, call: Call) -> Reply:
        async with self._turn:
            if call.move.cancelled:
                return Reply("Not done: the call was cancelled.")
            self._call = call
            return await (self._go_on(self._run, call) if self._run else self._begin(call))

    async def _begin(self, call: Call) -> Reply:
        if (start := call.start) is None:
            raise UsageError("No page is open: call `open` first")
        run = self._run = await asyncio.to_thread(StepRun.create, start.task, start.url, start.settings)
        try:
            outcome = await run.perform(Move(f"Open {run.folder.spec.url}"), self._on_event, self._on_interrupt)
            if isinstance(outcome, Result):
                raise UsageError(with_reason("The page was not opened.", outcome))
        except UsageError:
            self._run = None  # It has shown and sent nothing, so the next `open` may name another site.
            raise
        return await self._reply(run, call, outcome)

    async def _go_on(self, run: StepRun, call: Call) -> Reply:
        if not run.is_open and (call.only_looks or call.move.ending):
            stopped = await asyncio.to_thread(run.folder.result)
            if stopped and stopped.pending:  # The user may yet approve it at a terminal.
                return await self._reply(run, call, stopped)
        return await self._reply(run, call, await run.perform(call.move, self._on_event, self._on_interrupt))

    async def _reply(self, run: StepRun, call: Call, outcome: Outcome | Result) -> Reply:
        if isinstance(outcome, Outcome):
            return await page_reply(run.context, outcome, self._seen, call.only_looks)
        if call.move.ending:
            return result_reply(outcome)
        if outcome.pending:
            return waiting_reply(run.context, outcome, call.move.held)
        # The browser or the disk has failed, or the user has left requests blocked. The move is not made again.
        again = await run.perform(Move(LOOK), self._on_event, self._on_interrupt)
        if isinstance(again, Result):
            said = "The browser could not be opened again, and the next call will try anew."
            raise UsageError(with_reason(said, again))
        happened = [outcome.reason, "The page was opened again in a new browser.", *again.happened]
        return await page_reply(run.context, replace(again, status="failed", happened=happened), self._seen, False)

    def _on_event(self, event: dict[str, Any]) -> None:
        if self._call:
            self._call.on_event(event)

    async def _on_interrupt(self, pending: dict[str, Any]) -> Answer:
        if (call := self._call) is None or call.move.cancelled:
            return None
        form = call.form = asyncio.create_task(call.on_interrupt(pending))
        try:
            await asyncio.wait([form])
            return None if call.move.cancelled else form.result()
        finally:
            call.form = None
            form.cancel()
