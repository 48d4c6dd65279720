"""The task level: analyze, plan one way or the other, search, and analyze again."""

from functools import cache
from typing import Any, Literal

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from pydantic_core import to_jsonable_python

from ..core.errors import Lost, OutOfBudget
from ..core.state import State
from ..nodes.analyze import analyze
from ..nodes.conclude import conclude
from ..nodes.context import Changes, Run
from ..nodes.interrupts import ask_user
from ..nodes.leave import leave
from ..nodes.plan import plan_explicit, plan_implicit
from .mcts import SEARCH
from .steps import announce, out_of_budget, step

# The budgets end a run. This only has to be out of their way.
RECURSION_LIMIT = 1_000_000


def after_analyze(state: State) -> Literal["plan_explicit", "plan_implicit", "ask_user", "conclude"]:
    if state.ending:
        return "conclude"
    if state.question:
        return "ask_user"
    return "plan_explicit" if state.mode == "explicit" else "plan_implicit"


def after_conclude(state: State) -> Literal["analyze", "__end__"]:
    """With no result yet, a new attempt has begun."""
    return "__end__" if state.result else "analyze"


async def mcts(state: State, runtime: Runtime[Run]) -> Changes:
    if state.ending:
        return {}
    run, latest = runtime.context, state.model_dump(mode="json")
    try:
        # Streamed, so that what the search has learned is at hand when it is cut short.
        async for latest in SEARCH.astream(latest, context=run, stream_mode="values"):  # noqa: B020, B007
            pass
        changes = await leave(state, State.model_validate(latest), run)
    except Lost as lost:
        changes = await leave(state, State.model_validate(latest), run, str(lost))
    except OutOfBudget as error:
        changes = await leave(state, State.model_validate(latest), run, str(error)) | out_of_budget(error, state)
    announce("mcts", runtime)
    return to_jsonable_python(changes)


@cache
def wired() -> StateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
    for job in (analyze, plan_explicit, plan_implicit):
        graph.add_node(step(job, may_end=True))
    graph.add_node(mcts)
    graph.add_node(step(ask_user, timed=False))
    graph.add_node(step(conclude, timed=False))

    graph.add_edge(START, "analyze")
    graph.add_conditional_edges("analyze", after_analyze)
    graph.add_edge("plan_explicit", "mcts")
    graph.add_edge("plan_implicit", "mcts")
    graph.add_edge("mcts", "analyze")
    graph.add_edge("ask_user", "analyze")
    graph.add_conditional_edges("conclude", after_conclude)
    return graph


AGENT: Any = wired().compile(name="agent")
