"""Replies that providers' docs or users have reported, each with what the client makes of it.

A temperature for gpt-5.4: https://github.com/langchain-ai/langchain/pull/35424
Gemini's waits: https://github.com/diegosouzapw/OmniRoute/issues/9504
DashScope's limit per minute: https://github.com/can1357/oh-my-pi/pull/8476
OpenRouter's 402: https://openrouter.ai/docs/api_reference/errors and https://github.com/can1357/oh-my-pi/issues/9569
xAI's usage: https://github.com/Wei-Shaw/sub2api/issues/5771
LM Studio's empty content: https://github.com/lmstudio-ai/lmstudio-bug-tracker/issues/1773

Other wordings are from LiteLLM's mapping of exceptions and from errors quoted in public repositories. A few rarer
ones were not checked against a source.
"""

import json

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from scripted import GOOD, Verdict, completion, error, prompt
from support.providers.server import Refusal
from support.scripted import score

from webuncertainty.core.config.result_schema import reply_for
from webuncertainty.core.errors import ModelOutage, OutOfBudget, UsageError
from webuncertainty.prompts.schemas import Evaluation
from webuncertainty.tools.model.client import Prompt
from webuncertainty.tools.model.messages import count_tokens

QUOTA = "You exceeded your current quota, please check your plan and billing details."
GEMINI = (
    f"{QUOTA} For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits. "
    "To monitor your current usage, head to: https://ai.dev/rate-limit. \n"
    "* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: "
)
RETRY_INFO = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "36s"}]
DASHSCOPE = f"{QUOTA} For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
FLAGGED = "Invalid prompt: your prompt was flagged as potentially violating our usage policy."


def ask(models, role="actor"):
    return models.ask(role, Verdict, prompt)


def gemini_compatible(message):
    body = [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": RETRY_INFO}}]
    return web.json_response(body, status=429)


def cannot_afford(tokens):
    words = "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only"
    return error(402, f"{words} afford {tokens}.", code=402, metadata={"provider_name": None})


@pytest.mark.parametrize("model", ["gpt-5.4", "gpt-5.4-mini", "gpt-5.2"])
async def test_the_temperature_is_sent_to_a_gpt_5(connect, endpoint, caplog, model):
    await ask(connect(model=model, temperature=0))
    assert (endpoint.bodies[0]["temperature"], caplog.messages) == (0, [])


@pytest.mark.parametrize("temperature", [0, 0.3])
async def test_a_chosen_temperature_that_is_not_used_is_warned_of_once(
    serve, models_for, connect, endpoint, caplog, temperature
):
    serve("anthropic").always(score(8))
    endpoint.rule = lambda body: error(400, "Unsupported value: 'temperature'") if "temperature" in body else GOOD
    for _ in range(2):
        await ask(connect(temperature=temperature))
        await models_for(model="anthropic:claude-sonnet-5-5", temperature=temperature).ask("actor", Evaluation, prompt)
    said = "The model {} does not take temperature 0, so its own default is used."
    assert caplog.messages == [said.format(name) for name in ("house-model", "claude-sonnet-5-5") if not temperature]


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (lambda: gemini_compatible(QUOTA), 36),
        (lambda: gemini_compatible(f"{GEMINI}20\nPlease retry in 36.4s."), 36.4),
        (lambda: error(429, f"{QUOTA} Please retry in 2s."), 2),
        (lambda: error(429, "Rate limit reached on tokens per min (TPM). Please try again in 120ms."), 0.12),
        (lambda: error(429, "Rate limit reached on tokens per day (TPD). Please try again in 1m2.5s."), 62.5),
        (lambda: error(429, "Requests have exceeded the token rate limit. Please retry after 6 seconds."), 6),
        (lambda: error(402, "In flight", {"Retry-After": "7"}, metadata={"limit_source": "in_flight_budget"}), 7),
    ],
    ids=["Gemini", "Gemini, in words too", "words", "OpenAI", "Groq", "Azure", "OpenRouter"],
)
async def test_a_wait_is_read_wherever_it_is_given(connect, endpoint, waits, reply, seconds):
    endpoint.script = [reply()]
    await ask(connect())
    assert waits == [pytest.approx(seconds)]


async def test_geminis_own_api_is_waited_for_unless_it_allows_nothing(serve, models_for, waits):
    server = serve("google")
    server.always(score(8))
    server.failures = [Refusal(429, f"{GEMINI}20, model: x", RETRY_INFO)]
    await models_for().ask("actor", Evaluation, prompt)
    server.failures = [Refusal(429, f"{GEMINI}0, model: x", RETRY_INFO)]
    with pytest.raises(ModelOutage, match=r"no quota.*free_tier_requests, limit: 0"):
        await models_for().ask("actor", Evaluation, prompt)
    assert waits == [36]


async def test_a_limit_per_minute_that_names_no_wait_is_outlasted(connect, endpoint, waits):
    endpoint.rule = lambda body: GOOD if sum(waits) > 60 else error(429, DASHSCOPE, code="insufficient_quota")
    await ask(connect())
    assert len(waits) == 4 and waits[0] <= 2


@pytest.mark.parametrize(
    "reply",
    [
        lambda: error(429, "Free allocated quota exceeded.", code="Throttling.AllocationQuota"),
        lambda: error(400, "You have reached your specified API usage limits. You will regain access on 2027-01-01."),
        lambda: web.json_response({"error": "Your team has either used all available credits or ..."}, status=429),
        lambda: error(403, "Budget limit exceeded"),
        lambda: cannot_afford(12),
    ],
    ids=["DashScope", "Anthropic", "xAI", "OpenRouter's budget", "OpenRouter's credit"],
)
async def test_an_empty_account_stops_at_once(connect, endpoint, reply):
    endpoint.rule = lambda body: reply()
    with pytest.raises(ModelOutage, match="no quota or credit left"):
        await ask(connect())
    assert len(endpoint.bodies) == 1


async def test_the_reply_is_capped_at_what_the_credit_covers(connect, endpoint):
    credit = [3919]
    endpoint.rule = lambda body: GOOD if body.get("max_tokens", 65536) <= credit[0] else cannot_afford(credit[0])
    models = connect()
    for credit[0] in (3919, 3800, 1000):
        await ask(models)
    assert [body.get("max_tokens") for body in endpoint.bodies] == [None, 3527, 3527, 3527, 900]
    assert set(endpoint.formats) == {"json_schema"}


async def test_openrouter_gets_a_cap_from_the_start(connect):
    endpoint = connect(base_url="https://openrouter.ai/api/v1", api_key="k").endpoint("actor")
    await endpoint.ready()
    assert endpoint.dialect.cap == 16_000


@pytest.mark.parametrize("raw", ["Key is not enabled", json.dumps({"error": {"message": "Key is not enabled"}})])
@pytest.mark.parametrize("status", [200, 403])
async def test_the_cause_behind_a_gateways_error_is_shown(connect, endpoint, raw, status):
    endpoint.rule = lambda body: error(status, "Provider returned error", code=403, metadata={"raw": raw})
    with pytest.raises(ModelOutage, match="Provider returned error: Key is not enabled"):
        await ask(connect())


@pytest.mark.parametrize("details", [{}, {"completion_tokens_details": {"reasoning_tokens": 2809}}])
async def test_reasoning_that_only_the_total_holds_is_counted_and_paid(connect, endpoint, details):
    usage = {"prompt_tokens": 10120, "completion_tokens": 1499, "total_tokens": 14428} | details
    endpoint.script = [completion(GOOD, usage=usage)]
    models = connect(price={"house-model": (0, 1)}, max_cost=0.004)
    await ask(models)
    assert (models.meter.usage.input_tokens, models.meter.usage.output_tokens) == (10120, 4308)
    with pytest.raises(OutOfBudget):
        await ask(models)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(*[st.integers(1, 10**6)] * 2, *[st.integers(0, 10**6)] * 4)
def test_the_counts_reach_the_total_and_each_part_fits_its_whole(sent, received, total, read, written, reasoning):
    usage = {"input_tokens": sent, "output_tokens": received, "total_tokens": total}
    usage["input_token_details"] = {"flex_cache_read": read, "ephemeral_5m_input_tokens": written}
    usage["output_token_details"] = {"reasoning": reasoning}
    tokens = count_tokens(prompt(0), AIMessage("", usage_metadata=usage))
    assert tokens.input + tokens.output == max(total, sent + received)
    assert tokens.cache_read == min(read, tokens.input) and tokens.cache_read + tokens.cache_write <= tokens.input
    assert tokens.reasoning <= tokens.output


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_json_that_was_filed_under_reasoning_is_the_reply(connect, endpoint, field, given):
    endpoint.script = [completion("", **{field: GOOD})]
    chat = ChatOpenAI(base_url=endpoint.url, api_key="own") if given else None
    assert ((await ask(connect(chat))).score, len(endpoint.bodies)) == (8, 1)


async def test_a_draft_amid_reasoning_is_not_the_reply(connect, endpoint):
    draft = '{"reason": "draft", "score": 1}'
    endpoint.script = [
        completion("", reasoning_content=f"Maybe {draft}? No."),
        completion("", "length", reasoning=draft),
    ]
    endpoint.script.append(completion(GOOD, reasoning_content=draft))
    assert (await ask(connect())).score == 8


@pytest.mark.parametrize(
    "replies",
    [
        lambda: [error(400, "Bad request")],
        lambda: [error(400, FLAGGED, code="invalid_prompt") for _ in range(2)],
        lambda: [error(400, "Input data may contain inappropriate content.", code="data_inspection_failed")],
    ],
    ids=["no reason", "OpenAI", "DashScope"],
)
async def test_a_passing_400_is_tried_again_as_it_was(connect, endpoint, replies):
    endpoint.script, models = replies(), connect()
    for _ in range(2):
        await ask(models)
    assert len(endpoint.bodies) > 2 and all(body == endpoint.bodies[0] for body in endpoint.bodies)


async def test_the_schema_is_given_up_for_no_reason_only_after_two_questions_in_a_row(connect, endpoint):
    models = connect()
    for refusals in (2, 0, 2, 2, 0):
        endpoint.script = [error(400, "Bad request") for _ in range(refusals)]
        await ask(models)
    stepped = ["json_schema", "json_schema", "json_object"]
    assert endpoint.formats == [*stepped, "json_schema", *stepped, *stepped, "json_object"]


async def test_a_refusal_of_the_users_schema_does_not_cost_ours(connect, endpoint):
    endpoint.script, models = [error(400, "Invalid schema for response_format"), '{"data": 3}'], connect()
    await models.ask("analyst", reply_for({"type": "integer"}), prompt)
    await ask(models)
    assert endpoint.formats == ["json_schema", "json_object", "json_schema"]


@pytest.mark.parametrize("finish", ["error", "insufficient_system_resource", "aborted"])
async def test_a_reply_that_the_server_broke_off_is_waited_out_and_not_blamed_on_the_model(
    connect, endpoint, waits, finish
):
    endpoint.script = [completion(text, finish) for text in ('{"reason": "early", "score": 1}', '{"reas', "", None)]
    models = connect()
    assert (await ask(models)).score == 8
    assert len(waits) == 4 and all(body == endpoint.bodies[0] for body in endpoint.bodies)
    assert models.meter.usage.calls == len(models.exchanges) == 5


async def test_an_error_within_a_choice_is_read_as_an_error(connect, endpoint, waits):
    choice = {"message": {"content": ""}, "finish_reason": "error", "error": {"code": 502, "message": "Upstream died"}}
    endpoint.rule = lambda body: web.json_response({"choices": [choice]})
    with pytest.raises(ModelOutage, match=r"keeps failing \(HTTP 502: Upstream died"):
        await ask(connect())
    assert len(waits) == 4


@pytest.mark.parametrize("end", ["", "/", "/chat/completions"])
async def test_a_base_urls_query_stays_a_query(serve, models_for, end):
    server = serve("azure")
    server.always(score(8))
    url = f"{server.url}/openai/deployments/gpt-5.4{end}?api-version=2024-10-21&tag=a%2Fb/"
    await models_for(base_url=url, api_key=server.key).ask("actor", Evaluation, prompt)
    assert server.seen[0].query == {"api-version": "2024-10-21", "tag": "a/b/"}
    with pytest.raises(UsageError, match="has a query"):
        models_for(model="anthropic:claude", base_url=f"{server.url}?tag=a")


async def test_a_model_without_eyes_is_named_as_such(connect, endpoint):
    endpoint.rule = lambda body: error(400, "messages[1]: unknown variant `image_url`, expected `text`")
    with pytest.raises(ModelOutage, match="takes no images: leave out --vision"):
        await connect().ask("actor", Verdict, lambda _: Prompt("", "Look.", b"\xff\xd8"))
    assert len(endpoint.bodies) == 1


async def test_a_given_model_on_the_responses_api_gets_the_schema_there(connect, endpoint, site):
    message = {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": GOOD}]}
    site["/v1/responses"] = lambda seen: web.json_response({"id": "r", "model": "m", "output": [message]})
    await ask(connect(ChatOpenAI(base_url=endpoint.url, api_key="own", reasoning={"effort": "low"})))
    body = json.loads(site.requests("/v1/responses")[0].body)
    assert body["text"]["format"]["name"] == "Verdict" and "response_format" not in body
