"""Performs the selected action in the browser with the gate shut, and has the outcome scored."""

from langgraph.runtime import Runtime

from ..core.state import State, Update
from ..core.writes.hold import Hold
from ..core.writes.typed import edits_in
from .context import Run
from .performer import Performer
from .scoring import abandoned, outcome_of, scored, why_closed


async def simulate(state: State, runtime: Runtime[Run]) -> Update:
    """Performs the action, or finishes one whose held request has turned out to need no commit."""
    run, action, performer = runtime.context, state.edge.action, Performer(state, runtime.context)
    if write := state.simulation.write:
        return await outcome_of(state, run, await performer.go_on(write))
    if run.settings.simulate == "dream" and not action.problem and not state.simulation.chosen:
        return {}  # `dream` chooses among the candidates first.
    # An action that was imagined has been counted already.
    counted: Update = {"tree": state.tree.with_simulations(1 if state.edge.imagined is None else 0)}
    state = state.updated(counted)
    if action.problem:
        return scored(state, run, 0, f"Not performed: {action.problem}")
    await run.browser.reach(state.node.place)
    run.gate.missed.journal_edits(edits_in(run.browser.steps_on_page))
    if why := why_closed(action, state.closed, run):
        return await abandoned(state, run, why)
    outcome = Hold() if action.irreversible else await performer.perform()
    return counted | await outcome_of(state, run, outcome)
