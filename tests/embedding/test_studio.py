"""`langgraph dev`, through the SDK that Studio uses."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest
from langgraph_sdk import get_sync_client
from support.scripted import click, done, fill, write

ROOT = Path(__file__).parents[2]


@pytest.fixture
def studio(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1", "LANGSMITH_TRACING": "false"}
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--port", str(port)]
    log = tmp_path / "server.log"
    with log.open("w") as output:
        server = psutil.Popen(command, cwd=tmp_path, env=os.environ | quiet, stdout=output, stderr=subprocess.STDOUT)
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
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()


def test_the_picture_the_form_a_run_an_approval_and_a_fork(studio, llm, order_form):
    (assistant,) = (each["assistant_id"] for each in studio.assistants.search())
    picture = studio.assistants.get_graph(assistant, xray=True)
    edges = {(edge["source"].split(":")[-1], edge["target"].split(":")[-1]) for edge in picture["edges"]}
    for branch in ("accept", "penalize", "backtrack", "retry_sibling", "regenerate"):
        assert {("simulate", branch), (branch, "backprop")} <= edges
    assert {("analyze", "plan_explicit"), ("analyze", "plan_implicit"), ("approve", "commit")} <= edges
    schemas = studio.assistants.get_schemas(assistant)
    assert list(schemas["input_schema"]["properties"]) == ["task", "url"]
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
