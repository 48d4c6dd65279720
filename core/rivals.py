"""Rivals: candidate moves that would make the same change, each to another record."""

from collections.abc import Sequence

from .actions import Action
from .pages.observation import Observation
from .uncertainty import conactu
from .votes import StepEffect, effects

WHICH = "Several records fit the task. Which one do you mean?"


def where_they_part(own: Action, other: Action, page: Observation) -> tuple[StepEffect, StepEffect] | None:
    """Returns the step by which each of two moves picks its record, or None if they differ in more than that."""
    first, second = effects(own, page), effects(other, page)
    if own.problem or other.problem or len(first) != len(second):
        return None
    parting = [(at, *pair) for at, pair in enumerate(zip(first, second, strict=True), 1) if pair[0].key != pair[1].key]
    if parting and all(_picks_a_record(one, two, is_last=at == len(first)) for at, one, two in parting):
        return parting[0][1:]
    return None


def _picks_a_record(one: StepEffect, other: StepEffect, is_last: bool) -> bool:
    """That is one control in two rows, or on the way to the write two links, boxes or options."""
    if one.op != other.op:
        return False
    if one.op == "select" and one.target == other.target:
        return not is_last
    return one.value == other.value and (one.name == other.name or (one.op in ("click", "goto") and not is_last))


def au_between(own: float, rivals: Sequence[float]) -> float:
    """Returns equation 5 for one record against all the others together. Taken one by one, more would mean less AU."""
    return conactu([own, min(sum(rivals), 1)]).au if rivals else 0.0
