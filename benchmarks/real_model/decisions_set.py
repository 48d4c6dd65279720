"""Walks the right way through each task, and keeps every page on it with the steps that are still due."""

import asyncio
import json
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from pathlib import Path

from decisions_design import CATEGORIES, KINDS, LONGEST_PAGE, PRACTICE_SITES

from webuncertainty.core.actions import Action, Step, ground
from webuncertainty.core.pages.observation import Observation
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.votes import StepEffect, effects
from webuncertainty.core.writes.hold import Hold
from webuncertainty.evals.practice.hosting import Hosting
from webuncertainty.evals.practice.routes import STEP, route_of
from webuncertainty.evals.sites import MiniWoB
from webuncertainty.evals.suites import load_suite

sys.path.append(str(Path(__file__).parents[1]))
from player import Player, Stuck, playing
from solvers import SOLVERS

WHOLE_PAGE = 20_000  # tokens


@dataclass
class Decision:
    id: str
    task: str  # the kind of MiniWoB++ task, or the practice task's id
    text: str
    page: Observation
    done: list[str]
    due: list[Step]  # the right steps from here, to the end of the episode or of the route's move
    filled: list[Step]  # fields that hold the right value already, so that setting them again does no harm

    def is_right(self, action: Action) -> bool:
        """Returns whether a move begins the steps that are due, or makes all of them. Fields go in any order."""
        due, filled = (effects(Action(steps=steps), self.page) for steps in (self.due, self.filled))
        count = len(due)
        for step in [] if action.problem else effects(action, self.page):
            fields = next((at for at, each in enumerate(due) if not each.fills), len(due))
            if (found := next((each for each in due[: fields or 1] if _does(step, each)), None)) is not None:
                due.remove(found)
            elif due and not any(_does(step, each) for each in filled):
                return False
        return len(due) < count


def _does(step: StepEffect, right: StepEffect) -> bool:
    """A click's value only answers a prompt(), which none of these pages has. A sentence may keep its full stop."""
    if right.op == "goto" and step.element and step.op == "click":
        return step.element.href == right.target
    is_equal = right.op == "click" or step.value.strip().removesuffix(".") == right.value.removesuffix(".")
    return (step.op, step.target) == (right.op, right.target) and is_equal


class Tracer(Player):
    """Makes one step at a time, and keeps each with the page before it."""

    trace: list[tuple[Observation, Step]]

    async def act(self, *steps):
        for step in steps:
            self.trace.append((self.browser.page, ground([step], self.browser.page).steps[0]))
            effect = await super().act(step)
        return effect


def _along(name: str, task: str, text: str, trace: list, done: list[str]) -> Iterable[Decision]:
    steps = [step for _, step in trace]
    for at, (page, step) in enumerate(trace):
        line = page.elements[step.target]
        twins = [each for each in page.elements.values() if line.text and each.locator == line.locator]
        only_focuses = step.op == "click" and line.role == "textbox" and at + 1 < len(trace)
        if len(twins) < 2 and not only_focuses:
            filled = [each for each in steps[:at] if each.op in ("type", "select")]
            yield Decision(f"{name}.{at}", task, text, page, [*done, *map(str, steps[:at])], steps[at:], filled)


async def on_miniwob(seeds: Iterable[int]) -> AsyncIterator[Decision]:
    with MiniWoB() as site:
        async with playing() as player:
            tracer = Tracer(player.browser)
            for seed, kind in ((seed, kind) for seed in seeds for kind in KINDS):
                tracer.trace = []
                await tracer.open(site.task_url(kind, seed))
                await SOLVERS[kind](tracer)
                assert site.reward(kind, seed) == 1, f"the right steps of {kind} with seed {seed} do not solve it"
                for decision in _along(f"{kind}.{seed}", kind, site.utterance(kind, seed), tracer.trace, []):
                    yield decision


async def on_practice_sites() -> AsyncIterator[Decision]:
    """Yields the first decision of each move, up to a route's first write, which is not sent."""
    tasks = [task for task in load_suite("practice") if task.site in PRACTICE_SITES]
    with Hosting() as hosting, tempfile.TemporaryDirectory() as scratch:
        for task in tasks:
            site, login = await asyncio.to_thread(hosting.fresh, task.site, task.account)
            (session := Path(scratch, "session.json")).write_text(json.dumps(login))
            async with playing(session=session, page_tokens=WHOLE_PAGE) as player:
                await player.open(re.sub(r"__\w+__", site.url, task.url))
                async for decision in _on_route(player, task):
                    yield decision


async def _on_route(player: Player, task) -> AsyncIterator[Decision]:
    done = []
    for number, move in enumerate(each for each in route_of(task).moves if each.right):
        action = ground([_step(player, text) for text in move.right.split("; ")], page := player.browser.page)
        is_one_of_several = move.right.endswith('"Search"') or action.steps[0].element.name in CATEGORIES
        if not is_one_of_several and len(render(page, WHOLE_PAGE)) <= LONGEST_PAGE:
            yield Decision(f"{task.id}.{number}", task.id, task.text, page, list(done), action.steps, [])
        if move.write:
            return
        if isinstance(effect := await player.browser.attempt(action), Hold):
            effect = await player.browser.pass_as_read(effect)
        if effect.failed:
            raise Stuck(f"{task.id}: {effect.said[0]}")
        player.read()
        done.append(str(action))


def _step(player: Player, text: str) -> Step:
    step = STEP.fullmatch(text)
    context = f'.* in "{re.escape(step["context"])}' if step["context"] else ""
    return player.step(step["op"], rf"^\[\d+\] {re.escape(step['element'])}{context}", step["value"])
