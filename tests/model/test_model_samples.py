"""Further samples of one prompt: with `n` where the endpoint has it, and in parallel requests elsewhere."""

import asyncio
import json

import pytest
from aiohttp import web
from support.providers import SERVERS
from support.scripted import score

from webuncertainty.prompts.schemas import Evaluation
from webuncertainty.tools.model.client import Prompt


def prompt(_):
    return Prompt("You judge pages. " * 300, "Is the lamp in the cart?")


def serving(site, n="takes", temperature=True, texts=('{"score": 8}',)):
    """Returns the bodies that the server gets, and the most that it has been at work on at once."""
    bodies, at_once = [], [0, 0]

    async def complete(seen):
        bodies.append(body := json.loads(seen.body))
        for name, is_refused in (("n", n == "refuses"), ("temperature", not temperature)):
            if is_refused and name in body:
                return web.json_response({"error": {"message": f"Unsupported parameter: '{name}'"}}, status=400)
        at_once[0] += 1
        await asyncio.sleep(0.1)
        at_once[:] = at_once[0] - 1, max(at_once)
        said = [texts[at % len(texts)] for at in range(body.get("n", 1) if n == "takes" else 1)]
        choices = [{"index": at, "message": {"role": "assistant", "content": each}} for at, each in enumerate(said)]
        usage = {"prompt_tokens": 100, "completion_tokens": 10 * len(said), "total_tokens": 100 + 10 * len(said)}
        return web.json_response({"id": "x", "model": "house", "choices": choices, "usage": usage})

    site["/v1/chat/completions"] = complete
    return bodies, at_once


@pytest.fixture
def house(site, models_for):
    return lambda **changes: models_for(model="house", base_url=f"{site.url}/v1", **changes)


async def test_with_n_one_request_gives_them_all_and_its_tokens_count_once(site, house):
    bodies, _ = serving(site, texts=('{"score": 8}', "no JSON", '{"score": 2}'))
    samples = await (models := house(temperature=0)).samples("actor", Evaluation, prompt, 4)
    assert [each and each.score for each in samples] == [8, None, 2, 8]
    assert [(body["n"], body["temperature"]) for body in bodies] == [(4, 1)]
    assert (models.meter.usage.calls, models.meter.usage.input_tokens, models.meter.usage.output_tokens) == (1, 100, 40)


@pytest.mark.parametrize(("n", "requests"), [("ignores", 8), ("refuses", 9)])
async def test_without_n_they_are_parallel_and_n_is_tried_only_once(site, house, n, requests):
    (bodies, at_once), models = serving(site, n), house()
    for _ in range(2):
        assert [each.score for each in await models.samples("actor", Evaluation, prompt, 4)] == [8] * 4
    assert (len(bodies), sum("n" in body for body in bodies), at_once[1]) == (requests, 1, 4)
    assert all(body["messages"] == bodies[0]["messages"] and "response_format" in body for body in bodies)
    await models.ask("actor", Evaluation, prompt)
    assert bodies[-1]["temperature"] == 0.3


async def test_a_model_that_refuses_a_temperature_is_sampled_without_one(site, house):
    (bodies, _), models = serving(site, temperature=False), house()
    await models.ask("actor", Evaluation, prompt)
    assert len(await models.samples("actor", Evaluation, prompt, 4)) == 4
    assert (len(bodies), bodies[-1]["n"], "temperature" in bodies[-1]) == (3, 4, False)


async def test_samples_beyond_the_budget_are_not_drawn(site, house):
    bodies, _ = serving(site, "ignores")
    samples = await house(max_calls=2).samples("actor", Evaluation, prompt, 4)
    assert (len(bodies), samples.count(None)) == (2, 2)


@pytest.mark.parametrize("name", SERVERS)
async def test_each_provider_accepts_its_samples(serve, models_for, name):
    server = serve(name)
    server.always(score(8))
    models = models_for(model=f"{server.name}:{server.model}")
    await models.ask("actor", Evaluation, prompt)
    assert [each.score for each in await models.samples("actor", Evaluation, prompt, 3)] == [8] * 3
    assert (server.problems, server.refusals) == ([], [])
    assert all('"temperature": 0.3' not in json.dumps(body) for body in server.bodies[1:])
