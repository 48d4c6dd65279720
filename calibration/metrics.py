"""How well confidences fit outcomes. A pair is a confidence from 0 to 1, and whether the answer was right."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

Pairs = Sequence[tuple[float, bool]]
BINS = 10


class Bin(NamedTuple):
    confidence: float  # the mean
    accuracy: float
    runs: int


def auroc(pairs: Pairs) -> float | None:
    """The chance that a right answer is surer than a wrong one, ties counting half. None without one of each."""
    wrong = sorted(confidence for confidence, passed in pairs if not passed)
    right = [confidence for confidence, passed in pairs if passed]
    if not wrong or not right:
        return None
    return fmean(bisect_left(wrong, each) + bisect_right(wrong, each) for each in right) / (2 * len(wrong))


def reliability(pairs: Pairs) -> list[Bin]:
    """The bins that are not empty, of ten equal ones. Each includes its lower edge, and the last includes 1."""
    bins: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for confidence, passed in pairs:
        bins[min(int(round(confidence * BINS, 9)), BINS - 1)].append((confidence, passed))
    return [
        Bin(fmean(confidence for confidence, _ in inside), fmean(passed for _, passed in inside), len(inside))
        for _, inside in sorted(bins.items())
    ]


def ece(pairs: Pairs) -> float:
    """Expected calibration error: the gap between confidence and accuracy in each bin, weighted by its runs."""
    return sum(each.runs * abs(each.confidence - each.accuracy) for each in reliability(pairs)) / len(pairs)


def brier(pairs: Pairs) -> float:
    return fmean((confidence - passed) ** 2 for confidence, passed in pairs)
