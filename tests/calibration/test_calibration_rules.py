"""The threshold rule, the map, the cuts and the metrics, against examples worked on paper and plain definitions."""

import math
import random
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.calibration.fit import Evidence, FirstTry, best_cut, browseconf_threshold, fit, platt
from webuncertainty.core.config.calibration import log_odds, logistic
from webuncertainty.core.statistics import auroc, brier, ece, reliability

# Ten answers, five of them right. From each confidence up, the right answers are:
# 0.3: 5/10, 0.5: 5/9, 0.6: 4/8, 0.7: 4/7, 0.8: 3/5, 0.9: 3/4, 0.95: 1/2.
WORKED = list(
    zip([0.3, 0.5, 0.6, 0.7, 0.7, 0.8, 0.9, 0.9, 0.95, 0.95], map(bool, [0, 1, 0, 1, 0, 0, 1, 1, 1, 0]), strict=True)
)
confidences = st.sampled_from([0, 0.1, 0.5, 0.9, 1]) | st.floats(0, 1)
any_pairs = st.lists(st.tuples(confidences, st.booleans()), min_size=1, max_size=30)
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("gain", "threshold"),
    [(0, 0.3), (10, 0.5), (12, 0.7), (15, 0.8), (20, 0.8), (20.001, 0.9), (50, 0.9), (51, None)],
)
def test_the_threshold_rule_on_the_worked_example(gain, threshold):
    """At 20% the gain is met exactly, which floating point misses: (0.6 - 0.5) / 0.5 < 0.2."""
    tail = browseconf_threshold(WORKED, gain)
    assert (tail and tail.least) == threshold


@seeded
@given(any_pairs, st.integers(0, 100))
def test_the_threshold_is_the_papers_formula(pairs, gain):
    def accuracy(least):
        kept = [passed for confidence, passed in pairs if confidence >= least]
        return Fraction(sum(kept), len(kept))

    overall = accuracy(0)
    fitting = [c for c, _ in pairs if overall and (accuracy(c) - overall) / overall >= Fraction(gain, 100)]
    tail = browseconf_threshold(pairs, gain)
    assert (tail and tail.least) == min(fitting, default=None)


def test_metrics_on_the_worked_example():
    assert auroc(WORKED) == pytest.approx((1 + 2.5 + 4 + 4 + 4.5) / 25)
    assert [each.runs for each in reliability(WORKED)] == [1, 1, 1, 2, 1, 4]
    assert ece(WORKED) == pytest.approx((0.3 + 0.5 + 0.6 + 2 * 0.2 + 0.8 + 4 * 0.175) / 10)
    assert brier([(0.8, True), (0.4, False)]) == pytest.approx(0.1)
    assert reliability([(1, True), (0.9, False)]) == [(0.95, 0.5, 2)]


@seeded
@given(any_pairs)
def test_auroc_counts_pairs(pairs):
    wins = [(a > b) + (a == b) / 2 for (a, right), (b, other) in product(pairs, pairs) if right and not other]
    assert auroc(pairs) == (pytest.approx(sum(wins) / len(wins)) if wins else None)


def test_the_map_recovers_a_known_overconfidence():
    chance = random.Random(1)
    raws = [chance.uniform(0.3, 1) for _ in range(5000)]
    pairs = [(raw, chance.random() < logistic(0.6 * log_odds(raw) - 0.8)) for raw in raws]
    assert platt(pairs) == pytest.approx((0.6, -0.8), abs=0.08)


@seeded
@given(any_pairs)
def test_the_map_is_finite_never_falls_and_keeps_the_mean(pairs):
    fitted, right = fit(pairs, Evidence(), 10), sum(passed for _, passed in pairs)
    assert math.isfinite(fitted.slope) and fitted.slope >= 0
    wrong = len(pairs) - right
    targets = right * (right + 1) / (right + 2) + wrong / (wrong + 2)
    assert sum(fitted.calibrated(raw) for raw, _ in pairs) == pytest.approx(targets, abs=1e-3)


@pytest.mark.parametrize("pairs", [[(0.9, True), (0.9, False)] * 5, [(0.9, False), (0.2, True)] * 5])
def test_a_confidence_that_says_nothing_or_lies_maps_to_the_base_rate(pairs):
    fitted = fit(pairs, Evidence(), 0)
    assert (fitted.calibrated(0.1), fitted.calibrated(1), fitted.thresholds) == (0.5, 0.5, {})


def test_the_calibrated_threshold_accepts_the_same_answers_as_the_raw_one():
    fitted = fit(WORKED, Evidence(), 20)
    assert [raw for raw, _ in WORKED if fitted.calibrated(raw) >= fitted.confidence_threshold] == [
        0.8,
        0.9,
        0.9,
        0.95,
        0.95,
    ]


def test_eu_is_cut_where_failures_begin_and_au_among_the_rest():
    tries = 10 * [FirstTry(0.1, 0.2, False), FirstTry(0.2, 0.6, False), FirstTry(0.4, 0.1, True)]
    tries += 5 * [FirstTry(0.1, 0.8, True)]
    assert fit(WORKED, Evidence(tries), 60).thresholds == {"eu_threshold": 0.3, "au_threshold": 0.7}


def test_noise_seldom_gives_a_cut():
    chance = random.Random(2)
    cuts = [best_cut([(chance.random(), chance.random() < 0.3) for _ in range(100)]) for _ in range(200)]
    assert sum(cut is not None for cut in cuts) <= 0.08 * len(cuts)
    assert best_cut([(0.1, False), (0.9, True)]) is None
