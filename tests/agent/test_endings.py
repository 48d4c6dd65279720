"""Every ending has a status, a reason and a run folder, and an outage can be resumed."""

import asyncio
import json
import signal
import socket
import threading

import pytest
from aiohttp import web
from support.agent import browsers_of
from support.scripted import click, do, done, dreamt, fill, impossible, propose, quoting, score, subgoal

from webuncertainty import UsageError


def stored(agent):
    return json.loads((agent.run_dir / "result.json").read_text())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def endless(site, llm):
    site["/"] = lambda seen: f"<a href='/?n={seen.query.get('n', '')}x'>Next</a>"
    llm.always(*subgoal("Go on"), do(click("Next")), score(9, done=True))


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ({"max_calls": 6}, "max_calls"),
        ({"max_calls": 1}, "max_calls"),
        ({"max_tokens": 1000}, "max_tokens"),
        ({"max_subgoals": 2}, "2 subgoals"),
        ({"max_cost": 1, "price": {"scripted": (1000, 1000)}}, "max_cost"),
    ],
)
@pytest.mark.slow_except("limit1-max_calls")
async def test_a_budget_ends_the_run(agent, llm, endless, limit, named):
    result = await agent.run(**limit)
    assert result.status == stored(agent)["status"] == "budget"
    assert named in result.reason
    assert result.usage.calls == len(llm.calls) <= limit.get("max_calls", 9)
    assert agent.nodes()[-1] == "conclude"


@pytest.mark.slow
async def test_the_time_limit_cuts_a_slow_model_short_and_sends_nothing_held(agent, llm, site):
    site["/"] = "<form method=post action=/save><button>Save</button></form>"
    llm.add(subgoal("Save"), do(click("Save")), ("Prediction", lambda _: asyncio.sleep(100)))
    result = await agent.run(timeout=8)
    assert (result.status, site.writes) == ("budget", [])
    assert "time limit" in result.reason


async def test_three_subgoals_without_progress_fail(agent, llm, site):
    site["/"] = "Nothing to do"
    llm.always(*subgoal("Try"), propose())
    result = await agent.run()
    assert (result.status, len(llm.asked("Plan"))) == ("failed", 3)
    assert "no progress" in result.reason


@pytest.mark.slow
async def test_walking_in_a_circle_is_no_progress(agent, llm, site):
    site["/"], site["/b"] = "<a href=/b>Over</a>", "<a href=/>Over</a>"
    llm.always(*subgoal("Cross"), do(click("Over")), score(9, done=True))
    assert (await agent.run()).status == "failed"
    assert len(llm.asked("Plan")) == 4


async def test_impossible_keeps_the_analysts_reason(agent, llm, site):
    site["/"] = "We sell no boats"
    llm.add(impossible("The shop has no boats", evidence=["We sell no boats"]))
    result = await agent.run()
    assert (result.status, result.reason, result.confidence) == ("impossible", "The shop has no boats", 0.8)


async def test_a_download_is_listed(agent, llm, site):
    site["/"] = "<a href=/data>Export</a>"
    site["/data"] = lambda _: web.Response(text="a,b", headers={"Content-Disposition": "attachment; filename=out.csv"})
    llm.add(subgoal("Export"), do(click("Export")), score(9, done=True), done())
    assert (await agent.run()).downloads == [str(agent.run_dir / "downloads" / "out.csv")]


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        (["--delta", "7"], 2, "delta"),
        (["--max-calls", "many"], 2, "max_calls"),
        (["--bogus"], 2, "--bogus"),
        (["--url", "file:///etc/hosts"], 2, "not an http"),
        (["--secret", "NOT_SET_ANYWHERE"], 2, "NOT_SET_ANYWHERE"),
        (["--base-url", "https://models.invalid/v1"], 2, "OPENAI_API_KEY"),
        (["--base-url", "http://127.0.0.1:{dead}/v1"], 1, "127.0.0.1:{dead}"),
        (["--url", "http://127.0.0.1:{dead}/"], 1, "could not be loaded"),
        (["--base-url", "{site}/v1"], 1, "key"),
    ],
)
@pytest.mark.slow_except("flags0-2-delta")
def test_a_mistake_gets_one_clear_line(agent, site, flags, code, said):
    site["/"] = "Hello"
    site["/v1/chat/completions"] = lambda _: web.json_response({"error": {"message": "Incorrect API key"}}, status=401)
    names = {"dead": free_port(), "site": site.url}
    ended = agent.cli(*agent.run_arguments("--json", "--quiet", *(flag.format(**names) for flag in flags)))
    [line] = ended.stderr.splitlines()
    assert said.format(**names) in line
    assert ended.returncode == code
    if code == 1:
        assert json.loads(ended.stdout)["status"] == stored(agent)["status"] == "failed"
    else:
        assert not agent.run_dir.exists()


async def test_an_empty_task_and_a_used_folder_are_refused(agent, llm, site):
    site["/"] = "Hello"
    with pytest.raises(UsageError, match="task is empty"):
        await agent.run("  ")
    llm.add(done("first"))
    await agent.run()
    with pytest.raises(UsageError, match="already holds a run"):
        await agent.run()
    assert stored(agent)["answer"] == "first"


FORM = "<form method=post action=/save><input name=who aria-label=Name><button>Save</button></form>"


@pytest.mark.slow
async def test_a_model_outage_is_resumed_with_the_runs_own_settings_and_spent_budget(agent, llm, site, monkeypatch):
    site["/"] = FORM
    llm.add(subgoal("Save"), do(fill("Name", "Test One")), score(7), ("Candidates", web.Response(status=503)))
    stopped = await agent.run(model_retries=0, max_calls=6)
    assert (stopped.status, stopped.usage.calls) == ("interrupted", 4)
    monkeypatch.setenv("WEBUNCERTAINTY_MAX_CALLS", "100")
    llm.add(do(click("Save")), dreamt())
    result = await agent.resume()
    assert 'value="Test One"' in llm.asked("Candidates")[-1].page
    assert (result.status, result.usage.calls, site.writes) == ("budget", 6, [])


@pytest.mark.slow
async def test_an_outage_after_a_commit_does_not_send_it_again(agent, llm, site):
    site["/"] = FORM
    llm.add(subgoal("Save"), do(click("Save")), dreamt(), ("Evaluation", web.Response(status=503)), done())
    assert (await agent.run(model_retries=0)).writes[0]["outcome"] == "sent"
    assert (await agent.resume()).status == "done"
    assert "which was not sent again" in llm.asked("Analysis")[1].user
    assert [seen.method for seen in site.requests("/save")] == ["POST"]


@pytest.mark.slow
@pytest.mark.own_browser
async def test_a_browser_crash_is_resumed(agent, llm, site):
    site["/"] = FORM

    async def crash(_):
        for process in browsers_of():
            if not any(argument.startswith("--type") for argument in process.cmdline()):
                process.kill()
        await asyncio.sleep(1)  # Until Playwright hears of it, a step merely fails, and the model is asked again.
        return do(fill("Name", "Test One"), click("Save"))[1]

    llm.add(subgoal("Save"), ("Candidates", crash), dreamt(), score(9, done=True), done())
    stopped = await agent.run()
    assert (stopped.status, site.writes) == ("interrupted", [])
    assert "browser" in stopped.reason
    assert (await agent.resume()).status == "done"
    assert [seen.form for seen in site.writes] == [{"who": "Test One"}]


@pytest.mark.slow
def test_ctrl_c_sends_nothing_held_and_the_run_is_resumed(agent, llm, site):
    site["/"] = FORM
    dreaming = threading.Event()
    llm.add(subgoal("Save"), do(click("Save")), ("Prediction", lambda _: dreaming.set() or asyncio.sleep(100)))
    process = agent.spawn(*agent.run_arguments("--json"))
    assert dreaming.wait(100)
    browsers = browsers_of(process.pid)
    assert "in use" in agent.cli("resume", agent.run_dir).stderr
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, json.loads(out)["status"], site.writes) == (1, "interrupted", [])
    assert "Traceback" not in err and len(llm.asked("Prediction")) == 1
    assert not any(each.is_running() and each.status() != "zombie" for each in browsers)
    llm.add(dreamt(), score(9, done=True), quoting())
    resumed = agent.cli("resume", agent.run_dir)
    assert (resumed.returncode, len(site.writes)) == (0, 1)
    assert "Done (confidence 70%)" in resumed.stdout
    assert "9/10 accept" in resumed.stderr
