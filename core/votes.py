"""Which proposed moves are the same move, and each one's confidence over several samples of a model."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import urljoin

from .actions import FILLING_OPS, TICKED_ROLES, TYPING_OPS, WAYS_TO_CLICK, Action, Step, points
from .moves import acts
from .pages.names import Name, fitting
from .pages.observation import Locator, Observation, stable_url
from .text import one_line

TEMPERATURE = 1.0  # of the further samples, which are to show what the model finds likely
Ballot = Sequence[tuple[Action, float]]  # the moves of one reply, each with the confidence that it states
_CASELESS_OPS = ("select", "press", "scroll", "find")
_WAYS_THERE = (("wait", ""), ("scroll", ""))  # With no target, these change nothing about what the other steps do.


class StepEffect(NamedTuple):
    """What a step would do, however it was spelt."""

    op: str
    target: str  # an element's number, a link's address, or a name that the page does not settle
    value: str
    element: Locator | None = None
    named: Name | None = None
    option: str = ""  # that it selects, as it was spelt

    @property
    def name(self) -> str:
        """What its target is called, apart from the row that it is in."""
        return _caseless(self.element.name if self.element else self.named.text if self.named else self.target)

    @property
    def words(self) -> str:
        """Its target, with the option that it chooses."""
        return str(self.element or self.named or self.target) + (f": {self.option}" if self.option else "")

    @property
    def key(self) -> tuple[str, str, str]:
        return self.op, self.target, self.value

    @property
    def fills(self) -> bool:
        """Whether it sets one field, so that its order among other such steps does not matter."""
        ticks = self.op == "click" and self.element is not None and self.element.role in TICKED_ROLES
        return ticks or (self.op in FILLING_OPS and self.op != "insert")


def effects(action: Action, page: Observation) -> list[StepEffect]:
    """Returns what a move from this page would do, without the steps that only lead up to others."""
    every = [_effect(step, page) for step in action.steps + action.later]
    steps = [each for each in every if (each.op, each.target) not in _WAYS_THERE] or every
    return [step for step, then in pairwise([*steps, None]) if step and not _only_focuses(step, then)]


def _only_focuses(step: StepEffect, then: StepEffect | None) -> bool:
    return then is not None and then.op in TYPING_OPS and step.key == ("click", then.target, "")


def _effect(step: Step, page: Observation) -> StepEffect:
    op, name, value, element, number = step.op, step.name, step.value or "", step.element, step.target
    if op == "goto":
        return StepEffect(op, stable_url(urljoin(page.url, value.strip())), "")
    if op == "click" and number is None and not name and value not in ("", *WAYS_TO_CLICK) and not points(value):
        name, value = Name(text=value), ""
    if name and len(found := fitting(page, op, name)) == 1:
        name, element, number = None, found[0].locator, found[0].id
    if op == "click" and element and _caseless(value) == _caseless(element.name):
        value = ""
    if op == "click" and element and element.href and not value:
        return StepEffect("goto", element.href, "", element)
    target = _caseless(f"{name.text} in {name.within}") if name else "" if number is None else str(number)
    option = value if op == "select" else ""
    return StepEffect(op, target, _caseless(value) if op in _CASELESS_OPS else value, element, name, option)


def _caseless(text: str) -> str:
    return one_line(text).casefold()


def is_same_move(one: Action, other: Action, page: Observation) -> bool:
    """Returns whether two moves would do the same thing."""
    first, second = (_in_one_order(effects(each, page)) for each in (one, other))
    if [step.key for step in first] != [step.key for step in second] or bool(one.problem) != bool(other.problem):
        return False
    # A record's "Show" and "Delete" may be links to one address.
    return not (first and (one.is_flagged or other.is_flagged)) or first[-1].name == second[-1].name


def _in_one_order(steps: list[StepEffect]) -> list[StepEffect]:
    """Returns the steps with each run of fields sorted. Of radio buttons the last counts, so they keep their place."""
    runs = groupby(steps, lambda step: step.fills and not (step.element and step.element.role == "radio"))
    return [step for fills, run in runs for step in (sorted(run, key=lambda each: each.target) if fills else run)]


def tally(ballots: Sequence[Ballot], page: Observation) -> list[tuple[Action, float]]:
    """Returns the distinct moves as they first occur, each with any warning that a copy of it carried.

    A move's confidence is the mean of what the samples state for it, where one that leaves it out states 0. That is
    its share of the samples times the confidence that they give it.
    """
    moves: list[tuple[Action, list[float]]] = []
    for number, ballot in enumerate(ballots):
        for action, confidence in ballot:
            at = next((at for at, (known, _) in enumerate(moves) if is_same_move(known, action, page)), len(moves))
            if at == len(moves):
                moves.append((action, [0.0] * len(ballots)))
            known, stated = moves[at]
            stated[number] = max(stated[number], confidence)
            moves[at] = _flagged(known) if action.is_flagged and not known.is_flagged else known, stated
    return [(action, round(sum(stated) / len(ballots), 9)) for action, stated in moves]


def _flagged(action: Action) -> Action:
    rest = action.rest and action.rest.model_copy(update={"irreversible": True})
    return action.model_copy(update={"irreversible": acts(action.steps) and not acts(action.later), "rest": rest})
