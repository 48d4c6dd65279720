"""WebDreamer's three accuracies. A right action wins only with a strictly higher score, so a tie is no win."""

from collections.abc import Sequence
from math import prod
from statistics import fmean

from pydantic import BaseModel

from ...core.statistics import grouped, wilson


class Scored(BaseModel):
    """The scores of one state's actions."""

    id: str  # of the task
    right: float
    wrong: list[float]


class Accuracy(BaseModel):
    rate: float
    low: float  # of the 95% interval
    high: float
    count: int  # of pairs, states or tasks


class Accuracies(BaseModel):
    pair: Accuracy
    state: Accuracy
    task: Accuracy
    tied: float = 0  # the share of pairs with equal scores


def accuracies(states: Sequence[Scored]) -> Accuracies:
    tasks = grouped(states, lambda state: state.id).values()
    pairs = [[state.right > wrong for state in task for wrong in state.wrong] for task in tasks]
    wins = [[state.right > max(state.wrong) for state in task] for task in tasks]
    ties = [state.right == wrong for state in states for wrong in state.wrong]
    whole = [[all(task)] for task in wins]
    return Accuracies(pair=_accuracy(pairs), state=_accuracy(wins), task=_accuracy(whole), tied=sum(ties) / len(ties))


def chance(states: Sequence[Scored]) -> Accuracies:
    """Returns the expected accuracies of scores that are drawn at random."""
    tasks = grouped(states, lambda state: state.id).values()
    pairs = [1 / 2 for state in states for _ in state.wrong]
    wins = [[1 / len([state.right, *state.wrong]) for state in task] for task in tasks]
    whole = [prod(task) for task in wins]
    return Accuracies(pair=_exact(pairs), state=_exact([each for task in wins for each in task]), task=_exact(whole))


def _exact(chances: list[float]) -> Accuracy:
    rate = fmean(chances)
    return Accuracy(rate=rate, low=rate, high=rate, count=len(chances))


def _accuracy(tasks: list[list[bool]]) -> Accuracy:
    """Returns the rate, with Wilson's interval on the effective sample size, since a task's outcomes go together."""
    count = sum(map(len, tasks))
    rate = sum(map(sum, tasks)) / count
    variance = sum((sum(task) - rate * len(task)) ** 2 for task in tasks) / count**2
    effective = min(count, rate * (1 - rate) / variance) if variance > 1e-12 else len(tasks)
    low, high = wilson(rate * effective, effective)
    return Accuracy(rate=rate, low=low, high=high, count=count)
