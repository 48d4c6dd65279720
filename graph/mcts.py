"""The search for one subgoal."""

from typing import Any, Literal, get_args

from langgraph.graph import START, StateGraph

from ..core.state import State
from ..core.uncertainty import Branch
from ..nodes.approve import approve
from ..nodes.commit import commit
from ..nodes.context import Run
from ..nodes.dream import dream
from ..nodes.search import backprop, branch_node, conactu, expand, select
from ..nodes.simulate import simulate
from .steps import step

BRANCHES: tuple[Branch, ...] = get_args(Branch)


def after_select(state: State) -> Literal["expand", "simulate", "__end__"]:
    if state.cursor is None:
        return "__end__"
    return "expand" if state.cursor.edge is None else "simulate"


def trial_next(state: State) -> Literal["simulate", "dream", "approve", "commit"] | Branch:
    return state.trial.next


def after_backprop(state: State) -> Literal["select", "__end__"]:
    """The search cannot go back past a commit, whatever its score."""
    return "__end__" if state.trial.subgoal_done or state.trial.committed else "select"


def _wired() -> StateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
    for job in (select, expand, conactu, simulate, dream, approve, commit):
        graph.add_node(step(job))
    for branch in BRANCHES:
        graph.add_node(step(branch_node(branch), timed=False))
        graph.add_edge(branch, "backprop")
    graph.add_node(step(backprop, timed=False))

    graph.add_edge(START, "select")
    graph.add_conditional_edges("select", after_select)
    graph.add_edge("expand", "conactu")
    graph.add_edge("conactu", "select")
    graph.add_conditional_edges("simulate", trial_next, ["dream", *BRANCHES])
    graph.add_conditional_edges("dream", trial_next, ["approve", "simulate", *BRANCHES])
    graph.add_conditional_edges("approve", trial_next, ["commit", *BRANCHES])
    graph.add_conditional_edges("commit", trial_next, ["dream", *BRANCHES])
    graph.add_conditional_edges("backprop", after_backprop)
    return graph


SEARCH: Any = _wired().compile(name="mcts")
