"""Equation 1: where does the task stand, and how uncertain is the rest?"""

from langgraph.runtime import Runtime

from ..core import planning
from ..core.errors import Lost
from ..core.place import Place
from ..core.replay.recording import PathEntry
from ..core.state import MOST_REMEMBERED, State, Update
from ..tools.browser.run_browser import RunBrowser
from .choosing import which_one
from .context import Run
from .going_on import after_interruption
from .sorting import before_stopping


async def analyze(state: State, runtime: Runtime[Run]) -> Update:
    if state.ending or state.choices:
        return {}
    run, settings = runtime.context, runtime.context.settings
    place, notices = await _look(state, run.browser)
    ahead = state.lookahead
    is_due = ahead is not None and ahead.goes_on and ahead.view == place.view and not notices
    async with run.browser.photographing(state.place is None):
        known = ahead if is_due else await after_interruption(state, run)
        assessed = known or await run.policy.analyze(state, notices)

    limit = None if assessed.goes_on else state.limit_reached(settings.max_subgoals, run.policy.counts_stalls)
    if limit and assessed.remaining:
        limit.reason += f" Still to do: {assessed.remaining}"
    ending, u_plan = assessed.ending or limit, assessed.u_plan
    goes_on = not ending and not assessed.question
    if assessed.estimated and goes_on:
        previous, familiar = state.u_plan if state.mode else None, planning.familiarity(state.visited, place.url)
        u_plan = planning.task_uncertainty(u_plan, previous, familiar, state.failures, settings)

    if assessed.notes is not None:
        run.record.detail(notes=assessed.notes)
    status, delivered = assessed.ending.status if assessed.ending else "continue", assessed.delivered
    run.record.detail(status=status, u_plan=u_plan, remaining=assessed.remaining, url=place.url, delivered=delivered)
    run.record.path(PathEntry(attempt=state.attempt_number, noted=bool(assessed.notes), delivered=delivered))
    learnt = state.with_notes(assessed.notes or []) | state.with_criteria(assessed.criteria, run.journal.writes)
    found: Update = {
        "place": place,
        "remaining": assessed.remaining,
        "u_plan": u_plan,
        "mode": planning.choose_mode(u_plan, state.mode, settings),
        "visited": [*state.visited, planning.page_kind(place.url)][-MOST_REMEMBERED:],
        "ending": ending,
        "delivered": delivered,
        "by_strong": assessed.by_strong if assessed.ending else state.by_strong,
        "question": "" if ending else assessed.question,
        "lookahead": assessed if assessed.plan and goes_on else None,
        "foreseen": state.foreseen if is_due else None,
        "each": state.each if assessed.goes_on else None,
        "reload": False,
    }
    if assessed.choices and not ending:
        return learnt | found | which_one(assessed.question, assessed.choices, run)
    return learnt | found | await before_stopping(state, run, ending, assessed)


async def _look(state: State, browser: RunBrowser) -> tuple[Place, list[str]]:
    """Returns where the browser stands, and what has happened there that the model has not been told."""
    if state.place is None:
        return browser.place or await browser.start(), browser.driver.take_notices()
    try:
        await (browser.reload(state.place) if state.reload else browser.reach(state.place))
    except Lost as lost:
        return await browser.refresh(), [str(lost), *browser.driver.take_notices()]
    # A lookahead was given on this very page, and what it proposes is checked as it is performed.
    if state.lookahead and browser.place:
        return browser.place, []
    return await browser.refresh(), browser.driver.take_notices()
