"""Stopping to ask the user, by LangGraph's interrupt."""

from collections.abc import Callable
from typing import Any

from langgraph.types import interrupt

from ..core.writes.reviews import own_answer, with_review
from ..tools.langgraph_internals import clear_resume_value


async def ask_once(question: dict[str, Any], is_valid: Callable[[Any], bool]) -> Any:
    """Interrupts the graph until it is resumed with a valid answer, and returns that. An answer is used only once."""
    while True:
        answer = own_answer(interrupt(question if question.get("dry_run") else with_review(question)), question)
        await clear_resume_value()
        if is_valid(answer):
            return answer
