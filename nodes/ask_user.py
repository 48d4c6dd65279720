"""Puts the agent's question to the user, such as one for a missing detail or a one-time code."""

from typing import Any

from langgraph.runtime import Runtime

from ..core.replay.recording import PathEntry
from ..core.state import State, Update
from .context import Run
from .interrupts import ask_once


async def ask_user(state: State, runtime: Runtime[Run]) -> Update:
    assert state.place is not None
    record = runtime.context.record
    question = {"question": state.question, "url": state.place.url, "how": 'Resume with {"answer": "..."}'}
    reply = await ask_once(question, lambda reply: isinstance(_answer(reply), str | int))
    answer = record.scrub(str(_answer(reply)).strip()) or "(nothing)"
    record.detail(question=state.question)
    record.path(PathEntry(attempt=state.attempt_number, repeatable=False))  # The answer was good for this run only.
    return {"answers": [*state.answers, (state.question, answer)], "question": "", "stalls": 0}


def _answer(reply: Any) -> Any:
    return reply.get("answer") if isinstance(reply, dict) else reply
