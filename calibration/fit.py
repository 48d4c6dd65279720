"""Fitting a calibration: BrowseConf's threshold rule, Platt's map, and the cuts for EU and AU."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from ..core.config.calibration import FORMAT, Calibration, log_odds, logistic
from ..core.config.options import SearchOptions
from ..core.statistics import Pairs

SIGNIFICANCE = 0.05


class Tail(NamedTuple):
    """The pairs whose value is at least `least`."""

    least: float
    size: int
    hits: int


class FirstTry(NamedTuple):
    """An expansion's uncertainty, and whether the first of its actions to be tried fell short."""

    eu: float
    au: float
    failed: bool


class Evidence(NamedTuple):
    """What the runs' own folders tell of uncertainty."""

    tries: Sequence[FirstTry] = ()
    turns: Pairs = ()  # the EU of each turn of the main model, and whether its first choice was wrong
    writes: Pairs = ()  # for each run that sent a write, the highest AU between records, and whether it failed


def tails(pairs: Pairs) -> Iterator[Tail]:
    """Yields the tail for each value that occurs, the lowest first."""
    size, hits = len(pairs), sum(hit for _, hit in pairs)
    for value, tied in groupby(sorted(pairs), key=lambda pair: pair[0]):
        yield Tail(value, size, hits)
        outcomes = [hit for _, hit in tied]
        size, hits = size - len(outcomes), hits - sum(outcomes)


def browseconf_threshold(pairs: Pairs, gain: float) -> Tail | None:
    """Returns the lowest τ with (Acc(C ≥ τ) - Acc) / Acc ≥ gain / 100. It works in fractions, so a tie counts."""
    if not (right := sum(passed for _, passed in pairs)):
        return None
    wanted = Fraction(right, len(pairs)) * (1 + Fraction(str(gain)) / 100)
    return next((tail for tail in tails(pairs) if Fraction(tail.hits, tail.size) >= wanted), None)


def platt(pairs: Pairs) -> tuple[float, float]:
    """Returns the slope and intercept of a logistic regression on the log-odds. At worst it is flat, never falling.

    The targets are Platt's (1999), a little inside 0 and 1, which keeps the fit finite when the classes separate.
    """
    right = sum(passed for _, passed in pairs)
    high, low = (right + 1) / (right + 2), 1 / (len(pairs) - right + 2)
    points = [(log_odds(confidence), high if passed else low) for confidence, passed in pairs]
    mean_x, mean_y = fmean(x for x, _ in points), fmean(y for _, y in points)
    fit = 0.0, math.log(mean_y / (1 - mean_y))
    if sum((x - mean_x) * (y - mean_y) for x, y in points) <= 1e-9:
        return fit
    for _ in range(100):
        (slope, intercept), (by_slope, by_intercept) = fit, _newton_step(points, *fit)
        steps = ((slope + by_slope / 2**halvings, intercept + by_intercept / 2**halvings) for halvings in range(30))
        loss = _loss(points, *fit)
        if (better := next((step for step in steps if _loss(points, *step) < loss - 1e-12), None)) is None:
            break
        fit = better
    return fit


def _loss(points: Sequence[tuple[float, float]], slope: float, intercept: float) -> float:
    scores = ((slope * x + intercept, y) for x, y in points)
    return sum(max(score, 0) + math.log1p(math.exp(-abs(score))) - y * score for score, y in scores)


def _newton_step(points: Sequence[tuple[float, float]], slope: float, intercept: float) -> tuple[float, float]:
    rows = [(x, y - (p := logistic(slope * x + intercept)), p * (1 - p)) for x, y in points]
    weight = sum(w for _, _, w in rows)
    centre = sum(w * x for x, _, w in rows) / weight
    spread = sum(w * (x - centre) ** 2 for x, _, w in rows)
    by_slope = sum(miss * (x - centre) for x, miss, _ in rows) / spread if spread else 0.0
    return by_slope, sum(miss for _, miss, _ in rows) / weight - centre * by_slope


def best_cut(pairs: Pairs) -> float | None:
    """Returns the value above which hits most outweigh the rest (Youden's J), midway between its neighbours.

    That J is the one-sided Kolmogorov-Smirnov statistic, so the same test says when it could be chance: then None.
    """
    hits = sum(hit for _, hit in pairs)
    if not hits or not (rest := len(pairs) - hits):
        return None
    cuts = [
        (tail.hits / hits - (tail.size - tail.hits) / rest, (below.least + tail.least) / 2)
        for below, tail in pairwise(tails([(round(value, 6), hit) for value, hit in pairs]))
    ]
    j, cut = max(cuts, default=(0, 0))
    return round(cut, 7) if j > math.sqrt(-math.log(SIGNIFICANCE) / 2 * (1 / hits + 1 / rest)) else None


def fit(pairs: Pairs, evidence: Evidence, gain: float, model: str = "") -> Calibration:
    (slope, intercept), tries = platt(pairs), evidence.tries
    eu = best_cut([(each.eu, each.failed) for each in tries])
    # AU is to explain the failures that ignorance does not.
    low_eu = SearchOptions().eu_threshold if eu is None else eu
    au = best_cut([(each.au, each.failed) for each in tries if each.eu <= low_eu])
    fitted = Calibration(format=FORMAT, model=model, slope=slope, intercept=intercept, eu_threshold=eu, au_threshold=au)
    fitted.handover_threshold, fitted.ask_threshold = best_cut(evidence.turns), best_cut(evidence.writes)
    if slope and (tail := browseconf_threshold(pairs, gain)):
        fitted.confidence_threshold = fitted.calibrated(tail.least)
    return fitted
