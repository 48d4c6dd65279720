"""A path for another row of a batch. Where each value stands in the task is known, so nothing is guessed."""

from collections.abc import Sequence
from typing import NamedTuple

from ...actions import WAYS_TO_CLICK, points
from ...secrets.secrets import PLACEHOLDER
from ...text import quoted
from ...values.mentions import Mention, Span, mentions, overlap, within
from ..recording import Recording
from . import rebound
from .rebinding import Edit, Input, Rebinding


class Cell(NamedTuple):
    """A placeholder of the task, with the recorded row's value and the new row's."""

    column: str
    span: Span  # of `old` in the recording's task
    old: str
    new: str


def with_cells(recorded: Recording, cells: Sequence[Cell]) -> Recording:
    """Returns the recording with another row's values. It has a `doubt` unless every step is certain."""
    path = Rebinding(recorded, in_batch=True)
    path.edits = [_edit(cell, cells) for cell in cells if cell.old or cell.new]
    for each in path.inputs:
        each.move.add_doubt(_settle_places(each, cells))
    script = rebound(path)
    for each in path.inputs:
        each.move.add_doubt(_not_just_text(each, cells))
    for each in script.parameters:
        is_whole = any(each.old.casefold() == cell.old.casefold() for cell in cells)
        if not is_whole and (gap := next((c for c in cells if not c.new and mentions(each.old, c.old)), None)):
            script.moves[each.move].doubt = f"{gap.column} is empty, and was a part of {quoted(each.old, 80)}"
    for move in script.moves:
        move.outcome.may_lack = sum(not edit.new for edit in path.edits)
    return script


def _edit(cell: Cell, cells: Sequence[Cell]) -> Edit:
    edit = Edit(cell.old, cell.new, Mention(*cell.span, cell.span))
    if not cell.old:
        edit.doubt = f"{cell.column} was empty in the recorded row, so no step enters it"
    elif twin := next(
        (c for c in cells if c.old.casefold() == cell.old.casefold() and c.old != c.new != cell.new), None
    ):
        edit.doubt = f"{cell.column} and {twin.column} had the same value in the recorded row"
    return edit


def _settle_places(entered: Input, cells: Sequence[Cell]) -> str:
    """Leaves the input the places in the task that it came from. Returns why they cannot be told, or ""."""
    if any(place.span == cell.span for place in entered.places for cell in cells):
        entered.places = [each for each in entered.places if not any(within(each.span, cell.span) for cell in cells)]
    sources = [[cell for cell in cells if overlap(cell.span, place.span)] for place in entered.places]
    names = {" and ".join(cell.column for cell in source) or "the task's own words" for source in sources}
    if len(names) < 2 or all(cell.old == cell.new for source in sources for cell in source):
        return ""
    return f"{quoted(entered.old, 80)} may have come from {' or from '.join(sorted(names))}"


def _not_just_text(entered: Input, cells: Sequence[Cell]) -> str:
    """Returns why the step would take its new value for something else than text, or ""."""
    op, new = entered.step.op, entered.new
    if new == entered.old:
        return ""
    if not new and op != "type":
        return f"an empty cell does not say what to do with {entered.field}"
    if op in ("click", "drag") and (points(new) or new in WAYS_TO_CLICK or new.isdecimal()):
        return f"{quoted(new, 80)} would be taken for a way to {op}"
    known = PLACEHOLDER.findall(" ".join([entered.old, *(cell.new for cell in cells)]))
    return "its cells would spell a secret's placeholder" if {*PLACEHOLDER.findall(new)} - {*known} else ""
