"""`webuncertainty doctor`."""

import json

import pytest
from support.providers.server import Refusal
from support.scripted import click, do

from webuncertainty import Settings
from webuncertainty.cli import main
from webuncertainty.cli.checks import check_browser
from webuncertainty.core.errors import BrowserOutage

NO_BROWSER = ("--browser-path", "/absent/chrome")


@pytest.fixture
def doctor(capsys, tmp_path, monkeypatch):
    """Returns the exit code, and the last check of each name."""
    monkeypatch.chdir(tmp_path)

    def doctor(*flags):
        code = main(["doctor", "--json", *flags])
        report = json.loads(capsys.readouterr().out)
        assert report["ok"] == (code == 0) and "key-0123" not in repr(report)
        assert all(check["fix"] for check in report["checks"] if check["status"] in ("failed", "warning"))
        return code, {
            check["name"]: (check["status"], f"{check['detail']} {check['fix']}") for check in report["checks"]
        }

    return doctor


def statuses(checks):
    return {name: status for name, (status, _) in checks.items() if name != "browser"}


@pytest.mark.slow
def test_a_sound_set_up_passes_with_one_structured_call_and_leaves_nothing(serve, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    server = serve("anthropic")
    server.add(do(click("Help")))
    assert main(["doctor", "--vision"]) == 0
    printed = capsys.readouterr().out
    assert [line.split()[:2] for line in printed.splitlines()[:5]] == [
        ["ok", name] for name in ("browser", "key", "model", "price", "run")
    ]
    assert "ANTHROPIC_API_KEY is set" in printed and "$2 in and $10 out" in printed and server.key not in printed
    [asked] = server.requests_read
    assert asked.schema and asked.images and not (tmp_path / "runs").exists()


def test_each_thing_that_is_missing_is_reported_at_once(doctor, tmp_path):
    (tmp_path / "runs").write_text("a file")
    code, checks = doctor(*NO_BROWSER)
    assert statuses(checks) == {"key": "failed", "model": "skipped", "price": "skipped", "run folder": "failed"}
    assert code == 1 and "playwright install" in checks["browser"][1] and "ANTHROPIC_API_KEY" in checks["key"][1]


async def test_the_advice_for_attaching_names_a_profile_beside_the_port(monkeypatch):
    def launch(*_):
        raise BrowserOutage("The browser could not be opened")

    monkeypatch.setattr("webuncertainty.cli.checks.launch", launch)
    check = await check_browser(Settings(cdp_url="http://127.0.0.1:9222"))
    assert "--remote-debugging-port" in check.fix and "--user-data-dir" in check.fix


def test_a_refused_key_is_not_printed_though_the_server_quotes_it(doctor, serve):
    server = serve("openai")
    server.failures = [Refusal(401, f"Incorrect API key provided: {server.key}")]
    _, checks = doctor(*NO_BROWSER)
    assert checks["model"][0] == "failed" and "check OPENAI_API_KEY" in checks["model"][1]


@pytest.mark.slow
def test_an_unknown_price_warns_and_fails_only_beside_a_limit_on_cost(doctor, llm):
    llm.add(("Candidates", "No idea."))
    llm.always(do(click("Help")))
    model = (*NO_BROWSER, "--model", "house", "--base-url", llm.base_url)
    assert statuses(doctor(*model)[1]) == {"key": "ok", "model": "warning", "price": "warning", "run folder": "ok"}
    assert statuses(doctor(*model, "--max-cost", "1")[1])["price"] == "failed"
    assert "$1 in and $2 out" in doctor(*model, "--max-cost", "1", "--price", "house=[1,2]")[1]["price"][1]


@pytest.mark.slow
def test_each_model_of_the_roles_is_called_once(doctor, serve):
    servers = [serve("openai"), serve("azure")]
    for server in servers:
        server.always(do(click("Help")))
    doctor(*NO_BROWSER, "--role-model", "world=azure:gpt-5.4", "--role-model", "evaluator=azure:gpt-5.4")
    assert [len(server.calls) for server in servers] == [1, 1]
