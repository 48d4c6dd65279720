"""Other users can read nothing that we write, also in a folder that was there before."""

import os
import stat
import sys

import pytest
from aiohttp import web
from support.credulous import Credulous
from support.scripted import click

from webuncertainty.batches.folder import BatchFolder
from webuncertainty.batches.sheet import BatchSheet
from webuncertainty.cli.report import write_report
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.learning.folder import WalkFolder
from webuncertainty.learning.transitions import Transition
from webuncertainty.training.examples import Split
from webuncertainty.training.export import export
from webuncertainty.training.folder import ModelFolder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def readable(path):
    """The names of the files at or below a path that another user can read."""
    if not mode(path) & 0o077 or path.name.endswith(".lock"):  # A lock is empty.
        return []
    return sorted(name for each in path.iterdir() for name in readable(each)) if path.is_dir() else [path.name]


@pytest.fixture
def shop(site, llm):
    site["/"] = "<a href=/invoice>Invoice</a><form method=post action=/pay><button>Pay</button></form>"
    site["/invoice"] = lambda _: web.Response(
        text="Paid", headers={"Content-Disposition": "attachment; filename=a.txt"}
    )
    Credulous(llm, click("Invoice"), click("Pay"))


async def test_a_run_makes_an_empty_folder_private(agent, shop):
    agent.run_dir.mkdir(0o755)
    await agent.run()
    assert mode(agent.run_dir) == 0o700


@pytest.mark.slow
async def test_a_run_among_the_users_files_leaves_them_alone(agent, shop, tmp_path):
    for name in ("downloads", "screenshots"):
        (agent.run_dir / name).mkdir(0o755, parents=True)
    (agent.run_dir / "notes.txt").write_text("Mine")
    (data := tmp_path / "people.csv").write_text("name\nAda\n")
    result = await agent.run(screenshots=True, har=True, data=[data])
    write_report(agent.run_dir)
    assert result.downloads and result.writes and any(agent.run_dir.glob("screenshots/*"))
    assert (mode(agent.run_dir), readable(agent.run_dir)) == (0o755, ["notes.txt"])


@pytest.mark.parametrize("others", [[], ["notes.txt"]], ids=["alone", "shared"])
@pytest.mark.slow
async def test_a_resume_makes_an_open_run_private(agent, shop, others):
    await agent.run(writes="ask")
    for name in others:
        (agent.run_dir / name).write_text("Mine")
    for path in (agent.run_dir, *agent.run_dir.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)
    await agent.resume(approve=True)
    assert readable(agent.run_dir) == others


def write_batch(path):
    with BatchFolder(path, BatchSheet(headers=[], rows=[], notes=[])) as folder:
        folder.open("Add them", "http://127.0.0.1/")


def write_walk(path):
    with WalkFolder(path) as folder:
        state = folder.state("http://127.0.0.1/", 0)
        folder.save(state, Transition(url=state.url, page="Inbox", action="click", changes=[]))
        folder.save_picture("1.jpg", b"picture")
        folder.publish(state)


def write_evaluation(path):
    with EvalFolder(path) as folder:
        folder.note_start(("full", "first"))


def write_model(path):
    with ModelFolder(path):
        (path / "model.safetensors").write_bytes(b"as a library saves it")


def write_examples(path):
    export(Split(train=[], validation=[], test=[]), path)


@pytest.mark.parametrize("write", [write_batch, write_walk, write_evaluation, write_model, write_examples])
def test_each_job_makes_an_empty_folder_private(tmp_path, write):
    (out := tmp_path / "out").mkdir(0o755)
    write(out)
    assert mode(out) == 0o700


@pytest.mark.parametrize("write", [write_batch, write_walk])
def test_a_job_among_the_users_files_leaves_them_alone(tmp_path, write):
    (out := tmp_path / "out").mkdir(0o755)
    (out / "notes.txt").write_text("Mine")
    write(out)
    assert (mode(out), readable(out)) == (0o755, ["notes.txt"])


def test_a_folder_that_is_meant_for_everybody_stays_so(tmp_path):
    tmp_path.chmod(0o1777)
    write_walk(tmp_path)
    assert (mode(tmp_path), readable(tmp_path)) == (0o1777, [])
