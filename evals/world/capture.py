"""Follows each practice task's route in a browser, and keeps the page before every move. No model is asked."""

import asyncio
import tempfile
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from ...core.actions import Action, Step, ground
from ...core.config.settings import Settings
from ...core.errors import WebUncertaintyError
from ...core.pages.observation import Observation
from ...core.pages.rendering import render, window
from ...core.secrets.secrets import Secrets
from ...core.writes.hold import Hold
from ...tools.browser.opening import open_browser
from ...tools.browser.session import Browser
from ...tools.files import write_private
from ..practice.routes import STEP, PracticeRoute, RouteMove, route_of
from ..running.environment import Environment
from ..sites.cache import cached
from ..suites import load_suite
from ..tasks import Task
from .states import WorldState, read_states

PAGE_TOKENS = 4000
FILE = "states.jsonl"


def practice_states(only: Sequence[str], settings: Settings) -> list[WorldState]:
    """Returns the states of the practice tasks that `only` names. Each site is captured once, and then cached."""
    chosen, states = load_suite("practice", only=only), []
    for site in dict.fromkeys(task.site for task in chosen):
        tasks = load_suite("practice", only=[site])
        recipe = version("webuncertainty"), [(task.text, task.url, task.account, route_of(task)) for task in tasks]
        states += read_states(cached(f"world-states-{site}", recipe, partial(_build, tasks, settings)) / FILE)
    return [state for state in states if state.id in {task.id for task in chosen}]


def _build(tasks: Sequence[Task], settings: Settings, folder: Path) -> None:
    # The cache is shared, so nothing that changes a page may come from the caller.
    plain = {name: field.get_default(call_default_factory=True) for name, field in Settings.model_fields.items()}
    plain |= {"browser_path": settings.browser_path, "headed": settings.headed}
    folder.mkdir()
    states = asyncio.run(_capture(tasks, settings.model_copy(update=plain), folder))
    write_private(folder / FILE, "".join(state.model_dump_json(exclude_none=True) + "\n" for state in states))


async def _capture(tasks: Sequence[Task], settings: Settings, folder: Path) -> list[WorldState]:
    """Returns the tasks' states, and saves their screenshots in `folder`."""
    states = []
    async with Environment() as environment:
        for task in tasks:
            with tempfile.TemporaryDirectory() as scratch:
                async with (
                    environment.set_up(task, settings) as prepared,
                    open_browser(prepared.settings, Secrets([]), Path(scratch), page=prepared.page) as browser,
                ):
                    browser.driver.gate.bounds.home = prepared.task.url
                    await browser.open(prepared.task.url)
                    states += await follow(browser, task, route_of(task), folder)
    return states


async def follow(browser: Browser, task: Task, route: PracticeRoute, folder: Path) -> list[WorldState]:
    """Returns a state for each move that has a wrong action. Only right actions are performed, and not the last."""
    states, done, moves = [], [], [move for move in route.moves if move.right]
    for number, move in enumerate(moves):
        page = render(browser.page, PAGE_TOKENS)
        address = urlsplit(browser.page.url)._replace(scheme="", netloc="", fragment="").geturl()
        is_there = move.is_at(address.removeprefix(route.base)) and move.shows in page
        if not (is_there or move.wrong or move.slips or move.write):
            continue  # A route also tells the way on from pages that its right actions go past.
        right, *tempting = (_action(browser.page, each) for each in (move.right, *move.slips, *move.wrong))
        if right is None or None in tempting or not is_there:
            raise WebUncertaintyError(f"{task.id}: {browser.page.url} is not the page of its move {number + 1}")
        links = [_action(browser.page, each) for each in route.elsewhere if each not in (move.right, *move.wrong)]
        links = [link for link in links if link]
        wrong = [*tempting, *([links[(len(task.id) + number) % len(links)]] if links else [])]
        if wrong:
            known = {"id": task.id, "site": task.site, "task": task.text, "done": list(done), "page": page}
            state = WorldState(**known, right=str(right), wrong=list(map(str, wrong)))
            if picture := await browser.picture():
                state.screenshot = Path(f"{task.id}-{number + 1}.jpg")
                (folder / state.screenshot).write_bytes(picture)
            states.append(state)
        if move is not moves[-1]:
            await _perform(browser, right, move)
            done.append(str(right))
    return states


def _action(page: Observation, text: str) -> Action | None:
    """Returns an action of `routes.toml` on this page, or None if one of its elements is not shown."""
    shown, steps = [page.lines[index] for index in sorted(window(page, PAGE_TOKENS))], []
    for step in filter(None, map(STEP.fullmatch, text.split("; "))):
        named = (line for line in shown if f'{line.role} "{line.text}"' == step["element"])
        if (line := next((each for each in named if each.context.startswith(step["context"] or "")), None)) is None:
            return None
        steps.append(Step(op=step["op"], target=line.id, value=step["value"]))
    return ground(steps, page)


async def _perform(browser: Browser, action: Action, move: RouteMove) -> None:
    outcome = await browser.attempt(action)
    while isinstance(outcome, Hold) and outcome.may_be_read and not move.write:  # Each redirect may be held anew.
        outcome = await browser.pass_as_read(outcome)
    if isinstance(outcome, Hold) and move.write:
        outcome = await browser.commit()
    if isinstance(outcome, Hold) or outcome.failed:
        raise WebUncertaintyError(f"The route's action could not be performed: {action}")
