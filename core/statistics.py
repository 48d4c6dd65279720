"""Intervals and tests for rates of success, all at 95%, and measures of how well confidences fit outcomes."""

import math
import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple, TypeVar

Z = NormalDist().inv_cdf(0.975)
BINS = 10
RESAMPLES = 2000
Pairs = Sequence[tuple[float, bool]]  # each a confidence from 0 to 1, and whether the answer was right
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Bin(NamedTuple):
    confidence: float  # the mean
    accuracy: float
    runs: int


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Returns the items by their keys, in the order in which those first occur."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def wilson(passed: float, total: float) -> tuple[float, float]:
    """Returns Wilson's score interval, which stays sound for few tasks and for rates near 0 or 1."""
    if not total:
        return 0.0, 1.0
    centre, spread = passed + Z**2 / 2, Z * math.sqrt(passed * (total - passed) / total + Z**2 / 4)
    return max(0.0, (centre - spread) / (total + Z**2)), min(1.0, (centre + spread) / (total + Z**2))


def paired_interval(gained: int, lost: int, total: int) -> tuple[float, float]:
    """Returns Bonett and Price's interval for the difference between two rates on the same tasks."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    spread = Z * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return max(-1.0, up - down - spread), min(1.0, up - down + spread)


def mcnemar(gained: int, lost: int) -> float:
    """Returns the exact two-sided p-value. Only the tasks on which two arms differ tell them apart."""
    differing = gained + lost
    term = tail = 1
    for count in range(min(gained, lost)):
        term = term * (differing - count) // (count + 1)
        tail += term
    return min(1.0, 2 * tail / 2**differing)


def auroc(pairs: Pairs) -> float | None:
    """Returns the chance that a right answer is surer than a wrong one, ties counting half. It needs one of each."""
    wrong = sorted(confidence for confidence, passed in pairs if not passed)
    right = [confidence for confidence, passed in pairs if passed]
    if not wrong or not right:
        return None
    return fmean(bisect_left(wrong, each) + bisect_right(wrong, each) for each in right) / (2 * len(wrong))


def auroc_in_words(groups: Sequence[Pairs]) -> str:
    """Returns the AUROC with its bootstrap interval. Pairs that depend on each other form a group, drawn as a whole."""
    if (area := auroc([pair for pairs in groups for pair in pairs])) is None:
        return "undefined: all are right, or all are wrong"
    draw = random.Random(0).choices
    samples = ([pair for pairs in draw(groups, k=len(groups)) for pair in pairs] for _ in range(RESAMPLES))
    areas = sorted(each for each in map(auroc, samples) if each is not None)
    return f"{area:.2f} ({areas[len(areas) // 40]:.2f} to {areas[-len(areas) // 40]:.2f})"


def reliability(pairs: Pairs) -> list[Bin]:
    """Returns the bins that are not empty, of ten equal ones. Each includes its lower edge, and the last includes 1."""
    bins = grouped(pairs, lambda pair: min(int(round(pair[0] * BINS, 9)), BINS - 1))
    return [
        Bin(fmean(confidence for confidence, _ in inside), fmean(passed for _, passed in inside), len(inside))
        for _, inside in sorted(bins.items())
    ]


def ece(pairs: Pairs) -> float:
    """Returns the expected calibration error: the mean gap between a bin's confidence and its accuracy."""
    return sum(each.runs * abs(each.confidence - each.accuracy) for each in reliability(pairs)) / len(pairs)


def brier(pairs: Pairs) -> float:
    return fmean((confidence - passed) ** 2 for confidence, passed in pairs)
