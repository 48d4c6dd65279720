"""The agent as a node in other people's graphs, and as a tool."""

import asyncio
import json
import operator
from dataclasses import dataclass
from typing import Annotated

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send
from support.agent import browsers_of
from support.scripted import click, do, done, fill, go_on, score, subgoal, write
from support.site import redirect
from typing_extensions import TypedDict

from webuncertainty import as_tool, build_graph, run

BUY = (fill("Item", "kettle"), click("Buy"))
THREAD = {"configurable": {"thread_id": "1"}}


class Errand(TypedDict):
    task: str
    url: str
    notes: int  # a name that the agent uses too
    result: dict


@dataclass
class TheirContext:
    model: str = "not ours"


def parent_of(agent, checkpointer=None, **settings):
    graph = StateGraph(Errand, context_schema=TheirContext)
    graph.add_node("web", build_graph(agent.settings(**settings)))
    graph.add_edge(START, "web")
    return graph.compile(checkpointer)


def errand(site, task="Buy a kettle"):
    return {"task": task, "url": site.url}


@pytest.mark.slow
def test_a_sync_parent_streams_progress_and_gets_the_interrupt(agent, llm, order_form):
    llm.add(write(*BUY), done("Bought"))
    with SqliteSaver.from_conn_string(str(agent.folder / "theirs.sqlite")) as saver:
        parent = parent_of(agent, saver, writes="ask")
        options = {"context": TheirContext(), "stream_mode": "custom", "subgraphs": True}
        events = [event["node"] for _, event in parent.stream(errand(order_form) | {"notes": 3}, THREAD, **options)]
        assert events[:2] + events[-1:] == ["analyze", "plan_explicit", "dream"]
        assert parent.get_state(THREAD).interrupts[0].value["request"]["fields"] == {"item": "kettle"}
        assert (order_form.writes, browsers_of()) == ([], [])
        final = parent.invoke(Command(resume={"approve": True}), THREAD)
    assert (final["result"]["answer"], final["notes"]) == ("Bought", 3)
    assert (len(order_form.writes), browsers_of()) == (1, [])


@pytest.mark.slow
async def test_sync_calls_work_inside_a_running_loop(agent, llm, maze):
    llm.add(done("one"), done("two"))
    assert run("Look", maze.url, agent.settings()).answer == "one"
    assert build_graph(agent.settings()).invoke(errand(maze))["result"]["answer"] == "two"


async def test_an_answer_is_never_taken_for_the_next_approval(agent, llm, order_form):
    order_form["/buy"] = "<form method=post action=/more><button>More</button></form>"
    llm.add(write(*BUY), write(click("More")))
    parent = parent_of(agent, InMemorySaver(), writes="ask")
    await parent.ainvoke(errand(order_form), THREAD)
    await parent.ainvoke(Command(resume={"approve": True}), THREAD)
    order_form["/buy"] = "<form method=post action=/more><button>More</button></form>"
    llm.always(done())
    await parent.ainvoke(None, THREAD)
    assert not order_form.requests("/more")


@pytest.mark.own_browser
@pytest.mark.parametrize("runs", [2, 8])
@pytest.mark.slow
async def test_parallel_sends_keep_cookies_and_results_apart(agent, llm, site, runs):
    class Batch(TypedDict):
        answers: Annotated[list, operator.add]

    def enter(seen):
        reply = redirect("/me")
        reply.set_cookie("who", seen.query["as"])
        return reply

    async def analysis(call):
        if "Hello" in call.page:
            return done(call.page.partition("Hello ")[2].split()[0])[1]
        await everyone_has_a_cookie.wait()
        return go_on()[1]

    async def web(state):
        return {"answers": [(state["task"], (await graph.ainvoke(state))["result"]["answer"])]}

    everyone_has_a_cookie, graph = asyncio.Barrier(runs), build_graph(agent.settings())
    site["/in"], site["/me"] = enter, "<a href=/hello>Greet</a>"
    site["/hello"] = lambda seen: f"Hello {seen.headers['Cookie']}"
    llm.always(("Analysis", analysis), subgoal("Greet")[1], do(click("Greet")), score(9, done=True))
    parent = StateGraph(Batch)
    parent.add_node(web, input_schema=dict)
    sends = [Send("web", {"task": f"u{n}", "url": f"{site.url}/in?as=u{n}"}) for n in range(runs)]
    parent.add_conditional_edges(START, lambda _: sends)
    final = await parent.compile(InMemorySaver()).ainvoke({"answers": []}, THREAD)
    assert sorted(final["answers"]) == [(f"u{n}", f"who=u{n}") for n in range(runs)]
    assert browsers_of() == []


@pytest.mark.own_browser
@pytest.mark.slow
async def test_no_browser_outlives_a_cancel_or_an_error(agent, llm, maze):
    asked, loop = asyncio.Event(), asyncio.get_running_loop()

    async def hang(_):
        loop.call_soon_threadsafe(asked.set)
        await asyncio.sleep(60)

    llm.add(("Analysis", hang))
    task = asyncio.create_task(parent_of(agent).ainvoke(errand(maze)))
    await asked.wait()
    assert browsers_of()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert browsers_of() == []
    assert (await parent_of(agent).ainvoke(errand(maze)))["result"]["status"] == "failed"
    assert browsers_of() == []


@pytest.mark.slow
async def test_a_question_and_a_follow_up_on_the_same_page_and_session(agent, llm, site):
    def enter(_):
        reply = redirect("/hall")
        reply.set_cookie("sid", "kept")
        return reply

    site["/"], site["/hall"], site["/desk"] = enter, "<a href=/desk>Desk</a>", lambda seen: seen.headers["Cookie"]
    graph = build_graph(agent.settings(max_calls=6), checkpointer=InMemorySaver())
    llm.add(go_on(question="Which desk?"), subgoal("Open it"), do(click("Desk")), score(9, done=True), done("There"))
    waiting = await graph.ainvoke(errand(site, "Go to a desk"), THREAD)
    assert waiting["__interrupt__"][0].value["question"] == "Which desk?"
    first = await graph.ainvoke(Command(resume={"answer": "The front one"}), THREAD)
    assert "answered: The front one" in llm.calls[-1].user
    llm.add(done("Read"))
    second = await graph.ainvoke({"task": "What does it say?"}, THREAD)
    assert "sid=kept" in llm.calls[-1].page
    assert [each["result"]["usage"]["calls"] for each in (first, second)] == [6, 1]


@pytest.mark.parametrize("before", ["prepare", "browse"])
@pytest.mark.slow
async def test_a_rerun_from_an_earlier_checkpoint_asks_before_it_sends_again(agent, llm, order_form, before):
    graph = build_graph(agent.settings(writes="auto"), checkpointer=InMemorySaver())
    llm.add(write(*BUY), done())
    await graph.ainvoke(errand(order_form), THREAD)
    earlier = await anext(each async for each in graph.aget_state_history(THREAD) if each.next == (before,))
    llm.add(write(*BUY, repeat=True), done())
    again = await graph.ainvoke(None, earlier.config)
    assert "SENT" in again["__interrupt__"][0].value["repeats"]
    assert len(order_form.writes) == 1
    await graph.ainvoke(Command(resume={"approve": True}), THREAD)
    assert len(order_form.writes) == 2


@pytest.mark.slow
async def test_a_follow_up_inside_a_parent(agent, llm, maze):
    graph = StateGraph(Errand)
    graph.add_node("web", build_graph(agent.settings(), checkpointer=True))
    parent = graph.add_edge(START, "web").compile(InMemorySaver())
    llm.add(subgoal("Enter a"), do(click("a")), score(9, done=True), done(), done())
    await parent.ainvoke(errand(maze), THREAD)
    assert (await parent.ainvoke({"task": "Look", "url": ""}, THREAD))["result"]["url"] == maze.url + "/a"


@pytest.mark.slow
async def test_a_deliberate_second_order_on_the_thread_is_not_a_fork(agent, llm, order_form):
    parent = parent_of(agent, InMemorySaver())
    for _ in range(2):
        llm.add(write(*BUY), done())
        assert "__interrupt__" not in await parent.ainvoke(errand(order_form), THREAD)
    assert len(order_form.writes) == 2


async def test_as_tool_gives_the_calling_model_a_brief_result_or_the_error(agent, llm, maze):
    tool = as_tool(agent.settings())
    llm.add(done("Three rooms"))
    message = await tool.ainvoke({"type": "tool_call", "id": "1", "name": tool.name, "args": errand(maze)})
    assert json.loads(message.content)["answer"] == "Three rooms"
    assert message.artifact["usage"]["calls"] == 1
    assert "not an http or https URL" in tool.invoke({"task": "Look", "url": "file:///notes.txt"})
