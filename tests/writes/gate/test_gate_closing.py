"""However a run ends while it holds a write, the write is not sent."""

import asyncio
import sys

import psutil
import pytest
from writes.gate.agent import agent_on, is_running, stragglers, until
from writes.gate.channels import CHANNELS, button

from webuncertainty.tools.gate import gate

PARTING = "<script>onpagehide = () => navigator.sendBeacon('/bye')</script>"


def all_at_once(site):
    """A button that writes through every channel of one page. The form goes last, as it ends the page's work."""
    names = ["fetch", "xhr", "beacon", "ping", "worker", "shared_worker", "service_worker", "websocket", "form"]
    fragments = "".join(f"<div>{CHANNELS[name](site, name, f'/{name}')}</div>" for name in names)
    frame = CHANNELS["cross_site_frame"](site, "frame", "/frame")
    site.routes["/frame/frame"] += "<script>onmessage = () => document.querySelector('button').click()</script>"
    clicks = (
        "const all = [...document.querySelectorAll('div > *:not(script, form), form button')]; const last = all.pop();"
    )
    clicks += "frames[0].postMessage(1, '*'); all.forEach((each) => each.click()); setTimeout(() => last.click(), 50)"
    return PARTING + fragments + frame + button("Everything", clicks), len(names) + 1


async def hold_everything(agent, site, monkeypatch):
    monkeypatch.setattr("webuncertainty.tools.gate.attribution.STRAGGLER_SECONDS", 60)
    page, count = all_at_once(site)
    await agent.visit(page)
    await agent.hold("Everything")
    await until(lambda: len(agent.browser.holding().requests) == count)


@pytest.fixture(params=["own", "profile", "attached"])
def where(request, tmp_path, cdp_url):
    return {"own": {}, "profile": {"user_data_dir": tmp_path / "profile"}, "attached": {"cdp_url": cdp_url}}[
        request.param
    ]


@pytest.mark.own_browser
@pytest.mark.slow
async def test_an_error_while_every_channel_is_held_releases_none(site, tmp_path, where, monkeypatch):
    with pytest.raises(ZeroDivisionError):
        async with agent_on(tmp_path, site, **where) as agent:
            await hold_everything(agent, site, monkeypatch)
            raise ZeroDivisionError
    await stragglers()
    assert not site.writes
    assert len(agent.recorded("dropped")) == 10


@pytest.mark.parametrize("cancels", [1, 3])
@pytest.mark.slow_except("3")
async def test_a_cancelled_run_releases_nothing(site, tmp_path, cdp_url, monkeypatch, cancels):
    holding = asyncio.Event()

    async def run():
        async with agent_on(tmp_path, site, cdp_url=cdp_url) as agent:
            await hold_everything(agent, site, monkeypatch)
            holding.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(run())
    await until(lambda: holding.is_set() or task.done())
    for _ in range(cancels):
        task.cancel()
        await asyncio.sleep(0)
    with pytest.raises(asyncio.CancelledError):
        await task
    await stragglers()
    assert not site.writes


async def test_a_journal_that_cannot_be_written_releases_nothing(site, tmp_path, cdp_url):
    def record(*_):
        raise OSError("the disk is full")

    both = "navigator.sendBeacon('/one'); navigator.sendBeacon('/two')"
    with pytest.raises(OSError, match="disk is full"):
        async with agent_on(tmp_path, site, record=record, cdp_url=cdp_url) as agent:
            await agent.visit(PARTING + button("Buy", both))
            await agent.hold("Buy")
    await stragglers()
    assert not site.writes


async def test_a_fault_in_the_rules_releases_nothing(site, tmp_path, cdp_url, monkeypatch):
    with pytest.raises(ZeroDivisionError):
        async with agent_on(tmp_path, site, cdp_url=cdp_url) as agent:
            await agent.visit(CHANNELS["beacon"](site, "Buy", "/buy"))
            monkeypatch.setattr(gate, "verdict", lambda *_: 1 / 0)
            await agent.click("Buy")
    await stragglers()
    assert not site.writes


async def test_a_verdict_that_is_still_awaited_releases_nothing(site, tmp_path, cdp_url):
    async def judge(_):
        asked.set()
        await asyncio.Event().wait()

    asked = asyncio.Event()
    async with agent_on(tmp_path, site, cdp_url=cdp_url) as agent:
        await agent.visit("Shop")
        agent.gate.judge = judge
        await agent.js("void fetch('/buy', {method: 'POST', keepalive: true})")
        await until(asked.is_set)
    await stragglers()
    assert not site.writes


HOLDER = """
import asyncio, pathlib, sys
sys.path.insert(0, sys.argv[1])
from writes.gate.agent import agent_on, until

async def main():
    async with agent_on(pathlib.Path(sys.argv[2]), None) as agent:
        await agent.browser.open(sys.argv[3])
        await agent.hold("Everything")
        await until(lambda: any(each.request.kind == "Document" for each in agent.gate.attribution.held))
        print("holding", flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


async def test_a_killed_process_releases_nothing(site, tmp_path, request):
    site["/"], _ = all_at_once(site)
    arguments = [str(request.path.parents[2]), str(tmp_path), site.url]
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", HOLDER, *arguments, stdout=-1)
    try:
        assert await process.stdout.readline() == b"holding\n"
        orphans = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.kill()
    await until(lambda: not any(map(is_running, orphans)))
    assert not site.writes
