"""What the second release stored: waiting runs with a refusal and read patterns, a waiting batch and a site profile."""

import tarfile

import pytest
from migrations.make_released import FOLDER, URL
from migrations.make_second_release import SHEET, TASK, buyer, stock
from support.credulous import Credulous, outcomes, paths
from support.scripted import click, step

from webuncertainty import abatch, areplay
from webuncertainty.cli.report import write_report


@pytest.fixture
def unpack(agent, site, tmp_path):
    def unpacked(kind):
        with tarfile.open(FOLDER / f"second-{kind}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        stock(site)
        return {"base_url": agent.llm.base_url, "proxy": site.url}

    return unpacked


def bought(site):
    return [seen.form["item"] for seen in site.requests("/buy")]


@pytest.mark.parametrize("kind", ["held", "flagged"])
@pytest.mark.slow_except("held")
async def test_a_waiting_run_sends_once_and_keeps_its_refusal_and_its_patterns(agent, llm, site, unpack, kind):
    settings = unpack(kind)
    assert "Not today" in write_report(agent.run_dir).read_text("utf-8")
    Credulous(llm, step("goto", None, URL), click("Donate"), click("Empty"))
    result = await agent.resume(approve=True, **settings)
    assert (bought(site), outcomes(result), set(paths(site))) == (["kettle"], ["sent"], {"/buy", "/layout", "/list"})
    assert [each["reason"] for each in result.unsent] == ["the user said no: Not today"]
    assert result.pending["request"]["method"] == "DELETE"
    assert {each["method"] for each in agent.journal("routine")} == {"PUT"}
    assert any("DELETE /cart" in notice for event in agent.events() for notice in event.get("notices", []))


@pytest.mark.slow
async def test_a_waiting_batch_sends_each_row_once(agent, llm, site, unpack):
    settings = agent.settings(writes=None, profile="fast", **unpack("batch"))
    (sheet := agent.folder / "rows.csv").write_text(SHEET)
    buyer(llm)
    allowing = {"on_interrupt": lambda _: {"approve": True}, "routine": ["PUT /layout"], "read": ["POST /list"]}
    result = await abatch(TASK, sheet, URL, agent.run_dir, settings, **allowing)
    assert (result.done, bought(site)) == (2, ["kettle", "lamp"])


@pytest.mark.slow
async def test_a_profiles_read_is_routine_for_a_put_and_dropped_for_a_delete(agent, llm, site, unpack):
    settings = unpack("profile")
    Credulous(llm, click("Empty"))
    result = await agent.run(path=URL, writes="deny", **settings)
    assert (set(paths(site)), [each["method"] for each in result.unsent]) == ({"/layout"}, ["DELETE"])
    assert "DELETE /cart" in agent.events()[0]["notices"][0]


@pytest.mark.slow
async def test_a_finished_run_replays_and_a_waiting_replay_resumes_with_no_model(agent, llm, site, unpack):
    settings = unpack("finished")
    result = await areplay(agent.run_dir, {"kettle": "pan"}, runs_dir=agent.folder / "runs", writes="auto", **settings)
    agent.run_dir = agent.folder / "replay"
    resumed = await agent.resume(approve=True, **settings)
    assert (result.status, resumed.status, bought(site), llm.calls) == ("done", "done", ["pan", "lamp"], [])
