"""The request of a link with `download`, and each of its redirects, is judged like a page load."""

import pytest
from aiohttp import web
from support.site import redirect
from writes.gate.agent import agent_on, stragglers

from webuncertainty.tools.gate.reach import PRIVATE, Reach

HOPS = [0, 1, 2]


async def offer(agent, site, target, hops):
    """Shows a link that reaches the target after that many redirects."""
    site["/file"] = lambda _: web.Response(text="a,b", content_type="text/csv")
    for hop in range(hops):
        site[f"/{hop}"], target = lambda _, to=target: redirect(to), f"/{hop}"
    await agent.visit(f"<a href='{target}' download>Export</a>")


@pytest.mark.parametrize("hops", HOPS)
@pytest.mark.slow_except("1")
async def test_a_download_reaches_no_host_outside_allow(tmp_path, site, hops):
    async with agent_on(tmp_path, site, allow=["127.0.0.1"]) as agent:
        await offer(agent, site, f"{site.other_url}/file", hops)
        await agent.click("Export")
        assert agent.effect.said == [f"Blocked GET {site.other_url}/file: its host is not allowed"]
        await stragglers()
    assert not site.requests("/file")


@pytest.mark.parametrize("hops", HOPS)
@pytest.mark.slow
async def test_a_download_reaches_no_private_address_that_was_not_named(agent, site, hops):
    """The public start page is only a name in the bounds. It is neither looked up nor loaded."""
    bounds = agent.gate.bounds
    bounds.home, bounds.told, agent.gate.reach = "https://shop.example/", site.url, Reach(bounds, resolves=False)
    await offer(agent, site, f"{site.other_url}/file", hops)
    await agent.click("Export")
    await stragglers()
    assert PRIVATE in agent.said
    assert not site.requests("/file")


@pytest.mark.parametrize("hops", HOPS)
@pytest.mark.parametrize("host", ["url", "other_url"])
@pytest.mark.slow
async def test_a_download_that_looks_like_a_command_is_sent_only_by_a_commit(agent, site, host, hops):
    await offer(agent, site, f"{getattr(site, host)}/file?csrf=ab12", hops)
    await agent.hold("Export")
    await agent.browser.drop("it was refused")
    await stragglers()
    assert not site.requests("/file")
    await agent.browser.open(site.url)
    await agent.hold("Export")
    await agent.commit()
    assert len(site.requests("/file")) == 1
