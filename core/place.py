"""A point in a run that the browser can be asked to return to."""

from collections.abc import Sequence
from itertools import takewhile
from uuid import uuid4

from pydantic import BaseModel, Field

from .actions import Step
from .hosts import is_web_page
from .page import Line, Observation, stable_url

MOST_LEGS = 3
MOST_STEPS = 100
# These depend on tabs and history that a replay does not have.
UNREPEATABLE_OPS = {"back", "switch_tab", "close_tab"}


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
    route: list[Leg] = []  # never reaches back past a commit

    @classmethod
    def of(cls, page: Observation, route: list[Leg] | None = None) -> "Place":
        route = start_route(page) if route is None else route
        return cls(url=page.url, title=page.title[:150], fingerprint=page.fingerprint, scroll=page.scroll, route=route)

    @property
    def view(self) -> str:
        """Differs whenever the model would be shown something else."""
        return f"{self.fingerprint}@{round(sum(self.scroll))}"


def start_route(page: Observation) -> list[Leg]:
    return [Leg(url=page.url)] if is_web_page(page.url) else []


def extend_route(route: list[Leg], steps: Sequence[Step], before: Observation, after: Observation) -> list[Leg]:
    """The route to `after`. Earlier legs are kept in case the newest URL does not reproduce its page."""
    if not route or any(step.op in UNREPEATABLE_OPS for step in steps):
        return start_route(after)
    route = [*route[:-1], Leg(url=route[-1].url, steps=[*route[-1].steps, *steps])]
    if after.document != before.document or after.url != before.url:
        route = [*route, *start_route(after)][-MOST_LEGS:]
    while sum(len(leg.steps) for leg in route) > MOST_STEPS:
        route = route[1:]
    return route or start_route(after)


def only_links_changed(then: Observation, now: Observation) -> bool:
    """Whether the same page differs in no more than one list of links under a heading, such as "recently viewed"."""
    old, new = then.lasting_lines, now.lasting_lines
    above = _shared(old, new)
    below = _shared(old[above:][::-1], new[above:][::-1])
    gone = old[above : len(old) - below]
    same_page = (stable_url(then.url), then.title) == (stable_url(now.url), now.title)
    a_list = not gone or (gone[0].role == "link" and not any(map(_is_heading, gone)))
    return same_page and a_list and any(map(_is_heading, old[:above]))


def _shared(one: list[Line], other: list[Line]) -> int:
    pairs = zip(one, other, strict=False)
    return len(list(takewhile(lambda pair: pair[0].identity() == pair[1].identity(), pairs)))


def _is_heading(line: Line) -> bool:
    return line.id is None and line.text.lstrip("#").startswith(" ")
