"""Finds the writes that a thread's abandoned branches have sent. A fork forgets them, but the website does not."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.config import get_config

from ..core.errors import UsageError
from ..core.text import digest
from ..core.writes.record import Write
from ..tools.files import append_json, json_lines
from ..tools.langgraph_internals import current_checkpointer
from ..tools.run_folder import RunFolder
from ..tools.run_writes import writes_in

POLLS, POLL_SECONDS = 40, 0.05


@dataclass
class Start:
    """Where on a thread a run began."""

    run_dir: str
    checkpoint: str  # of the outermost graph
    namespace: str  # tells parallel runs apart


async def writes_left_behind(folder: RunFolder, runs_dir: Path) -> list[Write]:
    """Enters a new run in its thread's index, and returns the writes of runs that it may be repeating."""
    config = get_config().get("configurable", {})
    saver, thread = current_checkpointer(), config.get("thread_id")
    if not saver or thread is None:
        return []
    mine = Start(str(folder.path), config["checkpoint_map"][""], config["checkpoint_ns"])
    wrote = await asyncio.to_thread(_enter, runs_dir / ".threads" / f"{digest(str(thread))}.jsonl", mine)
    if not wrote:
        return []
    history = await _history(saver, thread, mine.checkpoint)
    known = {each.checkpoint["id"] for each in history}
    forked = mine.checkpoint not in known or _has_fork(history)
    return [
        write
        for start, writes, finished in wrote
        if start.checkpoint in known and (forked or not finished or start.checkpoint == mine.checkpoint)
        for write in writes
    ]


def _enter(index: Path, mine: Start) -> list[tuple[Start, list[Write], bool]]:
    index.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    starts, wrote = [Start(**each) for each in json_lines(index)], []
    append_json(index, vars(mine), durable=True)
    for start in starts:
        if start.checkpoint == mine.checkpoint and start.namespace != mine.namespace:
            continue
        try:
            folder = RunFolder(Path(start.run_dir))
        except UsageError:
            continue  # The user has deleted it.
        if writes := writes_in(folder):
            wrote.append((start, writes, folder.result() is not None))
    return wrote


async def _history(saver: BaseCheckpointSaver, thread: str, newest: str) -> list[CheckpointTuple]:
    """Returns the thread's checkpoints. It waits for the newest, which by default is saved while its step runs."""
    config = {"thread_id": thread, "checkpoint_ns": ""}
    for _ in range(POLLS):
        if await saver.aget_tuple({"configurable": config | {"checkpoint_id": newest}}):
            break
        await asyncio.sleep(POLL_SECONDS)
    return [each async for each in saver.alist({"configurable": config})]


def _has_fork(history: list[CheckpointTuple]) -> bool:
    children = Counter(
        each.parent_config.get("configurable", {})["checkpoint_id"] for each in history if each.parent_config
    )
    return max(children.values(), default=0) > 1 or any(each.metadata.get("source") == "fork" for each in history)
