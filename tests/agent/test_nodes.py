"""The nodes are plain LangGraph nodes: they read typed state, and return what they changed."""

import inspect
from typing import get_type_hints

import pytest
from langgraph.runtime import Runtime
from support.scripted import click, do, done, dreamt, fill, option, propose, score, subgoal

from webuncertainty.core.state import State, Update
from webuncertainty.graph import steps
from webuncertainty.graph.agent import AGENT
from webuncertainty.graph.mcts import SEARCH
from webuncertainty.nodes.context import Run

NODES = {name: node.runnable.afunc for graph in (AGENT, SEARCH) for name, node in graph.builder.nodes.items()}


@pytest.mark.parametrize("name", sorted(NODES.keys() - {"mcts"}))
def test_a_node_takes_the_state_and_the_runtime_and_returns_an_update(name):
    node = inspect.unwrap(NODES[name])
    assert node.__name__ == name
    assert get_type_hints(node) == {"state": State, "runtime": Runtime[Run], "return": Update}


def test_an_update_may_hold_each_field_that_changes():
    fields = {name: field.annotation for name, field in State.model_fields.items() if name not in ("task", "url")}
    assert get_type_hints(Update) == fields


@pytest.mark.parametrize("graph", [AGENT, SEARCH], ids=["agent", "search"])
def test_the_graph_states_the_type_of_each_field(graph):
    fields = graph.get_output_jsonschema()["properties"]
    assert fields.keys() == State.model_fields.keys()
    assert all(field.keys() & {"type", "$ref", "anyOf"} for field in fields.values())


@pytest.mark.slow
async def test_no_node_changes_the_state_that_it_is_given(agent, llm, order_form, monkeypatch):
    restore, store, given, changed = steps._restore, steps.for_checkpoint, [], []

    def before(run, state):
        given.append(state.model_dump())
        restore(run, state)

    def after(state, update):
        changed.extend(name for name, value in state.model_dump().items() if value != given[-1][name])
        return store(state, update)

    monkeypatch.setattr(steps, "_restore", before)
    monkeypatch.setattr(steps, "for_checkpoint", after)
    llm.add(subgoal("Fill it in"), propose(option(fill("Item", "toaster"))), score(1))
    llm.add(do(fill("Item", "pan"), click("Buy")), dreamt(1))
    llm.add(do(fill("Item", "kettle"), click("Buy")), dreamt(9), score(9, done=True), done())
    await agent.run()
    assert {"expand", "conactu", "simulate", "dream", "approve", "commit", "backprop", "conclude"} <= set(agent.nodes())
    assert changed == []
