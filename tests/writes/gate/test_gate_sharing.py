"""A run gates its own tabs, all of them, and nobody else's."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import async_playwright
from writes.gate.agent import Agent, agent_on, paths, stragglers, until
from writes.gate.channels import CHANNELS, arrivals, button, form, post

from webuncertainty.core.writes.hold import Hold


@pytest.fixture(scope="module")
async def owner(cdp_url):
    """The context of the person whose browser it is."""
    async with async_playwright() as playwright:
        yield (await playwright.chromium.connect_over_cdp(cdp_url)).contexts[0]


@pytest.fixture(scope="module")
async def attached(tmp_path_factory, cdp_url):
    async with agent_on(tmp_path_factory.mktemp("run"), None, cdp_url=cdp_url) as agent:
        yield agent


@pytest.fixture
async def agent(attached, site):
    """The attached run in a new tab. The gate remembers by URL, and each test's site has its own port."""
    attached.records.clear()
    yield Agent(attached.browser, attached.folder, site, attached.records)
    driver = attached.browser.driver
    await attached.browser.drop("the test ended")
    used, driver.tabs.current = list(driver.tabs.open), await driver.tabs.new()
    for tab in used:
        await driver.tabs.close(tab)
    driver.traffic.forget()
    driver.take_notices()
    driver.options.allow = driver.gate.bounds.allow = []


@pytest.fixture
async def tab(owner):
    async with await owner.new_page() as page:
        yield page


def nested_frames(site, label, path):
    """A frame that is no target, in one that is."""
    site["/inner"], site["/outer"] = button(label, post(path)), "<iframe src=/inner height=50></iframe>"
    return f"<iframe src={site.other_url}/outer></iframe>"


IN_AN_ATTACHED_BROWSER = {
    name: CHANNELS[name]
    for name in (
        "form_into_new_tab",
        "popup",
        "cross_site_frame",
        "worker",
        "shared_worker",
        "service_worker",
        "websocket",
    )
} | {"nested_frames": nested_frames}


@pytest.mark.parametrize("channel", IN_AN_ATTACHED_BROWSER)
@pytest.mark.slow_except("shared_worker")
async def test_an_attached_run_knows_its_own_requests(agent, site, channel):
    await agent.visit(IN_AN_ATTACHED_BROWSER[channel](site, "Buy", "/buy"))
    await agent.hold("Buy")
    assert not site.writes
    await agent.commit()
    await until(lambda: site.writes)
    assert paths(site) == ["/buy"]


async def test_a_frame_in_a_popup_is_gated(agent, site):
    site["/frame"], site["/popup"] = f"<script>{post('/seen')}</script>", "<iframe src=/frame></iframe>"
    await agent.visit("<a href=/popup target=_blank>Open</a>")
    await agent.click("Open")
    await until(lambda: agent.records or site.writes)
    assert not site.writes


async def test_other_tabs_are_left_alone_while_a_run_holds(agent, site, tab):
    agent.options.allow = agent.gate.bounds.allow = ["127.0.0.1"]
    site["/own"] = "An own frame"
    await agent.visit(form(site, "Buy", "/buy") + "<iframe src=/own></iframe>")
    hold = await agent.hold("Buy")

    site["/frame"] = f"<script>{post('/framed')}</script>"
    frames = f"<iframe src=/frame></iframe><iframe src={site.url}/frame></iframe>"
    site["/mail"] = frames + button("Send", f"confirm('Send?') && {post('/send')}")
    tab.on("dialog", lambda dialog: dialog.accept())
    await tab.goto(f"{site.other_url}/mail")
    await tab.click("button")
    await until(lambda: len(site.writes) == 3)
    assert sorted(paths(site)) == ["/framed", "/framed", "/send"]
    assert (agent.browser.holding(), agent.records) == (hold, [])


@pytest.mark.parametrize("browsers", ["one", "two"])
@pytest.mark.slow
async def test_parallel_runs_decide_only_their_own_writes(agent, site, tmp_path, cdp_url, browsers):
    site["/"] = form(site, "Buy", "/buy") + CHANNELS["cross_site_frame"](site, "Star", "/star")
    async with AsyncExitStack() as stack:
        where = {"cdp_url": cdp_url} if browsers == "one" else {}
        other = await stack.enter_async_context(agent_on(tmp_path, site, **where))
        for label, path in (("Star", "/star"), ("Buy", "/buy")):
            await asyncio.gather(*(each.browser.open(site.url) for each in (agent, other)))
            holds = await asyncio.gather(agent.hold(label), other.hold(label))
            assert [len(each.gate.attribution.held) for each in (agent, other)] == [1, 1]
            assert not arrivals(site, path)
            assert (await other.commit()).sent[0].status == 200
            assert len(arrivals(site, path)) == 1
            assert agent.browser.holding() == holds[0]
            if label == "Star":
                await agent.browser.drop("it scored low")
    await stragglers()
    assert paths(site) == ["/star", "/buy"]
    await agent.commit()
    assert paths(site) == ["/star", "/buy", "/buy"]


async def test_a_run_leaves_an_attached_browser_as_it_found_it(site, tmp_path, cdp_url, owner):
    session = await owner.browser.new_browser_cdp_session()

    async def tabs():
        return {
            each["targetId"]
            for each in (await session.send("Target.getTargets"))["targetInfos"]
            if each["type"] == "page"
        }

    before = await tabs()
    async with agent_on(tmp_path, site, cdp_url=cdp_url) as agent:
        await agent.visit(CHANNELS["form_into_new_tab"](site, "Buy", "/buy"))
        await agent.hold("Buy")
    assert await tabs() == before
    assert not site.writes


async def test_a_callers_page_is_gated_for_the_run_and_free_after_it(site, tmp_path, tab):
    site["/frame"] = button("Star", post("/star"))
    site["/"] = button("Buy", post("/buy")) + "<iframe src=/frame></iframe>"
    await tab.goto(site.url)
    async with agent_on(tmp_path, site, page=tab) as agent:
        await agent.browser.open("")
        assert isinstance(await agent.click("Star"), Hold)
        await agent.browser.drop("it scored low")
        await agent.hold("Buy")
    await stragglers()
    assert not site.writes
    await tab.click("button")
    await until(lambda: site.writes)
    assert paths(site) == ["/buy"]
