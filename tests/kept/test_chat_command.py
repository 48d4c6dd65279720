"""`chat` carries out one line after another on one live page."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from kept.keeping import FINISHED, sent, wizard
from support.scripted import click, do, done, fill, score, subgoal, write
from writes.gate.agent import until

pytestmark = pytest.mark.slow


def chat(agent, *flags, **options):
    model = ("--model", "scripted", "--base-url", agent.llm.base_url, "--profile", "paper")
    return agent.spawn("chat", "--url", agent.site.url, *model, *flags, **{"stdin": subprocess.PIPE} | options)


def in_three_tasks(agent):
    wizard(agent)
    agent.llm._queues.clear()
    for steps in ([click("New project")], [fill("Title", "Birds"), click("Next")], [click("Publish")]):
        agent.llm.add(write(*steps), done())


async def test_piped_tasks_and_answers_finish_a_wizard_in_one_browser(agent, kept):
    in_three_tasks(agent)
    process = chat(agent, "--json")
    out, err = process.communicate("Begin a project\ny\n\nCall it Birds\ny\nPublish it\ny\n")
    results = list(map(json.loads, out.splitlines()))
    assert process.returncode == 0 and sent(agent.site) == FINISHED, err
    assert [len(each["writes"]) for each in results] == [1, 1, 1] and "Begin a project" in agent.llm.asked("Analysis")[
        -1
    ].user
    assert all(Path(each["run_dir"], "session.json").exists() for each in results)
    assert not kept.processes()


async def test_at_a_terminal(agent):
    in_three_tasks(agent)
    ours, theirs = pty.openpty()
    process = chat(agent, "--quiet", stdin=theirs, stderr=theirs)
    os.write(ours, b"Begin\nwhat?\ny\nName it\ny\nPublish it\ny\nexit\n")
    os.close(theirs)
    with pytest.raises(OSError):
        while True:
            os.read(ours, 4096)
    out, _ = process.communicate()
    os.close(ours)
    assert process.returncode == 0 and out.count("1 change sent") == 3 and sent(agent.site) == FINISHED


@pytest.mark.parametrize("lines", ["Begin\n", "Begin\nName it\ny\n"])
async def test_piped_input_with_no_answer_sends_nothing(agent, lines):
    in_three_tasks(agent)
    process = chat(agent)
    _, err = process.communicate(lines)
    assert process.returncode == 1 and "no answer" in err and not agent.site.writes


async def test_another_address_is_opened_and_a_download_goes_to_its_own_run(agent):
    site = agent.site
    site["/"], site["/files"], site["/a.txt"] = "Hall", "<a href=/a.txt download>Get</a>", "Text"
    agent.llm.add(done(), subgoal("Get it"), do(click("Get")), score(9, done=True), done())
    out, err = chat(agent, "--json").communicate(f"Look\nGo to {site.url}/files and get it\n")
    first, second = map(json.loads, out.splitlines())
    assert not first["downloads"] and Path(second["downloads"][0]).parents[1] == Path(second["run_dir"]), err


async def test_ctrl_c_at_a_question_sends_nothing_and_leaves_nothing(agent, kept):
    in_three_tasks(agent)
    process = chat(agent)
    process.stdin.write("Begin\ny\nName it\n")
    process.stdin.flush()
    await until(lambda: len(agent.llm.asked("Prediction")) == 2 and list(agent.folder.rglob(".kept.json")))
    process.send_signal(signal.SIGINT)
    assert process.wait() == 1
    process.communicate()
    await until(lambda: not kept.processes())
    assert sent(agent.site) == FINISHED[:1]
