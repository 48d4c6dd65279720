"""With no setting, no interface sends a write that nobody has approved."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from support.scripted import click, done, dreamt, fill, impossible, propose, write

from webuncertainty import as_tool, build_graph
from webuncertainty.core.config.bounds import for_caller
from webuncertainty.core.config.settings import Settings
from webuncertainty.core.errors import UsageError
from webuncertainty.evals.arms import design
from webuncertainty.evals.tasks import Checks, Task

BUY = write(fill("Item", "kettle"), click("Buy"))


async def test_python_waits_and_sends_once_after_the_approval(agent, llm, order_form):
    llm.add(BUY, done())
    waiting = await agent.run(writes=None)
    assert (waiting.status, order_form.writes) == ("interrupted", [])
    assert (await agent.resume(approve=True)).status == "done" and len(order_form.writes) == 1


@pytest.mark.slow
def test_a_command_with_no_terminal_waits(agent, llm, order_form):
    llm.add(BUY)
    arguments = agent.run_arguments("--json", by_default=True)
    assert json.loads(agent.cli(*arguments).stdout)["status"] == "interrupted" and order_form.writes == []


async def test_a_graph_with_a_checkpointer_asks(agent, llm, order_form):
    llm.add(BUY, done())
    graph, thread = build_graph(agent.settings(writes=None), checkpointer=InMemorySaver()), {"thread_id": "1"}
    asked = await graph.ainvoke({"task": "Buy", "url": order_form.url}, {"configurable": thread})
    assert "__interrupt__" in asked and order_form.writes == []
    await graph.ainvoke(Command(resume={"approve": True}), {"configurable": thread})
    assert len(order_form.writes) == 1


@pytest.mark.slow
async def test_a_tool_that_cannot_be_resumed_refuses_and_says_how_to_allow_it(agent, llm, order_form):
    llm.add(BUY[:-3], dreamt(), propose(), impossible("It was refused"))
    llm.always(propose())
    result = json.loads(await as_tool(agent.settings(writes=None)).ainvoke({"task": "Buy", "url": order_form.url}))
    assert (result["status"], order_form.writes) == ("failed", [])
    assert "checkpointer" in result["reason"] and result["unsent"][0]["permit"].startswith("POST /buy")


def test_the_caller_of_a_deployed_graph_cannot_choose_auto():
    with pytest.raises(UsageError, match="writes"):
        for_caller(Settings(deployed=True), {"writes": "auto"})


@pytest.mark.parametrize(("hosts", "writes"), [(["gitea"], "auto"), ([None], "deny"), (["gitea", None], "deny")])
def test_an_evaluation_writes_unasked_only_on_its_own_sites(hosts, writes):
    tasks = [Task(id="a", site="a", text="a", url="http://a.test", checks=Checks(), hosted=each) for each in hosts]
    assert design(Settings()).for_tasks(tasks).arms["full"].writes == writes
