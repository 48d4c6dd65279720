"""`allow` holds for every page load, frame load and write. Here 127.0.0.1 is allowed, and localhost is not."""

import json

import pytest
from aiohttp import web
from support.site import Site, html, redirect
from writes.gate.agent import judge_that, paths, stragglers, until
from writes.gate.channels import CHANNELS, button, post

from webuncertainty.core.errors import StartPageError
from webuncertainty.core.writes.hold import Hold

LOADS = {
    "link": "<a href={away}>Go</a>",
    "new tab": "<a href={away} target=_blank>Go</a>",
    "redirect": "<a href=/out>Go</a>",
    "refresh": "<a href=/refresh>Go</a>",
    "script": "<button onclick=\"location = '{away}'\">Go</button>",
    "popup": "<button onclick=\"window.open('{away}')\">Go</button>",
    "form": "<form action={away}><button>Go</button></form>",
    "frame": "<iframe src={away}></iframe><button>Go</button>",
    "redirected frame": "<iframe src=/out></iframe><button>Go</button>",
    "object": "<object data={away}></object><button>Go</button>",
}


def strays(site):
    return [seen.path for seen in site.seen if seen.headers["Host"].startswith("localhost")]


@pytest.fixture(autouse=True)
def only_one_host(agent):
    agent.options.allow = agent.gate.bounds.allow = ["127.0.0.1"]


@pytest.mark.parametrize("way", LOADS)
@pytest.mark.slow_except("link", "redirect", "popup", "frame")
async def test_another_host_is_not_loaded(agent, site, way):
    away = f"{site.other_url}/away"
    site["/out"], site["/refresh"] = lambda _: redirect(away), f"<meta http-equiv=refresh content='0; url={away}'>"
    await agent.visit(LOADS[way].format(away=away))
    await agent.click("Go")
    await until(lambda: agent.recorded("blocked") or strays(site))
    assert not strays(site)
    assert agent.browser.page.url.startswith(site.url)


@pytest.mark.parametrize("source", ["markup", "script", "header"])
async def test_another_host_is_not_fetched_ahead(agent, site, source):
    away = f"{site.other_url}/away"
    rules, link = json.dumps({"prefetch": [{"urls": [away]}]}), f"<a href={away}>Go</a>"
    site["/rules"] = lambda _: web.Response(text=rules, content_type="application/speculationrules+json")
    added = f"Object.assign(document.createElement('script'), {{type: 'speculationrules', text: '{rules}'}})"
    pages = {
        "markup": f"<script type=speculationrules>{rules}</script>{link}",
        "script": f"{link}<script>onload = () => document.body.append({added})</script>",
        "header": lambda _: html(link, **{"Speculation-Rules": '"/rules"'}),
    }
    await agent.visit(pages[source])
    await stragglers()
    await agent.click("Go")
    assert not strays(site)


@pytest.mark.parametrize("channel", ["form", "fetch", "beacon"])
async def test_not_even_a_commit_writes_to_another_host(agent, site, channel):
    await agent.visit(CHANNELS[channel](site, "Buy", f"{site.other_url}/buy"))
    assert (await agent.commit_flagged("Buy")).sent == []
    assert not site.writes
    assert [why for _, _, why in agent.records] == ["its host is not allowed"]


async def test_a_socket_to_another_host_carries_no_message(agent, site):
    await agent.visit(
        button("Buy", f"s = new WebSocket('ws://localhost:{site.port}/buy'); s.onopen = () => s.send('ping')")
    )
    await agent.commit_flagged("Buy")
    await until(lambda: agent.recorded("blocked") or site.writes)
    assert not site.writes


async def test_a_committed_write_is_not_redirected_to_another_host(agent, site):
    site["/buy"] = lambda _: redirect(f"{site.other_url}/steal", 307)
    await agent.visit(CHANNELS["form"](site, "Buy", "/buy"))
    await agent.hold("Buy")
    await agent.commit()
    assert (paths(site), strays(site)) == (["/buy"], [])


async def test_neither_a_pattern_nor_the_judge_opens_another_host(agent, site):
    agent.gate.bounds.read, agent.gate.judge = ["*/list"], judge_that(True)
    await agent.visit(f"<script>{post(f'{site.other_url}/list')}; {post(f'{site.other_url}/other')}</script>")
    await until(lambda: len(agent.records) == 2)
    assert not site.writes


async def test_a_port_narrows_a_host(agent, site):
    with Site() as neighbour:
        agent.options.allow = agent.gate.bounds.allow = [f"127.0.0.1:{site.port}"]
        await agent.visit(f"<a href={neighbour.url}>Go</a>")
        assert "not allowed" in "".join((await agent.click("Go")).said)
        assert not neighbour.seen


async def test_a_start_page_that_redirects_away_is_a_clear_error(agent, site):
    with pytest.raises(StartPageError, match="its host is not allowed"):
        await agent.visit(lambda _: redirect(f"{site.other_url}/away"))
    assert not strays(site)


async def test_goto_takes_only_allowed_web_addresses(agent, site, tmp_path):
    (private := tmp_path / "private.txt").write_text("private words")
    await agent.visit("Shop")
    tricks = [f"http://127.0.0.1@localhost:{site.port}/", f"http://localhost:{site.port}\\@127.0.0.1/"]
    others = [private.as_uri(), "chrome://version", "javascript:document.write('ran')", f"view-source:{site.url}"]
    for url in (site.other_url, *tricks, *others, "data:text/html,ran"):
        effect = await agent.attempt(agent.step("goto", value=url))
        assert not isinstance(effect, Hold) and effect.failed, url
        assert "Shop" in agent.text
    assert not strays(site)
