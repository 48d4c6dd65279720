"""The two ways in which a trial ends with a score: the evaluator sees what happened, or a rule settles it."""

import asyncio

from ..core import closing
from ..core.state import State
from ..core.text import shorten
from ..core.uncertainty import choose_branch
from ..core.writes import Hold
from ..prompts.schemas import Evaluation
from ..tools.browser.session import Effect
from .context import Changes, Run


def scored(state: State, run: Run, score: float, reason: str) -> Changes:
    edge, trial = state.edge, state.trial
    edge.score, edge.reason = score, shorten(reason, 400)
    trial.next = choose_branch(score, edge.eu, edge.au, run.settings)
    run.record.detail(at=state.ref, action=str(edge.action), score=score, reason=edge.reason)
    return {"tree": state.tree, "trial": trial}


async def abandoned(state: State, run: Run, score: float, reason: str) -> Changes:
    """Scores a trial whose write, if one is held, is not going to be sent."""
    await run.drop(reason)
    return scored(state, run, score, reason)


async def evaluated(state: State, run: Run, effect: Effect, failure: str = "") -> Changes:
    """`failure` is what the record knows to have gone wrong, whatever the page and the evaluator make of it."""
    run.in_hand = None
    action = state.edge.action
    happened = effect.said or ["Nothing on the page changed." if action.steps else "Nothing was done."]
    photograph = asyncio.ensure_future(run.photograph())
    try:
        reply = await run.ask("evaluator", "evaluator", Evaluation, state, action=action, happened=happened)
        await photograph
    finally:
        photograph.cancel()
    score, reason = reply.score, reply.reason
    if failure or effect.failed:
        score, reason = min(score, run.settings.tau / 2), f"{failure or effect.said[0]}. {reason}"
    state.trial.subgoal_done = reply.subgoal_done
    state.trial.reached = effect.place if effect.changed or state.trial.committed else None
    run.record.detail(happened=happened, url=effect.place.url, notes=reply.notes)
    return scored(state, run, score, reason) | {"notes": state.with_notes(reply.notes)}


async def held(state: State, run: Run, hold: Hold) -> Changes:
    """Sends a would-be write to `dream`, unless it is closed or repeats one that was sent."""
    edge, trial, page = state.edge, state.trial, run.browser.page
    if why := closing.why_closed(state, edge.action, page, hold):
        return await abandoned(state, run, 0, why)
    earlier = closing.repeated([w for w in run.journal.writes if w.id != trial.id], edge.action, page, hold)
    if earlier and earlier.id not in edge.may_repeat:
        edge.may_return = True
        if earlier.outcome == "unknown":
            why = "Not sent: it may have taken effect already. Look first, and set repeat only once you see it has not"
        else:
            why = "Not sent: the same write was already sent. Propose it again only if the task needs it once more"
        return await abandoned(state, run, 0, why) | {"warned": sorted({*state.warned, earlier.id})}
    trial.hold, trial.next, trial.reads = hold, "dream", False
    run.record.detail(at=state.ref, action=str(edge.action), held=hold.model_dump(exclude={"may_be_read"}))
    return {"tree": state.tree, "trial": trial}
