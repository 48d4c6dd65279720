"""The client among its neighbours: other chat models, a parent graph, LangSmith and the event loop."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langsmith import Client, tracing_context
from scripted import GOOD, Verdict, error, prompt

from webuncertainty.core.errors import ModelOutage


def replying(*replies):
    return GenericFakeChatModel(messages=iter(replies))


def graph_of(node):
    return StateGraph(MessagesState).add_node("judge", node).add_edge(START, "judge").compile()


async def test_another_chat_model_is_shown_the_schema_and_needs_no_key(connect):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": GOOD}]
    usage = {"input_tokens": 70, "output_tokens": 9, "total_tokens": 79}
    models = connect(replying("No idea.", AIMessage(blocks, usage_metadata=usage)), base_url=None)
    assert (await models.ask("evaluator", Verdict, prompt)).score == 8
    first, second = models.exchanges
    assert "Verdict" in first.prompt.system and '"score"' in first.prompt.system
    assert (second.input_tokens, second.output_tokens) == (70, 9)
    assert models.meter.usage.estimated and models.meter.usage.cost is None


async def test_another_providers_errors_are_retried_by_status_or_reported(connect):
    class ProviderError(Exception):
        status_code = 529

    failures = iter([ProviderError("Overloaded"), RuntimeError("out of\nmemory")])

    class Failing(GenericFakeChatModel):
        def _generate(self, *args, **kwargs):
            raise next(failures)

    with pytest.raises(ModelOutage, match=r"^The model Failing failed \(RuntimeError: out of memory\)$"):
        await connect(Failing(messages=iter([]))).ask("actor", Verdict, prompt)


async def test_a_wrapped_chat_model_works_if_it_still_returns_messages(connect):
    for chat in (replying(GOOD).with_config(tags=["mine"]), replying().with_fallbacks([replying(GOOD)])):
        assert (await connect(chat).ask("actor", Verdict, prompt)).score == 8
    with pytest.raises(ModelOutage, match="returned a dict"):
        await connect(replying(GOOD) | (lambda reply: {})).ask("actor", Verdict, prompt)


async def test_a_role_model_beats_the_given_model(connect, endpoint):
    models = connect(replying("Given."), role_model={"world": "dreamer"})
    assert (await models.say("actor", prompt), await models.say("world", prompt)) == ("Given.", GOOD)


async def test_a_given_chat_openai_gets_the_schema_and_is_left_as_it_was(connect, endpoint):
    chat = ChatOpenAI(model="mine", base_url=endpoint.url, api_key="own-key", extra_body={"top_k": 3}, streaming=True)
    models = connect(chat)
    await models.ask("actor", Verdict, prompt)
    await models.aclose()
    [body] = endpoint.bodies
    assert (body["model"], body["top_k"], endpoint.formats, endpoint.keys) == ("mine", 3, ["json_schema"], ["own-key"])
    assert not body.get("stream")
    assert chat.extra_body == {"top_k": 3} and not chat.root_async_client.is_closed()


async def test_a_given_chat_openai_does_not_quote_its_key(connect, endpoint):
    endpoint.script = [error(401, "Incorrect API key provided: own-key")]
    with pytest.raises(ModelOutage, match=r"provided: \[key\]"):
        await connect(ChatOpenAI(base_url=endpoint.url, api_key="own-key")).ask("actor", Verdict, prompt)


async def test_a_host_programs_cache_is_not_used(connect, endpoint, monkeypatch):
    monkeypatch.setattr("langchain_core.globals._llm_cache", InMemoryCache())
    models = connect()
    await models.ask("actor", Verdict, prompt)
    await models.ask("actor", Verdict, prompt)
    assert len(endpoint.bodies) == 2


@pytest.mark.parametrize("given", [False, True])
async def test_a_parent_graphs_messages_stream_holds_only_its_own(connect, given):
    models = connect(replying(GOOD) if given else None)

    async def judge(state):
        await models.ask("evaluator", Verdict, prompt)
        await replying("Mine").ainvoke("Hello")

    streamed = [message.text async for message, _ in graph_of(judge).astream({"messages": []}, stream_mode="messages")]
    assert (streamed, models.meter.usage.calls) == (["Mine"], 1)


async def test_each_request_is_a_child_span_in_langsmith_without_the_key(connect, endpoint, site):
    config = {"use_multipart_endpoint": False, "size_limit": 100, "size_limit_bytes": 20_000_000}
    config |= {"scale_up_qsize_trigger": 1000, "scale_up_nthreads_limit": 1, "scale_down_nempty_trigger": 4}
    site["/info"] = lambda seen: web.json_response({"batch_ingest_config": config})
    site["/runs/batch"] = lambda seen: web.json_response({})
    endpoint.script = [error(500, "No capacity for sk-test-123")]
    models = connect(api_key="sk-test-123")

    async def judge(state):
        await models.ask("evaluator", Verdict, prompt)

    langsmith = Client(api_url=site.url, api_key="stub")
    with tracing_context(enabled=True, client=langsmith):
        await graph_of(judge).ainvoke({"messages": []})
    await asyncio.to_thread(langsmith.flush)
    uploads, runs = [seen.body for seen in site.requests("/runs/batch")], {}
    for run in (run for upload in uploads for part in json.loads(upload).values() for run in part):
        runs.setdefault(run["id"], {}).update({name: value for name, value in run.items() if value})
    calls = sorted((run for run in runs.values() if run["run_type"] == "llm"), key=lambda run: run["start_time"])
    assert [(run["name"], runs[run["parent_run_id"]]["name"]) for run in calls] == [("evaluator", "judge")] * 2
    assert calls[1]["extra"]["metadata"]["langgraph_node"] == "judge"
    assert "No capacity for [key]" in calls[0]["error"] and "holds the lamp" in json.dumps(calls[1]["outputs"])
    assert "sk-test-123" not in "".join(uploads)


@pytest.mark.slow
def test_nothing_blocks_the_event_loop_in_a_fresh_process(endpoint):
    """Under the detector that `langgraph dev` uses. Lazy imports and caches block only the first time."""
    code = """
import asyncio, sys
from blockbuster import blockbuster_ctx
from scripted import Verdict, prompt
from webuncertainty.core.config.settings import Settings
from webuncertainty.tools.model.client import Models
from webuncertainty.tools.model.meter import Meter

async def main(settings):
    meter = Meter(settings)
    models = await asyncio.to_thread(Models, settings, meter)
    with blockbuster_ctx() as detector:
        for name, function in detector.functions.items():
            if "Lock" in name:
                function.deactivate()
        await models.ask("actor", Verdict, prompt)
        await models.aclose()
    print(meter.usage.calls, meter.usage.cost > 0)

asyncio.run(main(Settings(model="gpt-4o", base_url=sys.argv[1])))
"""
    endpoint.script = [error(400, "json_schema is not supported"), "No.", "{'reason': ok, 'score': 8,}"]
    command = [sys.executable, "-c", code, endpoint.url]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2 True\n", "")
