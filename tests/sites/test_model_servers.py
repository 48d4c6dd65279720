"""Whole runs served by real model servers. The small model shows that the protocol holds, not that tasks succeed."""

import json
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import pytest
from model_servers import LiteLLM, LlamaCpp, Ollama
from support.providers import SERVERS
from support.providers.server import REASONING, Refusal
from support.scripted import click, done, fill, write

from webuncertainty import Settings, arun
from webuncertainty.prompts.schemas import Prediction
from webuncertainty.tools.model.client import Models, Prompt
from webuncertainty.tools.model.meter import Meter

pytestmark = [pytest.mark.sites, pytest.mark.timeout(1800)]
SAMPLING = {"seed": 1, "repeat_penalty": 1.15, "dry_multiplier": 0.8}  # against repeating itself until it is cut off
UPSTREAM = ["anthropic", "google", "azure"]


@pytest.fixture(scope="module")
def ollama():
    with Ollama() as server:
        yield server


@pytest.fixture(params=["llama.cpp", "ollama"])
def served(request, ollama):
    """Returns the settings for the small model on that server, with a context of so many tokens."""
    with ExitStack() as stack:

        def served(context):
            if request.param == "ollama":
                options = SAMPLING | {"num_thread": 1, "num_ctx": context, "num_predict": 300}
                return {"model": f"ollama:{ollama.model}", "base_url": ollama.url, "extra_body": options}
            server = stack.enter_context(LlamaCpp(ollama.gguf, context))
            endpoint = {"model": "smol:360m", "base_url": f"{server.url}/v1", "api_key": server.key}
            return endpoint | {"extra_body": SAMPLING | {"max_tokens": 300}}

        yield served


async def test_a_small_model_serves_a_whole_run(served, order_form, tmp_path):
    limits = {
        "profile": "paper",
        "temperature": 0,
        "max_calls": 4,
        "model_timeout": 600,
        "questions": False,
        "runs_dir": tmp_path,
    }
    result = await arun("Buy a lamp", order_form.url, Settings(**served(8192) | limits))
    calls = [json.loads(line) for line in Path(result.run_dir, "calls.jsonl").read_text().splitlines()]
    print(result.status, result.reason, result.usage, [(each["schema"], each["problem"]) for each in calls])
    assert result.status in ("done", "impossible", "failed", "budget") and not result.reason.startswith("The model ")
    assert result.usage.calls == len(calls) and not result.usage.estimated
    whole = [each for each in calls if "cut off" not in each["problem"]]
    assert whole and all(isinstance(json.loads(each["reply"]), dict) for each in whole)


async def test_its_own_words_for_an_overflow_halve_the_page(served):
    def prompt(tokens):
        return Prompt("Say in JSON what changes.", "word " * tokens)

    settings, exchanges = Settings(**served(1024), page_tokens=1200, model_timeout=600), []
    models = Models(settings, Meter(settings), log=exchanges.append)
    await models.ask("world", Prediction, prompt)
    await models.aclose()
    assert exchanges[0].prompt.user.count("word") == 600 < exchanges[0].input_tokens


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"model": "absent"}, 404, "not found"),
        ({"format": "json_schema"}, 500, "invalid format"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]}, 400, "cannot unmarshal"),
    ],
)
async def test_ollama_refuses_what_its_stand_in_refuses(ollama, change, status, words):
    body = {"model": ollama.model, "messages": [{"role": "user", "content": "Hi"}], "stream": False} | change
    async with aiohttp.request("POST", f"{ollama.url}/api/chat", json=body) as response:
        assert (response.status, words in await response.text()) == (status, True)


@pytest.fixture(scope="module")
def gateway():
    """LiteLLM in front of the providers' stand-in servers."""
    with ExitStack() as stack:
        servers = {name: stack.enter_context(SERVERS[name]()) for name in UPSTREAM}
        models = {
            "anthropic": {"model": "anthropic/claude-sonnet-4-6", "api_base": servers["anthropic"].url},
            "google": {"model": "gemini/gemini-3.8-flash", "api_base": f"{servers['google'].url}/v1beta"},
            "azure": {"model": "azure/gpt-5.4", "api_base": servers["azure"].url, "api_version": "2024-10-21"},
        }
        keyed = {f"team:{name}": given | {"api_key": servers[name].key} for name, given in models.items()}
        yield stack.enter_context(LiteLLM(keyed)), servers


@pytest.mark.parametrize("name", UPSTREAM)
async def test_a_gateway_serves_a_task_with_a_write_through_a_rate_limit(gateway, order_form, tmp_path, name):
    proxy, server = gateway[0], gateway[1][name]
    server.add(*write(fill("Item", "lamp"), click("Buy")), done("Bought"))
    server.failures = [Refusal(429, "Slow down. Please try again in 1s.")]
    endpoint = {"model": f"team:{name}", "base_url": proxy.url, "api_key": proxy.key}
    settings = Settings(**endpoint, vision=True, permit=["1 POST /buy"], runs_dir=tmp_path)
    result = await arun("Buy a lamp", order_form.url, settings)
    assert (server.problems, server.refusals, result.status) == ([], [], "done"), result.reason
    assert [seen.form for seen in order_form.writes] == [{"item": "lamp"}] and not server.failures
    assert all(asked.schema for asked in server.requests_read) and server.requests_read[0].images
    assert result.usage.output_tokens == sum(each.output + REASONING for each in server.counts)
