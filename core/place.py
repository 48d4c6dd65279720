"""A point in a run that the browser can be asked to return to."""

from collections.abc import Sequence
from itertools import takewhile
from uuid import uuid4

from pydantic import BaseModel, Field

from .actions import UNREPEATABLE_OPS, Step
from .hosts import is_web_page
from .pages.observation import Line, Observation, stable_url

MOST_LEGS = 3
MOST_STEPS = 100


class Leg(BaseModel):
    """A URL and the steps taken there. The last step of a leg leads to the next leg."""

    url: str
    steps: list[Step] = []


class Place(BaseModel):
    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    url: str
    title: str
    fingerprint: str
    scroll: list[float] = []
    route: list[Leg] = []  # never holds the step that sent a write

    @classmethod
    def of(cls, page: Observation, route: list[Leg] | None = None) -> "Place":
        route = start_route(page) if route is None else route
        return cls(url=page.url, title=page.title[:150], fingerprint=page.fingerprint, scroll=page.scroll, route=route)

    @classmethod
    def at(cls, url: str) -> "Place":
        """Returns a place of which only the address is known."""
        return cls(url=url, title="", fingerprint="", route=[Leg(url=url)])

    @property
    def view(self) -> str:
        """A key that differs whenever the model would be shown something else."""
        return f"{self.fingerprint}@{round(sum(self.scroll))}"


def start_route(page: Observation) -> list[Leg]:
    return [Leg(url=page.url)] if is_web_page(page.url) else []


def extend_route(route: list[Leg], steps: Sequence[Step], before: Observation, after: Observation) -> list[Leg]:
    """Returns the route to `after`. Earlier legs are kept in case the newest URL does not reproduce its page."""
    if not route or any(step.op in UNREPEATABLE_OPS for step in steps):
        return start_route(after)
    route = [*route[:-1], Leg(url=route[-1].url, steps=[*route[-1].steps, *steps])]
    if after.document != before.document or after.url != before.url:
        route = [*route, *start_route(after)][-MOST_LEGS:]
    while sum(len(leg.steps) for leg in route) > MOST_STEPS:
        route = route[1:]
    return route or start_route(after)


def only_links_changed(then: Observation, now: Observation, visited: Sequence[Observation] = ()) -> bool:
    """Returns whether the same page differs only in which of the visited pages it lists, as under "recently viewed".

    An entry of the list is a link and the lines up to the next one. One that is in both lists has to be unchanged.
    """
    old, new = then.lasting_lines, now.lasting_lines
    above = _shared(old, new)
    below = _shared(old[above:][::-1], new[above:][::-1])
    before, after = _entries(old[above : len(old) - below]), _entries(new[above : len(new) - below])
    if (stable_url(then.url), then.title) != (stable_url(now.url), now.title) or before is None or after is None:
        return False
    titles = {stable_url(page.url): page.title for page in visited}

    def is_explained(url: str, entry: list[Line]) -> bool:
        if url in before:
            return _shared(entry, before[url]) == min(len(entry), len(before[url]))
        return entry[0].text.removesuffix("…") in titles.get(url, "")

    return any(map(_is_heading, old[:above])) and all(is_explained(*each) for each in after.items())


def _entries(lines: list[Line]) -> dict[str, list[Line]] | None:
    """Returns the entries by where they lead, or None if the lines are more than a list and its heading."""
    entries: dict[str, list[Line]] = {}
    entry = None
    for line in lines[1:] if len(lines) > 1 and _is_heading(lines[0]) else lines:
        if line.href and line.text:
            entry = entries.setdefault(stable_url(line.href), [])
        if entry is None or _is_heading(line):
            return None
        entry.append(line)
    return entries


def _shared(one: list[Line], other: list[Line]) -> int:
    pairs = zip(one, other, strict=False)
    return len(list(takewhile(lambda pair: pair[0].identity() == pair[1].identity(), pairs)))


def _is_heading(line: Line) -> bool:
    return line.id is None and line.text.lstrip("#").startswith(" ")
