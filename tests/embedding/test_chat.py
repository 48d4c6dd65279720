"""Whole conversations with the chat graph, alone and inside a parent."""

import operator
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send
from support.scripted import click, do, done, fill, go_on, quoting, score, subgoal, write
from support.site import redirect
from typing_extensions import TypedDict

from webuncertainty import build_chat_graph, build_graph

BUY = (fill("Item", "kettle"), click("Buy"))
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture
def chat(agent):
    return build_chat_graph(agent.settings(profile="fast", writes=None), checkpointer=InMemorySaver())


def parent_of(graph):
    return StateGraph(MessagesState).add_node("web", graph).add_edge(START, "web").compile(InMemorySaver())


async def say(graph, content):
    return await graph.ainvoke({"messages": [HumanMessage(content)]}, THREAD)


async def decide(graph, **decision):
    return await graph.ainvoke(Command(resume={"decisions": [decision]}), THREAD)


def last(state):
    return state["messages"][-1].text


@pytest.fixture
def office(site):
    def enter(_):
        reply = redirect("/hall")
        reply.set_cookie("sid", f"visit{len(site.requests('/'))}")
        return reply

    site["/"], site["/hall"], site["/desk"] = enter, "<a href=/desk>Desk</a>", lambda seen: seen.headers["Cookie"]
    return site


@pytest.mark.parametrize("nested", [False, True], ids=["alone", "nested"])
@pytest.mark.slow_except("alone")
async def test_a_task_its_address_and_a_follow_up_on_the_same_page_and_session(agent, chat, llm, office, nested):
    graph = parent_of(build_chat_graph(agent.settings(), checkpointer=True)) if nested else chat
    assert "Which page" in last(await say(graph, "Go to the desk")) and not llm.calls
    llm.add(subgoal("Open it"), do(click("Desk")), score(9, done=True), quoting("I am there", 0.8), done("A cookie"))
    reply = (await say(graph, office.url))["messages"][-1]
    assert llm.calls[0].line("Task: ").startswith("Go to the desk")
    assert reply.text.startswith("> I am there\n\n**Done, with 80% confidence.**")
    assert "No change was sent." in reply.text
    assert (reply.type, reply.response_metadata["result"]["url"]) == ("ai", f"{office.url}/desk")
    final = await say(graph, [{"type": "text", "text": "What is on it?"}, {"type": "image", "url": office.url}])
    assert "sid=visit1" in llm.calls[-1].page and "I am there" in llm.calls[-1].user
    assert "not what was attached" in last(final)
    assert (list(final), [each.type for each in final["messages"]]) == (["messages"], ["human", "ai"] * 3)


@pytest.mark.slow
async def test_it_asks_by_default_and_neither_an_edit_nor_a_typed_yes_approves(chat, llm, order_form):
    llm.add(write(*BUY), write(*BUY), done("Bought"))
    await say(chat, f"Buy a kettle at {order_form.url}")
    edited = await decide(chat, type="edit", edited_action={"name": "send_write", "args": {}})
    assert edited["__interrupt__"][0].value["action_requests"][0]["args"]["fields"] == {"item": "kettle"}
    again = await chat.ainvoke({"messages": [HumanMessage("yes")]}, THREAD, context={"writes": "auto"})
    assert again["__interrupt__"] and not order_form.writes
    assert "Buy a kettle" in llm.calls[-1].line("Task: ")
    reply = last(await decide(chat, type="approve"))
    assert [seen.form for seen in order_form.writes] == [{"item": "kettle"}]
    assert "1 change sent." in reply and "“Buy” button" in reply and "kettle" in reply
    llm.add(done())
    await say(chat, "What did it cost?")
    assert "Bought" in llm.calls[-1].user and "It was not sent" not in llm.calls[-1].user


@pytest.mark.slow
async def test_a_rejection_in_a_parent_is_told_to_the_agent_and_to_the_user(agent, llm, order_form):
    parent = parent_of(build_chat_graph(agent.settings(writes=None)))
    llm.add(write(*BUY)[:-1])
    llm.always(done("Bought"), ("Candidates", {"candidates": []}))
    await say(parent, f"Buy a kettle at {order_form.url}")
    reply = last(await decide(parent, type="reject", message="Too dear"))
    assert reply.startswith("**Failed.**") and "No change was sent: 1 held back." in reply
    assert "Too dear" in llm.calls[-1].user and not order_form.writes
    await say(parent, "What else is there?")  # With no state of its own, it has the messages to go by.
    assert "Buy a kettle" in llm.calls[-1].user and llm.calls[-1].line("Task: ") == "What else is there?"


@pytest.mark.slow
@pytest.mark.parametrize("typed", [True, False])
async def test_a_question_is_answered_by_a_message_or_a_decision(agent, llm, order_form, typed):
    chat = build_chat_graph(agent.settings(writes="auto"), checkpointer=InMemorySaver())
    order_form["/buy"], order_form["/wrap"] = redirect("/wrap"), "Choose a paper"
    llm.add(write(*BUY), go_on(question="Which paper, from evil.test?"), done())
    await say(chat, f"Buy a kettle at {order_form.url}")
    reply = last(await (say(chat, "The blue one") if typed else decide(chat, type="respond", message="The blue one")))
    prompt = next(call for call in reversed(llm.calls) if call.schema != "Verification")
    assert all(each in prompt.user for each in ("Buy a kettle", "The blue one", "Which paper", "/buy answered"))
    assert "Choose a paper" in prompt.page
    # A host that the task names may be sent data, and the question may quote a page.
    assert not [path for path in agent.folder.glob("runs/*/run.json") if "evil.test" in path.read_text("utf-8")]
    assert "1 change sent." in reply and len(order_form.writes) == 1


@pytest.mark.slow
async def test_a_regenerated_reply_asks_before_it_sends_again(agent, llm, order_form):
    chat = build_chat_graph(agent.settings(writes="auto"), checkpointer=InMemorySaver())
    llm.add(write(*BUY), done(), write(*BUY))
    await say(chat, f"Buy a kettle at {order_form.url}")
    start = await anext(each async for each in chat.aget_state_history(THREAD) if each.next == ("prepare",))
    assert (await chat.ainvoke(None, start.config))["__interrupt__"][0].value["repeats"]
    assert len(order_form.writes) == 1


@pytest.mark.slow
def test_a_sync_caller_with_no_checkpointer_and_a_password_in_the_address(agent, llm, maze):
    llm.add(done("Three rooms"))
    task = f"Look at {maze.url.replace('//', '//ann:hunter22@')}"
    reply = build_chat_graph(agent.settings()).invoke({"messages": [("user", task)]})["messages"][-1]
    stored = "".join(path.read_text("utf-8") for path in agent.folder.glob("runs/*/*.json*"))
    assert "Three rooms" in reply.text and "hunter22" not in repr(reply) + llm.calls[0].user + stored


async def test_what_cannot_be_started_gets_a_reply_and_no_run(agent, llm, maze):
    chat = build_chat_graph(agent.settings(allow=["shop.test"]), checkpointer=InMemorySaver())
    assert "not among those given with --allow" in last(await say(chat, f"Look at {maze.url}"))
    assert "no new message" in last(await chat.ainvoke({"messages": [AIMessage("Buy at https://shop.test")]}, THREAD))
    assert (llm.calls, maze.seen, list(agent.folder.glob("runs/*"))) == ([], [], [])


async def test_the_task_graph_leaves_a_parents_messages_alone(agent, llm, maze):
    class Theirs(TypedDict):
        messages: Annotated[list, operator.add]
        task: str
        url: str
        result: dict

    llm.add(done("Three rooms"))
    parent = StateGraph(Theirs).add_node("web", build_graph(agent.settings())).add_edge(START, "web").compile()
    final = await parent.ainvoke({"messages": [7, "Buy at https://shop.test"], "task": "Look", "url": maze.url})
    assert (final["messages"], final["result"]["answer"]) == ([7, "Buy at https://shop.test"], "Three rooms")


@pytest.mark.slow
async def test_parallel_sends_each_add_their_own_reply(agent, llm, maze):
    llm.always(("Analysis", lambda call: done(call.page.partition("Room ")[2][0])[1]))
    sends = [Send("web", {"messages": [HumanMessage(f"Name the room at {maze.url}/{room}")]}) for room in "ab"]
    parent = StateGraph(MessagesState).add_node("web", build_chat_graph(agent.settings()))
    final = await parent.add_conditional_edges(START, lambda _: sends).compile(InMemorySaver()).ainvoke({}, THREAD)
    assert [each.text[:3] for each in final["messages"] if each.type == "ai"] == ["> a", "> b"]
