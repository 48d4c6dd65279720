"""The only node that sends a write. A request that was cleared as a read leaves through `simulate`."""

import asyncio
from contextlib import suppress
from typing import Any

from ..core import blocklist
from ..core.errors import Lost
from ..core.place import Leg, Place
from ..core.state import State
from ..core.writes import approvals
from ..core.writes.record import Write
from ..core.writes.redacted import FOR_COMPARING, Hold
from ..core.writes.typed import edits_in
from ..tools.browser.session import Effect
from .context import Run
from .rebuilding import describe, held_write, rebuild, sent_on_another_branch
from .scoring import take_outcome
from .simulate import still_held, try_action

IN_EVENTS = {"id", "state", "outcome", "action", "page", "sign_in", "landed", "message", "unfinished", "typed"}
# An editor may never save what is typed while it starts. An action that is redone waits for no model's reply.
STARTING_SECONDS = 2


async def commit(state: State, run: Run) -> None:
    simulation, action = state.simulation, state.subgoal.edge.action
    if (earlier := run.journal.find(simulation.id)) and not still_held(simulation, run.browser):
        await _look_instead(state, run, earlier)
    granted = await held_write(state, run)
    if run.verdict(granted).state not in ("granted", "routine"):  # The run was resumed under other bounds.
        simulation.next = "approve"
        return
    if (other := await _hold_granted_write(state, run, granted)) is not None:
        return await take_outcome(state, run, other)
    write, outcome = await _release(state, run, granted)
    simulation.committed = write.outcome != "withdrawn"
    if simulation.committed or granted.by != "permit":
        run.record.detail(write=_for_the_record(write))
    if not run.browser.driver.connections.available:
        run.record.warn_once(
            "This browser cannot close its idle connections, so it may resend a write that gets no reply"
        )
    if isinstance(outcome, Hold):
        return await _take_further_hold(state, run, granted, outcome)
    if action.leaves_for:  # The text has left, so loading that page again does no more harm.
        run.browser.driver.gate.spent_urls -= {request.url for request in write.requests}
    outcome.said += [f"Its write{str(write).removeprefix(write.action)}", *filter(None, write.typed.values())]
    await take_outcome(state, run, outcome, write.failure if write.state == "failed" else "")


async def _take_further_hold(state: State, run: Run, granted: Write, hold: Hold) -> None:
    simulation = state.simulation
    was_dreamt = not simulation.committed and _is_covered(state, run, granted, await describe(state, run, hold))
    await take_outcome(state, run, hold)
    if simulation.next != "dream" or simulation.write is None or simulation.committed:
        return
    if was_dreamt:
        simulation.next = "approve"
    elif state.subgoal.edge.action.irreversible and not (granted.confirmed or hold.requests):
        # The approval of a flagged action covers the first confirmation that it raises, if the dream passes that too.
        simulation.write.by = granted.by


async def _hold_granted_write(state: State, run: Run, granted: Write) -> Effect | Hold | None:
    """Gets the browser to hold the granted write, if need be by rebuilding the page and acting again.

    Returns None once it does, and otherwise what the action led to instead.
    """
    simulation, action = state.simulation, state.subgoal.edge.action
    if still_held(simulation, run.browser) and (await describe(state, run, granted)).files == granted.files:
        return None
    await rebuild(state, run, granted)
    if not granted.repeats and sent_on_another_branch(state, run, granted):
        return granted
    if action.irreversible and (granted.confirmed or all(each.method == "GET" for each in granted.requests)):
        now = await describe(state, run, Hold(dialog=granted.dialog))
        if approvals.differences(granted.model_copy(update={"requests": []}), now):
            return Hold()
        run.browser.simulating = simulation.id
        return await run.browser.begin(action)
    # Stored bytes are never sent. The action is done again, and has to make the request that was approved.
    again = await _redo(state, run)
    if isinstance(again, Effect):
        return again
    now, page = await describe(state, run, again), run.browser.acted_on
    if again.dialog in granted.confirmed and not again.requests:  # Its request is checked once it exists.
        granted = granted.model_copy(update={"requests": [], "dialog": again.dialog})
    if not approvals.differences(granted, now):
        return None
    if not (suspects := approvals.possible_nonces(granted, now, page)):
        return again
    # A field that changes once more while the page stays the same is new at each load, and says nothing.
    await rebuild(state, run, granted, anew=True)
    if isinstance(third := await _redo(state, run), Effect):
        return third
    latest, last_page = await describe(state, run, third), run.browser.acted_on
    nonces = suspects & approvals.possible_nonces(now, latest, last_page)
    covered = approvals.same_subject(page, last_page) and not approvals.differences(granted, latest, nonces)
    return None if covered else third


async def _redo(state: State, run: Run) -> Effect | Hold:
    if edits_in(state.subgoal.edge.action.steps[-1:]):
        await asyncio.sleep(STARTING_SECONDS)
    return await try_action(state, run.browser)


async def _release(state: State, run: Run, granted: Write) -> tuple[Write, Effect | Hold]:
    """Journals the write and lets the gate send it, also through each further hold that its grant covers."""
    action, browser = state.subgoal.edge.action, run.browser
    browser.rejections = [each.message for each in run.journal.writes if each.message]
    write = (await describe(state, run, browser.holding() or Hold())).becomes("sending", by=granted.by)
    write.repeats, write.sign_in = granted.repeats, write.sign_in or granted.sign_in
    while True:
        write.id = state.simulation.id
        await run.journal.commit(write.becomes("sending", requests=[*browser.sent, *write.requests]))
        try:
            outcome = await browser.traced("commit", action, browser.commit(write))
        except BaseException:
            if sent := browser.sent:  # Replies that came before the time ran out or the browser died still count.
                await run.journal.commit(write.answered(sent))
            raise
        if isinstance(outcome, Effect) or outcome.matches(write):
            break
        further = await describe(state, run, outcome)
        further.by, further.repeats, further.sign_in = write.by, write.repeats, further.sign_in or write.sign_in
        decision = run.verdict(further)
        if write.is_routine or decision.state not in ("granted", "routine"):
            break
        if not _is_covered(state, run, granted, further):
            break
        write = further.becomes("sending", by=write.by if browser.sent else decision.by)
    await run.journal.commit(write := _settled(write, outcome, run))
    return write, outcome


def _is_covered(state: State, run: Run, granted: Write, further: Write) -> bool:
    """Returns whether the dream and the grant of a write cover what its action has gone on to ask or send."""
    action, page = state.subgoal.edge.action, run.browser.acted_on
    if (further.dialog and further.dialog not in granted.confirmed) or run.policy.objection(state, further):
        return False
    # A request that an earlier dream rejected stays ruled out, unless a person has approved this action.
    if granted.by != "user" and blocklist.why_ruled_out(state, action, page, further):
        return False
    if further.requests and granted.requests and granted.confirmed and not run.browser.sent:
        return not approvals.differences(granted, further)
    return further.mismatches.items() <= granted.mismatches.items()


def _settled(write: Write, outcome: Effect | Hold, run: Run) -> Write:
    """Returns the write with all that is known of its outcome."""
    if isinstance(outcome, Hold):
        settled = write.answered(run.browser.sent).model_copy(update={"unfinished": True, "typed": run.browser.typed})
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


def _for_the_record(write: Write) -> dict[str, Any]:
    requests = [each.model_dump(exclude=FOR_COMPARING) for each in write.requests]
    return write.model_dump(mode="json", include=IN_EVENTS) | {"requests": requests}


async def _look_instead(state: State, run: Run, write: Write) -> None:
    """Opens the page that shows the outcome of a commit whose checkpoint was lost to a crash or a fork."""
    # The URL of a form's own reply is no page that a GET would show.
    landed = write.landed if write.landed not in {request.url for request in write.requests} else None
    url = landed or write.page
    with suppress(Lost):
        await run.browser.reach(Place(url=url, title="", fingerprint="", route=[Leg(url=url)]))
    run.record.detail(went_back=None, write=_for_the_record(write), resumed=True)
    raise Lost(f"The run was interrupted around a write, which was not sent again: {write}")
