"""Counting calls, tokens and cost, and stopping at a limit."""

import asyncio
import subprocess
import sys

import pytest
from scripted import GOOD, Verdict, completion, error, prompt

from webuncertainty.core.config.options import Options
from webuncertainty.core.errors import OutOfBudget, UsageError
from webuncertainty.core.results.result import Usage
from webuncertainty.tools.model.meter import Meter
from webuncertainty.tools.model.prices import Tokens, find_price

PRICE = {"house-model": (1000, 5000)}  # $0.20 a scripted reply


@pytest.mark.parametrize("limit", [{"max_calls": 2}, {"max_tokens": 240}, {"max_cost": 0.3}])
async def test_no_request_is_sent_once_a_limit_is_reached(connect, endpoint, limit):
    endpoint.script = [GOOD, "unusable"]
    models = connect(price=PRICE, **limit)
    await models.ask("actor", Verdict, prompt)
    with pytest.raises(OutOfBudget, match=next(iter(limit))):
        await models.ask("actor", Verdict, prompt)
    with pytest.raises(OutOfBudget):
        await models.say("world", prompt)
    assert len(endpoint.bodies) == 2
    spent = {"calls": 2, "input_tokens": 200, "output_tokens": 40, "cost": 0.4}
    assert models.meter.usage == Usage(**spent, models={"house-model": spent})


async def test_concurrent_calls_cannot_pass_max_calls(connect, endpoint):
    models = connect(max_calls=3)
    outcomes = await asyncio.gather(*(models.ask("actor", Verdict, prompt) for _ in range(8)), return_exceptions=True)
    assert sorted(type(outcome).__name__ for outcome in outcomes) == ["OutOfBudget"] * 5 + ["Verdict"] * 3
    assert len(endpoint.bodies) == 3


async def test_a_failed_or_cancelled_request_gives_its_place_back(connect, endpoint):
    endpoint.rule = lambda body: asyncio.sleep(60)
    models = connect(max_calls=1)
    call = asyncio.create_task(models.ask("actor", Verdict, prompt))
    while not endpoint.bodies:
        await asyncio.sleep(0.01)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    endpoint.script = [error(503, "Busy"), GOOD]
    assert (await models.ask("actor", Verdict, prompt)).score == 8


def test_a_resumed_meter_goes_on_from_what_was_spent():
    spent, changes = Usage(calls=4, input_tokens=10, cost=1.0, estimated=True, seconds=9), []
    meter = Meter(Options(max_calls=5), spent, changes.append)
    meter.check()
    meter.add("scripted", 5, 2, 0.5, False)
    own = {"scripted": {"calls": 1, "input_tokens": 5, "output_tokens": 2, "cost": 0.5}}
    assert changes == [
        Usage(calls=5, input_tokens=15, output_tokens=2, cost=1.5, estimated=True, seconds=9, models=own)
    ]
    assert spent.calls == 4
    with pytest.raises(OutOfBudget, match="max_calls 5"):
        meter.check()


def test_max_cost_is_not_ignored_on_resuming_a_run_of_unknown_cost():
    with pytest.raises(OutOfBudget, match="max_cost"):
        Meter(Options(max_cost=1), Usage(calls=1)).check()


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"total_tokens": 50}])
async def test_missing_usage_is_estimated(connect, endpoint, usage):
    endpoint.script = [completion(GOOD, usage=usage)]
    models = connect()
    await models.ask("actor", Verdict, prompt)
    await models.ask("actor", Verdict, prompt)
    usage = models.meter.usage
    assert usage.estimated and 108 <= usage.input_tokens <= 116 and 32 <= usage.output_tokens <= 44


@pytest.mark.parametrize("roles", [("actor", "world"), ("world", "actor")])
async def test_one_unknown_price_makes_the_cost_unknown(connect, roles):
    models = connect(price=PRICE, role_model={"world": "house-dreamer"})
    for role in roles:
        await models.ask(role, Verdict, prompt)
    assert models.meter.usage.cost is None


async def test_max_cost_needs_a_price_for_every_role(connect):
    with pytest.raises(UsageError, match="max_cost needs a price, and none is known for house-dreamer"):
        connect(max_cost=1, price=PRICE, role_model={"world": "house-dreamer"})


async def test_cached_tokens_are_charged_at_their_own_price(connect, endpoint):
    usage = {"prompt_tokens": 10_000, "completion_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 8000}}
    endpoint.script = [completion(GOOD, usage=usage)]
    models = connect(model="gpt-4o-2024-08-06")
    await models.ask("actor", Verdict, prompt)
    assert models.meter.usage.cost == pytest.approx((2000 * 2.5 + 8000 * 1.25 + 1000 * 10) / 1e6)


async def test_more_cached_tokens_than_were_sent_do_not_break_the_count(connect, endpoint):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 900}}
    endpoint.script = [completion(GOOD, usage=usage)]
    models = connect(model="gpt-4o-2024-08-06")
    await models.ask("actor", Verdict, prompt)
    assert models.meter.usage.cost == pytest.approx((100 * 1.25 + 10 * 10) / 1e6)


def test_the_users_price_beats_the_table_and_may_be_zero():
    assert find_price("gpt-4o", None, {"gpt-4o": (0, 0)})(Tokens(1000, 1000)) == 0


def test_the_default_model_has_a_price():
    assert find_price(Options().model, "https://api.openai.com/v1", {})(Tokens(1000, 1000)) > 0


def test_the_community_table_is_the_last_resort(monkeypatch):
    table = pytest.importorskip("langchain_community.callbacks.openai_info")
    monkeypatch.setitem(table.MODEL_COST_PER_1K_TOKENS, "gpt-4-house", 1.0)
    monkeypatch.setitem(table.MODEL_COST_PER_1K_TOKENS, "gpt-4-house-completion", 3.0)
    assert find_price("gpt-4-house", None, {})(Tokens(1000, 2000)) == 7
    assert find_price("another-house-model", None, {}) is None


def test_an_unknown_price_needs_no_community_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_community.callbacks.openai_info", None)
    assert find_price("house-model", None, {}) is None


def test_looking_up_a_price_prints_no_warning():
    code = "from webuncertainty.tools.model.prices import find_price; print(find_price('house-model', None, {}))"
    done = subprocess.run([sys.executable, "-W", "always", "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("None\n", "")
