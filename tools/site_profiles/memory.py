"""A run's use of its site profile's memory: what the planner is shown, and what the ending adds or drops."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from ...core.config.options import Options
from ...core.results.result import Result
from ..recordings import recorded_path
from ..run_folder import BackgroundWriter, RunFolder
from .editing import editing, key_in
from .profile import LARGEST_FILE, SiteProfile
from .recall import ROUTE_TOKENS, Recalled, is_for, recall, tokens_of
from .routes import Route, route_of, was_followed

MOST_ROUTES = 100


@dataclass
class SiteMemory:
    profile: SiteProfile
    settings: Options
    folder: RunFolder
    writer: BackgroundWriter
    scrub: Callable[[str], str]
    was_shown: bool = False

    @cached_property
    def _recalled(self) -> Recalled:
        if self.settings.memory is False:
            return Recalled([], [])
        return recall(self.folder.spec.task, self.profile.routes, self.profile.pages)

    def show(self) -> Recalled:
        """Returns what the planner is told. Only a route that it was told of can be blamed for a failure."""
        self.was_shown = True
        return self._recalled

    async def update(self, result: Result, was_stopped: bool) -> list[str]:
        """Adds or drops routes, and returns what to tell the user. `was_stopped` says that a write was refused."""
        adding = self.settings.remember and result.status == "done"
        failed = result.status != "done" and not was_stopped and not result.blocked
        if not adding and not (failed and self.was_shown and self._recalled.routes):
            return []
        # The writer's queue holds the end of the run's path.
        return await asyncio.wrap_future(self.writer.do(self._update, result))

    def _update(self, result: Result) -> list[str]:
        spec, path = self.folder.spec, self.profile.path
        recorded = recorded_path(self.folder, spec.task)
        try:
            taken = route_of(spec.task, spec.url, recorded.moves, result.answer if recorded.reads else "")
            taken = Route(task=self.scrub(taken.task), steps=[*map(self.scrub, taken.steps)])
            if result.status != "done":
                return self._drop(taken)
            if why := _why_not(result, taken, recorded.complete):
                return [f"The route was not remembered: {why}"]
            self._change(lambda route: route.task == taken.task or route.steps == taken.steps, taken)
            return [f"Remembered the route in {path}"]
        except (OSError, ValueError, TOMLKitError) as error:  # The run's result stands, whatever the profile's state.
            return [f"The site profile {path} could not be changed: {getattr(error, 'strerror', None) or error}"]

    def _drop(self, taken: Route) -> list[str]:
        task, path = self.folder.spec.task, self.profile.path
        if failed := [each for each in self._recalled.routes if is_for(each, task) or was_followed(each, taken)]:
            self._change(lambda route: route in failed)
        return [f'Dropped the route for "{route.task}" from {path}, since the run failed' for route in failed]

    def _change(self, is_outdated: Callable[[Route], bool], new: Route | None = None) -> None:
        with editing(self.profile.path) as document:
            key = key_in(document, "routes")
            if new and not document.get(key):
                document.pop(key, None)
                document[key] = tomlkit.aot()
            tables = document.get(key, [])
            for index in reversed(range(len(tables))):
                if is_outdated(Route.model_validate(tables[index].unwrap())):
                    del tables[index]
            if new:
                tables.append(_table(new))
                del tables[:-MOST_ROUTES]
            if len(tomlkit.dumps(document).encode()) > LARGEST_FILE:
                raise ValueError(f"it would pass the limit of {LARGEST_FILE:,} bytes")


def _table(route: Route) -> Table:
    """Returns the route as TOML that is easy to read: a step to a line, with its quotes not escaped."""
    steps = tomlkit.array().multiline(True)
    steps.extend(tomlkit.string(step, literal="'" not in step and step.isprintable()) for step in route.steps)
    return tomlkit.table().add("task", route.task).add("steps", steps).add(tomlkit.nl())


def _why_not(result: Result, route: Route, complete: bool) -> str:
    if not result.checks or not all(check.found for check in result.checks):
        return "the run's evidence was not all found" if result.checks else "the run gave no evidence to check"
    if result.unsent:
        return "a write was not sent"
    if not complete:
        return "the run lost its way, or asked you a question"
    if len(route.steps) < 2:
        return "it has no action"
    return f"it is longer than {ROUTE_TOKENS} tokens" if tokens_of(route) > ROUTE_TOKENS else ""
