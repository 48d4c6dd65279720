"""Performs the selected action in the browser with the gate shut, and has the outcome scored."""

from ..core.state import SimulationState, State
from ..core.writes.record import Write
from ..core.writes.redacted import Hold
from ..core.writes.typed import edits_in
from ..tools.browser.run_browser import RunBrowser
from ..tools.browser.session import Effect
from .context import Run
from .scoring import abandon, set_score, take_outcome, why_closed


async def simulate(state: State, run: Run) -> None:
    subgoal, edge, simulation = state.subgoal, state.subgoal.edge, state.simulation
    if (write := simulation.write) and (write.state in ("read", "routine") or write.paging):
        return await take_outcome(state, run, await _go_on_reading(state, run.browser, write))
    if run.settings.simulate == "dream" and not edge.action.problem and not simulation.chosen:
        simulation.next = "dream"
        return
    if edge.imagined is None:
        subgoal.tree.simulations += 1
    if edge.action.problem:
        return set_score(state, run, 0, f"Not performed: {edge.action.problem}")
    await run.browser.reach(subgoal.node.place)
    run.browser.driver.gate.missed.journal_edits(edits_in(run.browser.steps_on_page))
    if why := why_closed(state, edge.action, run.browser):
        return await abandon(state, run, why)
    await take_outcome(state, run, Hold() if edge.action.irreversible else await try_action(state, run.browser))


async def try_action(state: State, browser: RunBrowser) -> Effect | Hold:
    action = state.subgoal.edge.action
    await browser.reach(state.subgoal.node.place)
    browser.simulating = state.simulation.id
    return await browser.traced("try", action, browser.attempt(action))


def still_held(simulation: SimulationState, browser: RunBrowser) -> bool:
    """Returns whether this browser holds all that was decided on. A page may give up on a request while it waits."""
    decided, now = simulation.write, browser.holding()
    if browser.simulating != simulation.id or decided is None or now is None or browser.holds_expired_code:
        return False
    # The page's own retry stands for the request that it gave up on.
    needed, held = ({request.loose_key for request in each.requests} for each in (decided, now))
    return now.dialog == decided.dialog and needed <= held


async def _go_on_reading(state: State, browser: RunBrowser, write: Write) -> Effect | Hold:
    if not still_held(state.simulation, browser):
        again = await try_action(state, browser)
        if isinstance(again, Effect) or not again.matches(write):
            return again
    work = browser.decline() if write.state == "held" else browser.pass_as_read(write, write.read_by)
    return await browser.traced("read", state.subgoal.edge.action, work)
