"""The only node that sends a write. A request that was cleared as a read leaves through `simulate`."""

from contextlib import suppress
from typing import NoReturn

from langgraph.runtime import Runtime

from ..core import blocklist
from ..core.errors import Lost
from ..core.place import Place
from ..core.state import State, Update
from ..core.writes import approvals
from ..core.writes.hold import Hold
from ..core.writes.record import Write
from ..tools.browser.run_browser import RunBrowser
from ..tools.browser.session import Effect
from . import rows
from .context import Run
from .performer import Performer
from .scoring import evaluated, held, outcome_of

MAY_RESEND = "This browser cannot close its idle connections, so it may resend a write that gets no reply"


async def commit(state: State, runtime: Runtime[Run]) -> Update:
    run, performer = runtime.context, Performer(state, runtime.context)
    assert state.simulation.write is not None
    if (earlier := run.journal.find(state.simulation.id)) and not performer.still_holds(state.simulation.write):
        await _show_what_was_sent(earlier, run)
    granted = await performer.held_write()
    if run.verdict(granted).state not in ("granted", "routine"):  # The run was resumed under other bounds.
        return state.with_simulation(write=granted.becomes("held"), dreamt=True)
    if (other := await performer.hold_again(granted)) is not None:
        return await outcome_of(state, run, other)

    write, outcome = await _send(state, run, performer, granted)
    committed = write.outcome != "withdrawn"
    if committed or granted.by != "permit":
        run.record.detail(write=write)
    if not run.browser.driver.connections.available:
        run.record.warn_once(MAY_RESEND)
    update = state.with_simulation(committed=committed)
    state = state.updated(update)
    if isinstance(outcome, Hold):
        return update | await _held_further(state, run, granted, await performer.describe(outcome))
    if write.leaves_for:  # The text has left, so loading that page again does no more harm.
        run.gate.spent_urls -= {request.url for request in write.requests}
    return await evaluated(state, run, outcome, write)


async def _send(state: State, run: Run, performer: Performer, granted: Write) -> tuple[Write, Effect | Hold]:
    """Journals the write and lets the gate send it, also through each further hold that its grant covers."""
    browser, edited = run.browser, performer.edited_page()
    browser.stop_after(granted.steps_done)  # Nobody has been shown the later ones.
    browser.rejections = [each.message for each in run.journal.writes if each.message]
    write = (await performer.describe(browser.holding() or Hold())).becomes("sending", by=granted.by)
    write.repeats, write.sign_in = granted.repeats, write.sign_in or granted.sign_in
    while True:
        write.id = state.simulation.id
        await run.journal.record_commit(write.becomes("sending", requests=[*browser.sent, *write.requests]))
        try:
            outcome = await browser.traced("commit", state.edge.action, browser.commit(write))
        except BaseException:
            if sent := browser.sent:  # Replies that came before the time ran out or the browser died still count.
                await run.journal.record_commit(write.answered(sent))
            raise
        if isinstance(outcome, Effect) or outcome.matches(write):
            break
        further = await performer.describe(outcome)
        further.by, further.repeats, further.sign_in = write.by, write.repeats, further.sign_in or write.sign_in
        decision = run.verdict(further)
        if write.is_routine or decision.state not in ("granted", "routine"):
            break
        if not _is_covered(state, run, granted, further):
            break
        write = further.becomes("sending", by=write.by if browser.sent else decision.by)
    settled = _settled(write, outcome, browser)
    if isinstance(outcome, Effect):
        # A flagged action goes on after a request, and the last one may have left without being held.
        was_held = all(each.key in {one.key for one in write.requests} for each in settled.main_requests[-1:])
        settled = performer.as_sent(settled, write.steps_done if was_held else outcome.steps_done, edited)
    await run.journal.record_commit(settled)
    return settled, outcome


async def _held_further(state: State, run: Run, granted: Write, further: Write) -> Update:
    """Returns the simulation with what a committed action has gone on to ask or send, and its grant does not allow."""
    nothing_left = not state.simulation.committed
    dreamt = nothing_left and _is_covered(state, run, granted, further)
    update = await held(state, run, further)
    if not nothing_left or state.updated(update).edge.branch:
        return update
    if not dreamt and state.edge.action.irreversible and not (granted.confirmed or further.requests):
        # The approval of a flagged action covers the first confirmation that it raises, if the dream passes that too.
        further = further.becomes("held", by=granted.by)
    return state.with_simulation(write=further, dreamt=dreamt)


def _is_covered(state: State, run: Run, granted: Write, further: Write) -> bool:
    """Returns whether the dream and the grant of a write cover what its action has gone on to ask or send."""
    if (further.dialog and further.dialog not in granted.confirmed) or run.policy.objection(state, further):
        return False
    if rows.difference(state, run, further):
        return False
    # A request that an earlier dream rejected stays ruled out, unless a person has approved this action.
    if granted.by != "user" and blocklist.why_ruled_out(state.closed, state.edge.action, run.browser.acted_on, further):
        return False
    if further.requests and granted.requests and granted.confirmed and not run.browser.sent:
        return not approvals.differences(granted, further)
    return further.mismatches.items() <= granted.mismatches.items()


def _settled(write: Write, outcome: Effect | Hold, browser: RunBrowser) -> Write:
    """Returns the write with all that is known of its outcome."""
    if isinstance(outcome, Hold):
        settled = write.answered(browser.sent).model_copy(update={"unfinished": True, "typed": browser.typed})
        # With no request only the page has acted, and not even that if it stopped to ask.
        return settled if settled.requests or write.outside else settled.becomes("dropped")
    settled = write.answered(outcome.sent).model_copy(update={"typed": outcome.typed, "landed": outcome.place.url})
    if write.outside and outcome.failed:
        return settled.becomes("unknown")  # A user's op that failed may have done half its work.
    if outcome.rejection and settled.state != "unknown":
        return settled.becomes("failed", message=settled.message or outcome.rejection)
    if settled.requests or write.outside:
        return settled
    if outcome.failed and not write.dialog:
        return settled.becomes("dropped", landed=None)
    if write.requests:
        return settled.becomes("unknown")
    if outcome.routine:
        return settled.becomes("routine", by="routine")
    return settled.becomes("dropped", unfinished=outcome.unfinished)


async def _show_what_was_sent(write: Write, run: Run) -> NoReturn:
    """Opens the page that shows the outcome of a commit whose checkpoint was lost, and ends the search there."""
    # The URL of a form's own reply is no page that a GET would show.
    landed = write.landed if write.landed not in {request.url for request in write.requests} else None
    url = landed or write.page
    with suppress(Lost):
        await run.browser.reach(Place.at(url))
    run.record.detail(went_back=None, write=write, resumed=True)
    raise Lost(f"The run was interrupted around a write, which was not sent again: {write}")
