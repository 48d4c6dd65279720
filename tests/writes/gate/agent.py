"""A browser as the graph works it, with what the gate recorded."""

import asyncio
from contextlib import asynccontextmanager, suppress

import psutil
from support.browsing import User

from webuncertainty.core.actions import ground
from webuncertainty.core.config.options import Options
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.hold import Hold
from webuncertainty.tools.browser.opening import open_browser


class Agent(User):
    def __init__(self, browser, folder, site, records):
        super().__init__(browser, folder, site)
        self.gate, self.records = browser.driver.gate, records

    def action(self, *steps, flagged=False):
        action = ground(steps, self.browser.page)
        assert not action.problem
        return action.model_copy(update={"irreversible": flagged})

    async def attempt(self, *steps):
        self.effect = await self.browser.attempt(self.action(*steps))
        return self.effect

    async def click(self, label, value=None):
        return await self.attempt(self.step("click", f'"{label}"', value))

    async def hold(self, label):
        hold = await self.click(label)
        assert isinstance(hold, Hold), hold
        return hold

    async def commit(self):
        self.effect = await self.browser.commit()
        return self.effect

    async def commit_flagged(self, label):
        await self.browser.begin(self.action(self.step("click", f'"{label}"'), flagged=True))
        return await self.commit()

    def recorded(self, kind):
        """The paths of the requests that were recorded as blocked, dropped or read."""
        return ["/" + request.endpoint.split("/", 3)[3] for each, request, _ in self.records if each == kind]


@asynccontextmanager
async def agent_on(folder, site, page=None, secrets=None, record=None, **options):
    records = []
    async with open_browser(
        Options(**{"reads": "model"} | options), secrets or Secrets(), folder, page=page
    ) as browser:
        browser.driver.gate.observe = record or (lambda kind, paused, why: records.append((kind, paused.request, why)))
        yield Agent(browser, folder, site, records)


async def until(condition, seconds=60, every=0.02):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(every)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


async def stragglers():
    """Time for a request that was wrongly let go to reach the server."""
    await asyncio.sleep(0.15)


def paths(site):
    return [seen.path for seen in site.writes]


def judge_that(verdict):
    """Stands in for the model, and keeps what it was asked about."""

    async def judge(request):
        judge.asked.append(request)
        return verdict(request) if callable(verdict) else verdict

    judge.asked = []
    return judge
