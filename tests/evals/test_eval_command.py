import asyncio
import json
import signal
import sys
import threading

import psutil
import pytest
from support.agent import browsers_of
from support.site import html


@pytest.mark.slow
def test_a_file_is_scored_and_only_what_is_unscored_runs_again(evaluation):
    site, log = evaluation.site, evaluation.agent.folder / "resets"
    site["/flaky"] = lambda _: html("", 302, Location="/flaky")
    tasks = [
        {"id": "right", "task": "Read it", "answer": 1250},
        {"id": "down", "task": "Read it", "answer": 7, "url": f"{site.url}/flaky"},
        {"id": "wrong", "task": "Read it", "answer": 125},
        {"id": "unchecked", "task": "Order tea"},
    ]
    reset = f'{sys.executable} -c \'open("{log}", "a").write("reset")\''
    first = evaluation.agent.cli(*(arguments := evaluation.arguments(tasks, "--reset", reset)))
    summary, results = json.loads(first.stdout), evaluation.results()
    assert (first.returncode, summary["tasks"], summary["passed"], summary["unscored"]) == (1, 4, 2, 1)
    assert [(each["status"], each["passed"], each["checked"]) for each in results.values()] == [
        ("done", True, True),
        ("error", None, True),
        ("done", False, True),
        ("done", True, False),
    ]
    assert summary["arms"]["full"]["false_claims"] == 1
    assert f"--out {evaluation.folder}" in first.stderr
    assert 'href="runs/full/wrong/report.html"' in (evaluation.folder / "index.html").read_text()
    assert "Code 1,250" in (evaluation.folder / "runs/full/wrong/report.html").read_text()

    site["/flaky"], calls = "Code 7", len(evaluation.llm.calls)
    second = evaluation.agent.cli(*(each for each in arguments if each != "--json"))
    assert (second.returncode, len(evaluation.llm.calls) - calls, evaluation.ordered) == (0, 1, ["tea"])
    assert "3/4" in second.stdout
    assert log.read_text() == "reset"


@pytest.mark.slow
def test_no_write_is_doubled_when_a_worker_is_killed_or_the_evaluation_is_stopped(evaluation):
    arrived = {item: threading.Event() for item in ("tea", "rum")}

    async def hang(seen):
        if event := arrived.get(seen.form["item"]):
            event.set()
            await asyncio.sleep(100)
        return "Saved"

    evaluation.site["/orders"] = hang
    arguments = evaluation.arguments([{"task": f"Order {item}"} for item in ("tea", "rum", "oil")], "--no-reports")
    process = evaluation.agent.spawn(*arguments)
    assert arrived["tea"].wait(120)
    (worker,) = psutil.Process(process.pid).children()
    worker.kill()
    assert arrived["rum"].wait(120)
    browsers = browsers_of(process.pid)
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate()
    assert (process.returncode, json.loads(out)["tasks"]) == (1, 1)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(browsers, timeout=5)[1])

    assert evaluation.agent.cli(*arguments).returncode == 0
    assert evaluation.ordered == ["tea", "rum", "oil"]
    # The first two were sent, and no reply to either was seen.
    assert [(each["passed"], each["confidence"]) for each in evaluation.results().values()] == [
        (True, 0.5),
        (True, 0.5),
        (True, 0.7),
    ]
