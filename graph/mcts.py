"""The search for one subgoal."""

from typing import Any, Literal, get_args

from langgraph.graph import START, StateGraph

from ..core.state import State
from ..core.uncertainty import Branch
from ..nodes.approve import approve
from ..nodes.branches import accept, backtrack, penalize, regenerate, retry_sibling
from ..nodes.commit import commit
from ..nodes.context import Run
from ..nodes.dream import dream
from ..nodes.search import backprop, conactu, expand, select
from ..nodes.simulate import simulate
from .steps import step

BRANCHES: tuple[Branch, ...] = get_args(Branch)


def after_select(state: State) -> Literal["expand", "simulate", "__end__"]:
    if state.cursor is None:
        return "__end__"
    return "expand" if state.cursor.edge is None else "simulate"


def in_simulation(state: State) -> Literal["simulate", "dream", "approve", "commit"] | Branch:
    """Returns the branch of a scored action, and until then the node that its write's state calls for."""
    simulation, write = state.simulation, state.simulation.write
    if state.edge.branch:
        return state.edge.branch
    if write is None:  # A move goes on, or under `--simulate dream` the candidates are imagined first.
        return "simulate" if simulation.chosen else "dream"
    if write.state == "held":
        return "approve" if simulation.dreamt else "dream"
    return "commit" if write.state == "granted" else "simulate"


def after_backprop(state: State) -> Literal["select", "__end__"]:
    """Ends the search once the subgoal is done, at a commit, past which it cannot go back, or for the user's choice."""
    return "__end__" if state.simulation.subgoal_done or state.simulation.committed or state.choices else "select"


def _wired() -> StateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
    for node in (select, expand, conactu, simulate, dream, approve, commit):
        graph.add_node(step(node))
    for node in (accept, penalize, backtrack, retry_sibling, regenerate, backprop):
        graph.add_node(step(node, timed=False))

    graph.add_edge(START, "select")
    graph.add_conditional_edges("select", after_select)
    graph.add_edge("expand", "conactu")
    graph.add_edge("conactu", "select")
    graph.add_conditional_edges("simulate", in_simulation, ["simulate", "dream", *BRANCHES])
    graph.add_conditional_edges("dream", in_simulation, ["approve", "simulate", *BRANCHES])
    graph.add_conditional_edges("approve", in_simulation, ["commit", "simulate", *BRANCHES])
    graph.add_conditional_edges("commit", in_simulation, ["simulate", "dream", "approve", *BRANCHES])
    for branch in BRANCHES:
        graph.add_edge(branch, "backprop")
    graph.add_conditional_edges("backprop", after_backprop)
    return graph


SEARCH: Any = _wired().compile(name="mcts")
