"""`guard` on a real Gitea, around a plain script and around browser-use, judged by the database."""

import asyncio
import json
import os
import re
from pathlib import Path

import pytest
from aiohttp import web
from playwright.async_api import async_playwright

from webuncertainty import guard
from webuncertainty.evals.sites import Gitea
from webuncertainty.evals.sites.cache import program, python_environment

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
REPOSITORY = "/maintainer/lantern"
QUIET = {"ANONYMIZED_TELEMETRY": "false", "BROWSER_USE_CLOUD_SYNC": "false", "BROWSER_USE_VERSION_CHECK": "false"}


@pytest.fixture
def gitea():
    with Gitea() as site:
        yield site


@pytest.fixture
async def page(cdp_url):
    async with async_playwright() as playwright:
        context = (await playwright.chromium.connect_over_cdp(cdp_url)).contexts[0]
        await context.clear_cookies()
        await context.pages[0].goto("about:blank")
        yield context.pages[0]


async def by_script(page, gitea, **_):
    await page.goto(gitea.url + REPOSITORY)
    await page.get_by_role("button", name="Star", exact=True).click()
    await page.get_by_role("button", name="Unstar").wait_for()
    await page.get_by_role("button", name="Unwatch").click()


async def by_browser_use(page, gitea, site, cdp_url, home):
    """Its scripted model works in a tab of its own."""
    steps = [{"navigate": {"url": gitea.url + REPOSITORY, "new_tab": True}}, "Star", "Unwatch"]

    def model(seen):
        state = json.loads(seen.body)["messages"][-1]["content"]
        step = steps.pop(0) if steps else {"done": {"text": "Done", "success": True}}
        if isinstance(step, str):
            step = {"click": {"index": int(re.search(rf"\[(\d+)\]<button[^>]*label={step}\b", state)[1])}}
        message = {"role": "assistant", "content": json.dumps({"memory": "", "action": [step]})}
        return web.json_response({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    site["/v1/chat/completions"] = model
    python = program(await asyncio.to_thread(python_environment, "browser-use", "browser-use==0.13.14"))
    command = [python, Path(__file__).with_name("browser_use_agent.py"), f"{site.url}/v1", cdp_url]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), **QUIET}
    assert await (await asyncio.create_subprocess_exec(*command, cwd=home, env=environment)).wait() == 0
    assert len(page.context.pages) > 1


@pytest.mark.parametrize("drive", [by_script, by_browser_use])
async def test_the_journal_agrees_with_the_database(drive, page, gitea, site, cdp_url, tmp_path):
    watching, stars = gitea.query("select * from watch"), "select num_stars from repository where name = 'lantern'"
    assert gitea.query(stars) == [(0,)]
    bounds = {"permit": [f"POST {REPOSITORY}/action/star"], "routine": ["POST /user/login"]}
    async with guard(page, out=tmp_path / "record", **bounds) as gate:
        await page.goto(f"{gitea.url}/user/login")
        await page.fill("#user_name", gitea.username)
        await page.fill("#password", gitea.password)
        await page.get_by_role("button", name="Sign In").click()
        await drive(page, gitea, site=site, cdp_url=cdp_url, home=tmp_path)

    expected = [("login", "routine"), ("star", "sent"), ("unwatch", "refused")]
    assert [(each.url.rpartition("/")[2], each.state) for each in gate.writes] == expected
    text = (gate.out / "writes.jsonl").read_text()
    states = {line["id"]: line["state"] for line in map(json.loads, text.splitlines()) if "id" in line}
    assert states == {each.id: each.state for each in gate.writes[1:]}
    assert (gitea.query(stars), gitea.query("select * from watch")) == ([(1,)], watching)
    assert gitea.password not in text
