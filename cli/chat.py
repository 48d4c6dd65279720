"""`chat`: one task after another at a terminal, in one browser."""

import argparse
import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from ..core.config.settings import Settings
from ..core.config.start import checked_url
from ..core.results.result import Result
from ..core.secrets.logins import Login
from ..core.secrets.secrets import Secrets
from ..graph.chat.wiring import chat_graph
from ..graph.new_run import check_inputs
from ..graph.owner import Owner
from ..tools import terminal
from ..tools.browser.sign_in.saved import with_saved_session
from ..tools.kept.keeper import end_all
from ..tools.run_writes import account_in
from . import flags
from .holder import stoppable
from .progress import Progress, show
from .run import add_output

THREAD = {"configurable": {"thread_id": "chat"}}
A_DAY = 86_400  # for which the browser waits for the next line, since the command is still there
GREETING = "Say what to do on that page, a task a line. To leave, type `exit` or end the input."
UNANSWERED = "That question got no answer, so the chat has ended, and what it was about has not been sent."


def declare_chat(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", required=True, help="The page to start from.")
    add_output(parser)
    flags.add_settings(parser)
    parser.set_defaults(handle=chat)


def chat(arguments: argparse.Namespace) -> int:
    """Returns 0 if every task was done."""
    given = flags.settings(arguments)
    url = checked_url(arguments.url, given.allow)
    Secrets.of(given, url, os.environ, Login.in_url(url))
    lasting = {} if "keep_browser" in given.model_fields_set else {"keep_browser": A_DAY}
    settings = with_saved_session(given.model_copy(update=lasting), url)
    check_inputs(settings, url)
    with suppress(asyncio.CancelledError):
        return asyncio.run(stoppable(Chat(settings, arguments).until_end(url), on_hangup=True))
    return 1


class Chat:
    def __init__(self, settings: Settings, arguments: argparse.Namespace) -> None:
        self._graph: Any = chat_graph(Owner(settings, None, None, (), stays=True), InMemorySaver())
        self._json, self._quiet, self._progress = arguments.json, arguments.quiet, Progress()

    async def until_end(self, url: str) -> int:
        status, opening, is_person = 0, [HumanMessage(url)], terminal.is_terminal()
        if is_person:
            print(GREETING, file=sys.stderr)
        try:
            while (line := await terminal.read_line("\n> " if is_person else "")) not in (None, "exit", "quit"):
                if not line:
                    continue
                if not await self._carry_out({"messages": [*opening, HumanMessage(line)]}):
                    print(f"\n{UNANSWERED}", file=sys.stderr)
                    return 1
                status, opening = status | await self._show_reply(), []
            return status
        finally:
            await end_all()
            state = (await self._graph.aget_state(THREAD)).values
            if state.get("unfinished"):
                print(*account_in(Path(state["run_dir"])).lines(), f"Run folder: {state['run_dir']}", sep="\n")

    async def _carry_out(self, given: Any) -> bool:
        """Returns False if the user has left a question open."""
        while True:
            async for _, event in self._graph.astream(given, THREAD, stream_mode="custom", subgraphs=True):
                if not self._quiet:
                    self._progress(event)
            if not (asked := (await self._graph.aget_state(THREAD)).interrupts):
                return True
            # In piped input, a line that is no answer is the next task, and a later yes was not meant for this.
            if (answer := await terminal.ask(asked[0].value, insists=sys.stdin.isatty())) is None:
                return False
            given = Command(resume={asked[0].id: answer})

    async def _show_reply(self) -> int:
        reply = (await self._graph.aget_state(THREAD)).values["messages"][-1]
        if not (result := reply.response_metadata["result"]):
            print(reply.text, file=sys.stderr)
            return 1
        status = show(Result.model_validate(result), self._json, self._quiet, resumable=False)
        sys.stdout.flush()
        return status
