"""Puts the agent's question to the user, such as one for a missing detail or a one-time code."""

from typing import Any

from langgraph.runtime import Runtime

from ..core.replay.recording import PathEntry
from ..core.state import Choice, State, Update
from .context import Run
from .interrupts import ask_once

HOW = 'Resume with {"answer": "..."}'
HOW_TO_CHOOSE = f"{HOW}: one of the choices, its number, or your own words"


async def ask_user(state: State, runtime: Runtime[Run]) -> Update:
    assert state.place is not None
    record = runtime.context.record
    question: dict[str, Any] = {"question": state.question, "url": state.place.url, "how": HOW}
    if state.choices:
        question |= {"choices": [each.label for each in state.choices], "how": HOW_TO_CHOOSE}
    reply = await ask_once(question, lambda reply: isinstance(_answer(reply), str | int))
    answer = record.scrub(str(_answer(reply)).strip()) or "(nothing)"
    record.detail(question=state.question)
    record.path(PathEntry(attempt=state.attempt_number, repeatable=False))  # The answer was good for this run only.
    update, choices = Update(question="", choices=[], stalls=0), dict(enumerate(state.choices, 1))
    # A label is a page's text. It stays in the question, since an answer counts as the user's own words.
    asked = " ".join([state.question, *(f"{number}. {each.label}" for number, each in choices.items())])
    if chosen := _chosen(answer, choices):
        others = [each.key for number, each in choices.items() if each.key and number != chosen]
        update, answer = update | state.with_closed(others, "The user has chosen another record"), f"choice {chosen}"
    return update | {"answers": [*state.answers, (asked, answer)]}


def _chosen(answer: str, choices: dict[int, Choice]) -> int | None:
    """Returns the number of the choice that the answer spells or numbers. Any other answer is for the model to read."""
    spelt = {each.label.casefold(): number for number, each in choices.items()}
    return ({str(number): number for number in choices} | spelt).get(answer.casefold())


def _answer(reply: Any) -> Any:
    return reply.get("answer") if isinstance(reply, dict) else reply
