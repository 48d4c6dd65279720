"""A route: the way that a finished run took through a site, without its values."""

from collections.abc import Sequence
from urllib.parse import parse_qsl, urldefrag, urlsplit

from pydantic import BaseModel, Field

from ...core.actions import WAYS_TO_CLICK, Step
from ...core.hosts import address_from
from ...core.pages.site_map import url_pattern
from ...core.replay.recording import RecordedAction
from ...core.text import quoted, shorten
from ...core.values.mentions import mentions
from .masking import Masker

LONGEST_TASK = 2000  # characters that are read of it
CHOICES = ("option", "radio", "menuitemradio", "menuitemcheckbox", "cell", "gridcell", "row")  # named by a value
PASSING_OPS = ("scroll", "wait")


class Route(BaseModel, extra="forbid"):
    task: str
    steps: list[str] = Field(min_length=1)
    """One for each action: the page's address, and what was done there. The last says where the run ended."""

    def line(self) -> str:
        """Returns the route as the planner is shown it."""
        return f"{quoted(self.task)}: " + " → ".join(self.steps)


def route_of(task: str, url: str, moves: Sequence[RecordedAction], answer: str = "") -> Route:
    """Returns the route of a run that began at the URL. Signing in is left out, and so are scrolling and waiting."""
    task, pages = task[:LONGEST_TASK], [url, *(move.outcome.url for move in moves)]
    steps = [(step, at) for move, at in zip(moves, pages, strict=False) for step in move.action.steps]
    records = [step.element.name for step, at in steps if step.element and _names_a_record(step, task, at)]
    masker, lines = Masker([*(value for step, _ in steps for value in _values(step)), *records, answer]), []
    for move, at in zip(moves, pages, strict=False):
        shown = [step for step in move.action.steps if step.op not in PASSING_OPS]
        if shown and not move.sign_in:
            done = ", ".join(_described(step, masker, at, url) for step in shown)
            lines.append(f"on {masker.address(at, url)}: {done}{' (a write)' if move.outcome.write else ''}")
    lines.append(f"ends on {masker.address(pages[-1], url)}")
    return Route(task=shorten(masker.task(task, lines), 200), steps=lines)


def _values(step: Step) -> list[str]:
    """Returns what the step brought to the page from outside."""
    if not step.value or step.op in (*PASSING_OPS, "query", "switch_tab", "close_tab") or step.destination:
        return []
    if step.op == "goto":
        return [value for _, value in parse_qsl(urlsplit(step.value).query)]
    return [] if _is_gesture(step) else [step.value, *step.value.split(" | ")]


def _is_gesture(step: Step) -> bool:
    """Returns whether its value is no data, but a way to click or a key that types nothing, such as Control+a."""
    *modifiers, key = (step.value or "").split("+")
    types_nothing = len(key) > 1 or bool({*modifiers} - {"Shift", ""})
    return (step.op == "press" and types_nothing) or (step.op == "click" and step.value in WAYS_TO_CLICK)


def _names_a_record(step: Step, task: str, page: str) -> bool:
    """Returns whether the element's name is data, such as a product's, and not one of the site's own labels."""
    if (element := step.element) is None:
        return False
    if element.role == "link":
        pattern = url_pattern(element.href)
        # A tab within a record's page is no record, and nor is a link such as "Edit" to /edit/7.
        within = "#" not in pattern and urldefrag(element.href).url.rstrip("?") == urldefrag(page).url.rstrip("?")
        is_label = within or element.name.lower() in pattern.split("/")
        return pattern.rstrip("/").endswith("*") and not is_label
    return element.role in CHOICES or (element.role == "checkbox" and bool(mentions(task, element.name)))


def _described(step: Step, masker: Masker, page: str, home: str) -> str:
    if step.op == "goto":
        return f"goto {masker.address(address_from(page, step.value or ''), home)}"
    parts = [step.op]
    if element := step.element:
        parts += [element.role, quoted(masker.name(element.name), 60)]
    if _is_gesture(step):
        parts.append(shorten(masker.name(step.value or ""), 30))
    return " ".join(parts)


def was_followed(route: Route, taken: Route) -> bool:
    """Returns whether a run made at least half of the route's actions."""
    actions, made = ([step.partition(": ")[2] for step in each.steps[:-1]] for each in (route, taken))
    return 2 * sum(action in made for action in actions) >= len(actions) > 0
