"""Performs the selected action in the browser with the gate shut, and has the outcome scored."""

from langgraph.runtime import Runtime

from ..core.actions import Action
from ..core.state import MOST_REMEMBERED, State, Update
from ..core.writes.approvals import changes_by
from ..core.writes.hold import Hold
from ..core.writes.typed import edits_in
from ..tools.browser.session import Effect
from .context import Run
from .going_on import with_action
from .moving import action_after, prepared
from .performer import Performer
from .rows import shows_no_request
from .scoring import abandoned, outcome_of, scored, why_closed


async def simulate(state: State, runtime: Runtime[Run]) -> Update:
    """Performs the action, or finishes one whose held request has turned out to need no commit."""
    run, action = runtime.context, state.edge.action
    if write := state.simulation.write:
        return await outcome_of(state, run, await Performer(state, run).go_on(write))
    if run.settings.simulate == "dream" and not action.problem and not state.simulation.chosen:
        return {}  # `dream` chooses among the candidates first.
    # An action that was imagined has been counted already, and so has the move that one goes on with.
    is_counted = state.edge.imagined is not None or bool(state.edge.passed)
    update: Update = {"tree": state.tree.with_simulations(0 if is_counted else 1)}
    state = state.updated(update)
    if not action.problem:
        await run.browser.reach(state.origin)
    if action.later and not (action.problem or action.steps):
        update |= with_action(state, run, action := prepared(await action_after(action, run) or Action(), state, run))
        state = state.updated(update)
    if action.problem:
        return update | scored(state, run, 0, f"Not performed: {action.problem}")
    run.gate.missed.journal_edits(edits_in(run.browser.steps_on_page))
    if why := why_closed(action, state.closed, run):
        return update | await abandoned(state, run, why)
    if action.row is None and (entered := changes_by(action.steps, action, run.browser.page)):
        update["entered"] = dict([*(state.entered | entered).items()][-MOST_REMEMBERED:])
    return update | await outcome_of(state, run, await _tried(state, run))


async def _tried(state: State, run: Run) -> Effect | Hold:
    """Performs the action unless it is flagged. In an `each` it is even then, since its request speaks for all rows."""
    action, performer = state.edge.action, Performer(state, run)
    if not action.irreversible:
        return await performer.perform()
    if action.row is None or action.leaves_for or run.browser.acts_outside(action):
        return Hold()
    return Hold() if shows_no_request(state) else await performer.probe()
