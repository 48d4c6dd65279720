"""Whole runs in which a file is slow to come, or a page changes behind the agent's back."""

import asyncio
import json
import signal
from pathlib import Path

import pytest
from aiohttp import web
from support.merging import PROFILES
from support.scripted import click, do, option, propose, quoting, score, subgoal
from writes.gate.agent import until

pytestmark = pytest.mark.parametrize("profile", PROFILES)
LOAD_SECONDS = 5
HALF = b"a,b\n" * 2000


class Export:
    """A file whose second half comes once `go_on` is true, or whose connection then breaks."""

    def __init__(self, site, go_on, breaks=False, link="<a href=/data>Export</a>"):
        self.go_on, self.breaks, self.over = go_on, breaks, False
        site["/"], site["/data"] = link, self.reply

    def reply(self, _):
        return web.Response(body=self.parts(), headers={"Content-Disposition": "attachment; filename=out.csv"})

    async def parts(self):
        yield HALF
        await until(lambda: self.go_on() or self.over, 150)
        if self.breaks:
            raise ConnectionResetError
        yield HALF


@pytest.fixture
async def endless(site):
    export = Export(site, lambda: False)
    yield
    export.over = True
    await asyncio.sleep(0.1)


def exporting(llm, **claims):
    llm.add(subgoal("Export"), do(click("Export")), score(9, done=True))
    llm.always(quoting(**claims))


async def run(agent, monkeypatch, profile, **settings):
    usual = agent.settings
    monkeypatch.setattr(agent, "settings", lambda **more: usual(profile=profile, **settings, **more))
    return await agent.run()


@pytest.mark.slow
async def test_a_download_that_outlasts_its_step_is_waited_for(agent, llm, site, monkeypatch, profile):
    concluding = []

    async def late_verdict(_):
        asyncio.get_running_loop().call_later(2, concluding.append, True)
        return quoting(delivered=["download"])[1]

    Export(site, lambda: concluding)
    llm.add(subgoal("Export"), do(click("Export")), score(9, done=True), ("Analysis", late_verdict))
    result = await run(agent, monkeypatch, profile, load_timeout=LOAD_SECONDS)
    assert [Path(path).read_bytes() for path in result.downloads] == [HALF * 2]
    assert (result.status, result.confidence) == ("done", 0.9)
    assert any("out.csv has not finished" in call.user for call in llm.calls)


@pytest.mark.slow_except("fast")
async def test_a_download_that_breaks_off_is_reported(agent, llm, site, monkeypatch, profile):
    Export(site, lambda: True, breaks=True)
    exporting(llm)
    result = await run(agent, monkeypatch, profile)
    assert result.downloads == []
    assert "did not finish: out.csv" in result.reason
    assert result.confidence <= 0.5


@pytest.mark.slow
async def test_a_download_that_never_ends_is_reported(agent, llm, endless, monkeypatch, profile):
    exporting(llm, delivered=["download"])
    result = await run(agent, monkeypatch, profile, load_timeout=LOAD_SECONDS, download_timeout=1)
    assert result.downloads == []
    assert "did not finish: out.csv" in result.reason
    assert result.confidence <= 0.2


@pytest.mark.slow
async def test_a_file_that_the_server_takes_long_to_begin_is_waited_for(agent, llm, site, monkeypatch, profile):
    async def late(seen):
        await until(lambda: not llm.unused, 150)
        await asyncio.sleep(2)
        return export.reply(seen)

    export = Export(site, lambda: True, link="<a href=/data download>Export</a>")
    site["/data"] = late
    exporting(llm)
    result = await run(agent, monkeypatch, profile, load_timeout=LOAD_SECONDS)
    assert [Path(path).read_bytes() for path in result.downloads] == [HALF * 2]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["kill", "cancel"])
async def test_a_stopped_run_lists_no_partial_file(agent, llm, endless, profile, ending):
    exporting(llm)
    flags = ["--profile", profile, "--load-timeout", LOAD_SECONDS, "--json"]

    async def never(_):
        process.send_signal(ending)
        await until(lambda: process.returncode is not None, 150)
        return quoting()[1]

    llm.add(("Analysis", never))
    process = agent.spawn(*agent.run_arguments(*flags))
    stopped, _ = await asyncio.to_thread(process.communicate)
    assert ending == signal.SIGKILL or json.loads(stopped)["downloads"] == []
    llm.always(score(9, done=True), do())
    result = await agent.resume(download_timeout=1)
    assert result.downloads == []
    assert "did not finish: out.csv" in result.reason
    assert result.confidence <= 0.5


@pytest.mark.parametrize(
    ("old", "new", "detour"),
    [
        ("", "<p>Sold out</p>", "Details"),
        ("<a href=/terms>Now $10</a>", "<a href=/terms>Now $12</a>", "Reviews"),
    ],
    ids=["sold out", "a new price"],
)
@pytest.mark.slow
async def test_a_product_that_has_changed_is_not_shown_as_it_was(
    agent, llm, site, monkeypatch, profile, old, new, detour
):
    offer = [old]

    def bad_detour(_):
        offer[0] = new
        return score(1)[1]

    site["/reviews"] = "No reviews"
    site["/"] = lambda _: (
        f"""<h1>Kettle</h1>{offer[0]}<a href=/reviews>Reviews</a>
      <button onclick="this.after('Steel')">Details</button><button onclick="this.after('Chosen')">Choose</button>"""
    )
    llm.add(subgoal("Choose it"), propose(option(click(detour)), option(click("Choose"), confidence=0.85)))
    llm.add(("Evaluation", bad_detour))
    llm.always(score(9, done=True), quoting())
    await run(agent, monkeypatch, profile)
    assert not [call.page for call in llm.calls if "Chosen" in call.page]
    assert any("could not be restored" in call.user for call in llm.calls)
