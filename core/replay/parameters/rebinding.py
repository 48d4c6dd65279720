"""A recorded path on its way to new values: what it entered, and which words of its task change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from ...actions import ENTERING_OPS, OPS, WAYS_TO_CLICK, Step, points
from ...values.mentions import Mention, Span, mentions, overlap, spliced, within
from ..recording import RecordedAction, Recording

COMMANDS = ("button", "menuitem")  # roles whose names say what they do


class Unclear(Exception):
    """A step cannot be given its new value with certainty."""


@dataclass(eq=False)
class Input:
    """A value that a step typed, chose or looked for. The step holds the new one."""

    at: int  # the index of its action
    move: RecordedAction
    step: Step
    old: str
    places: list[Mention]  # in the task

    @property
    def new(self) -> str:
        return self.step.value or ""

    @property
    def label(self) -> str:
        return self.step.element.name if self.step.element else ""

    @property
    def field(self) -> str:
        return str(self.step.element or self.step.op)

    @property
    def field_name(self) -> str:
        return self.step.element.field if self.step.element else ""

    @property
    def is_sent(self) -> bool:
        """Whether it gives a value, and does not just look for one."""
        return self.step.op not in ("find", "select_text") and not (self.step.op == "click" and not self.step.element)


@dataclass(eq=False)
class Edit:
    """One change of a value, and what has been found to carry it."""

    old: str
    new: str
    place: Mention | None = None  # None for a value that only the path has
    doubt: str = ""
    inputs: list[Input] = field(default_factory=list)
    named_at: int | None = None  # the first action in which a control or a URL carries it
    is_linked: bool = False  # a link's address carries it
    is_kept: bool = False  # a control keeps the old value as its name

    @property
    def is_named(self) -> bool:
        return self.named_at is not None

    @property
    def sent(self) -> list[Input]:
        return [each for each in self.inputs if each.is_sent]


class Rebinding:
    """A `recorded` path with its pages, and the `script` that is made of it for the new values."""

    def __init__(self, recorded: Recording, in_batch: bool = False) -> None:
        self.recorded, self.script = recorded, Recording.model_validate(recorded.model_dump() | {"in_batch": in_batch})
        self.task, self.moves = recorded.task, self.script.moves
        self.inputs = _inputs_of(self.moves, self.task)
        self.edits: list[Edit] = []

    def under(self, span: Span) -> list[Edit]:
        return [edit for edit in self.edits if edit.place and overlap(edit.place.span, span)]

    def reworded(self, span: Span) -> str | None:
        """Returns that part of the task with the new values, or None if an edit reaches beyond it."""
        start, end = span
        pieces = [((e.place.start - start, e.place.end - start), e.new) for e in self.under(span) if e.place]
        inside = all(first >= 0 and last <= end - start for (first, last), _ in pieces)
        return spliced(self.task[start:end], pieces) if inside else None

    @cached_property
    def pairs(self) -> list[tuple[Edit, str, str]]:
        """Each edit's old and new value as a page or a request may have them: first the date or code that it is in."""
        found = []
        for edit in self.edits:
            if edit.place and edit.place.is_part and (new := self.reworded(edit.place.whole)) is not None:
                found.append((edit, self.task[slice(*edit.place.whole)], new))
            found.append((edit, edit.old, edit.new))
        return found

    @property
    def changes(self) -> dict[str, str]:
        """Each new value by its old one, in every form that the task or a step has, unless a control keeps the old."""
        made = {each.old: each.new for each in self.script.parameters} | {old: new for _, old, new in self.pairs}
        kept = {edit.old for edit in self.edits if edit.is_kept}
        return {old: new for old, new in made.items() if old != new and old not in kept}


@contextmanager
def doubting(move: RecordedAction) -> Iterator[None]:
    """Gives the action a doubt if something in the block is unclear."""
    try:
        yield
    except Unclear as unclear:
        move.add_doubt(str(unclear))


def _inputs_of(moves: Sequence[RecordedAction], task: str) -> list[Input]:
    inputs = [
        Input(at, move, step, step.value, mentions(task, step.value))
        for at, move in enumerate(moves)
        for step in move.action.steps
        if step.value and _enters(step)
    ]
    # If "New York" was entered too, then "York" came from elsewhere in the task.
    taken = [place.span for each in inputs for place in each.places]
    for each in inputs:
        own = [place for place in each.places if not any(within(place.span, span) for span in taken)]
        each.places = own or each.places
    return inputs


def _enters(step: Step) -> bool:
    if step.op in ("click", "drag"):  # a visible text, or the answer to a prompt()
        return not (step.destination or points(step.value) or step.value in WAYS_TO_CLICK)
    return step.op in ENTERING_OPS or step.op not in OPS
