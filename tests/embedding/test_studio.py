"""`langgraph dev`, through the SDK that Studio uses."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from langgraph.graph import MessagesState, StateGraph
from langgraph_sdk import get_sync_client
from support.merging import PROFILES, Merging
from support.scripted import click, do, done, fill, propose, score, subgoal, write
from support.site import html, redirect

ROOT = Path(__file__).parents[2]


@contextmanager
def serving(tmp_path, program=None, reload=False, **variables):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1", "LANGSMITH_TRACING": "false"}
    command = [*(program or [Path(sys.executable).with_name("langgraph")]), "dev", "--no-browser", "--port", str(port)]
    command += ["--no-reload"] if not reload else []
    log = tmp_path / "server.log"
    variables = os.environ | quiet | variables
    with log.open("w") as output:
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": subprocess.STDOUT}
        server = psutil.Popen(command, cwd=tmp_path, env=variables, **streams)
    try:
        client = get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)
        while True:
            assert server.poll() is None, log.read_text()
            try:
                client.assistants.search()
                break
            except httpx.TransportError:
                time.sleep(0.2)
        yield client
    finally:
        for process in [*server.children(recursive=True), server] if server.poll() is None else []:
            process.kill()
        server.wait()


@pytest.fixture
def studio(tmp_path):
    with serving(tmp_path) as client:
        yield client


@pytest.mark.slow
def test_the_picture_the_form_a_run_an_approval_and_a_fork(studio, llm, order_form):
    listed = {each["graph_id"]: each["assistant_id"] for each in studio.assistants.search()}
    assert list(listed) == ["webuncertainty", "chat"]  # A program that takes the first gets the one that it always did.
    assistant = listed["webuncertainty"]
    picture = studio.assistants.get_graph(assistant, xray=True)
    edges = {(edge["source"].split(":")[-1], edge["target"].split(":")[-1]) for edge in picture["edges"]}
    for branch in ("accept", "penalize", "backtrack", "retry_sibling", "regenerate"):
        assert {("simulate", branch), (branch, "backprop")} <= edges
    assert {("analyze", "plan_explicit"), ("analyze", "plan_implicit"), ("approve", "commit")} <= edges
    schemas = studio.assistants.get_schemas(assistant)
    assert list(schemas["input_schema"]["properties"]) == ["task", "url"]
    assert "confidence" in schemas["output_schema"]["$defs"]["Result"]["properties"]
    [inner] = studio.assistants.get_subgraphs(assistant).values()
    assert inner["state_schema"]["properties"]["tree"]["$ref"] == "#/$defs/Tree"
    assert all(field["description"] for field in schemas["context_schema"]["properties"].values())

    buy = (fill("Item", "kettle"), click("Buy"))
    llm.add(write(*buy), done("Bought"))
    thread = studio.threads.create()["thread_id"]
    context = {"model": "scripted", "base_url": llm.base_url, "profile": "paper", "writes": "ask"}
    waiting = studio.runs.wait(thread, assistant, input={"task": "Buy", "url": order_form.url}, context=context)
    assert waiting["__interrupt__"][0]["value"]["request"]["fields"] == {"item": "kettle"}
    assert not order_form.writes
    final = studio.runs.wait(thread, assistant, command={"resume": {"approve": True}})
    assert (final["result"]["answer"], len(order_form.writes)) == ("Bought", 1)

    llm.add(write(*buy))
    start = next(each for each in studio.threads.get_history(thread) if each["next"] == ["prepare"])
    again = studio.runs.wait(thread, assistant, checkpoint=start["checkpoint"], context=context | {"writes": "auto"})
    assert again["__interrupt__"][0]["value"]["repeats"]
    assert len(order_form.writes) == 1


@pytest.mark.slow
def test_a_chat_with_an_approval_and_a_python_file_on_a_server_that_reloads(tmp_path, llm, order_form):
    context = {"model": "scripted", "base_url": llm.base_url}
    order_form["/buy"], order_form["/thanks"] = redirect("/thanks"), "<a href=/tool>Tool</a>"
    order_form["/tool"] = lambda _: html("", **{"Content-Disposition": "attachment; filename=tool.py"})
    with serving(tmp_path, reload=True) as studio:
        (chat,) = (each["assistant_id"] for each in studio.assistants.search(graph_id="chat"))
        # Studio offers its chat mode by this schema.
        usual = (
            StateGraph(MessagesState).add_node("a", lambda _: {}).set_entry_point("a").compile().get_input_jsonschema()
        )
        assert studio.assistants.get_schemas(chat)["input_schema"] == usual
        thread = studio.threads.create()["thread_id"]

        def streamed(**arguments):
            options = {"context": context, "stream_mode": "messages-tuple", "stream_subgraphs": True}
            parts = list(studio.runs.stream(thread, chat, **options, **arguments))
            assert not [part for part in parts if part.event == "error"]
            return [part.data[0]["content"] for part in parts if part.event.startswith("messages")]

        def says(text):
            return {"messages": [{"type": "human", "content": [{"type": "text", "text": text}]}]}

        llm.add(write(fill("Item", "kettle"), click("Buy")), done("Bought"))
        assert streamed(input=says(f"Buy a kettle at {order_form.url}.")) == []  # No model's JSON shows in the chat.
        (interrupt,) = studio.threads.get_state(thread)["interrupts"]
        assert interrupt["value"]["action_requests"][0]["args"]["fields"] == {"item": "kettle"}
        assert not order_form.writes
        (reply,) = streamed(command={"resume": {"decisions": [{"type": "approve"}]}})
        assert reply.startswith("> Bought") and len(order_form.writes) == 1

        async def late_verdict(_):
            await asyncio.sleep(3)  # The server looks for changed files a few times a second.
            return done("Saved")[1]

        llm.add(subgoal("Get it"), do(click("Tool")), score(9, done=True), ("Analysis", late_verdict))
        (reply,) = streamed(input=says("Now download the tool"))
        assert "tool.py.txt" in reply and len(order_form.requests("/tool")) == 1
    assert "Reloading" not in (tmp_path / "server.log").read_text("utf-8")


@pytest.mark.slow
def test_a_caller_gets_neither_past_the_owners_bounds_nor_its_key_and_a_web_page_gets_nothing(
    tmp_path, llm, order_form
):
    owner = {"WEBUNCERTAINTY_WRITES": "deny", "OPENAI_API_KEY": "sk-owner", "OPENAI_BASE_URL": llm.base_url}
    errand = {"task": "Buy", "url": order_form.url}
    with serving(tmp_path, **owner) as studio, Merging() as theirs:
        for profile in PROFILES:
            theirs.add(write(fill("Item", "kettle"), click("Buy"))[:-1])
            theirs.always(done(), propose(), score(9, done=True))
            context = {"base_url": theirs.base_url, "profile": profile}
            with pytest.raises(Exception, match="writes: the graph's owner has set this"):
                studio.runs.wait(None, "webuncertainty", input=errand, context=context | {"writes": "auto"})
            assert studio.runs.wait(None, "webuncertainty", input=errand, context=context)["result"]["writes"] == []
            assert (theirs.unused, order_form.writes) == ({}, [])
        assert {seen.headers["Authorization"] for seen in theirs.seen} == {"Bearer none"}

        llm.add(done())
        studio.runs.wait(None, "webuncertainty", input=errand)
        assert {seen.headers["Authorization"] for seen in llm.seen} == {"Bearer sk-owner"}

        http, asks = studio.http.client, {"Access-Control-Request-Method": "POST"}
        for origin, allowed in (("https://smith.langchain.com", True), (order_form.url, False), ("null", False)):
            preflight = http.options("/threads", headers=asks | {"Origin": origin})
            assert preflight.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
            before = studio.threads.count()
            http.post("/threads", content="{}", headers={"Origin": origin, "Content-Type": "text/plain"})
            assert studio.threads.count() == before + allowed


@pytest.mark.slow
def test_a_deployed_server_keeps_its_files_from_the_context_and_the_state(tmp_path, llm, maze):
    (private := tmp_path / "private.json").write_text('{"type": "object"}')
    errand = {"task": "Look", "url": maze.url}
    with serving(tmp_path, WEBUNCERTAINTY_DEPLOYED="true", OPENAI_BASE_URL=llm.base_url) as studio:
        for context in ({"upload": [str(private)]}, {"result_schema": str(private)}):
            with pytest.raises(Exception, match="deployed"):
                studio.runs.wait(None, "webuncertainty", input=errand, context=context)
        llm.add(done())
        first, second = (studio.threads.create()["thread_id"] for _ in range(2))
        result = studio.runs.wait(first, "webuncertainty", input=errand)["result"]
        smuggled = {"update": {"run_dir": result["run_dir"], "carried": {}}, "goto": "browse"}
        with pytest.raises(Exception, match="this thread made no such run"):
            studio.runs.wait(second, "webuncertainty", command=smuggled)
        assert (result["status"], len(maze.requests("/"))) == ("done", 1)
