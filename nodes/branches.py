"""The five branches that follow a scored action. Each sets the reward, and steers the next selection."""

from langgraph.runtime import Runtime

from ..core import blocklist
from ..core import tree as trees
from ..core.state import State, Update
from ..core.uncertainty import Branch, reward
from .context import Run

RECENT_SIMULATIONS = 10


async def accept(state: State, runtime: Runtime[Run]) -> Update:
    return _take("accept", state, runtime.context)


async def penalize(state: State, runtime: Runtime[Run]) -> Update:
    """Also rules the action out on this page for the rest of the attempt, unless proposing it again can mend it."""
    keys = [] if state.edge.may_return else [blocklist.penalty_key(state.edge.proposed, state.node.place.fingerprint)]
    return _take("penalize", state, runtime.context) | state.with_closed(keys, state.edge.reason)


async def backtrack(state: State, runtime: Runtime[Run]) -> Update:
    return _take("backtrack", state, runtime.context)


async def retry_sibling(state: State, runtime: Runtime[Run]) -> Update:
    return _take("retry_sibling", state, runtime.context)


async def regenerate(state: State, runtime: Runtime[Run]) -> Update:
    return _take("regenerate", state, runtime.context)


def _take(branch: Branch, state: State, run: Run) -> Update:
    tree, ref, simulation = state.tree.model_copy(deep=True), state.ref, state.simulation
    edge = tree.edge(ref)
    assert edge.score is not None
    edge.branch, edge.failed, edge.closed = branch, branch != "accept", branch not in ("accept", "retry_sibling")
    if simulation.reached and not edge.closed:
        tree.grow(ref, simulation.reached)
    earned, steer = reward(branch, edge.score), run.strategy.steer(tree, ref, branch)
    if trees.close_if_ignorant(tree, ref, run.settings.ignorance_limit):
        earned, steer = reward("penalize", edge.score), None
    run.record.detail(at=ref, branch=branch, action=edge.performed, score=edge.score, reward=earned)
    run.record.detail(reason=edge.reason, eu=edge.eu, au=edge.au, child=edge.child)
    update: Update = {"tree": tree, "steer": steer, "failures": [*state.failures, edge.failed][-RECENT_SIMULATIONS:]}
    update["setback"] = "step" if edge.failed and not state.choices else ""
    return update | state.with_simulation(reward=earned, subgoal_done=simulation.subgoal_done and not edge.failed)
