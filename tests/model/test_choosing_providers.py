"""Which provider a name and an environment mean, and where each key may go."""

import argparse
import sys

import pytest
from langchain.chat_models import base
from scripted import Verdict, prompt
from support.scripted import click, done, fill, write

from webuncertainty import Settings, aresume, arun
from webuncertainty.cli import flags, main
from webuncertainty.core.config import providers
from webuncertainty.core.config.bounds import for_caller
from webuncertainty.core.config.settings import make_settings
from webuncertainty.core.errors import ModelOutage, UsageError
from webuncertainty.graph.callers import guarding_keys
from webuncertainty.tools.model.addresses import address_of
from webuncertainty.tools.model.keys import NAME, record_keys, with_keys_of, with_recorded_keys
from webuncertainty.tools.run_folder import RunFolder

ANTHROPIC, OPENAI = "https://api.anthropic.com", "https://api.openai.com/v1"
GATEWAY, PROXY, THEIRS = "https://gateway.example/v1", "https://proxy.example", "http://theirs.internal"


@pytest.fixture
def keys(monkeypatch):
    """Each variable holds its own name, so an address shows whose key it has."""

    def keys(*names, **values):
        for name, value in ({name: name for name in names} | values).items():
            monkeypatch.setenv(name, value)

    return keys


def where(settings, role="actor"):
    address = address_of(settings, role)
    return address.provider.name, address.model, address.url, address.key


@pytest.mark.parametrize(
    "name", ["llama3:8b", "ft:gpt-4o:acme::9x", "vendor/model:free", "deepseek:7b", "anthropic:claude", "ollama:a:b"]
)
async def test_a_name_with_a_colon_goes_whole_to_a_compatible_endpoint(connect, endpoint, keys, name):
    keys("OPENAI_API_KEY", "ANTHROPIC_API_KEY")
    models = connect(model=name, role_model={"world": name, "planner": f"{name}@{endpoint.url}"})
    for role in ("actor", "world", "planner"):
        await models.ask(role, Verdict, prompt)
    assert ([body["model"] for body in endpoint.bodies], endpoint.keys) == ([name] * 3, ["OPENAI_API_KEY"] * 3)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("openai", "gpt-5.4", GATEWAY, "OPENAI_API_KEY")),
        ({"model": "openai:openai:gpt"}, ("openai", "openai:gpt", GATEWAY, "OPENAI_API_KEY")),
        ({"model": "xai:grok"}, ("openai", "xai:grok", GATEWAY, "OPENAI_API_KEY")),
        ({"model": "anthropic:c"}, ("anthropic", "c", ANTHROPIC, "ANTHROPIC_API_KEY")),
        ({"model": "anthropic:c", "api_key": "own"}, ("anthropic", "c", ANTHROPIC, "own")),
        ({"model": "anthropic:c", "base_url": PROXY}, ("anthropic", "c", PROXY, "ANTHROPIC_API_KEY")),
        ({"model": "ollama:llama3:8b"}, ("ollama", "llama3:8b", "http://127.0.0.1:11434", "")),
        ({"model": "ollama:a", "base_url": "http://gpu:11434/v1"}, ("ollama", "a", "http://gpu:11434/v1", "")),
        ({"model": "bedrock:us.nova-v1:0"}, ("bedrock_converse", "us.nova-v1:0", "", "")),
        ({"role_model": {"actor": "anthropic:c"}}, ("anthropic", "c", ANTHROPIC, "ANTHROPIC_API_KEY")),
        ({"role_model": {"actor": f"anthropic:c@{THEIRS}"}}, ("anthropic", "c", THEIRS, "")),
        ({"model": "anthropic:c", "role_model": {"actor": "d"}}, ("anthropic", "d", ANTHROPIC, "ANTHROPIC_API_KEY")),
        ({"model": "anthropic:c", "role_model": {"actor": "openai:g"}}, ("openai", "g", GATEWAY, "OPENAI_API_KEY")),
        ({"model": "anthropic:c", "role_model": {"actor": f"g@{THEIRS}"}}, ("openai", "g", THEIRS, "")),
    ],
)
def test_each_key_stays_with_its_own_provider_and_url(keys, given, expected):
    keys("OPENAI_API_KEY", "ANTHROPIC_API_KEY", OPENAI_BASE_URL=GATEWAY)
    assert where(Settings(**given)) == where(make_settings(Settings(), **given)) == expected
    assert where(Settings(**Settings(**given).model_dump()))[:3] == expected[:3]  # as a run stores it


def test_a_url_and_a_key_do_not_follow_a_model_from_a_higher_source(keys, tmp_path, monkeypatch):
    def from_command_line(*words):
        flags.add_settings(parser := argparse.ArgumentParser())
        return where(flags.settings(parser.parse_args(words)))

    keys("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "webuncertainty.toml").write_text(f'model = "deepseek-chat"\nbase_url = "{PROXY}"')
    keys("WEBUNCERTAINTY_API_KEY")
    assert from_command_line("--model", "other") == ("openai", "other", PROXY, "WEBUNCERTAINTY_API_KEY")
    assert from_command_line("--model", "anthropic:c") == ("anthropic", "c", ANTHROPIC, "ANTHROPIC_API_KEY")
    keys(WEBUNCERTAINTY_MODEL="anthropic:c")
    assert from_command_line() == ("anthropic", "c", ANTHROPIC, "WEBUNCERTAINTY_API_KEY")
    assert where(Settings(model="gpt")) == ("openai", "gpt", OPENAI, "OPENAI_API_KEY")


@pytest.mark.parametrize(
    ("names", "model"),
    [
        ([], "gpt-5.4"),
        (["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], "gpt-5.4"),
        (["ANTHROPIC_API_KEY", "WEBUNCERTAINTY_WORLD_API_KEY"], "gpt-5.4"),
        (["GEMINI_API_KEY", "ANTHROPIC_API_KEY"], "anthropic:claude-sonnet-5-5"),
        (["GOOGLE_API_KEY"], "google:gemini-3.8-flash"),
        (["AZURE_OPENAI_API_KEY"], "azure:gpt-5.4"),
        (["AWS_BEARER_TOKEN_BEDROCK"], "bedrock:global.anthropic.claude-sonnet-5-5"),
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "OLLAMA_API_KEY"], "gpt-5.4"),
    ],
)
def test_with_no_model_the_first_key_that_is_set_decides_unless_a_url_is_given(keys, names, model):
    keys(*names)
    assert Settings().model == for_caller(Settings(), {"model": "gpt-5.4"}).model == model
    assert make_settings(Settings(), base_url=PROXY).model == Settings(api_key="k").model == "gpt-5.4"


@pytest.mark.slow
async def test_the_choice_is_announced_and_a_resumed_run_keeps_it(serve, order_form, tmp_path, keys, caplog):
    server, other = serve("anthropic"), serve("google")
    server.add(*write(fill("Item", "lamp"), click("Buy")), done())
    waiting = await arun("Buy a lamp", order_form.url, Settings(writes="ask", runs_dir=tmp_path, screenshots=False))
    said = "Using anthropic:claude-sonnet-5-5, since ANTHROPIC_API_KEY is set. Choose another with --model."
    assert (waiting.status, caplog.messages) == ("interrupted", [said])
    keys("OPENAI_API_KEY", OPENAI_BASE_URL=other.url)
    assert (await aresume(waiting.run_dir, approve=True)).status == "done"
    assert (len(order_form.writes), other.seen) == (1, [])


@pytest.mark.slow
def test_the_demo_makes_the_same_choice(serve, tmp_path, capsys):
    server = serve("anthropic")
    server.add(done())
    main(["demo", "--runs-dir", str(tmp_path), "--quiet"])
    assert "Model: anthropic:claude-sonnet-5-5" in capsys.readouterr().err and len(server.calls) == 1


def test_a_graphs_caller_may_choose_a_provider_and_not_where_its_key_goes(keys):
    def as_caller(owner, **context):
        return address_of(with_keys_of(owner, for_caller(owner, context)), "actor")

    keys("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY")
    assert as_caller(Settings(), model="anthropic:c").key == "ANTHROPIC_API_KEY"
    assert as_caller(Settings(), model="bedrock:c").sdk_signs_in
    for model in ("anthropic:c", "bedrock:c"):
        for context in ({"model": model, "base_url": THEIRS}, {"role_model": {"actor": f"{model}@{THEIRS}"}}):
            address = as_caller(Settings(model=model), **context)
            assert (address.url, address.key, address.sdk_signs_in) == (THEIRS, "", False)
    with pytest.raises(UsageError, match="was not set for this URL"):  # It is the proxy's key.
        as_caller(Settings(model="anthropic:c", base_url=PROXY), base_url=None)
    for name in ("ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"):
        with pytest.raises(UsageError, match="holds an API key"):
            guarding_keys(Settings(), Settings(secret=[name]))


@pytest.mark.parametrize("name", ["anthropic", "google", "azure", "bedrock", "ollama"])
@pytest.mark.slow
async def test_no_sdk_adds_a_credential_of_its_own_for_a_callers_host(site, models_for, keys, name):
    keys(*providers.KEY_VARIABLES, "AWS_ACCESS_KEY_ID", AWS_REGION="us-east-1", ANTHROPIC_CUSTOM_HEADERS="X: A_TOKEN")
    theirs = with_keys_of(Settings(), Settings(model=f"{name}:m", base_url=site.url, model_retries=0))
    with pytest.raises(ModelOutage):
        await models_for(theirs).ask("actor", Verdict, prompt)
    sent = repr([(seen.headers.values(), seen.query, seen.body) for seen in site.seen])
    assert site.seen and not any(word in sent for word in ("_KEY", "_TOKEN"))


def test_a_folder_cannot_send_a_providers_key_elsewhere(keys, tmp_path):
    def resumed(**changes):
        return address_of(with_recorded_keys(folder, make_settings(**folder.spec.settings | changes), changes), "actor")

    keys("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
    settings = Settings(model="anthropic:c", base_url=PROXY, runs_dir=tmp_path)
    record_keys(folder := RunFolder.create("Task", "http://site.example", settings), settings)
    assert (resumed().url, resumed().key) == (PROXY, "ANTHROPIC_API_KEY")
    assert (resumed(model="gpt").url, resumed(model="gpt").key) == (OPENAI, "OPENAI_API_KEY")
    folder.change_settings(base_url=THEIRS)
    assert resumed().key == resumed(api_key="OPENAI_API_KEY").key == ""
    assert resumed(base_url=THEIRS).key == "ANTHROPIC_API_KEY"
    (folder.path / NAME).unlink()
    assert resumed().key == ""


@pytest.mark.parametrize(
    ("model", "variables", "said"),
    [
        ("anthropic:", {}, "has no name"),
        ("anthropic:c", {"OPENAI_API_KEY": "k"}, "No API key for https://api.anthropic.com: set ANTHROPIC_API_KEY$"),
        ("claude-x", {"ANTHROPIC_API_KEY": "k"}, "write the model as anthropic:NAME"),
        ("azure:d", {"AZURE_OPENAI_API_KEY": "k"}, "set AZURE_OPENAI_ENDPOINT"),
        ("bedrock:m", {"AWS_BEARER_TOKEN_BEDROCK": "k"}, "set AWS_REGION"),
        ("bedrock:m", {"AWS_REGION": "us-east-1"}, "No AWS credentials were found: set AWS_BEARER_TOKEN_BEDROCK"),
        ("bedrock:m", {"AWS_PROFILE": "absent"}, r"profile \(absent\) could not be found"),
        (
            "google:g",
            {"GOOGLE_API_KEY": "k", "GOOGLE_GEMINI_BASE_URL": "host"},
            "GOOGLE_GEMINI_BASE_URL: .* not an http",
        ),
        ("groq:llama", {}, "run .* install .*langchain-groq"),
    ],
)
async def test_what_is_missing_is_named(models_for, keys, model, variables, said):
    keys(**variables)
    with pytest.raises(UsageError, match=said):
        models_for(model=model)


async def test_a_missing_extra_names_its_command(models_for, keys, monkeypatch):
    keys("GEMINI_API_KEY")
    monkeypatch.setitem(sys.modules, "langchain_google_genai", None)
    with pytest.raises(UsageError, match=r"needs an extra: run .*pip install .*\[google\]"):
        models_for()


async def test_another_of_langchains_providers_is_opened_by_its_own_package(models_for, endpoint, keys):
    keys("LANGSMITH_API_KEY", LANGSMITH_GATEWAY=endpoint.site.url)
    chat = models_for(model="langsmith:house-model").endpoint("actor").chat
    assert (chat.model_name, chat.temperature, chat.openai_api_base) == ("house-model", 0.3, endpoint.url)


def test_our_list_of_providers_is_langchains():
    """It has no public list, so ours is a copy."""
    ours = {*providers.OTHERS, "bedrock", *(each.name for each in providers.PROVIDERS)}
    assert ours == set(base._BUILTIN_PROVIDERS)
