"""The graph for Studio's chat mode and for parents that speak `messages`: a person's message in, a reply out."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

from langchain_core.language_models import BaseChatModel
from langgraph.errors import GraphInterrupt
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from ...core.config.bounds import Context
from ...core.config.result_schema import Shape
from ...core.config.settings import Settings, make_settings
from ...core.errors import UsageError, WebUncertaintyError
from ...core.place import Place
from ...core.results.recap import changes_made, recap
from ...core.results.result import Result
from ...core.writes.approval_text import why_waiting
from ...tools.files import write_private
from ...tools.own_ops import OwnOp, checked_ops
from ...tools.run_folder import RunFolder
from ...tools.run_writes import account_in, writes_in
from ..agent import AGENT
from ..callers import folder_in_state
from ..owner import Owner, Thread
from ..threads import AsyncNode
from . import reply
from .conversation import NO_URL, ChatRequest, NoTask, continued, latest_request, recalled
from .messages import NAME, reply_message, turns_in, unread_attachments

WAITING = ".waiting.json"  # in a run's folder, for as long as its graph is interrupted
REPLIES_TO = "What the user added last is their reply to this."  # true for one run only


class Chat(MessagesState):
    run_dir: str  # of the latest run
    start_url: str
    carried: dict[str, Any]  # what a follow-up starts from: the last place and the notes
    unfinished: str  # the latest run's task, until that run has replied
    unreported: list[str]  # the accounts, line by line, of runs that a new message has cut short


@dataclass
class Chatting:
    owner: Owner

    async def prepare(self, state: Chat) -> dict[str, Any]:
        """Makes a run for the last message, or replies with the reason why there is none."""
        try:
            request = latest_request(turns_in(state["messages"]))
            start, unreported, was_asking = await asyncio.to_thread(self._start, state, request)
            made = await self.owner.prepare(start, attended=True, must_ask=was_asking)
        except NoTask as why:
            return {"messages": [reply_message(str(why))]}
        except UsageError as error:
            text = NO_URL if str(error) == NO_URL else reply.stopped(str(error))
            return {"messages": [reply_message(text, not_begun=True)]}
        update = {"start_url": request.url, "unfinished": start["task"], "unreported": unreported}
        return update | {"run_dir": made["run_dir"], "carried": start["carried"]}

    async def browse(self, state: Chat) -> dict[str, Any]:
        folder = await asyncio.to_thread(self._folder, state)
        await asyncio.to_thread((folder.path / WAITING).unlink, missing_ok=True)
        start = {"url": state["start_url"], "run_dir": state["run_dir"], "carried": state["carried"]}
        asides = reply.earlier_changes(state["unreported"]), unread_attachments(state["messages"])
        try:
            ended = await self.owner.browse(cast(Thread, start))
        except GraphInterrupt as interrupt:
            await asyncio.to_thread(write_private, folder.path / WAITING, json.dumps(interrupt.args[0][0].value))
            raise
        except WebUncertaintyError as error:
            account = await asyncio.to_thread(account_in, folder.path)
            message = reply_message(reply.paragraphs(reply.stopped(str(error), account), *asides))
            return {"messages": [message], "unfinished": "", "unreported": []}
        result = Result.model_validate(ended["result"])
        not_begun = result.status == "failed" and not result.usage.calls and not result.writes
        text = reply.in_markdown(result, await asyncio.to_thread(account_in, folder.path, result))
        message = reply_message(reply.paragraphs(text, *asides), ended["result"], not_begun)
        carried = ended.get("carried", state["carried"])
        return {"messages": [message], "carried": carried, "unfinished": "", "unreported": []}

    def _folder(self, state: Chat) -> RunFolder:
        return folder_in_state(make_settings(self.owner.settings), state["run_dir"])

    def _start(self, state: Chat, request: ChatRequest) -> tuple[Thread, list[str], bool]:
        """Returns the owner's input, the changes that no reply has named, and whether an approval was left open."""
        earlier = None
        with suppress(UsageError):  # The user has deleted it.
            earlier = self._folder(state) if state.get("run_dir") else None
        carried = state.get("carried") or {"notes": recalled(turns_in(state["messages"]))}
        stays = not request.moves and request.url == state.get("start_url")
        task, place = request.task, carried.get("place") if stays else None
        notes = [note for note in carried.get("notes", []) if not note.startswith(REPLIES_TO)]
        unreported, pending = state.get("unreported", []), None
        if earlier and state.get("unfinished"):
            writes, pending = writes_in(earlier), _waiting(earlier.path)
            unreported = [*unreported, *account_in(earlier.path).lines()] if writes else unreported
            if pending and stays:
                task, place = continued(state["unfinished"], task), _place_at(pending["url"])
                notes += [_waited(pending), *changes_made(writes)]
            else:
                notes += recap(earlier.spec.task, None, writes)
        start = {"task": task, "url": request.url, "carried": {"notes": notes, "place": place}}
        start["run_dir"] = str(earlier.path) if earlier else ""
        return cast(Thread, start), unreported, bool(pending) and "question" not in pending


def build_chat_graph(
    settings: Settings | None = None,
    *,
    model: BaseChatModel | None = None,
    checkpointer: Checkpointer = None,
    schema: Shape | None = None,
    ops: Sequence[OwnOp] = (),
) -> CompiledStateGraph[Chat, Context, MessagesState, MessagesState]:
    """Returns a graph that carries out the last human message in `messages`, and adds its reply.

    It is apart from `build_graph`, which must neither read nor write a parent's `messages`.
    """
    return chat_graph(Owner(settings, model, schema, checked_ops(ops)), checkpointer)


def chat_graph(
    owner: Owner, checkpointer: Checkpointer
) -> CompiledStateGraph[Chat, Context, MessagesState, MessagesState]:
    chatting = Chatting(owner)
    graph = StateGraph(Chat, context_schema=Context, input_schema=MessagesState, output_schema=MessagesState)
    graph.add_node("prepare", AsyncNode(chatting.prepare))
    graph.add_node("browse", AsyncNode(chatting.browse, AGENT))
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", after_prepare)
    graph.add_edge("browse", END)
    return graph.compile(checkpointer, name=NAME)


def after_prepare(state: Chat) -> Literal["browse", "__end__"]:
    return "__end__" if turns_in(state["messages"])[-1].is_reply else "browse"


def _waiting(folder: Path) -> dict[str, Any] | None:
    return json.loads((folder / WAITING).read_bytes()) if (folder / WAITING).exists() else None


def _waited(pending: dict[str, Any]) -> str:
    """Returns the note on what the last message replies to. It may quote a page, so it stays out of the task."""
    unsent = "" if "question" in pending else "It was not sent, and the user will be asked if it is proposed again. "
    return f"{REPLIES_TO} {unsent}{why_waiting(pending)}"


def _place_at(url: str) -> dict[str, Any]:
    return Place.at(url).model_dump(mode="json")
