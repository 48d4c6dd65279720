"""Each provider's real LangChain client, against a server that refuses what that provider refuses."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web
from langchain.chat_models import init_chat_model
from langchain_core.tracers.context import collect_runs
from support.providers import SERVERS
from support.providers.bedrock import ACCESS_KEY, LLAMA, NOVA, SECRET_KEY
from support.providers.server import REASONING, SCHEMAS, Refusal
from support.scripted import click, done, fill, score, write
from support.site import Site, redirect

from webuncertainty import Settings, arun
from webuncertainty.core.config.result_schema import reply_for
from webuncertainty.core.errors import ModelOutage
from webuncertainty.prompts.schemas import Evaluation
from webuncertainty.tools.model.client import Prompt

PICTURE = b"\xff\xd8\xfb\xff\xfe a picture"
each_provider = pytest.mark.parametrize("name", SERVERS)


def prompt(page_tokens):
    return Prompt("You judge pages. " * 300, "Is the lamp in the cart? " + "word " * page_tokens, PICTURE)


def named(server):
    return f"{server.name}:{server.model}"


def own_model(server):
    """The chat model as a program would make it, from the environment."""
    provider = {"google": "google_genai", "azure": "azure_openai", "bedrock": "bedrock_converse"}.get(server.name)
    aws = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}  # A key needs HTTPS.
    more = {"azure": {"api_version": "2024-10-21"}, "bedrock": aws | {"base_url": server.url}}.get(server.name, {})
    return init_chat_model(server.model, model_provider=provider or server.name, **more)


@pytest.mark.slow_except("anthropic-fast")
@pytest.mark.parametrize("profile", ["fast", "paper"])
@each_provider
async def test_a_task_with_a_write_is_completed(serve, order_form, tmp_path, name, profile):
    server = serve(name)
    server.add(*write(fill("Item", "lamp"), click("Buy")), done("Bought"))
    model = {"model": named(server)} if name == "ollama" else {}  # The others are chosen by their keys.
    settings = Settings(**model, profile=profile, vision=True, max_cost=1, runs_dir=tmp_path, writes="auto")
    result = await arun("Buy a lamp", order_form.url, settings)
    assert (server.problems, server.refusals, result.status) == ([], [], "done")
    assert [(seen.path, seen.form) for seen in order_form.writes] == [("/buy", {"item": "lamp"})]
    assert all(asked.schema for asked in server.requests_read) and server.requests_read[0].images
    sent = sum(each.fresh + each.read + each.written for each in server.counts)
    received = sum(each.output + REASONING for each in server.counts)
    assert (result.usage.input_tokens, result.usage.output_tokens, result.usage.estimated) == (sent, received, False)
    assert (result.usage.cost > 0) == (name != "ollama")
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and server.key.encode() in path.read_bytes()]


@pytest.mark.parametrize("given", [False, True], ids=["named", "given"])
@each_provider
async def test_the_schema_the_picture_and_the_cache_go_in_the_providers_own_form(
    serve, models_for, monkeypatch, name, given
):
    server = serve(name)
    server.always(score(8))
    if given:
        monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)
    models = models_for(chat=own_model(server)) if given else models_for(model=named(server), page_tokens=200)
    for _ in range(2):
        assert (await models.ask("evaluator", Evaluation, lambda _: prompt(200))).score == 8
    asked, (first, second) = server.requests_read[0], models.exchanges
    assert (server.refusals, asked.images, list(asked.schema["properties"])) == (
        [],
        [PICTURE],
        [*Evaluation.model_fields],
    )
    assert ("JSON schema" in asked.system) == (name == "ollama")
    assert first.output_tokens == server.counts[0].output + REASONING
    assert first.reasoning_tokens == (0 if name in ("ollama", "bedrock") else REASONING)  # These do not tell.
    if name != "ollama":
        assert (first.cached_tokens, second.cached_tokens) == (0, len(asked.system) // 4)
        assert second.cost < first.cost


@pytest.mark.slow_except("anthropic")
@each_provider
async def test_every_schema_of_ours_is_accepted_and_a_users_own_is_answered(serve, models_for, name):
    server = serve(name)
    models = models_for(model=named(server))
    for schema in SCHEMAS:
        server.always((schema.__name__, "{}"))
        with pytest.raises(ModelOutage, match="no usable reply"):
            await models.ask("actor", schema, lambda _: prompt(1))
    assert server.refusals == []
    shape = {"type": "object", "additionalProperties": {"type": "number", "exclusiveMinimum": 0}}
    server.always(*((each, {"missing": "", "data": {"lamp": 3}}) for each in ("Other", "Data")), score(8))
    assert (await models.ask("analyst", reply_for(shape), prompt)).data == {"lamp": 3}
    await models.ask("evaluator", Evaluation, prompt)
    assert server.requests_read[-1].schema


async def test_claude_is_charged_for_storing_a_prompt_and_less_for_reading_it(serve, models_for):
    server = serve("anthropic")
    server.always(score(8))
    models = models_for(model="anthropic:claude-sonnet-4-6")
    for _ in range(2):
        await models.ask("evaluator", Evaluation, prompt)
    listed = [3 * c.fresh + 3.75 * c.written + 0.3 * c.read + 15 * (c.output + REASONING) for c in server.counts]
    assert [each.cost * 1e6 for each in models.exchanges] == pytest.approx(listed) and server.counts[0].written
    assert server.bodies[0]["temperature"] == 0.3


@each_provider
async def test_a_limit_is_waited_out_once_by_us_and_an_overflow_halves_the_page(serve, models_for, waits, name):
    server = serve(name)
    server.always(score(8))
    overflow = {
        "anthropic": "prompt is too long: 210000 tokens > 200000 maximum",
        "google": "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        "bedrock": "Input is too long for requested model.",
        "ollama": "the input length exceeds the context length",
    }.get(name, "This model's maximum context length is 8192 tokens.")
    throttled = Refusal(429, "Too many tokens, please wait before trying again.")
    server.failures = [throttled, Refusal(503, "Overloaded"), Refusal(400, overflow)]
    await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)
    assert (len(waits), len(server.bodies), server.requests_read[0].user.count("word")) == (2, 4, 2000)


@pytest.mark.parametrize("name", [name for name in SERVERS if name != "ollama"])
async def test_a_wrong_key_is_named_by_its_variable(serve, models_for, name):
    server = serve(name)
    variable = next(name for name, value in server.environment.items() if value == server.key)
    server.key = "another"
    with pytest.raises(ModelOutage, match=f"refused the API key: check {variable}"):
        await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("anthropic:sonnet", "check the model's name"),
        ("google:gemini-0", "check the model's name"),
        ("azure:gpt-0", "azure:DEPLOYMENT"),
        ("bedrock:anthropic.claude-sonnet-5-5", "inference profile"),
        ("ollama:llama3:8b", "ollama pull"),
    ],
)
async def test_an_unknown_model_gets_its_providers_advice(serve, models_for, model, advice):
    server = serve(model.partition(":")[0])
    for path in ("/v1beta/models/gemini-0:generateContent", "/openai/deployments/gpt-0/chat/completions"):
        server[path] = lambda seen: server.error(Refusal(404, "Not found"))
    with pytest.raises(ModelOutage, match=f"was not found: .*{advice}"):
        await models_for(model=model).ask("evaluator", Evaluation, prompt)


@pytest.mark.parametrize("name", [name for name in SERVERS if name != "openai"])
async def test_a_redirect_takes_no_key_along_and_a_dead_connection_is_one_line(serve, models_for, monkeypatch, name):
    server = serve(name)
    monkeypatch.setenv("OLLAMA_API_KEY", server.key)
    with Site() as elsewhere:
        server.failures = [redirect(elsewhere.other_url + server.path, 307) for _ in range(4)]
        with pytest.raises(ModelOutage):
            await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)
    assert server.key in repr(server.seen[0].headers) and elsewhere.seen == []
    server[server.path] = lambda seen: seen.transport.close() or web.Response()
    with pytest.raises(ModelOutage, match="could not be reached"):
        await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)


@pytest.mark.parametrize(("model", "how"), [(NOVA, "toolConfig"), (LLAMA, None)])
async def test_a_bedrock_model_gets_the_best_form_that_it_has(serve, models_for, model, how):
    server = serve("bedrock")
    server.always(score(8))
    assert (await models_for(model=f"bedrock:{model}").ask("evaluator", Evaluation, prompt)).score == 8
    [body] = server.bodies
    assert {"toolConfig", "outputConfig"} & body.keys() == {how} - {None}
    assert body["inferenceConfig"]["temperature"] == 0.3


async def test_bedrock_gives_up_what_an_unknown_model_refuses(serve, models_for):
    server, model = serve("bedrock"), "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-next"
    server[f"/model/{model}/converse"] = lambda seen: server.serve(replace(seen, path=f"/model/{LLAMA}/converse"))
    server.always(score(8))
    models = models_for(model=f"bedrock:{model}")
    await models.ask("evaluator", Evaluation, prompt)
    refused = len(server.refusals)
    await models.ask("evaluator", Evaluation, prompt)
    assert len(server.refusals) == refused == 4  # the cap, the cache, the schema and the forced tool


async def test_bedrock_signs_with_aws_credentials_and_with_a_key_looks_for_none(serve, models_for, site, monkeypatch):
    server = serve("bedrock")
    server.always(score(8))
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", site.url)
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    await models_for().ask("evaluator", Evaluation, prompt)
    assert site.seen == []
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", ACCESS_KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
    extra = {"inferenceConfig": {"topP": 0.5}}  # The signature has to cover it.
    await models_for(model=f"bedrock:{NOVA}", extra_body=extra).ask("evaluator", Evaluation, prompt)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(ModelOutage, match="check its credentials"):
        await models_for(model=f"bedrock:{NOVA}").ask("evaluator", Evaluation, prompt)


async def test_azure_takes_the_portals_url_and_an_entra_token(serve, models_for, monkeypatch):
    server = serve("azure")
    server.always(score(8))
    monkeypatch.delenv("AZURE_OPENAI_API_KEY")
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "entra-token")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{server.url}{server.path}?api-version=2025-01-01-preview")
    await models_for().ask("evaluator", Evaluation, prompt)
    assert server.seen[0].query == {"api-version": "2025-01-01-preview"}


async def test_ollama_never_cuts_a_prompt_silently(serve, models_for):
    server = serve("ollama")
    server.always(score(8))
    await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)
    small = models_for(model=named(server), extra_body={"num_ctx": 4096, "think": False})
    await small.ask("evaluator", Evaluation, prompt)
    assert [(bool(each.system), each.user.count("word")) for each in server.requests_read] == [
        (True, 4000),
        (True, 2000),
    ]
    assert server.bodies[-1]["think"] is False


@pytest.mark.parametrize(
    ("name", "extra", "find"),
    [
        ("anthropic", {"thinking": {"type": "adaptive"}, "max_tokens": 900}, lambda body: body),
        (
            "google",
            {"generationConfig": {"seed": 7}},
            lambda b: {"generationConfig": {"seed": b["generationConfig"]["seed"]}},
        ),
        ("bedrock", {"top_k": 3}, lambda body: body["additionalModelRequestFields"]),
        ("azure", {"seed": 7}, lambda body: body),
    ],
)
async def test_extra_body_reaches_the_main_provider_and_no_other(serve, models_for, name, extra, find):
    server, other = serve(name), serve("openai")
    models = models_for(model=named(server), role_model={"world": named(other)}, extra_body=extra)
    for role, each in (("evaluator", server), ("world", other)):
        each.always(score(8))
        await models.ask(role, Evaluation, prompt)
    assert extra.items() <= find(server.bodies[0]).items() and server.requests_read[0].schema
    assert not extra.keys() & other.bodies[0].keys()


@pytest.mark.parametrize("given", [False, True], ids=["named", "given"])
async def test_gemini_is_sent_no_candidate_count(serve, models_for, given):
    server = serve("google")
    server.always(score(8))
    models = models_for(chat=own_model(server)) if given else models_for(model=named(server))
    await models.ask("evaluator", Evaluation, prompt)
    assert "candidateCount" not in server.bodies[0]["generationConfig"]


@pytest.mark.parametrize(
    ("name", "change", "why"),
    [
        ("anthropic", {"content": [], "stop_reason": "refusal"}, "a refusal"),
        ("anthropic", {"content": [{"type": "text", "text": "I"}], "stop_reason": "max_tokens"}, "cut off"),
        ("google", {"candidates": [], "promptFeedback": {"blockReason": "SAFETY"}}, "content filter"),
        ("google", {"candidates": [{"finishReason": "RECITATION"}]}, "content filter"),
        ("google", {"candidates": [{"finishReason": "MAX_TOKENS"}]}, "cut off"),
        (
            "azure",
            {"choices": [{"message": {"role": "assistant"}, "finish_reason": "content_filter"}]},
            "content filter",
        ),
        ("bedrock", {"stopReason": "guardrail_intervened"}, "content filter"),
        ("ollama", {"done_reason": "length"}, "cut off"),
    ],
)
async def test_the_providers_reason_for_a_useless_reply_is_given(serve, models_for, monkeypatch, name, change, why):
    server = serve(name)
    server.always(("Evaluation", "Sorry."))
    monkeypatch.setattr(server, "reply", lambda *given, reply=server.reply: reply(*given) | change)
    with pytest.raises(ModelOutage, match=why):
        await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)


@each_provider
async def test_no_trace_holds_the_key(serve, models_for, monkeypatch, name):
    server = serve(name)
    server.always(score(8))
    monkeypatch.setenv("OLLAMA_API_KEY", server.key)
    with collect_runs() as traced:
        await models_for(model=named(server)).ask("evaluator", Evaluation, prompt)
    [run] = traced.traced_runs
    assert server.key not in json.dumps([run.serialized, run.extra, run.inputs, run.outputs], default=repr)


@pytest.mark.slow
@each_provider
def test_nothing_blocks_the_event_loop_or_is_printed_and_no_other_sdk_is_imported(serve, name):
    """Under the detector that `langgraph dev` uses, in a fresh process."""
    code = """
import asyncio, sys
from blockbuster import blockbuster_ctx
from webuncertainty.core.config.settings import Settings
from webuncertainty.prompts.schemas import Evaluation
from webuncertainty.tools.model.client import Models, Prompt
from webuncertainty.tools.model.meter import Meter

async def main(settings):
    models = await asyncio.to_thread(Models, settings, Meter(settings))
    with blockbuster_ctx() as detector:
        for name, function in detector.functions.items():
            if "Lock" in name:
                function.deactivate()
        await models.ask("actor", Evaluation, lambda _: Prompt("Judge.", "A page."))
        await models.aclose()
    print(*{"anthropic", "google.genai", "boto3", "ollama", "openai"} & {*sys.modules})

asyncio.run(main(Settings(model=sys.argv[1])))
"""
    server = serve(name)
    server.always(score(8))
    done = subprocess.run([sys.executable, "-c", code, named(server)], cwd=Path(__file__).parent, capture_output=True)
    sdk = {"google": "google.genai", "bedrock": "boto3", "azure": "openai"}.get(name, name)
    assert (done.stdout.decode().strip(), done.stderr.decode()) == (sdk, "")
