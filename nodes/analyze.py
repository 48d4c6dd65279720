"""Equation 1: where does the task stand, and how uncertain is the rest?"""

from ..core import planning
from ..core.errors import Lost
from ..core.place import Place
from ..core.replay.recording import PathEntry
from ..core.state import MOST_REMEMBERED, AttemptState, State
from ..tools.browser.run_browser import RunBrowser
from .context import Run
from .unblock import unasked


async def analyze(state: State, run: Run) -> None:
    attempt, browser, settings, record = state.attempt, run.browser, run.settings, run.record
    if attempt.ending:
        return
    place, notices = await _look(attempt, browser)
    async with browser.photographing(attempt.place is None):
        assessed = await run.policy.analyze(state, notices)
    if assessed.notes is not None:
        attempt.add_notes(assessed.notes)
        record.detail(notes=assessed.notes)

    ending, u_plan = assessed.ending, assessed.u_plan
    if ending is None and (ending := state.limit_reached(settings.max_subgoals)) and assessed.remaining:
        ending.reason += f" Still to do: {assessed.remaining}"
    if assessed.estimated and not ending and not assessed.question:
        previous, familiar = attempt.u_plan if attempt.mode else None, planning.familiarity(attempt.visited, place.url)
        u_plan = planning.task_uncertainty(u_plan, previous, familiar, attempt.failures, settings)

    attempt.place, attempt.remaining, attempt.u_plan = place, assessed.remaining, u_plan
    attempt.mode = planning.choose_mode(u_plan, attempt.mode, settings)
    attempt.visited = [*attempt.visited, planning.page_kind(place.url)][-MOST_REMEMBERED:]
    attempt.ending, attempt.delivered, attempt.question = (
        ending,
        assessed.delivered,
        "" if ending else assessed.question,
    )
    attempt.lookahead = assessed if assessed.plan and not ending and not attempt.question else None
    attempt.blocked, attempt.reload = unasked(state, run), False
    status = assessed.ending.status if assessed.ending else "continue"
    record.detail(status=status, u_plan=u_plan, remaining=attempt.remaining, url=place.url, delivered=attempt.delivered)
    record.path(PathEntry(attempt=state.task.attempt_number, noted=bool(assessed.notes), delivered=attempt.delivered))


async def _look(attempt: AttemptState, browser: RunBrowser) -> tuple[Place, list[str]]:
    """Returns where the browser stands, and what has happened there that the model has not been told."""
    if attempt.place is None:
        return browser.place or await browser.start(), browser.driver.take_notices()
    try:
        await (browser.reload(attempt.place) if attempt.reload else browser.reach(attempt.place))
    except Lost as lost:
        return await browser.refresh(), [str(lost), *browser.driver.take_notices()]
    # A lookahead was given on this very page, and what it proposes is checked as it is performed.
    if attempt.lookahead and browser.place:
        return browser.place, []
    return await browser.refresh(), browser.driver.take_notices()
