"""The one run behind `mcp --steps`. It is the usual graph, which waits in `analyze` for the agent's next move."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from ...core.config.settings import Settings, make_settings
from ...core.config.start import checked_url
from ...core.errors import UsageError
from ...core.results.result import Result
from ...core.secrets.logins import Login
from ...graph.new_run import new_folder
from ...graph.runner import Caller, resume_run
from ...nodes.policies.calling_agent import CallingAgentPolicy, Move, Outcome
from ...nodes.policies.protocol import PolicyContext
from ...tools.run_folder import RunFolder
from ...tools.run_writes import inherit
from ...tools.step_runs import note_told, writes_in_doubt
from .asking import Answer
from .fence import with_reason
from .job import ToolJob
from .step_replies import Seen, StepReply, page_reply, result_reply, waiting_reply

LOOK = "Look at the page"
CLOSING_SECONDS = 1
FORM_IS_OPEN = (
    "Not done: the user has yet to answer the form of an earlier call. Wait for that call, "
    "or if it is lost, call `look`, which withdraws the form"
)


@dataclass
class StepCall:
    move: Move
    job: ToolJob
    url: str | None = None  # that of `open`, which makes the run if there is none yet
    only_looks: bool = False
    pictured: bool = False

    def withdraw(self) -> None:
        """Keeps the move from sending anything that it has not yet begun to send."""
        self.move.cancelled = True
        if self.job.form:
            self.job.form.reply(None)


class Session:
    """Takes calls one at a time. The next one resumes a run that has stopped, so one journal counts all writes."""

    _call: StepCall  # the one whose turn it is
    _context: PolicyContext  # that of the browser which was opened last

    def __init__(self, settings: Settings) -> None:
        self._settings, self._writes = settings, settings.writes
        self._folder: RunFolder | None = None
        self._run: asyncio.Task[Result] | None = None
        self._seen, self._turn = Seen(), asyncio.Lock()
        self._calls: set[asyncio.Task[StepReply]] = set()

    async def take(self, call: StepCall) -> StepReply:
        """Returns the reply to a call. A cancelled one keeps its turn to the end, so that a commit sees its answer."""
        if self._turn.locked() and self._call.job.form:
            if not (call.only_looks or self._call.move.cancelled):
                raise UsageError(FORM_IS_OPEN)
            self._call.withdraw()
        call.move.page, call.move.known_writes = self._seen.page, self._seen.writes
        self._calls.add(task := asyncio.create_task(self._in_turn(call)))
        task.add_done_callback(self._calls.discard)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            call.withdraw()
            raise

    async def delivered(self, reply: StepReply) -> None:
        """Notes that a reply is going to the agent. What a cancelled call would have said comes with the next one."""
        before, self._seen = self._seen, self._seen.with_also(reply.seen)
        if self._folder and self._seen.writes != before.writes:
            await asyncio.to_thread(note_told, self._folder, self._seen.writes)

    async def close(self) -> None:
        """Stops the run, and waits until it has closed its browser and written its result."""
        if self._calls:  # A write that has just left may yet get its answer.
            await asyncio.wait(self._calls, timeout=CLOSING_SECONDS)
        tasks: list[asyncio.Task[Any]] = [task for task in (*self._calls, self._run) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _in_turn(self, call: StepCall) -> StepReply:
        async with self._turn:
            self._call = call
            if call.move.cancelled:
                return StepReply("Not done: the call was cancelled.")
            if (folder := self._folder) is None:
                return await self._begin(call)
            if self._run and self._run.done() and (call.only_looks or call.move.ending):
                stopped = await asyncio.to_thread(folder.result)
                if stopped and stopped.pending:  # The user may yet approve it at a terminal.
                    return await self._reply(folder, call, stopped)
            return await self._reply(folder, call, await self._perform(folder, call.move))

    async def _begin(self, call: StepCall) -> StepReply:
        if call.url is None:
            raise UsageError("No page is open: call `open` first")
        self._writes = self._settings.write_mode(call.job.can_ask)
        folder = await asyncio.to_thread(self._new_folder, call.move.intent, call.url)
        outcome = await self._perform(folder, Move(f"Open {folder.spec.url}"))
        if isinstance(outcome, Result):  # It has shown and sent nothing, so the next `open` may name another site.
            raise UsageError(with_reason("The page was not opened.", outcome))
        self._folder = folder
        return await self._reply(folder, call, outcome)

    def _new_folder(self, task: str, url: str) -> RunFolder:
        settings = make_settings(self._settings, writes=self._writes)
        if Login.in_url(checked_url(url, settings.allow)):
            raise UsageError(
                "The URL holds a login. Only the user can give one, by starting the server with --basic-auth"
            )
        folder = new_folder(task, url, settings, None, by_steps=True)
        inherit(folder, writes_in_doubt(settings.runs_dir))
        return folder

    async def _reply(self, folder: RunFolder, call: StepCall, outcome: Outcome | Result) -> StepReply:
        if isinstance(outcome, Outcome):
            return await page_reply(self._context, outcome, self._seen, call.only_looks, call.pictured)
        if call.move.ending:
            return result_reply(outcome)
        if outcome.pending:
            return waiting_reply(self._context, outcome, call.move.held)
        # The browser or the disk has failed, or the user has left requests blocked. The move is not made again.
        again = await self._perform(folder, Move(LOOK))
        if isinstance(again, Result):
            said = "The browser could not be opened again, and the next call will try anew."
            raise UsageError(with_reason(said, again))
        happened = [outcome.reason, "The page was opened again in a new browser.", *again.happened]
        return await page_reply(self._context, replace(again, status="failed", happened=happened), self._seen)

    async def _perform(self, folder: RunFolder, move: Move) -> Outcome | Result:
        """Returns the move's outcome, or the run's result if it has stopped."""
        if self._run is None or self._run.done():
            self._moves: asyncio.Queue[Move] = asyncio.Queue()
            self._outcomes: asyncio.Queue[Outcome | None] = asyncio.Queue()
            caller = Caller(
                on_event=self._on_event, on_interrupt=self._on_interrupt, make_policy=self._policy, starts_anew=True
            )
            caller.keeps = caller.stays = True
            self._run = asyncio.create_task(resume_run(folder.path, None, {"writes": self._writes}, caller))
            self._run.add_done_callback(lambda _, outcomes=self._outcomes: outcomes.put_nowait(None))
        self._moves.put_nowait(move)
        return await self._outcomes.get() or self._run.result()

    def _policy(self, context: PolicyContext) -> CallingAgentPolicy:
        self._context = context
        return CallingAgentPolicy(context, self._next_move)

    async def _next_move(self, outcome: Outcome | None) -> Move:
        if outcome:
            self._outcomes.put_nowait(outcome)
        return await self._moves.get()

    def _on_event(self, event: dict[str, Any]) -> None:
        self._call.job.on_event(event)

    async def _on_interrupt(self, pending: dict[str, Any]) -> Answer:
        call = self._call
        answer = None if call.move.cancelled else await call.job.on_interrupt(pending)
        return None if call.move.cancelled else answer
