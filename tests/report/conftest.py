import shutil

import pytest
import scenarios
import showcase
from playwright.async_api import async_playwright
from support.agent import Agent
from support.scripted import Endpoint
from support.site import Site
from support.verifiers import looking_for, saying

from webuncertainty import Settings
from webuncertainty.cli.report import write_report
from webuncertainty.tools.browser.launch import FLAGS, find_browser


@pytest.fixture(scope="module")
async def shown(tmp_path_factory):
    """The showcase, run once. Tests that damage its folder take `copied`."""
    with Site() as site, Endpoint() as llm:
        showcase.build(site)
        llm.always(looking_for(["On its way"]))
        llm.add(showcase.finding(), showcase.ordering())
        agent = Agent(llm, site, tmp_path_factory.mktemp("showcase"))
        agent.result = await agent.run(showcase.TASK, screenshots=True, price=showcase.PRICE)
        assert not llm.unused
        yield agent


@pytest.fixture
def copied(shown, tmp_path):
    return shutil.copytree(shown.run_dir, tmp_path / "copy")


@pytest.fixture(scope="module")
async def chromium():
    async with async_playwright() as playwright:
        path = find_browser(Settings().browser_path, playwright.chromium.executable_path)
        browser = await playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        await browser.close()


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """`await made("mixed")` is the folder of that scenario's run. Each is made once, by the first test that asks."""
    folders = {}

    async def make(name):
        if name not in folders:
            with Site() as site, Endpoint() as llm:
                agent = Agent(llm, site, tmp_path_factory.mktemp(name))
                scenarios.build(site)
                llm.always(saying())
                await getattr(scenarios, name)(agent)
                folders[name] = agent.run_dir
        return folders[name]

    return make


@pytest.fixture(params=[(1280, 720), (390, 844)], ids=["wide", "phone"])
def screen(request):
    return dict(zip(("width", "height"), request.param, strict=True))


@pytest.fixture
async def read(chromium, tmp_path):
    """Opens a run's report away from its folder. Any console message, error or request then fails the test."""
    page, noise = await chromium.new_page(viewport={"width": 1280, "height": 900}), []
    alone = tmp_path / "alone.html"
    page.set_default_timeout(15_000)
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or noise.append(request.url))
    page.on("requestfailed", lambda request: noise.append(request.url))

    async def open_report(run_dir, screen=None, **options):
        shutil.copy(write_report(run_dir, **options), alone)
        if screen:
            await page.set_viewport_size(screen)
        await page.goto("about:blank")
        await page.goto(alone.as_uri())
        return page

    yield open_report
    await page.context.close()
    assert noise == []
