"""Finds a recorded action's elements and options on the current page."""

from typing import NamedTuple

from ..actions import Step
from ..pages.observation import Line, Observation
from ..text import quoted
from ..values.mentions import free_mentions
from .recording import RecordedAction, ends_of
from .records import Record, fitting


class Relocated(NamedTuple):
    steps: list[Step]  # with this page's ids
    about: list[str]  # what the page says of the records that they act on


def relocated(move: RecordedAction, page: Observation) -> Relocated | str:
    """Returns the action's steps on this page, or how the page differs from the recorded one."""
    lines = page.lines
    if rival := next((each for each in move.rivals if fitting(each, lines)), None):
        return f"{rival} is still on the page, so its name may not stand for the value"
    for anchor in move.anchors:
        if sum(map(anchor.fits, lines)) < move.anchors.count(anchor):
            return f"the page does not show exactly {quoted(anchor.shown)} where it showed the recorded value"
    for control in move.untouched:
        if why := next(filter(None, (control.difference(lines, at) for at in control.indexes(lines))), ""):
            return why
    if (listed := move.aftermath and move.aftermath.listed) and any(map(listed.fits, lines)):
        return f"the page shows {quoted(listed.shown)} already, and showed the recorded value only after the write"
    found = Relocated([], [])
    for step in move.action.steps:
        ends = [_one(move.record_of(each), lines, found.about) if each else None for each in ends_of(step)]
        if why := next((each for each in ends if isinstance(each, str)), ""):
            return why
        target, destination = (each if isinstance(each, Line) else None for each in ends)
        value = str(destination.id) if destination else step.value
        is_choice = step.op in ("select", "type") and target and target.options
        if is_choice and target and value and (value := _option(value, target.options, move)) is None:
            return f"{target.locator} has no option {quoted(step.value or '')}"
        found.steps.append(Step(op=step.op, target=target and target.id, value=value))
    return found


def _one(record: Record, lines: list[Line], about: list[str]) -> Line | str:
    """Returns the record's one control, or why there is none. Adds the record's texts to `about`."""
    found = record.indexes(lines)
    if len({lines[at].href for at in found}) == 1 and lines[found[0]].href:  # Links to one place are one.
        found = found[:1]
    if len(found) != 1 and record.anchor:
        whose = f"for exactly {quoted(record.anchor.shown)}"
        return f"{len(found)} controls are {whose}" if found else f"no {record.locator.role} is {whose}"
    if len(found) != 1:
        return f"{len(found)} elements look like {record.locator}" if found else f"{record.locator} is not on the page"
    about += record.about(lines, found[0])
    return record.difference(lines, found[0]) or lines[found[0]]


def _option(value: str, options: list[str], move: RecordedAction) -> str | None:
    """Returns the option to choose, or None. A new value must be a whole label; an old one may be a part or code."""
    labels = {option.casefold() for option in options}
    if value.strip().casefold() in labels or all(each.strip().casefold() in labels for each in value.split("|")):
        return value
    if value in move.new_values:
        return None
    holders = [option for option in options if free_mentions(option, value)]
    return holders[0] if len(holders) == 1 else value
