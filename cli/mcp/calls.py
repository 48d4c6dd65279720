"""What both sets of tools share: the server, and a call's way through progress and the user's answers to its result."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any, ClassVar, Literal
from uuid import uuid4

from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.request_state import RequestStateSecurity
from mcp.types import ElicitRequest, InputRequiredResult, ToolAnnotations
from mcp.types.version import is_version_at_least

from ...core.config.settings import Settings
from ...core.errors import WebUncertaintyError
from . import asking
from .job import ANSWER_SECONDS, OpenForm, ToolJob, Work

MOST_JOBS = 4
# From this version on a server cannot send a request. It returns the form, and the client repeats its call.
ASKS_BY_RETURNING = "2026-07-28"
FORM = "user"
# A user who answers after the run has stopped waiting should get its result, and not a protocol error.
FORM_SECONDS = 7 * 24 * 3600
Does = Literal["reads", "loads", "writes"]


class Tools:
    """A server's tools. Whoever starts it gives the settings, and no argument of a tool can loosen them."""

    all_writes: ClassVar[str] = asking.ALL_WRITES  # the label of the box with which the user allows further writes
    instructions: ClassVar[str | None] = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._running: set[asyncio.Task[Any]] = set()
        self._asked: dict[str, tuple[ToolJob, OpenForm]] = {}
        self.server = MCPServer(
            "webuncertainty",
            version=version("webuncertainty"),
            instructions=self.instructions,
            lifespan=self._lifespan,
            log_level="WARNING",
            request_state_security=RequestStateSecurity.ephemeral(ttl=FORM_SECONDS),
        )

    def add(self, tool: Callable[..., Any], title: str, description: str, does: Does = "loads") -> None:
        """Serves a tool. One that writes is marked as destructive, unless the settings let no write out."""
        may_write = not self.settings.dry_run and (self.settings.writes != "deny" or bool(self.settings.permit))
        destructive = does == "writes" and may_write
        hints = ToolAnnotations(read_only_hint=does == "reads", destructive_hint=destructive, open_world_hint=True)
        self.server.add_tool(tool, title=title, description=description, annotations=hints)

    @property
    def limits(self) -> str:
        """The owner's limits, in words for the calling model."""
        settings = self.settings
        secrets = sorted({"{{" + secret.partition("@")[0] + "}}" for secret in (*settings.secret, *settings.totp)})
        only_reads = settings.writes == "deny" and not settings.permit
        lines = (
            settings.allow and f"It can only visit: {', '.join(settings.allow)}.",
            secrets and f"It can type these secrets, whose values stay hidden from you: {', '.join(secrets)}.",
            settings.permit and f"It may send these writes unasked: {'; '.join(settings.permit)}.",
            settings.dry_run and "It is a dry run: it stops before its first write.",
            only_reads and "It can only read: it refuses to submit or change anything.",
        )
        return "".join(f"\n{line}" for line in lines if line)

    async def carry_out(self, work: Work, context: Context) -> Any:
        """Returns the work's result, or an InputRequiredResult with a form that the client has to show first."""
        job = self._start(work, context) if context.request_state is None else self._take_answer(context)
        try:
            while form := await job.next_form(context):
                shown, reply = asking.form_for(form.pending, self.all_writes), None
                if is_version_at_least(context.protocol_version or "", ASKS_BY_RETURNING):
                    self._asked[ticket := uuid4().hex] = job, form
                    return InputRequiredResult(input_requests={FORM: ElicitRequest(params=shown)}, request_state=ticket)
                with suppress(MCPError, TimeoutError):
                    async with asyncio.timeout(ANSWER_SECONDS):
                        schema = shown.requested_schema
                        reply = await context.session.elicit_form(shown.message, schema, context.request_id)
                form.reply(asking.answer_from(reply, form.pending))
            return job.task.result()
        except BaseException as error:
            job.task.cancel()
            if isinstance(error, WebUncertaintyError | OSError):
                raise ToolError(str(error)) from None
            raise

    async def close(self) -> None:
        """Cancels every run, and waits until each has closed its browser and written its result."""
        for task in self._running:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    @asynccontextmanager
    async def _lifespan(self, _: MCPServer) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self.close()

    def _start(self, work: Work, context: Context) -> ToolJob:
        if len(self._running) >= MOST_JOBS:
            raise ToolError(f"{MOST_JOBS} calls are running or waiting for the user, which is the limit")
        job = ToolJob(work, context)
        self._running.add(job.task)
        job.task.add_done_callback(self._running.discard)
        return job

    def _take_answer(self, context: Context) -> ToolJob:
        """Passes a form's reply to its job and returns it. Only once, so a repeated call approves no later write."""
        if context.request_state not in self._asked:
            raise ToolError("That form was already answered")
        job, form = self._asked.pop(context.request_state)
        form.reply(asking.answer_from((context.input_responses or {}).get(FORM), form.pending))
        return job
