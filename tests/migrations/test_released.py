"""Run folders that the first release stored: finished, killed, and waiting for an approval."""

import tarfile

import pytest
from migrations.make_released import FOLDER, SHOP, stock
from support.credulous import Credulous, outcomes

from webuncertainty import areplay
from webuncertainty.cli.report import write_report

pytestmark = pytest.mark.parametrize("profile", ["paper", "fast"])


@pytest.fixture
def unpack(agent, site, tmp_path, profile):
    def unpacked(kind):
        with tarfile.open(FOLDER / f"{profile}{f'-{kind}' * bool(kind)}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        stock(site, token=1)
        assert "Buy a kettle" in write_report(agent.run_dir).read_text("utf-8")
        Credulous(agent.llm)
        return {"base_url": agent.llm.base_url, "proxy": site.url}

    return unpacked


def bought(site):
    return [seen.form["item"] for seen in site.requests("/buy")]


async def replays_without_the_model(agent, settings):
    calls, before = len(agent.llm.calls), bought(agent.site)
    result = await areplay(
        agent.run_dir, {"kettle": "toaster"}, runs_dir=agent.folder / "runs", writes="auto", **settings
    )
    assert (result.status, bought(agent.site), len(agent.llm.calls)) == ("done", [*before, "toaster"], calls)


@pytest.mark.parametrize("kind", ["", "flagged"], ids=["held", "flagged"])
@pytest.mark.slow_except("held-fast")
async def test_a_waiting_run_resumes_and_sends_once(agent, site, unpack, kind):
    settings = unpack(kind)
    # The release knew a flagged action's values only by its page, so there the page has to be the same.
    site["/"] = ("<p>Saving…</p>" if not kind else "") + SHOP.format(1)
    result = await agent.resume(approve=True, **settings)
    assert [seen.form for seen in site.requests("/buy")] == [{"item": "kettle", "csrf": "t1"}]
    assert (result.status, result.confidence, outcomes(result)) == ("done", 0.7, ["sent"])
    if not kind:
        await replays_without_the_model(agent, settings)


@pytest.mark.slow
async def test_a_finished_run_gives_its_result_and_replays(agent, site, unpack):
    settings = unpack("finished")
    await replays_without_the_model(agent, settings)
    result = await agent.resume(**settings)
    assert (result.status, outcomes(result), bought(site)) == ("done", ["sent"], ["toaster"])


@pytest.mark.slow
async def test_a_run_killed_before_its_write_goes_on_and_then_replays_whole(agent, site, unpack):
    settings = unpack("killed")
    result = await agent.resume(**settings)
    assert (result.status, outcomes(result), bought(site)) == ("done", ["sent"], ["kettle"])
    await replays_without_the_model(agent, settings)


@pytest.mark.slow_except("paper")
async def test_a_run_killed_during_its_write_does_not_send_it_again(agent, site, unpack):
    result = await agent.resume(**unpack("killed-sending"))
    assert (outcomes(result), bought(site)) == (["unknown"], [])


@pytest.mark.slow
async def test_a_waiting_run_takes_a_decision_in_langchains_shape(agent, site, unpack):
    settings = unpack("")
    result = await agent.resume(on_interrupt=lambda _: {"decisions": [{"type": "approve"}]}, **settings)
    assert (result.status, bought(site)) == ("done", ["kettle"])
