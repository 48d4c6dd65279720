"""`--extra-body`, judged by the request that each provider's server received."""

import pytest
from scripted import GOOD, Verdict, error, prompt
from support.scripted import score
from support.site import redirect

from webuncertainty.prompts.schemas import Evaluation

MODEL_FIELDS = "additionalModelRequestFields"


def leaves(value, path=""):
    """Returns each value that is no object, by its dotted path."""
    if not isinstance(value, dict):
        return {path[1:]: value}
    return {found: leaf for name in value for found, leaf in leaves(value[name], f"{path}.{name}").items()}


@pytest.fixture
def changes(serve, models_for):
    """Returns what the extra fields change in a provider's request. They must take nothing away."""

    async def changes(name, extra):
        server = serve(name)
        server.always(score(8))
        for each in ({}, extra):
            await models_for(model=f"{name}:{server.model}", extra_body=each).ask("evaluator", Evaluation, prompt)
        assert server.refusals == []
        plain, changed = map(leaves, server.bodies)
        assert plain.keys() <= changed.keys()
        return {path: value for path, value in changed.items() if path not in plain or plain[path] != value}

    return changes


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("anthropic", {"output_config": {"effort": "low"}}),
        ("openai", {"response_format": {"json_schema": {"strict": False, "description": "Größe"}}}),
        ("azure", {"response_format": {"json_schema": {"strict": False}}}),
        ("google", {"generationConfig": {"thinkingConfig": {"thinkingLevel": "low"}}}),
        ("bedrock", {"outputConfig": {"effort": "low"}, "inferenceConfig": {"stopSequences": ["END"]}}),
        ("ollama", {"options": {"seed": 7}, "format": {"description": "A score"}}),
    ],
)
@pytest.mark.slow_except("anthropic-extra0")
async def test_a_nested_key_merges_with_ours(changes, name, extra):
    assert await changes(name, extra) == leaves(extra)


@pytest.mark.parametrize(
    ("name", "extra", "sent"),
    [
        ("google", {"generation_config": {"seed": 7}}, {"generationConfig": {"seed": 7}}),
        ("ollama", {"seed": 7, "options": {"num_ctx": 9000}}, {"options": {"seed": 7, "num_ctx": 9000}}),
        (
            "bedrock",
            {"output_config": {"effort": "low"}, MODEL_FIELDS: {"inferenceConfig": {"topK": 3}}},
            {MODEL_FIELDS: {"output_config": {"effort": "low"}, "inferenceConfig": {"topK": 3}}},
        ),
    ],
)
@pytest.mark.slow
async def test_a_key_goes_where_its_provider_reads_it(changes, name, extra, sent):
    assert await changes(name, extra) == leaves(sent)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("openai", "max_completion_tokens"),
        ("azure", "max_completion_tokens"),
        ("anthropic", "max_tokens"),
        ("google", "generationConfig.maxOutputTokens"),
        ("bedrock", "inferenceConfig.maxTokens"),
        ("ollama", "options.num_predict"),
    ],
)
@pytest.mark.parametrize("key", ["max_tokens", pytest.param("max_completion_tokens", marks=pytest.mark.slow)])
async def test_the_limit_on_a_reply_goes_by_the_providers_name(changes, name, path, key):
    assert await changes(name, {key: 4000}) == {path: 4000}


def limits(endpoint):
    return [{name: value for name, value in body.items() if name.startswith("max_")} for body in endpoint.bodies]


@pytest.mark.parametrize("extra", [{"max_tokens": 4000}, {"max_completion_tokens": 4000}, {"max_tokens": -1}])
async def test_an_unknown_model_gets_the_limit_as_it_was_written(connect, endpoint, extra):
    await connect(extra_body=extra).ask("evaluator", Verdict, prompt)
    assert limits(endpoint) == [extra]


async def test_a_model_that_asks_for_the_newer_name_gets_it_from_then_on(connect, endpoint):
    words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    endpoint.rule = lambda body: error(400, words) if "max_tokens" in body else GOOD
    models = connect(extra_body={"max_tokens": 4000})
    for _ in range(2):
        await models.ask("evaluator", Verdict, prompt)
    assert limits(endpoint) == [{"max_tokens": 4000}, *[{"max_completion_tokens": 4000}] * 2]


async def test_a_limit_that_is_refused_is_still_lowered(connect, endpoint):
    endpoint.script = [error(400, "max_tokens is too large: 4000")]
    await connect(extra_body={"max_tokens": 4000}).ask("evaluator", Verdict, prompt)
    assert limits(endpoint) == [{"max_tokens": 4000}, {"max_tokens": 2000}]


async def test_the_fields_follow_a_redirect(serve, models_for):
    server = serve("openai")
    server.always(score(8))
    server.failures = [redirect(server.url + server.path, 307)]
    await models_for(extra_body={"seed": 7}).ask("evaluator", Evaluation, prompt)
    first, second = server.bodies
    assert first == second and second["seed"] == 7
