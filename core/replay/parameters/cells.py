"""A path for another row of a batch. Where each value stands in the task is known, so nothing is guessed."""

from collections.abc import Sequence
from typing import NamedTuple

from ...actions import points
from ...secrets.secrets import PLACEHOLDER
from ...text import quoted, words
from ..mentions import Mention, Span, mentions, overlap, substitute, within
from ..recording import RecordedAction, Recording, Views
from . import rebound, stop_before_writing
from .edits import Edit, Rewording
from .entries import Entry, entries_of


class Cell(NamedTuple):
    """A placeholder of the task, with the recorded row's value and the new row's."""

    column: str
    span: Span  # of `old` in the recording's task
    old: str
    new: str


def with_cells(
    recorded: Recording, cells: Sequence[Cell], seen: Sequence[str], views: Sequence[Views] = ()
) -> Recording:
    """Returns the recording with another row's values. It has a `doubt` unless every step is certain."""
    script = recorded.model_copy(deep=True)
    entries = entries_of(script.moves, script.task)
    for entry in entries:
        if why := _place(entry, cells):
            script.moves[entry.move].doubt = why
    edits = [_edit(cell) for cell in cells if cell.old or cell.new]
    rebound(recorded, script, entries, Rewording(script.task, edits, known=True), seen, views)
    for entry in entries:
        move = script.moves[entry.move]
        move.doubt = move.doubt or _not_just_text(entry, cells)
    for each in script.parameters:
        is_whole = any(each.old.casefold() == cell.old.casefold() for cell in cells)
        if not is_whole and (gap := next((c for c in cells if not c.new and mentions(each.old, c.old)), None)):
            script.moves[each.move].doubt = f"{gap.column} is empty, and was a part of {quoted(each.old, 80)}"
    for move, then in zip(script.moves, recorded.moves, strict=True):
        _reword(move, then, cells)
    stop_before_writing(script.moves)
    script.in_batch = True
    return script


def _edit(cell: Cell) -> Edit:
    doubt = "" if cell.old else f"{cell.column} was empty in the recorded row, so no step enters it"
    return Edit(cell.old, cell.new, Mention(*cell.span, cell.span), doubt)


def _place(entry: Entry, cells: Sequence[Cell]) -> str:
    """Leaves the entry the places in the task that it came from, or returns why they cannot be told."""
    if any(place.span == cell.span for place in entry.places for cell in cells):
        entry.places = [each for each in entry.places if not any(within(each.span, cell.span) for cell in cells)]
    sources = [[cell for cell in cells if overlap(cell.span, place.span)] for place in entry.places]
    names = {" and ".join(cell.column for cell in source) or "the task's own words" for source in sources}
    if len(names) < 2 or all(cell.old == cell.new for source in sources for cell in source):
        return ""
    entry.places = entry.places[:1]
    return f"{quoted(entry.old, 80)} may have come from {' or from '.join(sorted(names))}"


def _not_just_text(entry: Entry, cells: Sequence[Cell]) -> str:
    """Returns why the step would take its new value for something else than text, or ""."""
    if entry.new == entry.old:
        return ""
    if not entry.new and entry.step.op != "type":
        return f"an empty cell does not say what to do with {entry.field}"
    if entry.step.op in ("click", "drag") and (
        points(entry.new) or entry.new in ("double", "right") or entry.new.isdecimal()
    ):
        return f"{quoted(entry.new, 80)} would be taken for a way to {entry.step.op}"
    known = PLACEHOLDER.findall(" ".join([entry.old, *(cell.new for cell in cells)]))
    return "its cells would spell a secret's placeholder" if {*PLACEHOLDER.findall(entry.new)} - {*known} else ""


def _reword(move: RecordedAction, then: RecordedAction, cells: Sequence[Cell]) -> None:
    """Keeps the cells quoted in the subgoal, and out of the lines that confirm a write, which may cut or wrap them."""
    changed = [cell for cell in cells if cell.old and cell.old != cell.new]
    move.subgoal = substitute(then.subgoal, {cell.old: quoted(cell.new) for cell in changed})
    move.outcome.may_lack = sum(not cell.new for cell in changed)
    lines = zip(then.outcome.appeared, move.outcome.appeared, strict=True)
    move.outcome.appeared = [
        substitute(old, {cell.old: "…" for cell in changed}) if "…" not in new else new
        for old, new in lines
        if not any(f" {words(old)}" in f" {words(cell.old)}" for cell in changed)
    ]
