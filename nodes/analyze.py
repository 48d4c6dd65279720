"""Equation 1: where does the task stand, and how uncertain is the rest?"""

from ..core.errors import Lost
from ..core.place import Place
from ..core.result import Ending
from ..core.state import State
from ..prompts.schemas import Analysis
from .context import Changes, Run

MOST_STALLS = 3


async def analyze(state: State, run: Run) -> Changes:
    if state.ending:
        return {}
    place, told = await _look(state, run)
    reply = await run.ask("analyst", "analyst", Analysis, state, told=told, can_ask=run.can_ask)
    run.record.detail(status=reply.status, u_plan=reply.uncertainty, remaining=reply.remaining, url=place.url)
    ending = _ending(reply, state, run)
    return {
        "place": place,
        "notes": state.with_notes(reply.notes),
        "remaining": reply.remaining,
        "u_plan": reply.uncertainty,
        "ending": ending,
        "question": reply.question.strip() if run.can_ask and ending is None else "",
    }


async def _look(state: State, run: Run) -> tuple[Place, list[str]]:
    browser, told = run.browser, []
    if state.place is None:
        place = browser.place or await browser.open(state.url)
        await run.photograph()
    else:
        try:
            await run.reach(state.place, state)
        except Lost as lost:
            told.append(str(lost))
        place = await browser.refresh()
    return place, told + browser.driver.take_notices()


def _ending(reply: Analysis, state: State, run: Run) -> Ending | None:
    if reply.status != "continue":
        reason = "The task is done" if reply.status == "done" else reply.remaining or "The task cannot be done here"
        return Ending(
            status=reply.status,
            reason=reason,
            answer=reply.answer,
            confidence=reply.confidence,
            evidence=reply.evidence,
        )
    left = f" Still to do: {reply.remaining}" if reply.remaining else ""
    if state.stalls >= MOST_STALLS:
        return Ending(status="failed", reason=f"{MOST_STALLS} subgoals in a row made no progress.{left}")
    if state.subgoals >= run.settings.max_subgoals:
        return Ending(status="budget", reason=f"The limit of {run.settings.max_subgoals} subgoals was reached.{left}")
    return None
