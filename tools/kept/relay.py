"""A run that goes on in the process that has its browser, while another shows its progress and asks its questions.

They exchange lines of JSON over a Unix socket. The run does not go on without the one in front.
"""
# pyright: reportAttributeAccessIssue=false

import asyncio
import inspect
import json
import os
import stat
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from pydantic_core import to_json

from ...core.errors import BrowserOutage, UsageError, WebUncertaintyError
from ...core.results.result import Result
from .ticket import Ticket, ticket_in

GREETING_SECONDS = 5
LONGEST_LINE = 1 << 28
GONE = "The process that had the run's browser has ended. To see where the run stands, resume it with no answer"
Message = dict[str, Any]


@dataclass
class Front:
    """Whoever follows a run."""

    on_event: Callable[[Message], object] | None
    on_interrupt: Callable[[Message], Any] | None
    is_vital: bool = False  # If it is killed, so is this process, which frees the run's folder at once.


Work = Callable[[Message, Front], Awaitable[Result | None]]  # carries out a request, or declines it with None


@dataclass
class Line:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def to(cls, **address: Any) -> "Line":
        return cls(*await asyncio.open_unix_connection(limit=LONGEST_LINE, **address))

    def send(self, **message: Any) -> None:
        if not self.writer.is_closing():
            self.writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Message:
        """Returns the next message, or an empty one if the other side has gone."""
        with suppress(OSError, ValueError):
            return json.loads(await self.reader.readline())
        return {}


async def listen(ticket: Ticket, work: Work, start: Callable[[Coroutine[Any, Any, None]], None]) -> asyncio.Server:
    def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        (line := Line(reader, writer)).send(keeps=str(ticket.run_dir))
        start(serve(line, work))

    return await asyncio.start_unix_server(greet, ticket.socket, limit=LONGEST_LINE)


async def serve(line: Line, work: Work) -> None:
    """Carries out the one request that comes over the line."""
    answers: asyncio.Queue[Any] = asyncio.Queue()

    async def ask(pending: Message) -> Any:
        line.send(ask=pending)
        return await answers.get()

    async def hear(run: asyncio.Future[Any], front: Front) -> None:
        while "answer" in (message := await line.receive()):
            answers.put_nowait(message["answer"])
        if front.is_vital and "stop" not in message:
            os._exit(1)
        run.cancel()

    with closing(line.writer):
        if request := await line.receive():
            front = Front(lambda event: line.send(event=event), ask if request["can_ask"] else None)
            hearing = asyncio.create_task(hear(run := asyncio.ensure_future(work(request, front)), front))
            try:
                line.send(**await _outcome(run))
            finally:
                hearing.cancel()
    with suppress(OSError):
        await line.writer.wait_closed()


async def _outcome(run: Awaitable[Result | None]) -> Message:
    try:
        result = await run
    except (WebUncertaintyError, OSError) as error:
        return {"error": str(error), "is_usage": isinstance(error, UsageError)}
    except Exception:  # noqa: BLE001 - Only the process in front can show it.
        return {"error": traceback.format_exc(), "is_usage": False}
    return {"result": result and result.model_dump(mode="json")}


async def follow(line: Line, request: Message, front: Front, absorbs_cancel: bool = True) -> Result | None:
    """Sends a request, and returns its result, or None if it was declined."""
    with closing(line.writer):
        line.send(**request, can_ask=front.on_interrupt is not None)
        try:
            return await _until_result(line, front)
        except asyncio.CancelledError:
            line.send(stop=True)
            with suppress(WebUncertaintyError):
                if (result := await _until_result(line, Front(front.on_event, None))) and absorbs_cancel:
                    return result
            raise
        except Exception:
            line.send(stop=True)
            raise


async def _until_result(line: Line, front: Front) -> Result | None:
    while "result" not in (message := await line.receive()):
        if not message:
            raise BrowserOutage(GONE)
        if "error" in message:
            raise (UsageError if message["is_usage"] else WebUncertaintyError)(message["error"])
        if "event" in message and front.on_event:
            front.on_event(message["event"])
        elif "ask" in message and front.on_interrupt:
            answer = front.on_interrupt(message["ask"])
            line.send(answer=await answer if inspect.isawaitable(answer) else answer)
    return message["result"] and Result.model_validate(message["result"])


async def resume_at_keeper(
    run_dir: Path, answer: Message | None, changes: Message, front: Front, absorbs_cancel: bool = True
) -> Result | None:
    """Has the process that keeps the run's browser resume it. Returns None if there is none that will."""
    ticket = await asyncio.to_thread(_trusted_ticket, run_dir)
    request = await asyncio.to_thread(_request, answer, changes) if ticket else {}
    line = await _line_to(ticket) if ticket and request else None
    return await follow(line, request, front, absorbs_cancel) if line else None


def _request(answer: Message | None, changes: Message) -> Message:
    """Returns a resume as plain JSON, or nothing if it has an object that cannot be sent."""
    plain = {name: each.get_secret_value() if isinstance(each, SecretStr) else each for name, each in changes.items()}
    plain |= {"site": Path(plain["site"]).resolve()} if plain.get("site") else {}
    with suppress(ValueError):
        given = json.loads(to_json({"answer": answer, "changes": plain}))
        return given | {"environment": dict(os.environ), "folder": str(Path.cwd())}
    return {}


async def _line_to(ticket: Ticket) -> Line | None:
    line = None
    with suppress(OSError, TimeoutError):  # It has ended, or its loop is blocked.
        async with asyncio.timeout(GREETING_SECONDS):
            line = await Line.to(path=ticket.socket)
            if await line.receive() == {"keeps": str(ticket.run_dir)}:
                return line
    if line:
        line.writer.close()
    return None


def _trusted_ticket(run_dir: Path) -> Ticket | None:
    """Returns the ticket if its socket is in a folder of this user's alone. A request holds the environment."""
    with suppress(OSError):
        if hasattr(os, "getuid") and (ticket := ticket_in(run_dir)):
            folder = ticket.socket.parent.lstat()
            is_private = stat.S_ISDIR(folder.st_mode) and folder.st_uid == os.getuid() and not folder.st_mode & 0o077
            return ticket if is_private else None
    return None
