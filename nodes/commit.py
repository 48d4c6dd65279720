"""The only node that lets a write leave the browser."""

from contextlib import suppress

from ..core import closing
from ..core.actions import control_key
from ..core.errors import Lost
from ..core.place import Leg, Place
from ..core.state import State
from ..core.writes import Hold, Write, outcome_of
from ..tools.browser.session import Effect
from .approve import sent_on_another_branch
from .context import Changes, Run
from .scoring import evaluated, held
from .simulate import attempt, still_held


async def commit(state: State, run: Run) -> Changes:
    trial, action, hold = state.trial, state.edge.action, state.trial.hold
    assert hold is not None
    if (earlier := run.journal.find(trial.id)) and not still_held(state, run):
        await _look_instead(state, run, earlier)
    if run.may_fork and not still_held(state, run):
        await run.reach(state.node.place, state)
        if sent_on_another_branch(state, run, hold):
            trial.approved = False
            return await held(state, run, hold)
    if action.irreversible and not still_held(state, run):
        await run.reach(state.node.place, state)
        run.in_hand = trial.id
        await run.browser.begin(action)
    elif not still_held(state, run):
        # Stored bytes are never sent. The action is done again, and has to make the request that was approved.
        again = await attempt(state, run)
        if isinstance(again, Effect):
            return await evaluated(state, run, again)
        if not again.matches(hold):
            trial.approved = False
            return await held(state, run, again)
    write, outcome = await _release(state, run, hold)
    trial.committed = write.outcome != "withdrawn"
    run.record.detail(write=write.model_dump(mode="json", exclude={"control"}))
    if isinstance(outcome, Hold):
        # The approval of a flagged action covers the first confirmation that it raises, if the dream passes that too.
        trial.approved = action.irreversible and not hold.dialog and not trial.committed
        return await held(state, run, outcome)
    outcome.said += [f"Its write{str(write).removeprefix(write.action)}"]
    failure = f"The server answered HTTP {write.status}" if write.outcome == "failed" else ""
    return await evaluated(state, run, outcome, failure)


async def _release(state: State, run: Run, hold: Hold) -> tuple[Write, Effect | Hold]:
    action, page, browser = state.edge.action, run.browser.page, run.browser
    write = Write(
        id=state.trial.id,
        action=str(action),
        page=page.url,
        control=control_key(action, page),
        requests=hold.requests,
        sign_in=closing.is_sign_in(action, page, hold),
    )
    await run.journal.record(write)
    try:
        outcome = await run.act("commit", action, browser.commit())
    except BaseException:
        if sent := browser.sent:  # Replies that came before the time ran out or the browser died still count.
            await run.journal.record(write.model_copy(update={"requests": sent, "outcome": outcome_of(sent, page.url)}))
        raise
    write = write.model_copy(update={"requests": browser.sent if isinstance(outcome, Hold) else outcome.sent})
    if write.requests:
        write.outcome = outcome_of(write.requests, page.url)
    else:
        # With no request, only the page has acted. It has not if a dialog or an error came first.
        stopped = not hold.dialog and (isinstance(outcome, Hold) or outcome.failed)
        write.outcome = "withdrawn" if stopped else "unknown" if hold.requests else "sent"
    if isinstance(outcome, Effect) and outcome.failed and run.acts_outside(action):
        write.outcome = "unknown"  # A user's op that failed may have done half its work.
    write.landed = None if isinstance(outcome, Hold) else outcome.place.url
    await run.journal.record(write)
    return write, outcome


async def _look_instead(state: State, run: Run, write: Write) -> None:
    """This commit ran before, and its checkpoint was lost to a crash or a fork."""
    # The URL of a form's own reply is no page that a GET would show.
    landed = write.landed if write.landed not in {request.url for request in write.requests} else None
    url = landed or write.page
    with suppress(Lost):
        await run.reach(Place(url=url, title="", fingerprint="", route=[Leg(url=url)]), state)
    run.record.detail(went_back=None, write=write.model_dump(mode="json", exclude={"control"}), resumed=True)
    raise Lost(f"The run was interrupted around a write, which was not sent again: {write}")
