"""`run` and `resume` with no terminal, and all the ways in which a kept browser can end."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from kept.keeping import FINISHED, sent, wizard
from support.scripted import click, done, write
from writes.gate.agent import until

slow = pytest.mark.slow
LEAVING = """<script>for (const name of ['pagehide', 'unload', 'visibilitychange'])
  addEventListener(name, () => navigator.sendBeacon('/left', 'x'))</script>"""
HOLDING = {
    "form": "<form method=post action=/buy><button>Buy</button></form>",
    "fetch": "<button onclick=\"fetch('/buy', {method: 'POST'})\">Buy</button>",
    "keepalive": "<button onclick=\"fetch('/buy', {method: 'POST', keepalive: true})\">Buy</button>",
    "beacon": "<button onclick=\"navigator.sendBeacon('/buy', 'x')\">Buy</button>",
}
ENDINGS = {
    "holder": lambda kept: kept.holder.kill(),
    "chromium": lambda kept: kept.chromium.kill(),
    "driver": lambda kept: kept.driver.kill(),
    "group": lambda kept: os.killpg(kept.holder.pid, signal.SIGKILL),
    "terminated": lambda kept: kept.holder.terminate(),
    "all_terminated": lambda kept: [each.terminate() for each in kept.processes() if each.is_running()],
    "time": lambda kept: None,
}
ROUNDS = int(os.environ.get("KEPT_ROUNDS", 1))


def start(agent, *flags):
    waiting = agent.cli(*agent.run_arguments(*flags, by_default=True))
    assert waiting.returncode == 1 and "The browser is kept until" in waiting.stdout, waiting.stdout + waiting.stderr


@pytest.mark.slow
async def test_the_commands_finish_a_wizard_with_one_draft(agent, kept):
    wizard(agent)
    start(agent)
    listening = [each for process in kept.processes() for each in process.net_connections() if each.status == "LISTEN"]
    ticket = json.loads((agent.run_dir / ".kept.json").read_text())
    assert not listening and Path(ticket["socket"]).parent.stat().st_mode & 0o777 == 0o700
    resumes = [agent.cli("resume", agent.run_dir, "--approve") for _ in range(3)]
    assert [each.returncode for each in resumes] == [1, 1, 0] and "write, sent" in resumes[0].stderr
    assert sent(agent.site) == FINISHED
    await until(lambda: not kept.processes())


@slow
@pytest.mark.parametrize("_round", range(ROUNDS))
@pytest.mark.parametrize("held", HOLDING)
@pytest.mark.parametrize("ending", ENDINGS)
async def test_a_kept_browser_that_ends_sends_nothing_and_a_resume_rebuilds(agent, kept, ending, held, _round):
    agent.site["/"] = HOLDING[held] + LEAVING
    agent.llm.add(write(click("Buy")), done())
    start(agent, "--keep-browser", "2" if ending == "time" else "600")
    before, socket = len(agent.site.seen), json.loads((agent.run_dir / ".kept.json").read_text())["socket"]
    assert kept.processes()
    ENDINGS[ending](kept)
    await until(lambda: not kept.processes())
    await asyncio.sleep(0.2)
    assert len(agent.site.seen) == before and not agent.site.writes and not Path(socket).exists()
    assert (await agent.resume(approve=True)).status == "done"
    assert [each.path for each in agent.site.writes] == ["/buy"]


@slow
@pytest.mark.parametrize(
    "call",
    ["w.run(*given)", "asyncio.run(w.arun(*given))", "asyncio.new_event_loop().run_until_complete(w.arun(*given))"],
)
async def test_a_script_that_exits_leaves_nothing_running(agent, kept, call):
    agent.site["/"] = HOLDING["keepalive"] + LEAVING
    agent.llm.add(write(click("Buy")))
    given = f"'Buy', {agent.site.url!r}, w.Settings(model='m', base_url={agent.llm.base_url!r}, profile='paper')"
    script = f"import asyncio, webuncertainty as w; given = {given}; print({call}.pending['kept_until'])"
    ended = subprocess.run([sys.executable, "-c", script], cwd=agent.folder, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 0 and ("new_event_loop" in call or not ended.stderr), ended.stderr
    await until(lambda: not kept.processes())
    assert not agent.site.writes


@slow
async def test_python_and_the_commands_take_up_each_others_runs(agent, kept):
    wizard(agent)
    start(agent)
    for _ in range(3):
        await agent.resume(approve=True)
    assert sent(agent.site) == FINISHED
    agent.site.seen.clear()
    agent.run_dir = agent.folder / "second"
    wizard(agent)
    await agent.run(writes=None, api_key="only-in-python")
    for _ in range(3):
        await asyncio.to_thread(agent.cli, "resume", agent.run_dir, "--approve")
    assert sent(agent.site) == FINISHED


@slow
async def test_a_resume_brings_its_own_model_and_environment(agent):
    wizard(agent)
    start(agent)
    before, endpoint = len(agent.llm.seen), ("--model", "other", "--base-url", agent.llm.base_url)
    environment = os.environ | {"OPENAI_API_KEY": "the-new-key"}
    for _ in range(3):
        agent.cli("resume", agent.run_dir, "--approve", *endpoint, env=environment)
    used = {(json.loads(each.body)["model"], each.headers["Authorization"]) for each in agent.llm.seen[before:]}
    assert used == {("other", "Bearer the-new-key")} and sent(agent.site) == FINISHED


@slow
async def test_a_resume_at_a_terminal_asks_there(agent):
    wizard(agent)
    start(agent)
    ours, theirs = pty.openpty()
    process = agent.spawn("resume", agent.run_dir, "--quiet", stdin=theirs, stderr=theirs)
    os.write(ours, b"y\ny\ny\n")
    os.close(theirs)
    with suppress(OSError):
        while os.read(ours, 4096):
            pass
    process.communicate()
    os.close(ours)
    assert process.returncode == 0 and sent(agent.site) == FINISHED


@slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
async def test_a_second_resume_is_refused_and_stopping_the_first_stops_the_run(agent, kept, stop):
    async def never(_):
        await asyncio.sleep(60)

    agent.site["/"] = HOLDING["fetch"]
    agent.llm.add(write(click("Buy")), ("Analysis", never))
    start(agent)
    first = agent.spawn("resume", agent.run_dir, "--approve")
    await until(lambda: len(agent.llm.asked("Analysis")) == 2)
    second = agent.cli("resume", agent.run_dir, "--approve")
    assert second.returncode == 2 and "in use" in second.stderr
    first.send_signal(stop)
    out, _ = first.communicate()
    assert stop == signal.SIGKILL or "The run was stopped" in out
    await until(lambda: not kept.processes())
    agent.llm.add(done())
    assert (await agent.resume()).status == "done" and len(agent.site.writes) == 1


@slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
async def test_a_run_that_is_stopped_or_killed_can_be_resumed_at_once(agent, kept, stop):
    async def never(_):
        await asyncio.sleep(60)

    agent.site["/"] = HOLDING["keepalive"] + LEAVING
    agent.llm.add(("Prediction", never), write(click("Buy")), done())
    process = agent.spawn(*agent.run_arguments())
    await until(lambda: agent.llm.asked("Prediction"))
    process.send_signal(stop)
    process.communicate()
    await asyncio.sleep(0.1)  # A command takes far longer to start.
    assert (await agent.resume()).status == "done"
    await until(lambda: not kept.processes())
    assert [each.path for each in agent.site.writes] == ["/buy"]


@slow
async def test_two_resumes_at_once_send_once(agent, kept):
    agent.site["/"] = HOLDING["form"]
    agent.llm.add(write(click("Buy")), done())
    start(agent)
    both = [agent.spawn("resume", agent.run_dir, "--approve") for _ in range(2)]
    for process in both:
        process.communicate()
    assert sorted(each.returncode for each in both) == [0, 2] and len(agent.site.writes) == 1
