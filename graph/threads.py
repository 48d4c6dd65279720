"""Calling async work from wherever the caller happens to be."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from langchain_core.runnables.config import var_child_runnable_config

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Runs it to its end from sync code, also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    loop = asyncio.new_event_loop()
    task = loop.create_task(work, context=contextvars.copy_context())
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            except KeyboardInterrupt:
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        loop.close()


async def detached(work: Coroutine[Any, Any, T]) -> T:
    """Runs a graph as a root even inside another graph's node or tool. It stays in that caller's trace."""
    inherited = var_child_runnable_config.get() or {}
    token = var_child_runnable_config.set({"callbacks": inherited.get("callbacks")})
    try:
        return await work
    finally:
        var_child_runnable_config.reset(token)
