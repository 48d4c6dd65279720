"""Works a browser with what a model has: the rendered page, the ops and, on request, the screenshot."""

import io
import re
import tempfile
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from webuncertainty.core.actions import Step, ground
from webuncertainty.core.config.options import Options
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.hold import Hold
from webuncertainty.tools.browser.opening import open_browser

ELEMENT = re.compile(r'\[(\d+)\] (\w+) "((?:[^"\\]|\\.)*)"')
MARK = re.compile(r" \((new|changed)\)$", re.MULTILINE)


class Stuck(Exception):
    """What was needed is not in the observation, or an op failed."""


@dataclass
class Element:
    id: int
    role: str
    name: str
    line: str

    @property
    def value(self):
        found = re.search(r' value="((?:[^"\\]|\\.)*)"', self.line)
        return found[1] if found else ""

    @property
    def box(self):
        left, top, width, height = map(int, re.search(r"at=(-?\d+),(-?\d+) size=(\d+)x(\d+)", self.line).groups())
        return left, top, left + width, top + height

    @property
    def middle(self):
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2


class Player:
    def __init__(self, browser):
        self.browser, self.ops, self.looked, self.text = browser, set(), False, ""
        self.earlier = ""  # the text before the last action

    async def open(self, url):
        self.ops, self.looked = set(), False
        await self.browser.open(url)
        self.read()

    def read(self):
        self.earlier = self.text
        self.text = MARK.sub("", render(self.browser.page, self.browser.driver.options.page_tokens))

    def all(self, pattern=""):
        found = [(ELEMENT.match(line), line) for line in self.text.splitlines()]
        return [Element(int(it[1]), it[2], it[3], line) for it, line in found if it and re.search(pattern, line)]

    def first(self, pattern):
        if not (found := self.all(pattern)):
            raise Stuck(f"no element matches {pattern}")
        return found[0]

    def named(self, name, role=""):
        return self.first(rf'^\[\d+\] {role or "[a-z]+"} "{re.escape(name)}"')

    def seen(self, pattern):
        """The groups of a pattern in the page's text."""
        if not (found := re.search(pattern, self.text, re.MULTILINE)):
            raise Stuck(f"the page does not show {pattern}")
        return found.groups() if len(found.groups()) > 1 else found[len(found.groups())]

    def step(self, op, target=None, value=None):
        target = self.first(target) if isinstance(target, str) else target
        return Step(op=op, target=target and target.id, value=None if value is None else str(value))

    async def act(self, *steps):
        """Nothing is committed: a write is dropped."""
        action = ground(steps, self.browser.page)
        if action.problem:
            raise Stuck(action.problem)
        self.ops |= {step.op for step in steps}
        effect = await self.browser.attempt(action)
        while isinstance(effect, Hold) and effect.may_be_read and {each.method for each in effect.requests} == {"GET"}:
            effect = await self.browser.pass_as_read(effect)  # The scripts follow only links that are known to read.
        if isinstance(effect, Hold):
            await self.browser.drop("benchmarks only read")
            raise Stuck("the action would write")
        self.read()
        if effect.failed:
            raise Stuck(effect.said[0])
        return effect

    async def do(self, op, target=None, value=None):
        return await self.act(self.step(op, target, value))

    async def click(self, *targets):
        for target in targets:
            await self.do("click", target)

    async def submit(self):
        await self.click(self.all(r'(button|clickable) "Submit"')[-1])

    async def screenshot(self):
        self.looked = True
        return Image.open(io.BytesIO(await self.browser.picture())).convert("RGB")


@asynccontextmanager
async def playing(**options):
    with tempfile.TemporaryDirectory() as folder:
        async with open_browser(Options(**options), Secrets(), Path(folder)) as browser:
            yield Player(browser)
