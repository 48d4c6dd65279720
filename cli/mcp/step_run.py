"""The run behind `mcp --steps`. It is the usual graph, which waits in `analyze` for the agent's next move."""

import asyncio
from collections.abc import Callable
from typing import Any, Self

from ...core.config.settings import Settings
from ...core.config.start import checked_url
from ...core.errors import UsageError
from ...core.results.result import Result
from ...core.secrets.logins import Login
from ...graph.opening import new_folder
from ...graph.runner import Caller, OnInterrupt, resume_run
from ...nodes.policies.calling_agent import CallingAgentPolicy, Move, Outcome
from ...nodes.policies.protocol import PolicyContext
from ...tools.run_folder import RunFolder
from ...tools.run_writes import inherit
from ...tools.step_runs import writes_in_doubt


class StepRun:
    """It is resumed by the next move whenever it has stopped, so one journal counts all that the server sends."""

    context: PolicyContext  # that of the browser which was opened last

    def __init__(self, folder: RunFolder, writes: str | None) -> None:
        self.folder, self._writes = folder, writes
        self._task: asyncio.Task[Result] | None = None
        self._moves: asyncio.Queue[Move] = asyncio.Queue()
        self._outcomes: asyncio.Queue[Outcome | None] = asyncio.Queue()

    @classmethod
    def create(cls, task: str, url: str, settings: Settings) -> Self:
        if Login.in_url(checked_url(url, settings.allow)):
            raise UsageError(
                "The URL holds a login. Only the user can give one, by starting the server with --basic-auth"
            )
        folder = new_folder(task, url, settings, None, by_steps=True)
        inherit(folder, writes_in_doubt(settings.runs_dir))
        return cls(folder, settings.writes)

    @property
    def is_open(self) -> bool:
        return self._task is not None and not self._task.done()

    async def perform(
        self, move: Move, on_event: Callable[[dict[str, Any]], object], on_interrupt: OnInterrupt
    ) -> Outcome | Result:
        """Returns the move's outcome, or the run's result if it has stopped and closed its browser.

        The callbacks are those of the whole run, and are taken only when it has to be resumed.
        """
        if self._task is None or not self.is_open:
            self._moves, self._outcomes = asyncio.Queue(), asyncio.Queue()
            caller = Caller(on_event=on_event, on_interrupt=on_interrupt, make_policy=self._policy, starts_anew=True)
            self._task = asyncio.create_task(resume_run(self.folder.path, None, {"writes": self._writes}, caller))
            self._task.add_done_callback(lambda _, outcomes=self._outcomes: outcomes.put_nowait(None))
        self._moves.put_nowait(move)
        return await self._outcomes.get() or self._task.result()

    async def close(self) -> None:
        """Stops the run, and waits until it has closed its browser and written its result."""
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    def _policy(self, context: PolicyContext) -> CallingAgentPolicy:
        self.context = context
        return CallingAgentPolicy(context, self._next_move)

    async def _next_move(self, outcome: Outcome | None) -> Move:
        if outcome:
            self._outcomes.put_nowait(outcome)
        return await self._moves.get()
