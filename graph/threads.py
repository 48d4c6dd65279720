"""Runs async nodes for sync callers, and a graph apart from the one that calls it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, TypeVar

from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.config import get_config

from ..tools.kept.loops import wait_for
from ..tools.langgraph_internals import config_with, current_checkpointer

T = TypeVar("T")


class ThreadedSaver(BaseCheckpointSaver):
    """A sync caller's checkpointer, such as SqliteSaver, for the async graph inside."""

    def __init__(self, saver: BaseCheckpointSaver) -> None:
        super().__init__(serde=saver.serde)
        self._saver = saver

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self._saver.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for each in await asyncio.to_thread(lambda: list(self._saver.list(config, **options))):
            yield each

    async def aput(self, *args: Any, **options: Any) -> RunnableConfig:
        return await asyncio.to_thread(self._saver.put, *args, **options)

    async def aput_writes(self, *args: Any, **options: Any) -> None:
        await asyncio.to_thread(self._saver.put_writes, *args, **options)


class AsyncNode(RunnableLambda):
    """An async node that also runs in a graph invoked from sync code. Unlike its base, it adds no span to a trace.

    It is a RunnableLambda because LangGraph looks in `deps` for the nested graph that Studio draws.
    """

    stream, astream = Runnable.stream, Runnable.astream

    def __init__(self, work: Callable[[Any], Coroutine[Any, Any, Any]], *nested: Runnable) -> None:
        super().__init__(work)
        self._work, self.deps = work, list(nested)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._work(input)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        saver = current_checkpointer()
        token = var_child_runnable_config.set(config_with(ThreadedSaver(saver)) if saver else get_config())
        try:
            return wait_for(self._work(input), input.get("run_dir"))
        finally:
            var_child_runnable_config.reset(token)


async def detached(work: Coroutine[Any, Any, T]) -> T:
    """Runs a graph as a root even inside another graph's node or tool. It stays in that caller's trace."""
    inherited = var_child_runnable_config.get() or {}
    token = var_child_runnable_config.set({"callbacks": inherited.get("callbacks")})
    try:
        return await work
    finally:
        var_child_runnable_config.reset(token)
