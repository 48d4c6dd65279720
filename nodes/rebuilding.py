"""Describes a write so that it can be recognised in another browser, and brings its page back there."""

import asyncio
from contextlib import suppress

from ..core.errors import Lost
from ..core.pages.observation import Observation
from ..core.state import State
from ..core.writes import approvals
from ..core.writes.record import FURTHER, Write
from ..core.writes.redacted import Hold
from ..tools.files import checksum
from ..tools.gate.rules import repeated
from .context import Run


async def describe(state: State, run: Run, hold: Hold) -> Write:
    """Returns the selected action as a held write on the page at hand, with the files that it would send."""
    edge, browser, before = state.subgoal.edge, run.browser, state.simulation.write
    action, page = edge.action, browser.acted_on
    write = approvals.describe(action, page, browser.steps_on_page, hold)
    write.id = before.id + FURTHER if before else state.simulation.id
    write.confirmed, write.may_repeat = before.confirmed if before else [], edge.may_repeat
    write.leaves_for, write.outside = action.leaves_for, browser.acts_outside(action)
    others = [each for each in run.journal.writes if each.id != state.simulation.id]
    write.writes_before, write.sent_before = len(run.journal.writes), len(repeated(write, others))
    last = others[-1] if others else None
    write.sign_in = not write.leaves_for and approvals.looks_like_sign_in(write, page, browser.secrets.codes, last)
    steps = [*(step for leg in state.subgoal.node.place.route for step in leg.steps), *action.steps]
    attached = " | ".join(step.value or "" for step in steps if step.op == "upload")
    write.files = {
        path.name: await asyncio.to_thread(checksum, path) for path in run.settings.upload if path.name in attached
    }
    if browser.place and action.steps and (control := action.steps[-1].element):
        write.elsewhere = await browser.in_other_forms(control)
    return write


async def held_write(state: State, run: Run) -> Write:
    """Returns the simulation's write. The first release stored only its requests, so its page has to tell the rest."""
    simulation, write = state.simulation, state.simulation.write
    assert write is not None
    if not write.control:
        try:
            await run.browser.reach(state.subgoal.node.place)
        except Lost:
            if not write.requests:  # Only the unchanged page shows what a flagged action would send.
                raise
        write = simulation.write = (await describe(state, run, write)).becomes(write.state, id=write.id, by=write.by)
    write.may_repeat = state.subgoal.edge.may_repeat
    return write


def sent_on_another_branch(state: State, run: Run, write: Write) -> str:
    """Returns the write that this one would repeat after a fork, or "". Only the user can allow that."""
    if not run.journal.may_fork or run.journal.find(state.simulation.id):
        return ""
    unknown = [each for each in run.journal.writes if each.id not in state.task.sent]
    foreign = [each for each in run.journal.inherited + unknown if not each.is_routine]
    return str(next(reversed(repeated(write, foreign)), ""))


async def rebuild(state: State, run: Run, write: Write, anew: bool = False) -> None:
    """Looks for a page with the same control and values. One with other values serves too, to be asked about again."""
    action, route = state.subgoal.edge.action, state.subgoal.node.place.route
    # A form that came back under the URL that it was sent to is found again under the one that it came from.
    came_back = any(each.state == "failed" and each.landed == write.page for each in run.journal.writes)
    urls = [write.page, *(leg.url for leg in route if came_back)]

    def has_control(page: Observation) -> bool:
        return approvals.can_be_repeated(action, page, urls)

    def has_values(page: Observation) -> bool:
        return has_control(page) and not approvals.changed_values(write, approvals.values_of(action, page))

    for fits in (has_values, has_control):
        with suppress(Lost):
            return await run.browser.reach(state.subgoal.node.place, fits, anew)
    raise Lost(f"Its page could not be restored, so this write has not been sent yet: {action}")
