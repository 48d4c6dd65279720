"""ConActU: two kinds of uncertainty from the confidences of candidate actions, and what a failure then means."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from .config.options import SearchOptions

Branch = Literal["accept", "penalize", "backtrack", "retry_sibling", "regenerate"]
MOST_DREAMS = 3
FIXED_REWARDS: dict[Branch, float] = {"penalize": -5, "backtrack": -1, "regenerate": 0}


class Uncertainty(NamedTuple):
    eu: float
    au: float
    priors: list[float]


def conactu(confidences: Sequence[float]) -> Uncertainty:
    """Equations 4 and 5. One candidate has no rival, so its entropy is 0; no candidate is pure ignorance."""
    count, total = len(confidences), sum(confidences)
    if count == 0:
        return Uncertainty(1.0, 0.0, [])
    priors = [confidence / total if total else 1 / count for confidence in confidences]
    evidence = total / count
    entropy = -sum(p * math.log(p) for p in priors if p > 0) / math.log(count) if count > 1 else 0.0
    return Uncertainty(eu=1 - evidence, au=min(abs(entropy), 1.0) * evidence, priors=priors)


def is_above(uncertainty: float, threshold: float) -> bool:
    return round(uncertainty, 9) > threshold  # so that 1 - 0.7 is not above 0.3


def choose_branch(score: float, eu: float, au: float, options: SearchOptions) -> Branch:
    if score >= options.tau:
        return "accept"
    if options.search == "plain":
        return "retry_sibling"  # the one branch whose reward is the score, and that closes nothing
    high_eu, high_au = is_above(eu, options.eu_threshold), is_above(au, options.au_threshold)
    if high_eu:
        return "penalize" if high_au else "backtrack"
    return "retry_sibling" if high_au else "regenerate"


def reward(branch: Branch, score: float) -> float:
    return FIXED_REWARDS.get(branch, score)


def is_close_call(scores: Sequence[float], tau: float, below: float = 2, above: float = 1) -> bool:
    """Returns whether a write is dreamt once more. Either verdict is final, so no one score near tau settles it."""
    return len(scores) < MOST_DREAMS and -below <= fmean(scores) - tau <= above
