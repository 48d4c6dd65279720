"""Works a browser as a model would: by reading the rendered page, and naming ids and ops."""

import asyncio
import re
from contextlib import asynccontextmanager

from webuncertainty.core.actions import Step, ground
from webuncertainty.core.config.options import Options
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.hold import Hold
from webuncertainty.tools.browser.opening import open_browser


class User:
    def __init__(self, browser, folder, site=None):
        self.browser, self.folder, self.site = browser, folder, site
        self.options = browser.driver.options
        self.effect = None

    async def visit(self, page, path="/"):
        self.site[path] = page
        return await self.browser.open(self.site.url + path)

    @property
    def text(self):
        return render(self.browser.page, self.options.page_tokens)

    @property
    def said(self):
        return "\n".join(self.effect.said)

    def lines(self, pattern=""):
        """The element lines in which the regular expression is found."""
        return [line for line in self.text.splitlines() if re.match(r"\[\d+\] ", line) and re.search(pattern, line)]

    def line(self, pattern):
        found = self.lines(pattern)
        assert len(found) == 1, f"{len(found)} elements match {pattern!r} in\n{self.text}"
        return found[0]

    def id(self, pattern):
        return int(self.line(pattern)[1:].partition("]")[0])

    def step(self, op, pattern=None, value=None):
        return Step(op=op, target=pattern and self.id(pattern), value=value)

    async def act(self, *steps):
        """Performs the steps, and commits whatever the gate holds."""
        action = ground(steps, self.browser.page)
        assert not action.problem
        self.effect = await self.browser.attempt(action)
        while isinstance(self.effect, Hold):
            self.effect = await self.browser.commit()
        return self.effect

    async def do(self, op, pattern=None, value=None):
        await self.act(self.step(op, pattern, value))
        assert not self.effect.failed, f"{self.said}\n{self.text}"
        return self.effect.place

    async def fails(self, op, pattern=None, value=None):
        await self.act(self.step(op, pattern, value))
        assert self.effect.failed, self.text
        return self.said

    async def js(self, expression):
        """Asks the page itself, to judge what was done."""
        return await self.browser.driver.page.evaluate(expression)

    async def go_to(self, place):
        return await self.browser.go_to(place, self.site.url)


@asynccontextmanager
async def browsing(folder, site=None, page=None, secrets=None, **options):
    async with open_browser(Options(**options), secrets or Secrets(), folder, page=page) as browser:
        yield User(browser, folder, site)


def slowly(reply, seconds):
    async def route(_):
        await asyncio.sleep(seconds)
        return reply

    return route
