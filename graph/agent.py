"""The task level: analyze, plan one way or the other, search, analyze again, and at the end verify."""

from functools import cache
from typing import Any, Literal

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from ..core.errors import Lost, OutOfBudget
from ..core.state import State, Update
from ..nodes.analyze import analyze
from ..nodes.ask_user import ask_user
from ..nodes.conclude import conclude
from ..nodes.context import Run
from ..nodes.leave import leave_search
from ..nodes.plan import plan_explicit, plan_implicit
from ..nodes.unblock import unblock
from ..nodes.verify import needs_a_look, verify
from ..tools.migrations import StoredState
from .mcts import SEARCH
from .steps import announce, for_checkpoint, out_of_budget, step

# The budgets end a run. This only has to be out of their way.
RECURSION_LIMIT = 1_000_000


def after_analyze(
    state: State, runtime: Runtime[Run]
) -> Literal["plan_explicit", "plan_implicit", "ask_user", "unblock", "verify", "conclude"]:
    if state.blocked:
        return "unblock"
    if state.ending:
        return "verify" if needs_a_look(state, runtime.context.journal) else "conclude"
    if state.question:
        return "ask_user"
    return "plan_explicit" if state.mode == "explicit" else "plan_implicit"


def after_verify(state: State) -> Literal["analyze", "conclude"]:
    return "conclude" if state.ending else "analyze"


def after_conclude(state: State) -> Literal["analyze", "__end__"]:
    return "__end__" if state.result else "analyze"  # With no result, the task is taken up again.


async def mcts(state: StoredState, runtime: Runtime[Run]) -> dict[str, Any]:
    """Runs the search as a subgraph, and keeps what it has learnt also when it is cut short."""
    if state.ending:
        return {}
    values, stop = state.model_dump(mode="json"), None
    try:
        async for latest in SEARCH.astream(values, context=runtime.context, stream_mode="values"):
            values = latest
    except (Lost, OutOfBudget) as error:
        stop = error
    after = StoredState.model_validate(values)
    update = Update(**{name: value for name, value in after if value != getattr(state, name)})
    update |= await leave_search(after, runtime.context, after.notes != state.notes, str(stop or ""))
    if isinstance(stop, OutOfBudget):
        update |= out_of_budget(after, stop)
    announce("mcts", runtime)
    return for_checkpoint(state, update)


@cache
def wired() -> StateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
    for node in (analyze, plan_explicit, plan_implicit):
        graph.add_node(step(node, ends_run=True))
    graph.add_node(mcts)
    for node in (ask_user, unblock, verify, conclude):
        graph.add_node(step(node, timed=False))

    graph.add_edge(START, "analyze")
    graph.add_conditional_edges("analyze", after_analyze)
    graph.add_edge("plan_explicit", "mcts")
    graph.add_edge("plan_implicit", "mcts")
    graph.add_edge("mcts", "analyze")
    graph.add_edge("ask_user", "analyze")
    graph.add_edge("unblock", "analyze")
    graph.add_conditional_edges("verify", after_verify)
    graph.add_conditional_edges("conclude", after_conclude)
    return graph


AGENT: Any = wired().compile(name="agent")
