"""Intervals and tests for rates of success and for confidences, all at 95%."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist

from ...calibration.metrics import Pairs, auroc

Z = NormalDist().inv_cdf(0.975)
RESAMPLES = 2000


def wilson(passed: float, total: float) -> tuple[float, float]:
    """Wilson's score interval, which stays sound for few tasks and for rates near 0 or 1."""
    if not total:
        return 0.0, 1.0
    centre, spread = passed + Z**2 / 2, Z * math.sqrt(passed * (total - passed) / total + Z**2 / 4)
    return max(0.0, (centre - spread) / (total + Z**2)), min(1.0, (centre + spread) / (total + Z**2))


def paired_interval(gained: int, lost: int, total: int) -> tuple[float, float]:
    """Bonett and Price's interval for the difference between two rates on the same tasks."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    spread = Z * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return max(-1.0, up - down - spread), min(1.0, up - down + spread)


def mcnemar(gained: int, lost: int) -> float:
    """The exact two-sided p-value. Only the tasks on which two arms differ tell them apart."""
    differing = gained + lost
    term = tail = 1
    for count in range(min(gained, lost)):
        term = term * (differing - count) // (count + 1)
        tail += term
    return min(1.0, 2 * tail / 2**differing)


def auroc_in_words(groups: Sequence[Pairs]) -> str:
    """Returns the AUROC with its bootstrap interval. Pairs that depend on each other form a group, drawn as a whole."""
    if (area := auroc([pair for pairs in groups for pair in pairs])) is None:
        return "undefined: all are right, or all are wrong"
    draw = random.Random(0).choices
    samples = ([pair for pairs in draw(groups, k=len(groups)) for pair in pairs] for _ in range(RESAMPLES))
    areas = sorted(each for each in map(auroc, samples) if each is not None)
    return f"{area:.2f} ({areas[len(areas) // 40]:.2f} to {areas[-len(areas) // 40]:.2f})"
