import asyncio
import json
import signal
import threading

import psutil
import pytest
from support.scripted import click, do, fill
from tiny_clone import adding, write_app

from webuncertainty import Settings
from webuncertainty.core.errors import UsageError
from webuncertainty.evals.sites import SiteError, infinity
from webuncertainty.evals.sites.server import direct
from webuncertainty.evals.suites import load_suite, of_difficulty
from webuncertainty.tools.browser.launch import launch


@pytest.fixture
def clone(tmp_path):
    write_app(tmp_path / "clone/apps/list", {"e1": adding("tea"), "h1": adding("rum"), "h2": ("Keep salt", "True")})
    write_app(tmp_path / "clone/apps/other", {"h1": adding("oil")})
    return tmp_path / "clone"


def arguments(evaluation, path, *flags):
    """The command for a clone. It has no --writes, since an evaluation sends them on the sites that it hosts."""
    llm = evaluation.llm
    llm.always(("Candidates", lambda call: do(fill("Item", call.line("Task: Order ")), click("Add"))[1](call)))
    model = ["--model", "scripted", "--base-url", llm.base_url, "--profile", "paper", "--no-screenshots"]
    return ["eval", path, *model, "--out", evaluation.folder, "--json", "--no-reports", *flags]


def ids(tasks):
    return [task.id for task in tasks]


def test_any_path_into_a_clone_gives_its_tasks(clone, monkeypatch):
    of_list = ["list.e1", "list.h1", "list.h2"]
    assert ids(load_suite(str(clone))) == ids(load_suite(str(clone / "apps"))) == [*of_list, "other.h1"]
    assert ids(load_suite(str(clone), only=["h1"])) == ["list.h1", "other.h1"]
    assert ids(of_difficulty(load_suite(str(clone), only=["list"]), ["Hard"])) == ["list.h1", "list.h2"]
    with pytest.raises(UsageError, match="--difficulty extreme: these tasks have easy, hard"):
        of_difficulty(load_suite(str(clone)), ["easy,extreme"])
    monkeypatch.chdir(clone / "apps/list")
    assert ids(load_suite(".")) == ids(load_suite("real-tasks.json")) == of_list


def test_a_broken_clone_is_refused_before_any_of_it_runs(clone):
    file = clone / "apps/list/real-tasks.json"
    file.write_text(file.read_text().replace("real-tasks/e1", "../other/real-tasks/h1").replace("h2.py", "h3.py"))
    with pytest.raises(UsageError, match=r"item 1: its checker \.\./other.*item 3: its checker real-tasks/h3"):
        load_suite(str(clone))
    (clone / "apps/list/server.py").unlink()
    with pytest.raises(UsageError, match=r"beside its app's server\.py"):
        load_suite(str(clone))


@pytest.mark.own_browser
@pytest.mark.slow
async def test_an_app_is_served_on_loopback_with_its_seed_and_without_our_keys(clone, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    async with launch(Settings()) as launched:
        async with infinity.serving(clone / "apps/list", launched.browser) as app:
            about = json.load(direct.open(f"{app.url}/about"))
            reports = await app.check(["real-tasks/e1.py", "real-tasks/h2.py"])
        (clone / "apps/list/server.py").write_text("import a_missing_module")
        with pytest.raises(SiteError, match=r"did not start: .*a_missing_module"):
            async with infinity.serving(clone / "apps/list", launched.browser):
                pass
    assert about["host"] == "127.0.0.1" and "OPENAI_API_KEY" not in about["variables"]
    assert [(each.passed, each.message) for each in reports] == [(False, "It has ['salt']"), (True, "It has ['salt']")]
    with pytest.raises(OSError, match="refused"):
        direct.open(app.url)
    assert not list(clone.rglob("__pycache__"))


@pytest.mark.slow
async def test_a_checker_that_crashes_exits_or_hangs_gives_no_verdict_and_spares_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(infinity, "CHECK_SECONDS", 4)
    bodies = {"crash": "1 / 0", "exit": "os._exit(0)", "hang": "time.sleep(99)", "bare": "True", "good": "True, 'Yes'"}
    for name, body in bodies.items():
        (tmp_path / name).write_text(f"import os, time\ndef verify(url): return {body}")
    reports = await infinity.InfinityApp(tmp_path, "unused").check(list(bodies))
    assert [each.passed for each in reports] == [None, None, None, None, True]
    assert [each.message for each in reports[:3]] == [
        "ZeroDivisionError: division by zero",
        "it ended its process",
        "it did not end in 4 s",
    ]


@pytest.mark.slow
def test_each_task_meets_a_fresh_app_and_is_scored_by_its_checker(evaluation, tmp_path):
    tasks = {"e1": adding("tea"), "e2": adding("rum"), "e3": adding("oil"), "trivial": ("Order jam", "'salt' in items")}
    tasks |= {"idle": ("Read it", "len(items) > 1"), "crash": ("Order gin", "items[2]")}
    app = write_app(tmp_path / "list", tasks)
    (app / "index.html").write_text((app / "index.html").read_text() + "<p>Code 7</p>")
    ended = evaluation.agent.cli(*arguments(evaluation, app, "--workers", "2"))
    assert {id: (each["status"], each["passed"], each["why"]) for id, each in evaluation.results().items()} == {
        **dict.fromkeys(["list.e1", "list.e2", "list.e3"], ("done", True, "")),
        "list.idle": ("done", False, "It has ['salt']"),
        "list.crash": ("error", None, "The checker real-tasks/crash.py failed: IndexError: list index out of range"),
    }
    summary = json.loads(ended.stdout)
    assert (ended.returncode, summary["tasks"], summary["passed"], summary["left_out"]) == (1, 5, 3, 1)
    assert "no action: 1 of 6" in ended.stderr
    listed = evaluation.agent.cli("eval", app, "--list", "--only", "e1,trivial")
    assert [line.split("\t")[0] for line in listed.stdout.splitlines()] == ["list.e1"]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_leaves_nothing_running_and_the_task_begins_again_on_a_fresh_app(evaluation, clone, stop):
    command, written = arguments(evaluation, clone, "--only", "e1"), threading.Event()

    async def analysis(call):
        if "Writes that have left" in call.user and not written.is_set():
            written.set()
            await asyncio.sleep(100)
        return evaluation._analysis(call)

    evaluation.llm.always(("Analysis", analysis))
    process = evaluation.agent.spawn(*command)
    assert written.wait(90)
    started = psutil.Process(process.pid).children(recursive=True)
    assert any("server.py" in each.cmdline() for each in started)
    process.send_signal(stop)
    process.communicate()
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(started, timeout=10)[1])

    assert evaluation.agent.cli(*command).returncode == 0
    assert evaluation.results()["list.e1"]["passed"]
